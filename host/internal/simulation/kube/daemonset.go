package kube

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/util/requeue"
)

// syncDaemonSet keeps one pod on each eligible node. It never updates a pod,
// because Tack requires the OnDelete strategy.
func (m *Models) syncDaemonSet(ds *appsv1.DaemonSet, next *requeue.Time) {
	placement, err := daemon.NewPlacement(&ds.Spec.Template.Spec, nil)
	if err != nil || ds.DeletionTimestamp != nil {
		return
	}
	adopt[*appsv1.ControllerRevision](m, ds, "DaemonSet", ds.Spec.Selector, nil)
	adopt[*corev1.Pod](m, ds, "DaemonSet", ds.Spec.Selector, nil)
	hash := m.syncRevision(ds, "DaemonSet", &ds.Spec.Template)
	byNode := daemon.ByNode(apiserver.Owned[*corev1.Pod](m.store, ds.UID))
	status := appsv1.DaemonSetStatus{ObservedGeneration: ds.Generation}
	for _, node := range apiserver.List[*corev1.Node](m.store) {
		present, fit := byNode[node.Name], placement.Fit(node)
		for i, pod := range present {
			if fit == daemon.Excluded || i > 0 || !pods.IsActive(pod) {
				m.store.Delete(ControllerManager, pod)
			}
		}
		if fit != daemon.Eligible {
			continue
		}
		status.DesiredNumberScheduled++
		if len(present) == 0 {
			m.addDaemon(ds, node.Name, hash)
			continue
		}
		status.CurrentNumberScheduled++
		status.NumberReady += int32(count(pods.IsReady(present[0])))
		status.NumberAvailable += int32(count(m.isAvailable(present[0], ds.Spec.MinReadySeconds, next)))
		status.UpdatedNumberScheduled += int32(count(present[0].Labels[appsv1.DefaultDaemonSetUniqueLabelKey] == hash))
	}
	for _, pod := range apiserver.Owned[*corev1.Pod](m.store, ds.UID) {
		if pod.Spec.NodeName == "" &&
			m.store.Node(daemon.NodeOf(pod)) == nil {
			m.store.Delete(ControllerManager, pod)
		}
	}
	status.NumberUnavailable = status.DesiredNumberScheduled - status.NumberAvailable
	if !equality.Semantic.DeepEqual(status, ds.Status) {
		reported := *ds
		reported.Status = status
		m.store.Put(ControllerManager, &reported)
	}
}

func (m *Models) addDaemon(ds *appsv1.DaemonSet, node, hash string) {
	metadata := ownedBy(ds, "DaemonSet", &ds.Spec.Template, appsv1.DefaultDaemonSetUniqueLabelKey, hash)
	pod := newPod(metadata, &ds.Spec.Template)
	pod.Labels["pod-template-generation"] = ds.Annotations[appsv1.DeprecatedTemplateGeneration]
	pod.Spec.Tolerations, pod.Spec.Affinity = daemon.Tolerations(&pod.Spec), pod.Spec.Affinity.DeepCopy()
	daemon.Pin(&pod.Spec, node)
	m.addPod(pod)
}

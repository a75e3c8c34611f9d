package kube

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/simulation/apiserver"
)

// adopt makes owner the controller of the orphans in its namespace that match
// the selector and satisfy wants. A nil wants accepts them all.
func adopt[T client.Object](
	m *Models, owner client.Object, kind string, selector *metav1.LabelSelector, wants func(T) bool,
) {
	orphans := apiserver.Orphans[T](m.store)
	if len(orphans) == 0 || owner.GetDeletionTimestamp() != nil {
		return
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return
	}
	for _, orphan := range orphans {
		if orphan.GetNamespace() != owner.GetNamespace() || orphan.GetDeletionTimestamp() != nil ||
			!parsed.Matches(labels.Set(orphan.GetLabels())) || (wants != nil && !wants(orphan)) {
			continue
		}
		reference := metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))
		adopted := apiserver.ShallowCopy(orphan)
		adopted.SetOwnerReferences(append(slices.Clip(orphan.GetOwnerReferences()), *reference))
		m.store.Put(ControllerManager, adopted)
	}
}

// queueForOrphan queues all workloads when an object is created without a
// controller or loses its controller.
func (m *Models) queueForOrphan(change apiserver.Change) {
	switch change.New.(type) {
	case *corev1.Pod, *appsv1.ReplicaSet, *appsv1.ControllerRevision:
		if metav1.GetControllerOfNoCopy(change.New) == nil &&
			(change.Old == nil || metav1.GetControllerOfNoCopy(change.Old) != nil) {
			m.queueWorkloads()
		}
	}
}

func (m *Models) queueWorkloads() {
	queueAll[*appsv1.Deployment](m, "Deployment")
	queueAll[*appsv1.StatefulSet](m, "StatefulSet")
	queueAll[*appsv1.DaemonSet](m, "DaemonSet")
}

func queueAll[T client.Object](m *Models, kind string) {
	for _, workload := range apiserver.List[T](m.store) {
		m.workloads[kind].Add(client.ObjectKeyFromObject(workload))
	}
}

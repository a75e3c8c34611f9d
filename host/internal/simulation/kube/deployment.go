package kube

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tack.dev/tack/host/internal/alarm"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

const labelTemplateHash = appsv1.DefaultDeploymentUniqueLabelKey

// replicaSet is one of a Deployment's, with the size that it is to have.
type replicaSet struct {
	*appsv1.ReplicaSet
	active                        []*corev1.Pod
	size, leaving, ready, serving int
}

// syncDeployment also does the work of the ReplicaSets' controller. It has no
// progress deadline, and a change of replicas in mid-rollout goes to the newest
// ReplicaSet and not to all in proportion.
func (m *Models) syncDeployment(d *appsv1.Deployment, next *alarm.Alarm) {
	if d.DeletionTimestamp != nil {
		return
	}
	adopt[*appsv1.ReplicaSet](m, d, "Deployment", d.Spec.Selector, nil)
	_, hash := m.encode(&d.Spec.Template)
	newest := &appsv1.ReplicaSet{
		ObjectMeta: ownedBy(d, "Deployment", &d.Spec.Template, labelTemplateHash, hash),
		Spec:       appsv1.ReplicaSetSpec{Replicas: new(int32(0)), Template: d.Spec.Template},
	}
	newest.Name = d.Name + "-" + hash
	m.store.Add(ControllerManager, newest)

	var current *replicaSet
	var old []*replicaSet
	for _, stored := range apiserver.Owned[*appsv1.ReplicaSet](m.store, d.UID) {
		adopt(m, stored, "ReplicaSet", d.Spec.Selector, func(pod *corev1.Pod) bool {
			return pod.Labels[labelTemplateHash] == stored.Labels[labelTemplateHash]
		})
		if set := m.survey(stored, d.Spec.MinReadySeconds, next); set.Name == newest.Name {
			current = set
		} else {
			old = append(old, set)
		}
	}
	if current == nil {
		return // A namesake's ReplicaSet has yet to be collected.
	}
	slices.SortStableFunc(old, func(a, b *replicaSet) int { return cmp.Compare(a.UID, b.UID) })
	if !d.Spec.Paused {
		resize(&d.Spec, current, old)
	}

	status := appsv1.DeploymentStatus{ObservedGeneration: d.Generation, UpdatedReplicas: int32(len(current.active))}
	for _, set := range append(old, current) {
		status.Replicas += int32(len(set.active))
		status.ReadyReplicas += int32(set.ready)
		status.AvailableReplicas += int32(set.serving)
		m.scale(set)
	}
	if !equality.Semantic.DeepEqual(status, d.Status) {
		reported := *d
		reported.Status = status
		m.store.Put(ControllerManager, &reported)
	}
}

func (m *Models) survey(stored *appsv1.ReplicaSet, minReadySeconds int32, next *alarm.Alarm) *replicaSet {
	set := &replicaSet{ReplicaSet: stored, size: int(*stored.Spec.Replicas)}
	for _, pod := range apiserver.Owned[*corev1.Pod](m.store, set.UID) {
		if !pods.IsActive(pod) {
			set.leaving += count(pod.Status.Phase == corev1.PodRunning)
			continue
		}
		set.active = append(set.active, pod)
		set.ready += count(pods.IsReady(pod))
		set.serving += count(m.isAvailable(pod, minReadySeconds, next))
	}
	return set
}

// resize takes one step of a Deployment's strategy.
func resize(spec *appsv1.DeploymentSpec, current *replicaSet, old []*replicaSet) {
	replicas, oldSize, oldPods, serving := int(*spec.Replicas), 0, 0, current.serving
	for _, set := range old {
		oldSize, oldPods, serving = oldSize+set.size, oldPods+len(set.active)+set.leaving, serving+set.serving
	}
	if spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		for _, set := range old {
			set.size = 0
		}
		if oldPods == 0 {
			current.size = replicas
		}
		return
	}

	// A value that cannot be read counts as none.
	surge, _ := intstr.GetScaledValueFromIntOrPercent(spec.Strategy.RollingUpdate.MaxSurge, replicas, true)
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(spec.Strategy.RollingUpdate.MaxUnavailable, replicas, false)
	floor := max(replicas-max(unavailable, count(surge == 0)), 0)
	current.size = min(max(current.size, replicas+surge-oldSize), replicas)

	// Old pods that do not serve go first, as far as new ones that do make up.
	spare := oldSize + min(current.serving, current.size) - floor
	for _, set := range old {
		cut := max(min(spare, set.size-set.serving), 0)
		set.size, spare = set.size-cut, spare-cut
	}
	spare = min(spare, serving-floor)
	for _, set := range old {
		cut := max(min(spare, set.size), 0)
		set.size, spare = set.size-cut, spare-cut
	}
}

// scale gives a ReplicaSet its size. The pods that go are the unscheduled, then
// the unready, then the youngest.
func (m *Models) scale(set *replicaSet) {
	if set.size != int(*set.Spec.Replicas) {
		resized := *set.ReplicaSet
		resized.Spec.Replicas = new(int32(set.size))
		m.store.Put(ControllerManager, &resized)
	}
	for range set.size - len(set.active) {
		template := &set.Spec.Template
		metadata := ownedBy(set.ReplicaSet, "ReplicaSet", template, labelTemplateHash, set.Labels[labelTemplateHash])
		m.addPod(newPod(metadata, template))
	}
	if len(set.active) <= set.size {
		return
	}
	worth := func(pod *corev1.Pod) int { return count(pod.Spec.NodeName != "") + count(pods.IsReady(pod)) }
	slices.SortFunc(set.active, func(a, b *corev1.Pod) int { return cmp.Or(worth(b)-worth(a), cmp.Compare(a.UID, b.UID)) })
	for _, pod := range set.active[set.size:] {
		m.store.Delete(ControllerManager, pod)
	}
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

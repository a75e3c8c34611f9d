package kube

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/util/requeue"
)

const labelTemplateHash = appsv1.DefaultDeploymentUniqueLabelKey

// replicaSet is a Deployment's ReplicaSet, with its desired size and counts of
// its pods.
type replicaSet struct {
	*appsv1.ReplicaSet
	active                              []*corev1.Pod
	size, terminating, ready, available int
}

// syncDeployment also does the work of the ReplicaSet controller. Unlike
// Kubernetes, it has no progress deadline, and scaling during a rollout changes
// only the newest ReplicaSet.
func (m *Models) syncDeployment(d *appsv1.Deployment, next *requeue.Time) {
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
		if set := m.countPods(stored, d.Spec.MinReadySeconds, next); set.Name == newest.Name {
			current = set
		} else {
			old = append(old, set)
		}
	}
	if current == nil {
		return // The ReplicaSet of an earlier Deployment with this name still exists.
	}
	slices.SortStableFunc(old, func(a, b *replicaSet) int { return cmp.Compare(a.UID, b.UID) })
	if !d.Spec.Paused {
		resize(&d.Spec, current, old)
	}

	status := appsv1.DeploymentStatus{ObservedGeneration: d.Generation, UpdatedReplicas: int32(len(current.active))}
	for _, set := range append(old, current) {
		status.Replicas += int32(len(set.active))
		status.ReadyReplicas += int32(set.ready)
		status.AvailableReplicas += int32(set.available)
		m.scale(set)
	}
	if !equality.Semantic.DeepEqual(status, d.Status) {
		reported := *d
		reported.Status = status
		m.store.Put(ControllerManager, &reported)
	}
}

func (m *Models) countPods(stored *appsv1.ReplicaSet, minReadySeconds int32, next *requeue.Time) *replicaSet {
	set := &replicaSet{ReplicaSet: stored, size: int(*stored.Spec.Replicas)}
	for _, pod := range apiserver.Owned[*corev1.Pod](m.store, set.UID) {
		if !pods.IsActive(pod) {
			set.terminating += count(pod.Status.Phase == corev1.PodRunning)
			continue
		}
		set.active = append(set.active, pod)
		set.ready += count(pods.IsReady(pod))
		set.available += count(m.isAvailable(pod, minReadySeconds, next))
	}
	return set
}

// resize takes one step of a Deployment's strategy.
func resize(spec *appsv1.DeploymentSpec, current *replicaSet, old []*replicaSet) {
	replicas, available := int(*spec.Replicas), current.available
	var oldSize, oldPods int
	for _, set := range old {
		oldSize += set.size
		oldPods += len(set.active) + set.terminating
		available += set.available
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

	// An invalid value counts as zero.
	surge, _ := intstr.GetScaledValueFromIntOrPercent(spec.Strategy.RollingUpdate.MaxSurge, replicas, true)
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(spec.Strategy.RollingUpdate.MaxUnavailable, replicas, false)
	floor := max(replicas-max(unavailable, count(surge == 0)), 0)
	current.size = min(max(current.size, replicas+surge-oldSize), replicas)

	// Unavailable old pods are removed first, as far as available new pods make
	// up for them.
	spare := oldSize + min(current.available, current.size) - floor
	for _, set := range old {
		cut := max(min(spare, set.size-set.available), 0)
		set.size -= cut
		spare -= cut
	}
	spare = min(spare, available-floor)
	for _, set := range old {
		cut := max(min(spare, set.size), 0)
		set.size -= cut
		spare -= cut
	}
}

// scale creates or deletes pods until a ReplicaSet has its size. It deletes
// unscheduled pods first, then unready pods, then the youngest.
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
	priority := func(pod *corev1.Pod) int { return count(pod.Spec.NodeName != "") + count(pods.IsReady(pod)) }
	slices.SortFunc(set.active, func(a, b *corev1.Pod) int {
		return cmp.Or(priority(b)-priority(a), cmp.Compare(a.UID, b.UID))
	})
	for _, pod := range set.active[set.size:] {
		m.store.Delete(ControllerManager, pod)
	}
}

func count(isTrue bool) int {
	if isTrue {
		return 1
	}
	return 0
}

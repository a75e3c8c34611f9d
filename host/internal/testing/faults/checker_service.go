package faults

import (
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// recovery is how long Tack has to put a pod back in service once faults stop.
// Tack's longest wait is 5 minutes, for a resize that the node defers.
const recovery = 7 * time.Minute

// dryRunTrust is how long Tack may rely on a dry run that succeeded.
const dryRunTrust = 5 * time.Second

// disturb records a change to the template, the policies or the room in a
// quota. Such a change may leave a pod that Tack has just deleted without a
// replacement, through no fault of Tack's.
func (c *checker) disturb() { c.disturbed = c.now() }

// noteDisturbance calls disturb if the change is of that sort.
func (c *checker) noteDisturbance(change apiserver.Change, byTack bool) {
	switch object := change.Object().(type) {
	case *corev1.Pod:
		old, _ := change.Old.(*corev1.Pod)
		if !byTack && old != nil && pods.IsActive(old) && (change.New == nil || !pods.IsActive(object)) {
			c.disturb()
		}
	case *corev1.Node, *v1alpha1.ExtendedDaemonsetSetting:
		c.disturb()
	default:
		isNew := change.Old == nil || change.Old.GetGeneration() != object.GetGeneration() ||
			change.Actor == simulation.User
		if isNew && (isWorkload(object) || subsetOf(object) != "" || slices.Contains(setNames, object.GetName())) {
			c.disturb()
		}
	}
}

// inService makes two checks while policies may still refuse writes: Tack keeps
// no healthy pod unready, and has deleted no pod whose replacement it could
// have known would be refused.
func (c *checker) inService(workload client.Object) {
	filled := map[string]bool{}
	for _, pod := range ownPods(c.store) {
		filled[memberOf(pod)] = true
		containers := pods.Condition(pod, corev1.ContainersReady)
		if !pods.IsActive(pod) || containers == nil || containers.Status != corev1.ConditionTrue {
			continue
		}
		for _, gate := range pod.Spec.ReadinessGates {
			if state := pods.Condition(pod, gate.ConditionType); state == nil || state.Status != corev1.ConditionTrue {
				c.fail(InService, "pod %s is left as %s", pod.Name, podSummary(pod))
			}
		}
	}
	for _, key := range c.wantedMembers(workload) {
		s := c.availability[key]
		if !filled[key] && s.deletedBy != "" && c.disturbed.Before(s.horizon.Add(-dryRunTrust)) {
			c.fail(InService, "%s deleted the healthy pod of %s, which has no successor", s.deletedBy, key)
		}
	}
}

// wantedMembers returns the members whose pods Tack deletes itself, and that
// should have a pod.
func (c *checker) wantedMembers(workload client.Object) (wanted []string) {
	add := func(members []string, policy appsv1.PodManagementPolicyType) {
		for i, key := range members {
			// OrderedReady leaves an ordinal empty while a lower ordinal is
			// unavailable.
			lowerDown := slices.ContainsFunc(members[:i], func(lower string) bool { return !serves(c.pod(lower)) })
			if policy == appsv1.ParallelPodManagement || !lowerDown {
				wanted = append(wanted, key)
			}
		}
	}
	for _, set := range apiserver.List[*v1alpha1.StatefulSet](c.store) {
		add(membersOf(set), set.Spec.PodManagementPolicy)
	}
	// Any later pod of a CloneSet is a successor, so a pod has none only if the set is still no larger.
	if set, ok := workload.(*v1alpha1.CloneSet); ok && set.Spec.ScaleStrategy.MaxUnavailable == nil {
		count := c.countClones(set.UID)
		for _, key := range slices.Sorted(maps.Keys(c.availability)) {
			if count < int(*set.Spec.Replicas) && count <= c.availability[key].others {
				wanted = append(wanted, key)
			}
		}
	}
	for _, set := range nativeSets(c.store) {
		add(podNamesOf(set), set.Spec.PodManagementPolicy)
	}
	// With no stable template, an abort leaves a daemon no pod to create, and status says so.
	problem := meta.FindStatusCondition(statusOf(workload).Conditions, v1alpha1.ConditionReconcileError)
	if problem != nil && problem.Reason == v1alpha1.ReasonStableRevisionGone &&
		rolloutOf(workload).Phase == v1alpha1.RolloutAborted {
		return wanted
	}
	for _, node := range apiserver.List[*corev1.Node](c.store) {
		if isDaemon(workload) && isUp(node) {
			wanted = append(wanted, node.Name)
		}
	}
	return wanted
}

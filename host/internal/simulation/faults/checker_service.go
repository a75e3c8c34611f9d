package faults

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// recovery is how long Tack has to put a pod back in service once faults stop. Its longest
// wait, for a resize that the node puts off, is 5 minutes.
const recovery = 7 * time.Minute

// dryRunTrust is how long Tack may rely on a dry run that succeeded.
const dryRunTrust = 5 * time.Second

// disturb notes a change that may cost a pod which Tack has just taken its successor, by
// changing the successor, the policies or the room in a quota.
func (c *checker) disturb() { c.disturbed = c.now() }

// noteDisturbance calls disturb for the changes of others that are such.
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
		if isNew && (isWorkload(object) || subsetOf(object) != "") {
			c.disturb()
		}
	}
}

// inService checks, while policies may still refuse things, that Tack keeps no healthy pod
// unready, and has taken none whose successor it could have known to be refused.
func (c *checker) inService(workload client.Object) {
	filled := map[string]bool{}
	for _, pod := range ownPods(c.store) {
		filled[slotOf(pod)] = true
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
	for _, key := range c.wantedSlots(workload) {
		s := c.slots[key]
		if !filled[key] && s.deletedBy != "" && c.disturbed.Before(s.horizon.Add(-dryRunTrust)) {
			c.fail(InService, "%s deleted the healthy pod of %s, which has no successor", s.deletedBy, key)
		}
	}
}

// wantedSlots returns the slots that Tack takes pods from, and that should have one.
func (c *checker) wantedSlots(workload client.Object) (wanted []string) {
	for _, set := range apiserver.List[*v1alpha1.StatefulSet](c.store) {
		for i, key := range slotsOf(set) {
			// OrderedReady may have its own reason to leave a slot empty.
			lowerDown := slices.ContainsFunc(slotsOf(set)[:i], func(lower string) bool { return !serves(c.pod(lower)) })
			if set.Spec.PodManagementPolicy == appsv1.ParallelPodManagement || !lowerDown {
				wanted = append(wanted, key)
			}
		}
	}
	for _, node := range apiserver.List[*corev1.Node](c.store) {
		if isDaemon(workload) && isUp(node) {
			wanted = append(wanted, node.Name)
		}
	}
	return wanted
}

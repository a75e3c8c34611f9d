package pods

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/util/requeue"
)

// SlowStart is how long a pod may be unready for no known cause before status names it.
const SlowStart = time.Minute

// startingReasons are why a container waits when all is well.
var startingReasons = []string{"", "ContainerCreating", "PodInitializing"}

// IsLate reports whether a pod is failing or slow, rather than starting or stopping normally. If the pod may
// become late, IsLate requests a requeue for that time.
func IsLate(pod *corev1.Pod, now time.Time, requeue *requeue.Time) bool {
	switch {
	case pod.DeletionTimestamp != nil:
		return requeue.Due(pod.DeletionTimestamp.Time, now)
	case !IsActive(pod), IsUnschedulable(pod):
		return true
	case IsReady(pod):
		return false
	}
	for c := range Containers(pod) {
		if w := c.State.Waiting; w != nil && !slices.Contains(startingReasons, w.Reason) {
			return true
		}
	}
	return requeue.Due(pod.CreationTimestamp.Add(SlowStart), now)
}

// WhyUnready says what keeps a pod from being ready, as a phrase to follow the pod's name.
func WhyUnready(pod *corev1.Pod) string {
	switch {
	case pod.DeletionTimestamp != nil && len(pod.Finalizers) > 0:
		return "is terminating, and waits for finalizer " + strings.Join(pod.Finalizers, ", ")
	case pod.DeletionTimestamp != nil:
		return "is terminating, and waits for its kubelet"
	case !IsActive(pod):
		return "has " + strings.ToLower(string(pod.Status.Phase)) + ", and has yet to be replaced"
	case IsUnschedulable(pod):
		return "cannot be scheduled: " + Condition(pod, corev1.PodScheduled).Message
	case pod.Spec.NodeName == "":
		return "has not been scheduled"
	}
	for c := range Containers(pod) {
		if c.State.Waiting != nil && c.State.Waiting.Reason != "" {
			return fmt.Sprintf("has container %s in %s", c.Name, c.State.Waiting.Reason)
		}
	}
	for _, gate := range pod.Spec.ReadinessGates {
		if c := Condition(pod, gate.ConditionType); c == nil || c.Status != corev1.ConditionTrue {
			return fmt.Sprintf("waits for readiness gate %s", gate.ConditionType)
		}
	}
	return "is not ready"
}

package pods

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// WhyUnready says, after a pod's name, what keeps it from being ready.
func WhyUnready(pod *corev1.Pod) string {
	switch scheduled := Condition(pod, corev1.PodScheduled); {
	case pod.DeletionTimestamp != nil && len(pod.Finalizers) > 0:
		return "is being deleted, and has the finalizers " + strings.Join(pod.Finalizers, ", ")
	case pod.DeletionTimestamp != nil:
		return "is being deleted, and waits for node " + pod.Spec.NodeName + " to stop it"
	case !IsActive(pod):
		return "has ended in phase " + string(pod.Status.Phase)
	case scheduled != nil && scheduled.Status == corev1.ConditionFalse:
		return "is not scheduled: " + scheduled.Message
	case pod.Spec.NodeName == "":
		return "is not scheduled yet"
	}
	for c := range Containers(pod) {
		if c.State.Waiting != nil {
			return fmt.Sprintf("is not ready, as container %s is in %s", c.Name, c.State.Waiting.Reason)
		}
	}
	for _, c := range pod.Status.ContainerStatuses {
		if !c.Ready {
			return fmt.Sprintf("is not ready, as container %s is not", c.Name)
		}
	}
	for _, gate := range pod.Spec.ReadinessGates {
		if c := Condition(pod, gate.ConditionType); c == nil || c.Status != corev1.ConditionTrue {
			return fmt.Sprintf("waits for readiness gate %s", gate.ConditionType)
		}
	}
	return "is not reported ready by node " + pod.Spec.NodeName
}

// Package pods reads the facts about a pod that every controller needs.
package pods

import (
	"iter"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// IsActive reports whether the pod has neither finished nor been deleted.
func IsActive(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded &&
		pod.Status.Phase != corev1.PodFailed
}

// Condition returns the pod's condition of that type, or nil.
func Condition(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if pod.Status.Conditions[i].Type == kind {
			return &pod.Status.Conditions[i]
		}
	}
	return nil
}

// ReadySince reports whether the pod is running and ready, and since when by its
// node's clock.
func ReadySince(pod *corev1.Pod) (time.Time, bool) {
	ready := Condition(pod, corev1.PodReady)
	if pod.Status.Phase != corev1.PodRunning || ready == nil || ready.Status != corev1.ConditionTrue {
		return time.Time{}, false
	}
	return ready.LastTransitionTime.UTC(), true
}

// IsReady reports whether the pod is running and ready.
func IsReady(pod *corev1.Pod) bool {
	_, ready := ReadySince(pod)
	return ready
}

// IsUnschedulable reports whether the scheduler found no node for the pod.
func IsUnschedulable(pod *corev1.Pod) bool {
	if pod.Status.Phase != corev1.PodPending || pod.Spec.NodeName != "" {
		return false
	}
	scheduled := Condition(pod, corev1.PodScheduled)
	return scheduled != nil && scheduled.Status == corev1.ConditionFalse &&
		scheduled.Reason == corev1.PodReasonUnschedulable
}

// Containers yields the status of each of a pod's init, regular and ephemeral containers.
func Containers(pod *corev1.Pod) iter.Seq[*corev1.ContainerStatus] {
	return func(yield func(*corev1.ContainerStatus) bool) {
		for _, statuses := range [...][]corev1.ContainerStatus{
			pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses, pod.Status.EphemeralContainerStatuses,
		} {
			for i := range statuses {
				if !yield(&statuses[i]) {
					return
				}
			}
		}
	}
}

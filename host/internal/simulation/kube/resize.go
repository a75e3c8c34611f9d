package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/kube/pods"
)

// resizeRestarts reports whether a container must restart to get the resources
// of its spec.
func resizeRestarts(spec *corev1.Container, has *corev1.ResourceRequirements) bool {
	return slices.ContainsFunc(spec.ResizePolicy, func(p corev1.ContainerResizePolicy) bool {
		name := p.ResourceName
		return p.RestartPolicy == corev1.RestartContainer &&
			(!spec.Resources.Requests[name].Equal(has.Requests[name]) ||
				!spec.Resources.Limits[name].Equal(has.Limits[name]))
	})
}

// granted returns the spec that the node runs a container with. That is spec
// itself, unless spec asks for an infeasible resize. Before the container first
// starts, c is nil.
func (m *Models) granted(spec *corev1.Container, c *container) *corev1.Container {
	limit, asked := m.options.MaxResize, spec.Resources.Requests[corev1.ResourceCPU]
	if c == nil || limit == nil || asked.Cmp(*limit) <= 0 ||
		asked.Equal(c.status.Resources.Requests[corev1.ResourceCPU]) {
		return spec
	}
	kept := *spec
	kept.Resources = *c.status.Resources
	return &kept
}

// withResizeCondition returns the pod's conditions, with PodResizePending
// present only if the resize is infeasible.
func withResizeCondition(pod *corev1.Pod, infeasible bool) []corev1.PodCondition {
	last := pods.Condition(pod, corev1.PodResizePending)
	if (last == nil && !infeasible) || (last != nil && infeasible && last.ObservedGeneration == pod.Generation) {
		return pod.Status.Conditions
	}
	conditions := slices.DeleteFunc(slices.Clone(pod.Status.Conditions), func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodResizePending
	})
	if !infeasible {
		return conditions
	}
	return append(conditions, corev1.PodCondition{
		Type: corev1.PodResizePending, Status: corev1.ConditionTrue, ObservedGeneration: pod.Generation,
		Reason: corev1.PodReasonInfeasible, Message: "the node has too little CPU",
	})
}

package items

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/kube/quota"
)

// unreadConditions are the conditions that every pod has and no controller reads. A plugin may still
// ask for their status.
var unreadConditions = []corev1.PodConditionType{corev1.PodInitialized, corev1.PodReadyToStartContainers}

// StripPod shrinks a pod that Tack watches but does not own. It keeps the metadata, the fields that items
// need, the node that the pod runs on or is pinned to, the fields that a quota charges for, and the address
// and named ports that signals and actions are sent to.
func StripPod(pod *corev1.Pod) {
	spec := quota.Strip(&pod.Spec)
	spec.NodeName, spec.HostNetwork = pod.Spec.NodeName, pod.Spec.HostNetwork
	copyNamedPorts(spec.InitContainers, pod.Spec.InitContainers)
	copyNamedPorts(spec.Containers, pod.Spec.Containers)
	if spec.NodeName == "" {
		spec.Affinity = pod.Spec.Affinity
	}
	status := &pod.Status
	pod.Spec, pod.Status = *spec, corev1.PodStatus{
		Phase: status.Phase, StartTime: status.StartTime, PodIP: status.PodIP,
		Conditions:                 compactConditions(status.Conditions),
		InitContainerStatuses:      failingContainers(status.InitContainerStatuses),
		ContainerStatuses:          failingContainers(status.ContainerStatuses),
		EphemeralContainerStatuses: failingContainers(status.EphemeralContainerStatuses),
	}
}

// copyNamedPorts gives each stripped container the named ports of its original.
func copyNamedPorts(stripped, originals []corev1.Container) {
	for i := range stripped {
		for _, port := range originals[i].Ports {
			if port.Name != "" {
				stripped[i].Ports = append(stripped[i].Ports,
					corev1.ContainerPort{Name: port.Name, ContainerPort: port.ContainerPort, Protocol: port.Protocol})
			}
		}
	}
}

// compactConditions keeps only the type and status of the unread conditions. The copy frees the spare
// capacity that decoding leaves.
func compactConditions(all []corev1.PodCondition) []corev1.PodCondition {
	kept := slices.Clone(all)
	for i, c := range kept {
		if known := slices.Index(unreadConditions, c.Type); known >= 0 {
			kept[i] = corev1.PodCondition{Type: unreadConditions[known], Status: c.Status}
		}
	}
	return kept
}

// failingContainers keeps the containers that have restarted or are waiting, with only the fields that
// AddFailures reads.
func failingContainers(all []corev1.ContainerStatus) (kept []corev1.ContainerStatus) {
	for _, c := range all {
		if c.RestartCount > 0 || c.State.Waiting != nil {
			status := corev1.ContainerStatus{Name: c.Name, RestartCount: c.RestartCount}
			status.State.Waiting = c.State.Waiting
			if last := c.LastTerminationState.Terminated; last != nil {
				status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{Reason: last.Reason}
			}
			kept = append(kept, status)
		}
	}
	return kept
}

// StripNode is the cache's transform for nodes. It keeps only what decisions depend on,
// so that a heartbeat costs neither memory nor a reconcile.
func StripNode(object any) (any, error) {
	if node, ok := object.(*corev1.Node); ok {
		var status corev1.NodeStatus
		if ready := nodes.Readiness(node); ready.Status != "" {
			status.Conditions = []corev1.NodeCondition{
				{Type: ready.Type, Status: ready.Status, LastTransitionTime: ready.LastTransitionTime},
			}
		}
		node.ManagedFields, node.Status = nil, status
		node.Spec = corev1.NodeSpec{Unschedulable: node.Spec.Unschedulable, Taints: node.Spec.Taints}
	}
	return object, nil
}

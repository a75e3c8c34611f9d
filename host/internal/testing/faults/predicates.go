package faults

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/kube/pods"
)

// serves reports whether a pod runs and is in service.
func serves(pod *corev1.Pod) bool {
	// In these states the pod's lifecycle hook has not put it into service, or back into service.
	unaccepted := []lifecycle.State{lifecycle.PreparingNormal, lifecycle.Updating, lifecycle.Updated}
	return runs(pod) && !slices.Contains(unaccepted, stateOf(pod))
}

// runs reports whether a pod is ready, and runs the images of its spec.
func runs(pod *corev1.Pod) bool {
	if pod == nil || pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodRunning {
		return false
	}
	resizeRestarts := len(pod.Spec.Containers[0].ResizePolicy) > 0
	if resizeRestarts && hasStaleCPU(pod) && pods.Condition(pod, corev1.PodResizePending) == nil {
		return false // It is about to restart.
	}
	for i := range pod.Status.ContainerStatuses {
		if pod.Status.ContainerStatuses[i].Image != pod.Spec.Containers[i].Image {
			return false
		}
	}
	// A readiness hold, which shows as a message, takes a pod out of service
	// even before its gate is closed.
	isTrue := func(kind corev1.PodConditionType) bool {
		return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == kind && c.Status == corev1.ConditionTrue && c.Message == ""
		})
	}
	isClosed := func(gate corev1.PodReadinessGate) bool { return !isTrue(gate.ConditionType) }
	return isTrue(corev1.PodReady) && !slices.ContainsFunc(pod.Spec.ReadinessGates, isClosed)
}

func stateOf(pod *corev1.Pod) lifecycle.State {
	return lifecycle.State(pod.Labels[lifecycle.LabelState])
}

// hasStaleCPU reports whether a pod runs with a CPU request that differs from
// its spec.
func hasStaleCPU(pod *corev1.Pod) bool {
	running := pod.Status.ContainerStatuses
	return len(running) > 0 &&
		!running[0].Resources.Requests.Cpu().Equal(*pod.Spec.Containers[0].Resources.Requests.Cpu())
}

// isResizing reports whether a pod does not yet run with the CPU of its last
// update.
func isResizing(pod *corev1.Pod) bool {
	var update struct {
		Resizes map[string]struct{ To corev1.ResourceRequirements }
	}
	must(json.Unmarshal([]byte(cmp.Or(pod.Annotations[inplace.AnnotationState], "{}")), &update))
	resize, begun := update.Resizes[pod.Spec.Containers[0].Name]
	return begun && len(pod.Status.ContainerStatuses) > 0 &&
		cpuOf(&resize.To) != cpuOf(pod.Status.ContainerStatuses[0].Resources)
}

func hasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

// pinOf returns the node that a daemon's pod is pinned to, and "" for any other
// pod.
func pinOf(pod *corev1.Pod) string {
	if affinity := pod.Spec.Affinity; affinity != nil {
		required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		for _, field := range required.NodeSelectorTerms[0].MatchFields {
			return field.Values[0]
		}
	}
	return ""
}

// memberOf returns the node of a daemon's pod, and the name of any other pod.
func memberOf(pod *corev1.Pod) string { return cmp.Or(pinOf(pod), pod.Name) }

// membersOf returns the names of the pods that a StatefulSet should have.
func membersOf(set *v1alpha1.StatefulSet) (names []string) {
	for ordinal := int32(0); len(names) < int(*set.Spec.Replicas); ordinal++ {
		if reserved := set.Spec.ReserveOrdinals; len(reserved) == 0 || reserved[0].IntVal != ordinal {
			names = append(names, fmt.Sprint(set.Name, "-", ordinal))
		}
	}
	return names
}

func isUp(node *corev1.Node) bool { return node.Status.Conditions[0].Status == corev1.ConditionTrue }

// isReady reports whether a workload's status is Ready for its current spec.
func isReady(workload client.Object) bool {
	status := statusOf(workload)
	return status.ObservedGeneration == workload.GetGeneration() &&
		meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady)
}

// Package readiness takes pods out of service through their readiness gates.
//
// Gate is shared. Any number of controllers can keep it closed, each with a readiness hold under its own name,
// and the gate opens when the last hold is removed. The functions that change a pod return a copy, or the same
// pointer if there is nothing to change. Write sends the difference to the API server.
package readiness

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/pods"
)

// Declares reports whether the spec lists a readiness gate.
func Declares(spec *corev1.PodSpec, gate corev1.PodConditionType) bool {
	return slices.Contains(spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: gate})
}

// Declare lists a readiness gate in the spec, unless it is there already.
func Declare(spec *corev1.PodSpec, gate corev1.PodConditionType) {
	if !Declares(spec, gate) {
		spec.ReadinessGates = append(spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: gate})
	}
}

// Set returns the pod with a gate's condition set. Closing a gate also makes the pod unready at once, because
// its kubelet may be slow to notice or may be down. Only the kubelet makes the pod ready again.
func Set(pod *corev1.Pod, gate corev1.PodCondition, now time.Time) *corev1.Pod {
	was := pods.Condition(pod, gate.Type)
	if was != nil && was.Status == gate.Status && was.Reason == gate.Reason && was.Message == gate.Message {
		return pod
	}
	stamp := metav1.NewTime(now.Truncate(time.Second))
	gate.LastTransitionTime = stamp
	if was != nil && was.Status == gate.Status {
		gate.LastTransitionTime = was.LastTransitionTime
	}
	pod = pod.DeepCopy()
	if c := pods.Condition(pod, gate.Type); c != nil {
		*c = gate
	} else {
		pod.Status.Conditions = append(pod.Status.Conditions, gate)
	}
	ready := pods.Condition(pod, corev1.PodReady)
	if gate.Status != corev1.ConditionTrue && ready != nil && ready.Status == corev1.ConditionTrue {
		ready.Status, ready.Reason = corev1.ConditionFalse, "ReadinessGatesNotReady"
		ready.LastTransitionTime = stamp
	}
	return pod
}

// Write stores the conditions that differ between from and to, and returns the pod as the API server then has
// it. If no condition differs, it sends nothing and returns from.
//
// A write that changes the list of holds fails with a conflict if the pod has changed since from was read, so
// that no other controller's hold is lost. Any other write requires only the same UID, and so does not
// conflict with the kubelet's status updates.
func Write(ctx context.Context, w *expect.Writer, from, to *corev1.Pod) (*corev1.Pod, error) {
	precondition := map[string]any{"uid": from.UID}
	var changed []map[string]any
	for _, is := range to.Status.Conditions {
		was := pods.Condition(from, is.Type)
		if was != nil && equality.Semantic.DeepEqual(*was, is) {
			continue
		}
		fields := map[string]any{
			"type": is.Type, "status": is.Status, "reason": is.Reason, "lastTransitionTime": is.LastTransitionTime,
		}
		// Opening the gate of a new pod leaves the message alone. If another controller adds the first hold at
		// the same moment, its hold stays in the list, and the next Add or Remove closes the gate.
		if was != nil || is.Message != "" {
			fields["message"] = is.Message
			if is.Type == Gate {
				precondition["resourceVersion"] = from.ResourceVersion
			}
		}
		changed = append(changed, fields)
	}
	if len(changed) == 0 {
		return from, nil
	}
	return w.PatchPod(ctx, from, "status",
		map[string]any{"metadata": precondition, "status": map[string]any{"conditions": changed}})
}

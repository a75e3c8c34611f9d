// Package readiness takes pods out of service through their readiness gates.
//
// Gate is shared: any number of controllers can hold it shut, each under a name
// of its own, and it opens when the last lets go. The functions that change a
// pod return a copy, or the very same pod if there is nothing to change, and
// Write sends the difference.
package readiness

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/internal/expect"
	"tack.dev/tack/host/internal/pods"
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

// Set returns the pod with a gate's condition set. Shutting a gate also makes
// the pod unready at once, as its node may be slow to notice, or down. Only the
// node makes it ready again.
func Set(pod *corev1.Pod, gate corev1.PodCondition, now time.Time) *corev1.Pod {
	was := pods.Condition(pod, gate.Type)
	if was != nil && was.Status == gate.Status && was.Reason == gate.Reason && was.Message == gate.Message {
		return pod
	}
	gate.LastTransitionTime = metav1.NewTime(now.Truncate(time.Second))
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
		ready.LastTransitionTime = metav1.NewTime(now.Truncate(time.Second))
	}
	return pod
}

// Write stores the conditions that differ between from and to, and returns the
// pod as the server then has it. If none differs, that is from.
//
// A write that changes the list of holds fails with a conflict if the pod has
// changed since from was read, so that no one else's hold is lost. Any other only
// needs the same UID, and so does not race with the node's reports.
func Write(ctx context.Context, w *expect.Writer, from, to *corev1.Pod) (*corev1.Pod, error) {
	precondition := map[string]any{"uid": from.UID}
	var changed []map[string]any
	for _, is := range to.Status.Conditions {
		was := pods.Condition(from, is.Type)
		if was != nil && equality.Semantic.DeepEqual(*was, is) {
			continue
		}
		fields := map[string]any{"type": is.Type, "status": is.Status, "reason": is.Reason, "lastTransitionTime": is.LastTransitionTime}
		// Opening the gate of a new pod leaves the message alone. If that crosses
		// someone's first hold, the hold stays listed, and the next Add or Remove shuts the
		// gate.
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
	return w.PatchPod(ctx, from, "status", map[string]any{"metadata": precondition, "status": map[string]any{"conditions": changed}})
}

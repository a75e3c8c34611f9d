package readiness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/kube/pods"
)

// Gate is the readiness gate that stays closed while a pod has any hold. The message of its condition lists
// the holds as JSON. The name and the format are OpenKruise's, because other controllers use them.
const Gate corev1.PodConditionType = "KruisePodReady"

// Hold is a readiness hold: one controller's reason to keep a pod unready.
type Hold struct {
	// UserAgent names the controller, and Key distinguishes the holds of that controller.
	UserAgent string `json:"userAgent"`
	Key       string `json:"key"`
}

// HasGate reports whether holds have any effect on the pod.
func HasGate(pod *corev1.Pod) bool { return Declares(&pod.Spec, Gate) }

// Holds returns the holds on a pod. A list that cannot be read is an error, because overwriting the list could
// return a pod to service that another controller has taken out.
func Holds(pod *corev1.Pod) ([]Hold, error) {
	c := pods.Condition(pod, Gate)
	if c == nil || c.Message == "" {
		return nil, nil
	}
	var holds []Hold
	if err := json.Unmarshal([]byte(c.Message), &holds); err != nil {
		return nil, fmt.Errorf("the message of condition %s on pod %s is not a JSON list of holds; "+
			"correct it or delete the pod: %w", Gate, pod.Name, err)
	}
	return holds, nil
}

// Add returns the pod with the hold, which makes the pod unready. A pod without the gate cannot have holds,
// and is returned unchanged.
func Add(pod *corev1.Pod, hold Hold, now time.Time) (*corev1.Pod, error) {
	return edit(pod, now, func(holds []Hold) []Hold {
		if slices.Contains(holds, hold) {
			return holds
		}
		return append(holds, hold)
	})
}

// Remove returns the pod without the hold. The gate opens if no other hold is left, even if the pod never had
// this hold. A new pod relies on that, because a gate without a condition counts as closed.
func Remove(pod *corev1.Pod, hold Hold, now time.Time) (*corev1.Pod, error) {
	return edit(pod, now, func(holds []Hold) []Hold {
		return slices.DeleteFunc(holds, func(h Hold) bool { return h == hold })
	})
}

// edit changes the list of holds, and sets the gate to match. On an error it returns the pod unchanged.
func edit(pod *corev1.Pod, now time.Time, change func([]Hold) []Hold) (*corev1.Pod, error) {
	if !HasGate(pod) {
		return pod, nil
	}
	before, err := Holds(pod)
	if err != nil {
		return pod, err
	}
	holds := change(slices.Clone(before))
	gate := corev1.PodCondition{Type: Gate, Status: corev1.ConditionTrue}
	if len(holds) > 0 {
		gate.Status = corev1.ConditionFalse
	}
	if was := pods.Condition(pod, Gate); was != nil && was.Status == gate.Status && slices.Equal(holds, before) {
		return pod, nil
	}
	if len(holds) > 0 {
		slices.SortFunc(holds, func(a, b Hold) int {
			return cmp.Or(cmp.Compare(a.UserAgent, b.UserAgent), cmp.Compare(a.Key, b.Key))
		})
		list, err := json.Marshal(holds)
		if err != nil {
			return pod, err
		}
		gate.Message = string(list)
	}
	return Set(pod, gate, now), nil
}

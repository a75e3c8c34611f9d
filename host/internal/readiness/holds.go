package readiness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/pods"
)

// Gate is the readiness gate that holds keep shut. Its condition's message lists
// them as JSON. Both keep OpenKruise's spelling, as other controllers use them.
const Gate corev1.PodConditionType = "KruisePodReady"

// Hold is one reason for a pod to be unready.
type Hold struct {
	// UserAgent says who holds the pod, and Key tells that holder's holds apart.
	UserAgent string `json:"userAgent"`
	Key       string `json:"key"`
}

// HasGate reports whether holds have any effect on the pod.
func HasGate(pod *corev1.Pod) bool { return Declares(&pod.Spec, Gate) }

// Holds returns the holds on a pod. A list that cannot be read is an error, as
// overwriting it could put a pod back into service that someone has taken out.
func Holds(pod *corev1.Pod) ([]Hold, error) {
	c := pods.Condition(pod, Gate)
	if c == nil || c.Message == "" {
		return nil, nil
	}
	var holds []Hold
	if err := json.Unmarshal([]byte(c.Message), &holds); err != nil {
		return nil, fmt.Errorf("the message of condition %s on pod %s is not a JSON list of holds; correct it or delete the pod: %w",
			Gate, pod.Name, err)
	}
	return holds, nil
}

// Add returns the pod with the hold, and so unready. A pod without the gate
// cannot be held, and is returned as it is.
func Add(pod *corev1.Pod, hold Hold, now time.Time) (*corev1.Pod, error) {
	return edit(pod, now, func(holds []Hold) []Hold {
		if slices.Contains(holds, hold) {
			return holds
		}
		return append(holds, hold)
	})
}

// Remove returns the pod without the hold. The gate opens if no other is left, also
// if the pod never had this one. A new pod needs that, as a gate without a condition
// counts as shut.
func Remove(pod *corev1.Pod, hold Hold, now time.Time) (*corev1.Pod, error) {
	return edit(pod, now, func(holds []Hold) []Hold {
		return slices.DeleteFunc(holds, func(h Hold) bool { return h == hold })
	})
}

// edit returns the pod unchanged beside an error.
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

package pods

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/alarm"
)

// Describe fills in what an item takes from its pod, and sets the alarm for when
// the pod will become available. The maps are the pod's own.
func Describe(item *abi.Item, pod *corev1.Pod, minReady time.Duration, now time.Time, next *alarm.Alarm) {
	item.Created = pod.CreationTimestamp.UTC()
	item.Labels, item.Annotations = pod.Labels, pod.Annotations
	item.Terminating = pod.DeletionTimestamp != nil
	since, ready := ReadySince(pod)
	item.Ready = ready && !item.Terminating
	// Without a wait to time, a node's fast clock must not delay anything.
	if item.Available = item.Ready && (minReady == 0 || next.Due(since.Add(minReady), now)); item.Available {
		item.AvailableSince = since.Add(minReady)
	}
}

// AddTrouble raises an item's restarts to those of the pod's worst container,
// and gives it a waiting reason if it has none. Before holds each container's
// restart count when its present revision began, if that was not zero.
func AddTrouble(item *abi.Item, pod *corev1.Pod, before map[string]int32) {
	var requested RequestedRestarts
	for c := range Containers(pod) {
		if item.WaitingReason == "" && c.State.Waiting != nil {
			item.WaitingReason = c.State.Waiting.Reason
		}
		if c.RestartCount > 0 && requested == nil {
			requested = Requested(pod)
		}
		restarts, asked := int(max(c.RestartCount-before[c.Name], 0)), 0
		for _, count := range requested[c.Name] {
			if count > before[c.Name] && count <= c.RestartCount {
				asked++
			}
		}
		// Keep the difference the worst too, so that one container's requested
		// restarts cannot hide another's crashes.
		unasked := max(item.Restarts-item.RequestedRestarts, restarts-min(asked, restarts))
		item.Restarts = max(item.Restarts, restarts)
		item.RequestedRestarts = item.Restarts - unasked
	}
}

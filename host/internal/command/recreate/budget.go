package recreate

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/internal/kube/pods"
)

// nextPods returns the pods to restart now, and how many of the wanted pods will then be unavailable.
//
// An unready pod already counts against the budget, so unready pods go first and use no more of it. The
// number of requests in progress still never exceeds the budget.
func nextPods(all []*Pod, live map[types.UID]*corev1.Pod, wanted, budget int) (next []*Pod, unavailable int) {
	serves := func(pod *corev1.Pod) bool { return pod != nil && pods.IsActive(pod) && pods.IsReady(pod) }
	// room is how many more requests may start. serving counts the ready pods that no request is about to
	// stop.
	room, serving := budget, 0
	for _, pod := range live {
		if serves(pod) {
			serving++
		}
	}
	for _, p := range all {
		if p.Result != Recreating {
			continue
		}
		room--
		if serves(live[p.uid]) {
			serving--
		}
	}
	for _, p := range all {
		if p.Result == NotStarted && !serves(live[p.uid]) && len(next) < room {
			next = append(next, p)
		}
	}
	for _, p := range all {
		if p.Result == NotStarted && serves(live[p.uid]) && len(next) < room && wanted-serving < budget {
			next = append(next, p)
			serving--
		}
	}
	return next, max(wanted-serving, 0)
}

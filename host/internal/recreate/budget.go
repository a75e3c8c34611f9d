package recreate

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/internal/pods"
)

// nextPods returns the pods to begin now, and how many of those wanted are then
// unavailable. An unready pod already counts against the budget, so those go
// first and for free, though no more than the budget are ever under way.
func nextPods(all []*Pod, live map[types.UID]*corev1.Pod, wanted, budget int) (next []*Pod, unavailable int) {
	serves := func(pod *corev1.Pod) bool { return pod != nil && pods.IsActive(pod) && pods.IsReady(pod) }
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

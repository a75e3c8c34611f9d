package statefulset

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/internal/inplace"
	"tack.dev/tack/host/internal/lifecycle"
	"tack.dev/tack/host/internal/pods"
)

// standDown returns the steps that open the readiness gates of a set that cannot go on, because
// its spec is invalid or the API server refuses its first writes. Otherwise a pod that was being
// prepared for an update would stay out of service for as long as that lasts.
func (s *snapshot) standDown() []step {
	isOrphan := func(pod *corev1.Pod) bool { return !metav1.IsControlledBy(pod, s.set) }
	all := slices.DeleteFunc(slices.Clone(s.claimable), isOrphan)
	for _, object := range s.handovers.Adopt {
		if pod, ok := object.(*corev1.Pod); ok {
			all = append(all, pod)
		}
	}
	var steps []step
	for _, pod := range all {
		progress, err := inplace.Read(pod)
		if err != nil || !pods.IsActive(pod) {
			continue
		}
		if opened := lifecycle.Release(progress.Release(pod, s.now), s.now); opened != pod {
			steps = append(steps, step{from: pod, to: opened})
		}
	}
	return steps
}

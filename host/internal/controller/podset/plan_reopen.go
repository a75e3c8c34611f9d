package podset

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/kube/pods"
)

// reopenGates returns the writes that open the readiness gates of a set's pods. They are for a set that cannot
// continue, because its spec is invalid or the API server refuses to store its revision or status. Otherwise a
// pod that was being prepared for an update would stay out of service for as long as that lasts.
func (s *Snapshot) reopenGates() []MemberWrites {
	isNotOwned := func(pod *corev1.Pod) bool { return !metav1.IsControlledBy(pod, s.Set) }
	all := slices.DeleteFunc(slices.Clone(s.claimable), isNotOwned)
	for _, object := range s.OwnershipChanges.Adopt {
		if pod, ok := object.(*corev1.Pod); ok {
			all = append(all, pod)
		}
	}
	var writes []MemberWrites
	for _, pod := range all {
		if opened := withOpenGates(pod, s.Now); opened != pod {
			writes = append(writes, MemberWrites{From: pod, To: opened})
		}
	}
	return writes
}

// withOpenGates returns the pod with the gates open that Tack may open, or the same pointer if there are none.
func withOpenGates(pod *corev1.Pod, now time.Time) *corev1.Pod {
	progress, err := inplace.Read(pod)
	if err != nil || !pods.IsActive(pod) {
		return pod
	}
	return lifecycle.RemoveHolds(progress.OpenGate(pod, now), now)
}

package daemon

import (
	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/cached"
	"tack.dev/tack/host/internal/kube/items"
)

// ProgressMemo remembers the progress of a daemon's pods from one reconcile to the next.
type ProgressMemo = cached.Memo[corev1.Pod, items.Progress]

// MemoSize returns the size to renew a daemon's memos with. They are kept only during a rollout, so that they take
// no memory at rest.
func MemoSize(r *v1alpha1.Rollout, pods int) int {
	if r == nil || r.Phase == v1alpha1.RolloutComplete {
		return 0
	}
	return pods
}

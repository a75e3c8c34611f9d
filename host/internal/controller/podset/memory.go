package podset

import (
	"sync/atomic"

	"tack.dev/tack/host/internal/kube/dryrun"
)

// memory is what one reconcile of a set leaves for the next. Losing it can cost an extra request or a short
// delay, but never a pod.
type memory struct {
	specCheck dryrun.SpecCheck
	lost      lostRevisions

	// Event handlers also use these fields. If search is set, the next reconcile asks the API server for
	// objects that the caches leave out. If followsNodes is set, the set's plugins are running a rollout
	// or the set governs drains, so a change to a node causes a reconcile.
	search, followsNodes atomic.Bool
}

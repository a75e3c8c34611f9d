package statefulset

import (
	"sync/atomic"

	"tack.dev/tack/host/internal/dryrun"
)

// memory is what one pass of a set leaves for the next. Losing it costs a request
// or a moment, and never a pod.
type memory struct {
	specCheck dryrun.SpecCheck
	failures  failures
	lost      lostRevisions

	// Event handlers use these two. Search says that the set may have objects that
	// the caches leave out, and followsNodes that its plugins are deciding.
	search, followsNodes atomic.Bool
}

package sandbox

import (
	"context"
	"slices"
	"time"
)

// CallerOptions describe a Caller.
type CallerOptions struct {
	// Namespace groups the callers that share one place in the rotation.
	Namespace string
	// Background marks a caller whose answers nothing waits for. Its long calls
	// always queue first, one for each turn, and never use a proven caller's turn.
	Background bool
	// Wake is called, on a goroutine of its own, when the caller's turn has come
	// after ErrBusy. The caller should then repeat its call.
	Wake func()
}

// Caller is one workload's use of one plugin: the unit between which the sandbox
// is shared. It makes one call at a time.
//
// Its short calls always run. A call that turns out to be long needs a turn, and
// ends in ErrBusy if it cannot have one at once. Calls have no effects, so nothing
// is lost by starting again.
type Caller struct {
	scheduler *scheduler
	options   CallerOptions

	// The scheduler's lock guards the rest.
	standing standing
	// turn is the one that the caller holds, or else waits for. It may be nil.
	turn *turn
	// missed counts the turns in a row that ran out unused.
	missed int
}

// NewCaller returns a caller that has made no call yet.
func (s *Sandbox) NewCaller(options CallerOptions) *Caller {
	return &Caller{scheduler: s.scheduler, options: options}
}

type callerKey struct{}

// Context returns a context whose calls are this caller's. Calls under any other
// context are never interrupted, which suits a process with a single user.
func (c *Caller) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// Waiting reports whether the caller is in the queue for a turn.
func (c *Caller) Waiting() bool {
	c.scheduler.mu.Lock()
	defer c.scheduler.mu.Unlock()
	return c.turn != nil && slices.Contains(c.scheduler.queue, c.turn)
}

// Release gives up the caller's turn, or its place in the queue. A turn outlasts
// a call, so that the several calls of one reconcile need not queue one by one.
func (c *Caller) Release() {
	c.scheduler.mu.Lock()
	defer c.scheduler.mu.Unlock()
	c.scheduler.release(c)
}

// A turn in which no call runs is taken back after firstHold. That doubles, up to
// maxMissed times, for a caller that keeps coming too late.
const (
	firstHold = 2 * time.Second
	maxMissed = 5
)

func (c *Caller) hold() time.Duration { return firstHold << min(c.missed, maxMissed) }

package sandbox

import (
	"context"
	"slices"
	"time"
)

// CallerOptions describe a Caller.
type CallerOptions struct {
	// Namespace groups callers. The scheduler serves namespaces in rotation.
	Namespace string
	// Background marks a caller that no reconcile waits for. Each of its long calls queues for a
	// turn of its own, and never uses the turn that is reserved for proven callers.
	Background bool
	// Wake is called, on a goroutine of its own, when the caller's turn has come
	// after ErrBusy. The caller should then repeat its call.
	Wake func()
}

// Caller is one workload's use of one plugin. The sandbox is shared fairly between Callers. A
// Caller makes one call at a time.
//
// Short calls always run. A call that turns out to be long needs a turn, and ends with ErrBusy if
// no turn is free. Calls have no side effects, so repeating the call loses nothing.
type Caller struct {
	scheduler *scheduler
	options   CallerOptions

	// The scheduler's lock guards the rest.
	standing standing
	// turn is the turn that the caller holds or waits for, or nil.
	turn *turn
	// missed counts the consecutive turns that expired unused.
	missed int
}

// NewCaller returns a caller that has made no call yet.
func (s *Sandbox) NewCaller(options CallerOptions) *Caller {
	return &Caller{scheduler: s.scheduler, options: options}
}

type callerKey struct{}

// Context returns a context that marks calls as this caller's. Calls with any other context never
// need a turn, which suits a process with a single user.
func (c *Caller) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// Waiting reports whether the caller is in the queue for a turn.
func (c *Caller) Waiting() bool {
	c.scheduler.mu.Lock()
	defer c.scheduler.mu.Unlock()
	return c.turn != nil && slices.Contains(c.scheduler.queue, c.turn)
}

// Release gives up the caller's turn, or its place in the queue. A turn lasts longer than one call,
// so that the calls of one reconcile need not queue one by one.
func (c *Caller) Release() {
	c.scheduler.mu.Lock()
	defer c.scheduler.mu.Unlock()
	c.scheduler.release(c)
}

// A turn in which no call runs expires after firstExpiry. That time doubles, up to maxMissed times,
// for a caller that keeps missing its turns.
const (
	firstExpiry = 2 * time.Second
	maxMissed   = 5
)

func (c *Caller) expiry() time.Duration { return firstExpiry << min(c.missed, maxMissed) }

// Package loop is an event loop on a virtual clock. It is not safe for
// concurrent use, because a simulation has one goroutine.
package loop

import (
	"cmp"
	"container/heap"
	"time"
)

// Rank orders the timers that are due at the same instant. Events run first, so
// that a controller sees all of their effects in one reconcile.
type Rank int

// The ranks, from first to last.
const (
	// Event is the work on one object, or a timer.
	Event Rank = iota
	// Native is a reconcile by one of Kubernetes' controllers.
	Native
	// Reconcile is a reconcile by one of Tack's controllers.
	Reconcile
)

// Timer is a function that is scheduled to run.
type Timer struct {
	at    time.Time
	rank  Rank
	order uint64
	run   func()
}

// Stop keeps the timer from running. A nil timer is stopped already.
func (t *Timer) Stop() {
	if t != nil {
		t.run = nil
	}
}

// When returns the time at which the timer is due, or zero for a nil timer.
func (t *Timer) When() time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.at
}

// Loop runs timers by time, then rank, then the order in which they were set.
type Loop struct {
	now        time.Time
	timers     timers
	set, steps uint64
}

// New returns a loop whose clock stands at start.
func New(start time.Time) *Loop { return &Loop{now: start} }

// Now returns the virtual time.
func (l *Loop) Now() time.Time { return l.now }

// Steps returns how many timers have begun to run.
func (l *Loop) Steps() uint64 { return l.steps }

// At schedules run for the given time, or for now if that time has passed.
func (l *Loop) At(at time.Time, run func()) *Timer { return l.add(at, Event, run) }

// After schedules run for d from now.
func (l *Loop) After(d time.Duration, run func()) *Timer { return l.At(l.now.Add(d), run) }

// Soon schedules run for the current instant.
func (l *Loop) Soon(rank Rank, run func()) { l.add(l.now, rank, run) }

func (l *Loop) add(at time.Time, rank Rank, run func()) *Timer {
	if at.Before(l.now) {
		at = l.now
	}
	l.set++
	t := &Timer{at, rank, l.set, run}
	heap.Push(&l.timers, t)
	return t
}

// Next returns when the next timer runs, or false if there is none.
func (l *Loop) Next() (time.Time, bool) {
	for len(l.timers) > 0 && l.timers[0].run == nil {
		heap.Pop(&l.timers)
	}
	switch {
	case len(l.timers) == 0:
		return time.Time{}, false
	case l.timers[0].at.Before(l.now):
		return l.now, true
	}
	return l.timers[0].at, true
}

// Step advances the clock to the next timer and runs it. It returns false if no
// timer is due by the limit.
func (l *Loop) Step(limit time.Time) bool {
	at, ok := l.Next()
	if !ok || at.After(limit) {
		return false
	}
	t := heap.Pop(&l.timers).(*Timer)
	l.now = at
	l.steps++
	t.run()
	return true
}

// RunUntil runs every timer that is due by the limit, and advances the clock to
// the limit. A timer may call it too.
func (l *Loop) RunUntil(limit time.Time) {
	for more := true; more; {
		more = l.Step(limit)
	}
	l.JumpTo(limit)
}

// JumpTo advances the clock without running anything. Timers that it skips run
// late.
func (l *Loop) JumpTo(to time.Time) {
	if to.After(l.now) {
		l.now = to
	}
}

type timers []*Timer

func (h timers) Len() int      { return len(h) }
func (h timers) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *timers) Push(t any)   { *h = append(*h, t.(*Timer)) }

func (h timers) Less(i, j int) bool {
	a, b := h[i], h[j]
	return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.rank, b.rank), cmp.Compare(a.order, b.order)) < 0
}

func (h *timers) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return t
}

// Package requeue tracks when to reconcile a workload again: the next time at which its plan could
// come out differently although no object has changed.
package requeue

import "time"

// Time is the earliest of the times that it was given. The zero value asks for no requeue.
type Time struct{ at time.Time }

// Set asks for a requeue no later than t. The zero time changes nothing.
func (r *Time) Set(t time.Time) {
	if !t.IsZero() && (r.at.IsZero() || t.Before(r.at)) {
		r.at = t
	}
}

// Due reports whether t has come, and otherwise asks for a requeue at t. A deadline that is tested
// in this way cannot be missed for lack of a requeue.
func (r *Time) Due(t, now time.Time) bool {
	if now.Before(t) {
		r.Set(t)
		return false
	}
	return true
}

// At returns the time of the requeue, or the zero time if there is none.
func (r *Time) At() time.Time { return r.at }

// After returns how long to wait, which is zero only if there is no requeue.
func (r *Time) After(now time.Time) time.Duration {
	if r.at.IsZero() {
		return 0
	}
	return max(r.at.Sub(now), time.Millisecond)
}

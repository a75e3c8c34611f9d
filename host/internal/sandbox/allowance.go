package sandbox

import "time"

// A call is short until it has run for shortTime, plus a millisecond for each
// inputPerMillisecond bytes of input up to maxShortTime, or has added shortMemory
// bytes to what its module starts with.
const (
	shortTime           = 10 * time.Millisecond
	maxShortTime        = 100 * time.Millisecond
	inputPerMillisecond = 16 << 10
	shortMemory         = 64 << 20
	// maxGap is the most that the time between two checks counts for. A guest that
	// is running is checked more often than that, so the rest is time in which the
	// process had no processor, and must not make a short call look long.
	maxGap = 2 * time.Millisecond
)

// allowance is what a call may still use and remain short.
type allowance struct {
	time    time.Duration
	checked time.Time
	// memory is a ceiling for the instance's budget.
	memory int64
	// extend is asked once, when the allowance is used up, whether the call may go
	// on. It is nil for a call that need not ask.
	extend func() bool
}

func newAllowance(inputBytes int, memoryAtStart int64, now time.Time, extend func() bool) allowance {
	forInput := time.Duration(inputBytes/inputPerMillisecond) * time.Millisecond
	return allowance{
		time: min(shortTime+forInput, maxShortTime), checked: now, memory: memoryAtStart + shortMemory, extend: extend,
	}
}

// permits reports whether a call that has used so much memory may go on.
func (a *allowance) permits(now time.Time, memory int64) bool {
	if a.extend == nil {
		return true
	}
	a.time -= min(now.Sub(a.checked), maxGap)
	a.checked = now
	if a.time > 0 && memory <= a.memory {
		return true
	}
	extend := a.extend
	a.extend = nil
	return extend()
}

package sandbox

import "time"

// A call counts as "short" until it has used up its time or its memory. Its time is shortTime, plus
// a millisecond for each inputPerMillisecond bytes of input, up to maxShortTime. Its memory is
// shortMemory bytes more than its module starts with.
const (
	shortTime           = 10 * time.Millisecond
	maxShortTime        = 100 * time.Millisecond
	inputPerMillisecond = 16 << 10
	shortMemory         = 64 << 20
	// maxGap caps the time that is charged between two checks. A running guest is checked more
	// often than that, so any longer gap is time in which the process had no CPU. That time must
	// not make a short call look long.
	maxGap = 2 * time.Millisecond
)

// allowance is the time and memory that a call may still use and count as short.
type allowance struct {
	time    time.Duration
	checked time.Time
	// memory is a ceiling for the instance's budget.
	memory int64
	// extend is called once, when the allowance is used up, and reports whether the call may
	// continue. It is nil for a call that needs no permission.
	extend func() bool
}

func newAllowance(inputBytes int, memoryAtStart int64, now time.Time, extend func() bool) allowance {
	forInput := time.Duration(inputBytes/inputPerMillisecond) * time.Millisecond
	return allowance{
		time: min(shortTime+forInput, maxShortTime), checked: now, memory: memoryAtStart + shortMemory, extend: extend,
	}
}

// permits charges the time since the last check, and reports whether the call may continue.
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

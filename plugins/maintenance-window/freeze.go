package main

import (
	"fmt"
	"sort"
	"time"
)

// maxReasonBytes leaves room in an answer's reason for the time of the next opening.
const maxReasonBytes = 200

// freeze closes a stretch of dates, whatever the windows say.
type freeze struct {
	// From and To are dates such as 2026-12-24, both included, or moments such as "2026-12-24 18:00".
	From string `json:"from"`
	To   string `json:"to"`
	// Reason is shown in the status of the workloads that wait.
	Reason string `json:"reason"`
}

// period is a freeze as the moments from start up to end.
type period struct {
	start, end time.Time
	reason     string
}

func (p period) contains(t time.Time) bool { return !t.Before(p.start) && t.Before(p.end) }

func (f freeze) period(zone *time.Location) (period, error) {
	const advice = `write a date such as 2026-12-24, or a time such as "2026-12-24 18:00" or 2026-12-24T18:00:00Z`
	start, ok := parseMoment(f.From, zone, 0)
	if !ok {
		return period{}, fmt.Errorf("from is %q; %s", f.From, advice)
	}
	end, ok := parseMoment(f.To, zone, day)
	switch {
	case !ok:
		return period{}, fmt.Errorf("to is %q; %s", f.To, advice)
	case !end.After(start):
		return period{}, fmt.Errorf("to is %s, which is not after from, %s; check the years", f.To, f.From)
	case len(f.Reason) > maxReasonBytes:
		return period{}, fmt.Errorf("reason has %d bytes; shorten it to %d", len(f.Reason), maxReasonBytes)
	}
	return period{start, end, f.Reason}, nil
}

// parseMoment reads a time with or without an offset. A date alone stands for the time of day given by ifDate.
func parseMoment(text string, zone *time.Location, ifDate time.Duration) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.Truncate(time.Second), true
		}
	}
	for _, layout := range []string{"2006-01-02 15:04", "2006-01-02T15:04", time.DateTime, "2006-01-02T15:04:05"} {
		if clock, err := time.Parse(layout, text); err == nil {
			return firstMomentAt(clock, zone), true
		}
	}
	date, err := time.Parse(time.DateOnly, text)
	return firstMomentAt(date.Add(ifDate), zone), err == nil
}

// firstMomentAt returns when a zone's clocks first reach a reading, which is given as a time in UTC. Unlike
// time.Date, it is exact about a reading that daylight saving skips or repeats.
func firstMomentAt(clock time.Time, zone *time.Location) time.Time {
	offset := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before := offset(clock.Add(-day))
	if t := clock.Add(-before); offset(t) == before {
		return t
	}
	// The offset changes first, and from then on the clocks only go forward.
	earliest := clock.Add(-day)
	seconds := sort.Search(int(2*day/time.Second), func(n int) bool {
		t := earliest.Add(time.Duration(n) * time.Second)
		return !t.Add(offset(t)).Before(clock)
	})
	return earliest.Add(time.Duration(seconds) * time.Second)
}

// calendar is open when its weekly hours are, except during a freeze.
type calendar struct {
	hours   *schedule
	freezes []period
}

// freezeAt returns the first freeze that contains a moment, or nil.
func (c *calendar) freezeAt(t time.Time) *period {
	for i := range c.freezes {
		if c.freezes[i].contains(t) {
			return &c.freezes[i]
		}
	}
	return nil
}

func (c *calendar) open(t time.Time) bool { return c.hours.open(t) && c.freezeAt(t) == nil }

// nextChange returns when the calendar next opens or closes, unless it never does.
func (c *calendar) nextChange(now time.Time) (time.Time, bool) {
	if c.open(now) {
		next, found := c.hours.nextChange(now)
		for _, f := range c.freezes {
			if f.start.After(now) && (!found || f.start.Before(next)) {
				next, found = f.start, true
			}
		}
		return next, found
	}
	t, found := now, true
	for found && !c.open(t) {
		if f := c.freezeAt(t); f != nil {
			t = f.end
		} else {
			t, found = c.hours.nextChange(t)
		}
	}
	return t, found
}

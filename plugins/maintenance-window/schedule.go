package main

import (
	"sort"
	"time"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// schedule is open whenever the zone's clocks show a time inside a span. So an
// hour that daylight saving skips is never open, and one that it repeats is open
// twice.
type schedule struct {
	zone  *time.Location
	spans []span
}

// span is a stretch of the wall clock's week, which starts on Sunday at 00:00.
type span struct{ start, length time.Duration }

func (s *schedule) open(t time.Time) bool {
	clock := s.clock(t)
	for _, span := range s.spans {
		if (clock-span.start+week)%week < span.length {
			return true
		}
	}
	return false
}

// nextChange returns when the schedule next opens or closes, unless it never does.
func (s *schedule) nextChange(now time.Time) (time.Time, bool) {
	open := s.open(now)
	// Daylight saving can swallow a whole window, but not two weeks running.
	for t := now.Truncate(time.Second); t.Sub(now) < 3*week; {
		t = s.nextEdge(t)
		if s.open(t) != open {
			return t, true
		}
	}
	return time.Time{}, false
}

// nextEdge returns a later moment such that nothing changes before it.
func (s *schedule) nextEdge(t time.Time) time.Time {
	clock, wait := s.clock(t), day
	for _, span := range s.spans {
		for _, edge := range []time.Duration{span.start, span.start + span.length} {
			if until := (edge - clock + week) % week; until > 0 {
				wait = min(wait, until)
			}
		}
	}
	// If the zone's offset changes before then, that is the edge. No zone changes it twice in a
	// day.
	offset := s.offset(t)
	seconds := sort.Search(int(wait/time.Second), func(n int) bool {
		return s.offset(t.Add(time.Duration(n)*time.Second)) != offset
	})
	return t.Add(time.Duration(seconds) * time.Second)
}

func (s *schedule) offset(t time.Time) int {
	_, offset := t.In(s.zone).Zone()
	return offset
}

// clock is how far into the week the zone's clocks are.
func (s *schedule) clock(t time.Time) time.Duration {
	t = t.In(s.zone)
	return time.Duration(t.Weekday())*day + sinceMidnight(t)
}

func sinceMidnight(t time.Time) time.Duration {
	hour, minute, second := t.Clock()
	return time.Duration((hour*60+minute)*60+second) * time.Second
}

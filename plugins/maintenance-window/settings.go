package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
)

type settings struct {
	// TimeZone is an IANA name. The default is UTC.
	TimeZone string `json:"timeZone"`
	// Windows are when work may start. They may overlap. With freezes, the default is always.
	Windows []window `json:"windows"`
	// Freezes are when no work may start, even in a window. They may overlap too.
	Freezes []freeze `json:"freezes"`
}

type window struct {
	// Days are those on which the window opens, such as "Sat" or "Mon-Fri". The
	// default is all.
	Days []string `json:"days"`
	// From and To are times of day, by default 00:00 and 24:00. A To that is
	// earlier than From is on the next day.
	From string `json:"from"`
	To   string `json:"to"`
}

func (s settings) calendar() (*calendar, error) {
	zone, err := time.LoadLocation(s.TimeZone)
	if err != nil || s.TimeZone == "Local" {
		return nil, fmt.Errorf("timeZone %q is unknown; use an IANA name such as Europe/Berlin", s.TimeZone)
	}
	if s.Windows == nil && s.Freezes != nil {
		s.Windows = []window{{}}
	}
	if len(s.Windows) == 0 {
		return nil, errors.New(`windows is empty; list at least one, ` +
			`such as {days: [Mon-Fri], from: "22:00", to: "04:00"}, or give only freezes`)
	}
	c := &calendar{hours: &schedule{zone: zone}}
	for i, w := range s.Windows {
		spans, err := w.spans()
		if err != nil {
			return nil, fmt.Errorf("windows[%d]: %w", i, err)
		}
		c.hours.spans = append(c.hours.spans, spans...)
	}
	for i, f := range s.Freezes {
		frozen, err := f.period(zone)
		if err != nil {
			return nil, fmt.Errorf("freezes[%d]: %w", i, err)
		}
		c.freezes = append(c.freezes, frozen)
	}
	return c, nil
}

func (w window) spans() ([]span, error) {
	from, ok := parseTime(cmp.Or(w.From, "00:00"))
	if !ok || from == day {
		return nil, fmt.Errorf(`from is %q; write a time from "00:00" to "23:59"`, w.From)
	}
	to, ok := parseTime(cmp.Or(w.To, "24:00"))
	switch {
	case !ok:
		return nil, fmt.Errorf(`to is %q; write a time from "00:00" to "24:00"`, w.To)
	case to == from:
		return nil, errors.New("from and to are the same; for whole days, leave both out")
	case to < from:
		to += day
	}

	days := w.Days
	if days == nil {
		days = []string{"Sun-Sat"}
	} else if len(days) == 0 {
		return nil, errors.New("days is empty; for every day, leave it out")
	}
	var spans []span
	for _, text := range days {
		start, end, isRange := strings.Cut(text, "-")
		if !isRange {
			end = start
		}
		first, last := parseDay(start), parseDay(end)
		if first < 0 || last < 0 {
			return nil, fmt.Errorf("days lists %q; write a day such as Sat, or a range such as Mon-Fri", text)
		}
		for n := range (last-first+7)%7 + 1 {
			spans = append(spans, span{start: time.Duration((first+n)%7)*day + from, length: to - from})
		}
	}
	return spans, nil
}

func parseTime(text string) (time.Duration, bool) {
	if text == "24:00" {
		return day, true
	}
	t, err := time.Parse("15:04", text)
	return sinceMidnight(t), err == nil
}

// parseDay counts from Sunday, and returns -1 for what is not a day.
func parseDay(text string) int {
	text = strings.TrimSpace(text)
	for d := range 7 {
		if name := time.Weekday(d).String(); strings.EqualFold(text, name) || strings.EqualFold(text, name[:3]) {
			return d
		}
	}
	return -1
}

package main

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/plugintest"
)

func TestCases(t *testing.T) {
	t.Run("native", func(t *testing.T) { plugintest.RunCasesNatively(t, "cases", plugin.Decide) })
	t.Run("sandbox", func(t *testing.T) { plugintest.Load(t, plugintest.Build(t, ".")).RunCases(t, "cases") })
}

// openByTheClock reads the settings as a person would, with no arithmetic.
func openByTheClock(windows []window, local time.Time) bool {
	clock := local.Format("15:04")
	today, yesterday := local.Weekday().String(), ((local.Weekday() + 6) % 7).String()
	return slices.ContainsFunc(windows, func(w window) bool {
		if w.From < w.To {
			return slices.Contains(w.Days, today) && w.From <= clock && clock < w.To
		}
		return slices.Contains(w.Days, today) && w.From <= clock || slices.Contains(w.Days, yesterday) && clock < w.To
	})
}

func TestItAgreesWithWatchingTheClock(t *testing.T) {
	// Each zone is tried in the days around a change of its clocks.
	changes := [][2]string{
		{"Europe/Berlin", "2026-03-29"}, {"Europe/Berlin", "2026-10-25"},
		{"America/New_York", "2026-03-08"}, {"America/New_York", "2026-11-01"},
		{"America/Santiago", "2026-04-05"}, {"America/Santiago", "2026-09-06"}, // at midnight
		{"Australia/Lord_Howe", "2026-04-05"}, {"Australia/Lord_Howe", "2026-10-04"}, // by half an hour
		{"Pacific/Apia", "2011-12-30"}, // by a whole day
		{"Asia/Kathmandu", "2028-12-31"},
	}
	const tick = 15 * time.Minute
	anyTime := rapid.Map(rapid.IntRange(0, 95), func(n int) string { return fmt.Sprintf("%02d:%02d", n/4, n%4*15) })
	anyDay := rapid.Map(rapid.IntRange(0, 6), func(n int) string { return time.Weekday(n).String() })
	rapid.Check(t, func(t *rapid.T) {
		for _, change := range changes {
			s := settings{TimeZone: change[0]}
			for range rapid.IntRange(1, 3).Draw(t, "windows") {
				w := window{Days: rapid.SliceOfN(anyDay, 1, 3).Draw(t, "days"), From: anyTime.Draw(t, "from")}
				w.To = anyTime.Filter(func(to string) bool { return to != w.From }).Draw(t, "to")
				s.Windows = append(s.Windows, w)
			}
			zone, _ := time.LoadLocation(s.TimeZone)
			date, _ := time.Parse(time.DateOnly, change[1])
			req := &abi.SelectRequest{Items: []abi.Item{{Name: "a", Candidate: true}}}
			req.Now = date.Add(time.Duration(rapid.IntRange(-2*86400, 86400).Draw(t, "seconds")) * time.Second)

			open, next := openByTheClock(s.Windows, req.Now.In(zone)), req.Now.Truncate(tick).Add(tick)
			for openByTheClock(s.Windows, next.In(zone)) == open {
				next = next.Add(tick)
			}
			resp, err := choose(req, s)
			if err != nil || (len(resp.Names) == 1) != open ||
				resp.RequeueAfterSeconds != int(next.Sub(req.Now).Seconds()) {
				t.Fatalf("at %s got %+v and error %v; want open %t until %s", req.Now.In(zone),
					resp, err, open, next.In(zone))
			}
		}
	})
}

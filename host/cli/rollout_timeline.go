package cli

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout"
)

// rolloutCells returns a rollout's start, duration, outcome and change cause. What is not known is empty.
func rolloutCells(t rollout.Timeline, now time.Time) []string {
	return []string{formatMoment(t.Started), durationOf(t, now), string(t.Outcome), t.ChangeCause}
}

func formatMoment(moment metav1.Time) string {
	if moment.IsZero() {
		return ""
	}
	return moment.UTC().Format(time.RFC3339)
}

// durationOf returns how long a rollout took, or has taken so far. It returns "" if that is not known.
func durationOf(t rollout.Timeline, now time.Time) string {
	end := t.Ended.Time
	if t.Outcome == rollout.Running {
		end = now
	}
	if t.Started.IsZero() || end.IsZero() {
		return ""
	}
	return elapsed(t.Started, end).String()
}

// elapsed is never negative, although the two times may come from different clocks.
func elapsed(from metav1.Time, to time.Time) time.Duration {
	return max(to.Sub(from.Time), 0).Truncate(time.Second)
}

// describeTimeline returns a heading, a line for each thing that happened, and an empty line. The caller must
// clean the lines.
func describeTimeline(t rollout.Timeline, now time.Time) []string {
	heading := fmt.Sprintf("Rollout of %s: %s", t.Revision, t.Outcome)
	if took := durationOf(t, now); took != "" && t.Outcome == rollout.Running {
		heading += " for " + took
	} else if took != "" {
		heading += " after " + took
	}
	lines := []string{heading}
	if t.ChangeCause != "" {
		lines = append(lines, "Change cause: "+t.ChangeCause)
	}
	for _, e := range timelineEntries(t, now) {
		lines = append(lines, fmt.Sprintf("  %-20s  %s", cmp.Or(formatMoment(e.time), "-"), e.text))
	}
	if t.OmittedRequests > 0 {
		lines = append(lines, fmt.Sprintf("  Further requests that did not fit: %d", t.OmittedRequests))
	}
	return append(lines, "")
}

type timelineEntry struct {
	time metav1.Time
	text string
}

// timelineEntries lists what happened in order of time. Within one second the start comes first, then requests,
// then waits, and the end last.
func timelineEntries(t rollout.Timeline, now time.Time) []timelineEntry {
	start := "started"
	if t.Outcome == rollout.Initial {
		start = "the workload was created or adopted with this template"
	} else if t.Rollback {
		start = "started, as a rollback"
	}
	entries := []timelineEntry{{t.Started, start}}
	for _, request := range t.Requests {
		verb := string(request.Verb)
		if request.Force {
			verb += " --force"
		}
		who := ", with no name"
		if request.By != "" {
			who = " by " + request.By
		}
		entries = append(entries, timelineEntry{request.Time, verb + who})
	}
	for _, wait := range t.Waits {
		if text := describeWait(wait, now); text != "" {
			entries = append(entries, timelineEntry{wait.Started, text})
		}
	}
	if !t.Ended.IsZero() {
		entries = append(entries, timelineEntry{t.Ended, joinReason(endings[t.Outcome], t.Reason)})
	}
	slices.SortStableFunc(entries, func(a, b timelineEntry) int { return a.time.Compare(b.time.Time) })
	return entries
}

var endings = map[rollout.Outcome]string{
	rollout.Completed: "completed", rollout.Aborted: "aborted", rollout.Superseded: "superseded by another template",
}

// describeWait returns "" for an ordinary step that has only just begun.
func describeWait(wait v1alpha1.RolloutWait, now time.Time) string {
	why := joinReason(fmt.Sprintf("%s (%s)", wait.Phase, wait.Cause), wait.Reason)
	lasted := time.Duration(wait.Seconds) * time.Second
	switch soFar := elapsed(wait.Started, now); {
	case wait.Count > 1:
		return fmt.Sprintf("waited %s in all, in %d shorter waits such as %s", lasted, wait.Count, why)
	case lasted > 0:
		return fmt.Sprintf("waited %s: %s", lasted, why)
	case rollout.IsWorthShowing(&wait, soFar):
		return fmt.Sprintf("has waited %s so far: %s", soFar, why)
	}
	return ""
}

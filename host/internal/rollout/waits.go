package rollout

import (
	"slices"
	"strings"
	"time"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/util/text"
)

// A running rollout adds up its waits in status, which is written anyway when a wait begins or ends. So the
// sums survive a crash and cost no write, however often the rollout flaps. The list changes only when the phase,
// the cause or the reason does, and never just because time has passed.

const (
	// maxSingleWaits is how many of the longest waits are listed one by one. The rest are summed by cause.
	maxSingleWaits = 10
	// minSlowStep is how long an ordinary update must make no progress to count as a wait.
	minSlowStep = time.Minute
	// maxWaitReasonBytes keeps status small.
	maxWaitReasonBytes = 256
)

// waits returns the rollout's waits as of this reconcile.
func (m *Machine) waits() []v1alpha1.RolloutWait {
	r, last := &m.state, m.stored.Last
	running := outcomeOf(r) == Running
	list := slices.Clone(r.Waits)
	if len(list) == 0 && !m.restarted && last != nil && (running || outcomeOf(last) == Running) {
		// Status was lost, or lost nodes have reopened a rollout that was complete.
		if t := latestOf(m.stored.Timelines(), last.Revision); t != nil {
			list = t.Waits
		}
	}
	switch {
	case !running:
		return endWait(list, m.now)
	case !m.assessed:
		return list
	}
	return beginWait(list, r.Phase, Wait{r.Cause, r.Reason}, m.now)
}

// Interrupt notes that a running rollout waits for a problem that keeps any Machine from being opened. The
// rollout may be nil.
func Interrupt(r *v1alpha1.Rollout, why Wait, now time.Time) {
	if r != nil && len(r.Waits) > 0 {
		r.Waits = beginWait(r.Waits, r.Phase, why, now)
	}
}

// ongoing returns the wait that has not ended, or nil.
func ongoing(list []v1alpha1.RolloutWait) *v1alpha1.RolloutWait {
	if len(list) == 0 || list[len(list)-1].Seconds > 0 {
		return nil
	}
	return &list[len(list)-1]
}

// beginWait ends the ongoing wait and begins another, unless both are for the same thing. It modifies the list.
func beginWait(
	list []v1alpha1.RolloutWait, phase v1alpha1.RolloutPhase, why Wait, now time.Time,
) []v1alpha1.RolloutWait {
	next := v1alpha1.RolloutWait{
		Phase: phase, Cause: why.Cause, Reason: text.Clean(why.Reason, maxWaitReasonBytes),
		Started: metav1.NewTime(now.Truncate(time.Second)),
	}
	if w := ongoing(list); w != nil && w.Phase == next.Phase && w.Cause == next.Cause && topic(w) == topic(&next) {
		// Of the reasons that one wait has had, the longest says the most.
		if len(next.Reason) > len(w.Reason) {
			w.Reason = next.Reason
		}
		return list
	}
	return append(endWait(list, now), next)
}

// topic returns the part of a wait's reason that stays the same while the wait lasts. For an ordinary update,
// that is the progress, without the remarks on slow pods that follow it. For other waits it is the reason
// without its numbers, which may be measurements or a countdown.
func topic(w *v1alpha1.RolloutWait) string {
	if w.Cause == v1alpha1.CauseUpdating {
		progress, _, _ := strings.Cut(w.Reason, "; ")
		return progress
	}
	return strings.Join(strings.FieldsFunc(w.Reason, func(r rune) bool { return !unicode.IsLetter(r) }), " ")
}

// IsWorthShowing reports whether a wait that has lasted so long is more than an ordinary step of a rollout.
func IsWorthShowing(w *v1alpha1.RolloutWait, lasted time.Duration) bool {
	return w.Cause != v1alpha1.CauseUpdating || lasted >= minSlowStep
}

// endWait ends the ongoing wait, if there is one. It modifies the list.
func endWait(list []v1alpha1.RolloutWait, now time.Time) []v1alpha1.RolloutWait {
	w := ongoing(list)
	if w == nil {
		return list
	}
	lasted := now.Sub(w.Started.Time)
	if lasted < time.Second || !IsWorthShowing(w, lasted) {
		return list[:len(list)-1]
	}
	w.Seconds = int64(lasted / time.Second)
	return sumShortest(list)
}

// sumShortest adds the shortest single wait to the sum for its cause, if there are too many. All the waits must
// have ended.
func sumShortest(list []v1alpha1.RolloutWait) []v1alpha1.RolloutWait {
	singles, shortest := 0, -1
	for i := range list {
		if list[i].Count == 0 {
			if singles++; shortest < 0 || list[i].Seconds <= list[shortest].Seconds {
				shortest = i
			}
		}
	}
	if singles <= maxSingleWaits {
		return list
	}
	cause := list[shortest].Cause
	sum := slices.IndexFunc(list, func(w v1alpha1.RolloutWait) bool { return w.Count > 0 && w.Cause == cause })
	list[shortest].Count = 1
	if sum < 0 {
		return list
	}
	// A sum has the start and the reason of its earliest wait.
	first, second := min(sum, shortest), max(sum, shortest)
	list[first].Seconds += list[second].Seconds
	list[first].Count += list[second].Count
	return slices.Delete(list, second, second+1)
}

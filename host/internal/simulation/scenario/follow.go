package scenario

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/rollout"
)

// Simulating a strategy that polls for days would take minutes. So a wait is
// followed timer by timer only for a limited number of wake-ups, which is
// smaller for more pods. After that, wake-ups are spaced by a fraction of the
// time already waited, and may be that much late.
const (
	exactWork              = 100_000
	minWakeUps, maxWakeUps = 50, 3000
	spacingShare           = 20
)

// follow runs the cluster until the workload is ready or can make no more
// progress.
func (p *play) follow(ctx context.Context) (Outcome, error) {
	exact := min(max(exactWork/max(p.total, 1), minWakeUps), maxWakeUps)
	wakeUps, sampled := 0, false
	for {
		err := p.cluster.RunFor(0)
		live := p.live()
		current := kinds.Of(live).Status
		err = cmp.Or(err, ctx.Err(), p.scaleErr, p.check(current))
		if err != nil {
			return "", err
		}
		wakeUps++
		// The simulation goes on after the rollout until its drains, undos and scaling have ended too.
		busy := p.followDrains() || rollout.OwesUndo(current.Rollout) || p.scalesLeft > 0
		if p.record(current) {
			p.report.Approximate = p.report.Approximate || (sampled && p.begun())
			wakeUps, sampled = 0, false
		}
		if p.Progress != nil && p.begun() {
			p.Progress(p.last, p.total)
		}
		outcome := Stuck
		if current.ObservedGeneration == live.GetGeneration() {
			outcome = outcomeOf(current)
		}
		now := p.cluster.Now()
		waited := now.Sub(p.moved)
		next, due := p.cluster.Next()
		// Pods that have all become ready may still break their nodes later.
		harmless := p.Pods.BreaksNodeAfter == nil || !p.begun()
		overdue := waited >= p.StuckAfter && wakeUps > exact && len(p.scripted) == 0
		if (outcome.Finished() && harmless && !busy) || !due || overdue {
			return outcome, nil
		}
		if spaced := now.Add((waited / spacingShare).Truncate(time.Second)); wakeUps > exact && spaced.After(next) {
			next, sampled = spaced, true
		}
		if len(p.scripted) > 0 && p.scripted[0].Before(next) {
			next = p.scripted[0]
		}
		p.cluster.JumpTo(next)
	}
}

// outcomeOf says how a rollout ends if nothing more happens.
func outcomeOf(status *v1alpha1.WorkloadStatus) Outcome {
	switch ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady); {
	case ready == nil:
	case ready.Reason == v1alpha1.ReasonPartitionReached:
		return PartitionReached
	case ready.Status == metav1.ConditionTrue:
		return Complete
	case status.Rollout == nil:
	case status.Rollout.Phase == v1alpha1.RolloutPaused:
		return Paused
	case status.Rollout.Phase == v1alpha1.RolloutAborted:
		return Aborted
	}
	return Stuck
}

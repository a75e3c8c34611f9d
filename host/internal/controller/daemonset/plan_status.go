package daemonset

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// report turns the outcome into status and events.
func (s *snapshot) report(
	a *actions, stored *v1alpha1.WorkloadStatus, outcome strategy.Outcome, fleet *daemon.Fleet, health status.Health,
) {
	a.requeue.Set(outcome.Requeue.At())
	revision := s.revision(outcome.Rollout.Revision)
	if revision != nil && !rollout.IsMarked(revision, outcome.Record) {
		a.record = &outcome.Record
	}
	unavailable := len(fleet.Items) - fleet.Count(daemon.Available, daemon.OldReady, daemon.NodeNotReady)
	if unavailable > 0 {
		health.Waiting = fmt.Sprintf("waiting for %d of %d to become available", unavailable, len(fleet.Items))
	}
	a.performs = controller.Performs(s.ds, outcome.Rollout)
	if !a.idle() || a.performs {
		health.Failure = s.failure
	}
	status.Edit(a.status, s.ds.Generation, s.now).Record(outcome, health)
	a.events = status.ChangesWithoutRollback(stored, a.status, "restore its template")
	a.requeue.Set(s.budgets.Requeue())
}

// onlyProgress reports whether the next status differs from the stored one only in its progress, so that the
// write can be delayed. It modifies stored.
func onlyProgress(stored *v1alpha1.WorkloadStatus, a *actions) bool {
	if a.status == nil || len(a.events) > 0 {
		return false
	}
	next := a.status.DeepCopy()
	status.ClearProgress(stored)
	status.ClearProgress(next)
	return equality.Semantic.DeepEqual(stored, next)
}

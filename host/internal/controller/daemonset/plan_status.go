package daemonset

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/status"
	"tack.dev/tack/host/internal/strategy"
)

// report turns the outcome into status and events.
func (s *snapshot) report(a *actions, stored *v1alpha1.WorkloadStatus, outcome strategy.Outcome, fleet *daemon.Fleet, c config) {
	a.alarm.Set(outcome.Alarm.At())
	total, old, away := len(fleet.Items), 0, 0
	for i := range fleet.Items {
		item := &fleet.Items[i]
		if !item.Updated && !item.Terminating {
			old++
		}
		if item.NodeNotReady && (!item.Updated || !item.Available) {
			away++
		}
	}
	switch rollout := outcome.Rollout; {
	case rollout.Phase != v1alpha1.RolloutProgressing:
	case c.ota && old > 0:
		rollout.Phase, rollout.Reason = v1alpha1.RolloutHolding, "old pods wait for their nodes to ask for the upgrade"
	case away > 0 && fleet.Count(daemon.Done, daemon.Away) == total:
		rollout.Reason = fmt.Sprintf("waiting for the %d of %d nodes that are not ready", away, total)
	}

	var health status.Health
	if unavailable := fleet.Unavailable(); unavailable > 0 {
		health.Waiting = fmt.Sprintf("waiting for %d of %d to become available", unavailable, total)
	}
	if !a.idle() {
		health.Failure = s.failure
	}
	status.Edit(a.status, s.ds.Generation, s.now).Record(outcome, health)
	a.events = status.Changes(stored, a.status, outcome.Refused)
	for i := range a.events {
		if event := &a.events[i]; event.Reason == "RolloutAborted" {
			event.Message = fmt.Sprintf("No more pods are updated: %s. To go back to revision %s, restore its template.",
				outcome.Rollout.Reason, outcome.Rollout.StableRevision)
		}
	}
}

// onlyProgress reports whether the next status can wait. It modifies stored.
func onlyProgress(stored *v1alpha1.WorkloadStatus, a *actions) bool {
	if a.status == nil || len(a.events) > 0 {
		return false
	}
	next := a.status.DeepCopy()
	status.ClearProgress(stored)
	status.ClearProgress(next)
	return equality.Semantic.DeepEqual(stored, next)
}

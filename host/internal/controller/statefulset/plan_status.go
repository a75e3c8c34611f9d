package statefulset

import (
	"cmp"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/ignored"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/status"
)

func (p *planner) edit() status.Editor {
	return status.Edit(&p.status.WorkloadStatus, p.set.Generation, p.now)
}

func (p *planner) reportInvalid(cause error) {
	p.updates = p.standDown()
	p.events = status.Halt(&p.status.WorkloadStatus, p.set, cause, p.now)
}

// reportUnborn is for a set whose only template the API server refuses.
func (p *planner) reportUnborn() {
	p.count()
	p.flag(v1alpha1.ConditionFailedCreatePod, v1alpha1.ReasonInvalidSpec, p.refusal.Cause)
	p.reportInvalid(errors.New(p.refusal.Cause))
}

// reportNotAdopting is for a set that leaves orphans alone until a dry run of its spec succeeds.
func (p *planner) reportNotAdopting() {
	if p.refusal.Invalid() != "" {
		p.reportInvalid(errors.New(p.refusal.Cause))
		return
	}
	failure := status.Health{Failure: "adopt pods: " + p.refusal.Cause}
	status.Edit(&p.status.WorkloadStatus, p.status.ObservedGeneration, p.now).Summarize(failure)
	p.events = status.Changes(&p.set.Status.WorkloadStatus, &p.status.WorkloadStatus)
}

// report fills in the status of a full plan.
func (p *planner) report() {
	outcome := p.pass.Outcome(p.listMembers())
	p.revision.Mark(outcome.Record)
	s := p.status
	s.CurrentRevision, s.UpdateRevision = outcome.Rollout.StableRevision, outcome.Rollout.Revision
	s.CollisionCount = p.revision.Collisions
	p.count()

	// A failure is shown for as long as writes of its sort are being retried.
	var failed failures
	if len(p.creates) > 0 {
		failed.create = p.failures.create
	}
	if len(p.updates)+len(p.removals) > 0 || p.togglesFinalizer {
		failed.update = p.failures.update
	}
	failed.update = cmp.Or(failed.update, p.refusal.Failure(), p.unchecked)
	health := status.Health{Waiting: p.waiting(), Failure: cmp.Or(failed.create, failed.update)}
	p.flag(v1alpha1.ConditionFailedCreatePod, v1alpha1.ReasonWriteFailed, failed.create)
	switch {
	case p.refusal.Invalid() != "":
		p.flag(v1alpha1.ConditionFailedUpdatePod, v1alpha1.ReasonInvalidSpec, p.refusal.Cause)
		p.edit().RecordStalled(outcome, v1alpha1.ReasonInvalidSpec, "No pod is updated until the spec is corrected: "+p.refusal.Cause)
	case len(p.problems) > 0:
		message := p.problems[0]
		if more := len(p.problems) - 1; more > 0 {
			message += fmt.Sprintf(" (and %d more)", more)
		}
		p.flag(v1alpha1.ConditionFailedUpdatePod, v1alpha1.ReasonCannotUpdate, message)
		p.edit().RecordStalled(outcome, v1alpha1.ReasonCannotUpdate, message)
	default:
		p.flag(v1alpha1.ConditionFailedUpdatePod, v1alpha1.ReasonWriteFailed, failed.update)
		p.edit().Record(outcome, health)
	}
	p.alarm.Set(outcome.Alarm.At())
	p.events = status.Changes(&p.set.Status.WorkloadStatus, &s.WorkloadStatus)

	p.edit().NotApplied(v1alpha1.ConditionFieldsIgnored, ignored.InStatefulSet("spec", &p.set.Spec).String())
	drift := p.claimDrift()
	p.flag(v1alpha1.ConditionClaimsDiffer, v1alpha1.ReasonNotApplied, drift)
	if drift != "" && meta.FindStatusCondition(p.set.Status.Conditions, v1alpha1.ConditionClaimsDiffer) == nil {
		p.events = append(p.events, status.Event{Warning: true, Reason: v1alpha1.ConditionClaimsDiffer, Message: drift})
	}
}

// flag sets a condition that is only present while it has something to say.
func (p *planner) flag(kind, reason, message string) {
	if message == "" {
		meta.RemoveStatusCondition(&p.status.Conditions, kind)
	} else {
		p.edit().Set(kind, true, reason, message)
	}
}

// listMembers maps each revision to the slots that are on it or released to it.
func (p *planner) listMembers() map[string][]string {
	ordinals := map[string][]int{}
	for _, m := range p.slots {
		if m.seen && m.assigned != "" {
			ordinals[m.assigned] = append(ordinals[m.assigned], m.ordinal)
		}
	}
	members := make(map[string][]string, len(ordinals))
	for revision := range ordinals {
		members[revision] = formatSpans(ordinals[revision])
	}
	return members
}

func (p *planner) count() {
	s := p.status
	clearCounts(s)
	s.LabelSelector, s.VolumeClaims = p.selector.String(), p.countClaims()
	add := func(count *int32, counts bool) {
		if counts {
			*count++
		}
	}
	for _, m := range p.members {
		if m.pod == nil {
			continue
		}
		ready, updated := pods.IsReady(m.pod), !m.terminating() && m.revision == s.UpdateRevision
		s.Replicas++
		add(&s.ReadyReplicas, ready)
		add(&s.AvailableReplicas, m.available)
		add(&s.CurrentReplicas, !m.terminating() && m.revision == s.CurrentRevision)
		add(&s.UpdatedReplicas, updated)
		add(&s.UpdatedReadyReplicas, updated && ready)
		add(&s.UpdatedAvailableReplicas, updated && m.available)
	}
}

func clearCounts(s *v1alpha1.StatefulSetStatus) {
	s.Replicas, s.ReadyReplicas, s.AvailableReplicas, s.CurrentReplicas = 0, 0, 0, 0
	s.UpdatedReplicas, s.UpdatedReadyReplicas, s.UpdatedAvailableReplicas, s.VolumeClaims = 0, 0, 0, nil
}

// onlyProgress reports whether two statuses differ in nothing that a later pass
// relies on, or that changes the set's standing.
func onlyProgress(a, b *v1alpha1.StatefulSetStatus) bool {
	gist := func(s *v1alpha1.StatefulSetStatus) *v1alpha1.StatefulSetStatus {
		s = s.DeepCopy()
		clearCounts(s)
		status.ClearProgress(&s.WorkloadStatus)
		if s.Rollout != nil && !steers(s.Plugins, s.Rollout) {
			s.Rollout.Members = nil
		}
		return s
	}
	return equality.Semantic.DeepEqual(gist(a), gist(b))
}

package statefulset

import (
	"cmp"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/ignored"
	"tack.dev/tack/host/internal/kube/pods"
)

func (p *planner) edit() status.Editor {
	return status.Edit(&p.status.WorkloadStatus, p.set.Generation, p.now)
}

// reportProblem notes something about a desired member that a user must fix.
func (p *planner) reportProblem(m *member, text string) {
	if !m.terminating() && !m.surplus {
		p.problems = append(p.problems, text)
	}
}

// reportError is reportProblem for an error, which may be nil.
func (p *planner) reportError(m *member, err error) {
	if err != nil {
		p.reportProblem(m, err.Error())
	}
}

// reportInvalid stalls a set whose spec cannot be acted on, and returns its pods to service.
func (p *planner) reportInvalid(cause error) {
	p.updates = p.reopenGates()
	p.events = status.Halt(&p.status.WorkloadStatus, p.set, cause, p.now)
}

// reportNoRevision stalls a set that has no revision to run, because the API server refuses its first
// template.
func (p *planner) reportNoRevision() {
	p.countReplicas()
	p.setOrRemove(v1alpha1.ConditionFailedCreatePod, v1alpha1.ReasonInvalidSpec, p.specRefusal.Cause)
	p.reportInvalid(errors.New(p.specRefusal.Cause))
}

// reportNotAdopting says in status that the set adopts nothing until a dry run of its spec succeeds.
func (p *planner) reportNotAdopting() {
	if p.specRefusal.Invalid() != "" {
		p.reportInvalid(errors.New(p.specRefusal.Cause))
		return
	}
	failure := status.Health{Failure: "adopt pods: " + p.specRefusal.Cause}
	status.Edit(&p.status.WorkloadStatus, p.status.ObservedGeneration, p.now).Summarize(failure)
	p.events = status.Changes(&p.set.Status.WorkloadStatus, &p.status.WorkloadStatus)
}

// planStatus fills in the status of a full plan.
func (p *planner) planStatus() {
	outcome := p.strategies.Outcome(p.membersByRevision())
	p.revision.Mark(outcome.Record)
	s := p.status
	s.CurrentRevision, s.UpdateRevision = outcome.Rollout.StableRevision, outcome.Rollout.Revision
	s.CollisionCount = p.revision.Collisions
	p.countReplicas()

	// A failure of the last reconcile is shown for as long as writes of the same sort are retried.
	var createFailure, updateFailure string
	if len(p.creates) > 0 {
		createFailure = p.failures.Create.String()
	}
	if len(p.updates)+len(p.removals) > 0 || p.togglesFinalizer || p.budgets.Writes() ||
		controller.Performs(p.set, outcome.Rollout) {
		updateFailure = p.failures.Update.String()
	}
	updateFailure = cmp.Or(updateFailure, p.specRefusal.Failure(), p.dryRunFailure)
	health := status.Health{Waiting: p.whyNotReady(), Failure: cmp.Or(createFailure, updateFailure)}
	p.setOrRemove(v1alpha1.ConditionFailedCreatePod, v1alpha1.ReasonWriteFailed, createFailure)
	switch {
	case p.specRefusal.Invalid() != "":
		p.setOrRemove(v1alpha1.ConditionFailedUpdatePod, v1alpha1.ReasonInvalidSpec, p.specRefusal.Cause)
		p.edit().RecordStalled(outcome, v1alpha1.ReasonInvalidSpec,
			"No pod is updated until the spec is corrected: "+p.specRefusal.Cause)
	case len(p.problems) > 0:
		message := p.problems[0]
		if more := len(p.problems) - 1; more > 0 {
			message += fmt.Sprintf(" (and %d more)", more)
		}
		p.setOrRemove(v1alpha1.ConditionFailedUpdatePod, v1alpha1.ReasonCannotUpdate, message)
		p.edit().RecordStalled(outcome, v1alpha1.ReasonCannotUpdate, message)
	default:
		p.setOrRemove(v1alpha1.ConditionFailedUpdatePod, v1alpha1.ReasonWriteFailed, updateFailure)
		p.edit().Record(outcome, health)
	}
	p.requeue.Set(outcome.Requeue.At())
	p.edit().RecordDrains(p.drains)
	p.events = status.Changes(&p.set.Status.WorkloadStatus, &s.WorkloadStatus)

	p.edit().NotApplied(v1alpha1.ConditionFieldsIgnored, ignored.InStatefulSet("spec", &p.set.Spec).String())
	drift := p.claimDrift()
	p.setOrRemove(v1alpha1.ConditionClaimsDiffer, v1alpha1.ReasonNotApplied, drift)
	if drift != "" && meta.FindStatusCondition(p.set.Status.Conditions, v1alpha1.ConditionClaimsDiffer) == nil {
		p.events = append(p.events, status.Event{Warning: true, Reason: v1alpha1.ConditionClaimsDiffer, Message: drift})
	}
}

// setOrRemove sets a condition to True, or removes the condition if the message is empty.
func (p *planner) setOrRemove(kind, reason, message string) {
	if message == "" {
		meta.RemoveStatusCondition(&p.status.Conditions, kind)
	} else {
		p.edit().Set(kind, true, reason, message)
	}
}

// membersByRevision returns status.rollout.members: for each revision, the ordinals that are on it or are
// selected to move to it.
func (p *planner) membersByRevision() map[string][]string {
	ordinals := map[string][]int{}
	for _, m := range p.desired {
		if m.hadPod && m.assigned != "" {
			ordinals[m.assigned] = append(ordinals[m.assigned], m.ordinal)
		}
	}
	members := make(map[string][]string, len(ordinals))
	for revision := range ordinals {
		members[revision] = formatSpans(ordinals[revision])
	}
	return members
}

func (p *planner) countReplicas() {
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

// onlyProgress reports whether two statuses differ only in counts and progress messages. No later reconcile
// relies on those, so such a change need not be stored at once.
func onlyProgress(a, b *v1alpha1.StatefulSetStatus) bool {
	withoutProgress := func(s *v1alpha1.StatefulSetStatus) *v1alpha1.StatefulSetStatus {
		s = s.DeepCopy()
		clearCounts(s)
		status.ClearProgress(&s.WorkloadStatus)
		if s.Rollout != nil && !pinsMembers(s.Plugins, s.Rollout) {
			s.Rollout.Members = nil
		}
		return s
	}
	return equality.Semantic.DeepEqual(withoutProgress(a), withoutProgress(b))
}

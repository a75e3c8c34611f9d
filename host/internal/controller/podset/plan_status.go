package podset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// Edit returns the editor of the next status.
func (p *Planner) Edit() status.Editor {
	return status.Edit(p.Status, p.Set.GetGeneration(), p.Now)
}

// ReportProblem notes something about a desired member that a user must fix.
func (p *Planner) ReportProblem(m *Member, text string) {
	if !m.Terminating() && !m.Surplus {
		p.Problems = append(p.Problems, text)
	}
}

// reportError is reportProblem for an error, which may be nil.
func (p *Planner) reportError(m *Member, err error) {
	if err != nil {
		p.ReportProblem(m, err.Error())
	}
}

// reportInvalid stalls a set whose spec cannot be acted on, and returns its pods to service.
func (p *Planner) reportInvalid(cause error) {
	p.Updates = p.reopenGates()
	p.Events = status.Halt(p.Status, p.Set, cause, p.Now)
}

// reportNotAdopting says in status that the set adopts nothing until a dry run of its spec succeeds.
func (p *Planner) reportNotAdopting() {
	if p.SpecRefusal.Invalid() != "" {
		p.reportInvalid(errors.New(p.SpecRefusal.Cause))
		return
	}
	p.ReportFailure("adopt pods: " + p.SpecRefusal.Cause)
}

// ReportFailure says in status what keeps a plan from getting past its preliminaries.
func (p *Planner) ReportFailure(cause string) {
	status.Edit(p.Status, p.Status.ObservedGeneration, p.Now).Summarize(status.Health{Failure: cause})
	p.Events = status.Changes(p.Observed, p.Status)
}

// Report is what a kind adds to the status of a full plan.
type Report struct {
	// CreateFailed and UpdateFailed are the types of the conditions that report failed writes.
	CreateFailed, UpdateFailed string
	// Waiting says what keeps the set from being ready, if anything does.
	Waiting string
	// Obstacle is added to the reason of a rollout that is running.
	Obstacle string
	// StallReason, if set, stalls a set that no other problem stalls. Waiting is then the message.
	StallReason string
}

// PlanStatus fills in the shared part of a full plan's status, and trims the history.
func (p *Planner) PlanStatus(outcome strategy.Outcome, r Report) {
	p.Revision.Mark(outcome.Record)

	// A failure of the last reconcile is shown for as long as writes of the same sort are retried.
	var createFailure, updateFailure string
	if len(p.Creates) > 0 {
		createFailure = p.Failures.Create.String()
	}
	if len(p.Updates)+len(p.Removals) > 0 || p.TogglesFinalizer != "" || p.Budgets.Writes() ||
		controller.Performs(p.Set, outcome.Rollout) {
		updateFailure = p.Failures.Update.String()
	}
	updateFailure = cmp.Or(updateFailure, p.SpecRefusal.Failure(), p.dryRunFailure)
	failure := cmp.Or(createFailure, updateFailure)
	p.SetOrRemove(r.CreateFailed, v1alpha1.ReasonWriteFailed, createFailure)
	switch {
	case p.SpecRefusal.Invalid() != "":
		p.SetOrRemove(r.UpdateFailed, v1alpha1.ReasonInvalidSpec, p.SpecRefusal.Cause)
		p.Edit().RecordStalled(outcome, v1alpha1.ReasonInvalidSpec,
			"No pod is updated until the spec is corrected: "+p.SpecRefusal.Cause)
	case len(p.Problems) > 0:
		message := p.Problems[0]
		if more := len(p.Problems) - 1; more > 0 {
			message += fmt.Sprintf(" (and %d more)", more)
		}
		p.SetOrRemove(r.UpdateFailed, v1alpha1.ReasonCannotUpdate, message)
		p.Edit().RecordStalled(outcome, v1alpha1.ReasonCannotUpdate, message)
	case r.StallReason != "":
		p.SetOrRemove(r.UpdateFailed, v1alpha1.ReasonWriteFailed, updateFailure)
		p.Edit().RecordStalled(outcome, r.StallReason, JoinCauses(r.Waiting, failure))
	default:
		p.SetOrRemove(r.UpdateFailed, v1alpha1.ReasonWriteFailed, updateFailure)
		p.Edit().Record(outcome, status.Health{Waiting: r.Waiting, Failure: failure, Obstacle: r.Obstacle})
	}
	p.Requeue.Set(outcome.Requeue.At())
	p.Requeue.Set(p.Budgets.Requeue())
	p.Edit().RecordDrains(p.Drains)
	p.Events = status.Changes(p.Observed, p.Status)
	p.trimHistory()
}

// DescribeShortage says that fewer pods are available than wanted. It returns "" if enough are.
func (p *Planner) DescribeShortage(wanted int) string {
	available := len(p.Desired) - CountFunc(p.Desired, (*Member).CountsAsUnavailable)
	if available >= wanted {
		return ""
	}
	text := fmt.Sprintf("%d of %d pods are available", available, wanted)
	if p.MinReady > 0 {
		text += "; a pod is available once it has been ready for " + p.MinReady.String()
	}
	return text
}

// JoinCauses joins the texts that are not empty.
func JoinCauses(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(s string) bool { return s == "" }), "; ")
}

// SetOrRemove sets a condition to True, or removes the condition if the message is empty.
func (p *Planner) SetOrRemove(kind, reason, message string) {
	if message == "" {
		meta.RemoveStatusCondition(&p.Status.Conditions, kind)
	} else {
		p.Edit().Set(kind, true, reason, message)
	}
}

// PinsMembers is Planner.Pinned as a status shows it: a plugin is enforcing, or the rollout is paused or aborted.
func PinsMembers(plugins []v1alpha1.PluginUse, r *v1alpha1.Rollout) bool {
	return slices.ContainsFunc(plugins, func(use v1alpha1.PluginUse) bool { return use.Shadow == nil }) ||
		(r != nil && (r.Phase == v1alpha1.RolloutAborted || r.Phase == v1alpha1.RolloutPaused))
}

// Package status turns the outcome of a reconcile into the conditions and events that every kind of
// workload shares.
package status

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/disruption"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/util/text"
)

// maxMessageBytes keeps an error that quotes a whole object from swelling status.
const maxMessageBytes = 4 << 10

// Editor changes a status. Every condition that it sets gets the same generation and time.
type Editor struct {
	status *v1alpha1.WorkloadStatus
	now    time.Time
}

// Edit marks the status as describing the generation, and returns its editor.
func Edit(status *v1alpha1.WorkloadStatus, generation int64, now time.Time) Editor {
	status.ObservedGeneration = generation
	return Editor{status, now}
}

// Set sets a condition.
func (e Editor) Set(kind string, isTrue bool, reason, message string) {
	SetCondition(&e.status.Conditions, metav1.Condition{
		Type: kind, Status: Bool(isTrue), Reason: reason, Message: message,
		ObservedGeneration: e.status.ObservedGeneration,
	}, e.now)
}

// NotApplied sets a condition that reports a part of the spec which has no effect. An empty message
// removes the condition.
func (e Editor) NotApplied(kind, message string) {
	if message == "" {
		meta.RemoveStatusCondition(&e.status.Conditions, kind)
	} else {
		e.Set(kind, true, v1alpha1.ReasonNotApplied, message)
	}
}

// SetCondition sets a condition in a list. The transition time changes only when the condition's
// status does. The message is truncated and stripped of control characters.
func SetCondition(conditions *[]metav1.Condition, c metav1.Condition, now time.Time) {
	c.LastTransitionTime = metav1.NewTime(now.Truncate(time.Second))
	c.Message = text.Clean(c.Message, maxMessageBytes)
	meta.SetStatusCondition(conditions, c)
}

// Bool returns True or False.
func Bool(isTrue bool) metav1.ConditionStatus {
	if isTrue {
		return metav1.ConditionTrue
	}
	return metav1.ConditionFalse
}

// Health is a controller's view of its members.
type Health struct {
	// Waiting says what does not match the spec yet, apart from the revision. Empty means that
	// every member exists and is available.
	Waiting string
	// Failure describes a write that keeps failing, if there is one.
	Failure string
	// Obstacle is appended to Waiting, or to a running rollout's reason, unless that text already
	// includes the obstacle.
	Obstacle string
	// Remark replaces the usual message of a Ready condition that is True.
	Remark string

	refusal string
}

// explain appends the obstacle to a message, unless the message already includes it.
func (h Health) explain(message string) string {
	if strings.Contains(message, h.Obstacle) {
		return message
	}
	return message + "; " + h.Obstacle
}

// Record stores the outcome of a reconcile, and sets the conditions that kstatus reads.
func (e Editor) Record(outcome strategy.Outcome, health Health) {
	e.store(outcome)
	health.refusal = outcome.Refusal
	e.Summarize(health)
}

// RecordStalled is like Record for a workload that keeps running but that a user must fix, for a
// reason other than the phase of its rollout.
func (e Editor) RecordStalled(outcome strategy.Outcome, reason, message string) {
	e.store(outcome)
	e.declare(v1alpha1.ConditionStalled, reason, message)
}

func (e Editor) store(outcome strategy.Outcome) {
	e.status.Rollout, e.status.Plugins = outcome.Rollout, outcome.Plugins
	c := outcome.Condition
	e.Set(c.Type, c.Status == metav1.ConditionTrue, c.Reason, c.Message)
}

// RecordDrains stores what node drains may do.
func (e Editor) RecordDrains(report disruption.Report) {
	c, stored := report.Condition, meta.FindStatusCondition(e.status.Conditions, v1alpha1.ConditionDrainsGoverned)
	switch {
	case report.Undecided && (c == nil || stored != nil):
	case c == nil:
		e.status.Drains = nil
		meta.RemoveStatusCondition(&e.status.Conditions, v1alpha1.ConditionDrainsGoverned)
	default:
		e.status.Drains = report.Drains
		e.Set(c.Type, c.Status == metav1.ConditionTrue, c.Reason, c.Message)
	}
}

// Summarize sets Ready, Reconciling and Stalled from the recorded rollout.
func (e Editor) Summarize(health Health) {
	r := e.status.Rollout
	if r == nil {
		r = &v1alpha1.Rollout{Phase: v1alpha1.RolloutComplete}
	}
	atPartition := r.Phase == v1alpha1.RolloutHolding &&
		(r.Cause == v1alpha1.CausePartition || r.Cause == v1alpha1.CauseOnDelete)
	atRest := r.Phase == v1alpha1.RolloutComplete || atPartition || r.Cause == v1alpha1.CauseNoReplicas
	switch {
	case r.Phase == v1alpha1.RolloutAborted && health.refusal != "":
		e.declare(v1alpha1.ConditionStalled, string(r.Phase), r.Reason+"; on the way back, "+health.refusal)
	case r.Phase == v1alpha1.RolloutPaused || r.Phase == v1alpha1.RolloutAborted:
		e.declare(v1alpha1.ConditionStalled, string(r.Phase), r.Reason)
	case r.Cause == v1alpha1.CauseNodesLost:
		e.declare(v1alpha1.ConditionStalled, v1alpha1.ReasonNodesLost, r.Reason)
	case r.Cause == v1alpha1.CauseBudgetsOverlap:
		e.declare(v1alpha1.ConditionStalled, v1alpha1.ReasonBudgetsOverlap, r.Reason)
	case health.Failure != "":
		e.declare(v1alpha1.ConditionReconciling, v1alpha1.ReasonWriteFailed, health.Failure)
	case !atRest:
		e.declare(v1alpha1.ConditionReconciling, string(r.Phase), health.explain(r.Reason))
	case slices.ContainsFunc(r.Preparations, undoFailed):
		e.Wait(rollout.DescribePreparation(&r.Preparations[slices.IndexFunc(r.Preparations, undoFailed)]))
	case health.Waiting != "":
		e.Wait(health.explain(health.Waiting))
	case atPartition:
		e.declare(v1alpha1.ConditionReady, v1alpha1.ReasonPartitionReached, r.Reason)
	default:
		e.declare(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable,
			cmp.Or(r.Reason, health.Remark, "everything is updated and available"))
	}
}

func undoFailed(p v1alpha1.Preparation) bool { return p.Phase == v1alpha1.PreparationUndoFailed }

// Wait reports that the workload does not match its spec yet, and why.
func (e Editor) Wait(message string) {
	e.declare(v1alpha1.ConditionReconciling, string(v1alpha1.RolloutProgressing), message)
}

// Stall says that the workload will not go on until a user acts.
func (e Editor) Stall(reason, message string) { e.declare(v1alpha1.ConditionStalled, reason, message) }

// Invalid says that Tack changes nothing until the spec is corrected.
func (e Editor) Invalid(cause error) {
	e.declare(v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec,
		"Nothing is changed until the spec is corrected: "+cause.Error())
}

// Halt is all that a reconcile reports for an invalid spec. It marks the status as invalid,
// declines any pending rollout request, and returns the events to emit.
func Halt(status *v1alpha1.WorkloadStatus, workload metav1.Object, cause error, now time.Time) []Event {
	return HaltWith(func(e Editor) { e.Invalid(cause) }, status, workload, cause, now)
}

// HaltWith is Halt for a cause that the given function reports.
func HaltWith(
	report func(Editor), status *v1alpha1.WorkloadStatus, workload metav1.Object, cause error, now time.Time,
) []Event {
	before := status.DeepCopy()
	report(Edit(status, workload.GetGeneration(), now))
	rollout.Decline(status.Rollout, workload.GetAnnotations()[v1alpha1.AnnotationRolloutRequest], cause)
	if c := State(status); c != nil {
		rollout.Interrupt(status.Rollout, rollout.Wait{Cause: v1alpha1.RolloutCause(c.Reason), Reason: c.Message}, now)
	}
	return Changes(before, status)
}

// State returns whichever of the conditions Ready, Reconciling and Stalled is True, or nil.
func State(status *v1alpha1.WorkloadStatus) *metav1.Condition {
	for _, kind := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled} {
		if c := meta.FindStatusCondition(status.Conditions, kind); c != nil && c.Status == metav1.ConditionTrue {
			return c
		}
	}
	return nil
}

// IsInvalid reports whether the status says that the spec is invalid.
func IsInvalid(status *v1alpha1.WorkloadStatus) bool {
	stalled := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionStalled)
	return stalled != nil && stalled.Reason == v1alpha1.ReasonInvalidSpec
}

// declare sets one of the three kstatus conditions to True, and the others to False. Ready always
// carries the message, because users and printer columns read that condition.
func (e Editor) declare(trueType, reason, message string) {
	e.Set(v1alpha1.ConditionReady, trueType == v1alpha1.ConditionReady, reason, message)
	for _, kind := range []string{v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled} {
		if kind == trueType {
			e.Set(kind, true, reason, message)
		} else {
			e.Set(kind, false, reason, "")
		}
	}
}

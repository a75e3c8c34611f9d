// Package status is the one place that turns the outcome of a pass into the
// conditions and events that every kind of workload shares.
package status

import (
	"cmp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/strategy"
	"tack.dev/tack/host/internal/text"
)

// maxMessageBytes keeps an error that quotes a whole object from swelling status.
const maxMessageBytes = 4 << 10

// Editor changes a status as of one generation and one time.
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
func (e Editor) Set(kind string, holds bool, reason, message string) {
	SetCondition(&e.status.Conditions, metav1.Condition{
		Type: kind, Status: Bool(holds), Reason: reason, Message: message, ObservedGeneration: e.status.ObservedGeneration,
	}, e.now)
}

// NotApplied sets a condition that is present only while it has something to say about a
// part of the spec that has no effect.
func (e Editor) NotApplied(kind, message string) {
	if message == "" {
		meta.RemoveStatusCondition(&e.status.Conditions, kind)
	} else {
		e.Set(kind, true, v1alpha1.ReasonNotApplied, message)
	}
}

// SetCondition sets a condition in a list. Its time moves only with its status,
// and its message is made safe to show.
func SetCondition(conditions *[]metav1.Condition, c metav1.Condition, now time.Time) {
	c.LastTransitionTime = metav1.NewTime(now.Truncate(time.Second))
	c.Message = text.Clean(c.Message, maxMessageBytes)
	meta.SetStatusCondition(conditions, c)
}

// Bool returns True or False.
func Bool(holds bool) metav1.ConditionStatus {
	if holds {
		return metav1.ConditionTrue
	}
	return metav1.ConditionFalse
}

// Health is a controller's view of its members.
type Health struct {
	// Waiting says what is not yet as the spec asks, apart from the revision.
	// Empty means that every member is there and available.
	Waiting string
	// Failure is a write that keeps failing, if any.
	Failure string
	// Obstacle is added to Waiting or to the reason of a running rollout, if that does not name it.
	Obstacle string
	// Remark says what Ready leaves out, if anything.
	Remark string

	refusal string
}

// explain adds the obstacle to a message that does not have it.
func (h Health) explain(message string) string {
	if strings.Contains(message, h.Obstacle) {
		return message
	}
	return message + "; " + h.Obstacle
}

// Record stores the outcome of a pass and sums it up for kstatus.
func (e Editor) Record(outcome strategy.Outcome, health Health) {
	e.store(outcome)
	health.refusal = outcome.Refusal
	e.Summarize(health)
}

// RecordStalled is Record for a workload that goes on running, but that needs a
// person for some other reason than the phase of its rollout.
func (e Editor) RecordStalled(outcome strategy.Outcome, reason, message string) {
	e.store(outcome)
	e.declare(v1alpha1.ConditionStalled, reason, message)
}

func (e Editor) store(outcome strategy.Outcome) {
	e.status.Rollout, e.status.Plugins = outcome.Rollout, outcome.Plugins
	c := outcome.Condition
	e.Set(c.Type, c.Status == metav1.ConditionTrue, c.Reason, c.Message)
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
	case health.Failure != "":
		e.declare(v1alpha1.ConditionReconciling, v1alpha1.ReasonWriteFailed, health.Failure)
	case !atRest:
		e.declare(v1alpha1.ConditionReconciling, string(r.Phase), health.explain(r.Reason))
	case health.Waiting != "":
		e.Wait(health.explain(health.Waiting))
	case atPartition:
		e.declare(v1alpha1.ConditionReady, v1alpha1.ReasonPartitionReached, r.Reason)
	default:
		e.declare(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable,
			cmp.Or(r.Reason, health.Remark, "everything is updated and available"))
	}
}

// Wait says that the workload is not as its spec asks yet, and why.
func (e Editor) Wait(message string) {
	e.declare(v1alpha1.ConditionReconciling, string(v1alpha1.RolloutProgressing), message)
}

// Stall says that the workload will not go on until a person acts.
func (e Editor) Stall(reason, message string) { e.declare(v1alpha1.ConditionStalled, reason, message) }

// Invalid says that Tack changes nothing until the spec is corrected.
func (e Editor) Invalid(cause error) {
	e.declare(v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec,
		"Nothing is changed until the spec is corrected: "+cause.Error())
}

// Halt is all that a pass reports of an invalid spec. It marks the status Invalid,
// declines a rollout request that is waiting, and returns the events to emit.
func Halt(status *v1alpha1.WorkloadStatus, workload metav1.Object, cause error, now time.Time) []Event {
	before := status.DeepCopy()
	Edit(status, workload.GetGeneration(), now).Invalid(cause)
	rollout.Decline(status.Rollout, workload.GetAnnotations()[v1alpha1.AnnotationRolloutRequest], cause)
	return Changes(before, status)
}

// State returns the one of Ready, Reconciling and Stalled that is True, or nil.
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

// declare makes one of the three kstatus conditions True. Ready always carries
// the explanation, as it is the one that people and printer columns read.
func (e Editor) declare(holding, reason, message string) {
	e.Set(v1alpha1.ConditionReady, holding == v1alpha1.ConditionReady, reason, message)
	for _, kind := range []string{v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled} {
		if kind == holding {
			e.Set(kind, true, reason, message)
		} else {
			e.Set(kind, false, reason, "")
		}
	}
}

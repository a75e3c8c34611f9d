package extendeddaemonset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/builtin"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/ignored"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/status"
)

// Reasons for a pause or failure that no container has supplied.
const (
	reasonUnknown   = "Unknown"
	reasonRequested = string(v1alpha1.CauseRequested)
)

func (p *planner) edit() status.Editor {
	return status.Edit(&p.status.WorkloadStatus, p.eds.Generation, p.now)
}

func (p *planner) reportInvalid(cause error) {
	p.events = status.Halt(&p.status.WorkloadStatus, p.eds, cause, p.now)
	p.flag(v1alpha1.ConditionReconcileError, v1alpha1.ReasonInvalidSpec, cause.Error())
}

// report fills in the status of a full plan.
func (p *planner) report() {
	var members map[string][]string
	if p.mixed && len(p.moved) > 0 {
		members = map[string][]string{p.target.Name: sets.List(p.moved)}
	}
	outcome := p.pass.Outcome(members)
	p.alarm.Set(outcome.Alarm.At())
	if !rollout.IsMarked(p.latest, outcome.Record) {
		to := p.latest.DeepCopy()
		rollout.Mark(to, outcome.Record)
		p.record = &change{p.latest.ExtendedDaemonSetReplicaSet, to}
	}
	p.count()
	p.summarize(outcome.Rollout)

	health := status.Health{Waiting: p.waiting(), Remark: p.front.Remark(), Failure: p.refusal.Failure()}
	if p.comparisonFailure.Cause != "" {
		health.Failure = p.adoptionFailure()
	}
	health.Obstacle = cmp.Or(p.front.Holdup(p.now, &p.alarm), p.rest.Holdup(p.now, &p.alarm), p.returning, p.holdup)
	// A failure is shown for as long as writes are being retried.
	if p.writes() > 0 {
		health.Failure = cmp.Or(p.failure, health.Failure)
	}

	reason, message, stalls := p.trouble(health.Failure)
	if reason == v1alpha1.ReasonOwnedByDatadog || reason == v1alpha1.ReasonPodsKeepBeingDeleted {
		health.Obstacle = message
	}
	r := outcome.Rollout
	moving := r.Phase == v1alpha1.RolloutProgressing || r.Phase == v1alpha1.RolloutHolding
	if stalls && ((moving && r.Cause != v1alpha1.CauseNodesLost) || reason == v1alpha1.ReasonInvalidSpec) {
		p.edit().RecordStalled(outcome, reason, message)
	} else {
		p.edit().Record(outcome, health)
	}
	p.flag(v1alpha1.ConditionReconcileError, reason, message)
	p.flag(v1alpha1.ConditionNoEligibleNodes, v1alpha1.ReasonNoNodeMatches, p.whyNoNodes())
	var unused ignored.List
	unused.Metadata("spec.template.metadata", &p.eds.Spec.Template.ObjectMeta)
	for _, set := range p.replicaSets {
		unused.Metadata("replica set "+set.Name+"'s spec.template.metadata", &set.Spec.Template.ObjectMeta)
	}
	p.edit().NotApplied(v1alpha1.ConditionFieldsIgnored, unused.String())
	p.announce()
}

// trouble returns the gravest thing that cannot be done as asked, and whether the
// rollout needs a person for it.
func (p *planner) trouble(failure string) (reason, message string, stalls bool) {
	deletions, missingSetting := p.backoff.message(p.eds.Name, &p.alarm), p.missingSetting()
	switch {
	case p.refusal.Invalid() != "":
		return v1alpha1.ReasonInvalidSpec, "No pod is updated until the spec is corrected: " + p.refusal.Cause, true
	case p.target == nil:
		return v1alpha1.ReasonStableRevisionGone, fmt.Sprintf(
			"Replica set %s has been deleted, so there is no revision to go back to; change the template or retry", p.pass.Stable()), true
	case p.canary != nil && p.canary.shortage.Cause == v1alpha1.CauseTooFewCanaryNodes && !p.step().Empty:
		return v1alpha1.ReasonTooFewCanaryNodes, p.canary.shortage.Reason, true
	case slices.ContainsFunc(p.datadogPods, pods.IsActive):
		return v1alpha1.ReasonOwnedByDatadog, p.datadogMessage(), true
	case deletions != "":
		return v1alpha1.ReasonPodsKeepBeingDeleted, deletions, false
	case failure != "":
		return v1alpha1.ReasonWriteFailed, failure, false
	case p.mixed && p.stable == nil:
		return v1alpha1.ReasonStableRevisionGone, fmt.Sprintf("There is no replica set of the stable revision, %s, "+
			"so a node without a pod gets none until the rollout reaches it", p.pass.Stable()), false
	case missingSetting != "":
		return v1alpha1.ReasonSettingMissing, missingSetting, false
	case len(p.faults) > 1:
		return v1alpha1.ReasonInvalidNodeResources, fmt.Sprintf("%s (and %d more)", p.faults[0], len(p.faults)-1), false
	case len(p.faults) > 0:
		return v1alpha1.ReasonInvalidNodeResources, p.faults[0], false
	case p.podTemplate != nil && isDatadogs(p.podTemplate):
		return v1alpha1.ReasonPodTemplateTaken, "Datadog's ExtendedDaemonSet of this name still owns the " +
			"PodTemplate; delete that ExtendedDaemonSet with --cascade=orphan", false
	case p.podTemplate != nil && !p.mayWrite(p.podTemplate):
		return v1alpha1.ReasonPodTemplateTaken, "Someone else has a PodTemplate of this name, so Tack keeps none; delete it or rename either", false
	}
	return "", "", false
}

func (p *planner) whyNoNodes() string {
	if p.status.Desired > 0 || p.target == nil {
		return ""
	}
	return "No node is eligible. spec.selector selects nodes, not pods; also check the template's nodeSelector, affinity and tolerations."
}

// waiting says what keeps the daemon from being ready, if anything does.
func (p *planner) waiting() string {
	done, away := p.front.Count(daemon.Done), p.front.Count(daemon.Away)
	if done+away < len(p.front.members) || !rollout.FewAway(away, done) {
		return fmt.Sprintf("%d of %d nodes have an available, up-to-date pod", done, len(p.front.members))
	}
	return ""
}

// summarize sets the state, its reason and the canary's conditions.
func (p *planner) summarize(r *v1alpha1.Rollout) {
	s := p.status
	var paused, failed string
	switch s.Reason = ""; {
	case p.pass.Aborted():
		s.State, s.Reason, failed = v1alpha1.StateCanaryFailed, inAWord(r), r.Reason
	case p.canary != nil && p.pass.Paused():
		s.State, s.Reason, paused = v1alpha1.StateCanaryPaused, inAWord(r), r.Reason
	case p.canary != nil:
		s.State = v1alpha1.StateCanary
	case p.control() == rollout.Frozen:
		s.State = v1alpha1.StateRolloutFrozen
	case p.control() == rollout.RollingUpdatePaused || p.pass.Paused():
		s.State = v1alpha1.StateRollingUpdatePaused
	default:
		s.State = v1alpha1.StateRunning
	}
	p.flag(v1alpha1.ConditionCanaryPaused, conditionReason(s.Reason), paused)
	p.flag(v1alpha1.ConditionCanaryFailed, v1alpha1.ReasonCanaryFailed, failed)
}

// inAWord cuts the reason of a pause or an abort down to what the built-in judge
// puts first, or to the name of the plugin that gave it.
func inAWord(r *v1alpha1.Rollout) string {
	if r.Cause == v1alpha1.CauseRequested {
		return reasonRequested
	}
	word, byAnnotation := strings.CutSuffix(r.Reason, builtin.PausedOnRequest)
	if !byAnnotation {
		word, _, _ = strings.Cut(r.Reason, ": ")
	}
	return word
}

// conditionReason stands in for a text that a condition cannot have as its reason.
func conditionReason(word string) string {
	if len(validation.ValidateCondition(metav1.Condition{
		Type: v1alpha1.ConditionCanaryPaused, Status: metav1.ConditionTrue, LastTransitionTime: metav1.Unix(1, 0), Reason: word,
	}, nil)) > 0 {
		return reasonUnknown
	}
	return word
}

// flag sets a condition that first appears when it has something to say.
func (p *planner) flag(kind, reason, message string) {
	if message != "" {
		p.edit().Set(kind, true, reason, message)
	} else if meta.FindStatusCondition(p.status.Conditions, kind) != nil {
		p.edit().Set(kind, false, v1alpha1.ReasonCleared, "")
	}
}

// announce turns the change of status into events.
func (p *planner) announce() {
	before, after := &p.eds.Status, p.status
	p.events = status.Changes(&before.WorkloadStatus, &after.WorkloadStatus)
	if before.Canary != nil && after.Canary == nil && after.ActiveReplicaSet == before.Canary.ReplicaSet {
		p.events = append(p.events, status.Event{Reason: "CanaryPromoted", Message: fmt.Sprintf("Revision %s has passed its canary.", after.ActiveReplicaSet)})
	}
	for _, kind := range []string{v1alpha1.ConditionNoEligibleNodes, v1alpha1.ConditionReconcileError} {
		was, is := meta.FindStatusCondition(before.Conditions, kind), meta.FindStatusCondition(after.Conditions, kind)
		if is != nil && is.Status == metav1.ConditionTrue && (was == nil || was.Reason != is.Reason) &&
			!slices.ContainsFunc(p.events, func(e status.Event) bool { return e.Reason == is.Reason }) {
			p.events = append(p.events, status.Event{Warning: true, Reason: is.Reason, Message: is.Message})
		}
	}
}

// onlyProgress reports whether two statuses differ in nothing that a later pass
// relies on, or that changes the daemon's standing.
func onlyProgress(a, b *v1alpha1.ExtendedDaemonSetStatus) bool {
	gist := func(s *v1alpha1.ExtendedDaemonSetStatus) *v1alpha1.ExtendedDaemonSetStatus {
		s = s.DeepCopy()
		s.DaemonCounts, s.UpToDate = v1alpha1.DaemonCounts{}, 0
		status.ClearProgress(&s.WorkloadStatus)
		return s
	}
	return isSettled(a) == isSettled(b) && equality.Semantic.DeepEqual(gist(a), gist(b))
}

// isSettled reports whether every node has a ready pod of the target.
func isSettled(s *v1alpha1.ExtendedDaemonSetStatus) bool {
	return s.UpToDate == s.Desired && s.Ready == s.Desired
}

// isResting reports whether few pods can be on the move, if any.
func isResting(s *v1alpha1.ExtendedDaemonSetStatus) bool {
	return s.UpToDate == s.Desired || s.Canary != nil || s.Rollout.Phase == v1alpha1.RolloutHolding || s.Rollout.Phase == v1alpha1.RolloutPaused
}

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
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/ignored"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout"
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
	p.reportCondition(v1alpha1.ConditionReconcileError, v1alpha1.ReasonInvalidSpec, cause.Error())
}

// report fills in the status of a full plan.
func (p *planner) report() {
	var members map[string][]string
	if p.pinned && len(p.moved) > 0 {
		members = map[string][]string{p.target.Name: sets.List(p.moved)}
	}
	outcome := p.strategies.Outcome(members)
	p.requeue.Set(outcome.Requeue.At())
	if !rollout.IsMarked(p.latest, outcome.Record) {
		to := p.latest.DeepCopy()
		rollout.Mark(to, outcome.Record)
		p.record = &change{p.latest.ExtendedDaemonSetReplicaSet, to}
	}
	p.count()
	p.summarize(outcome.Rollout)

	health := status.Health{Waiting: p.waiting(), Remark: p.targetGroup.Remark(), Failure: p.specRefusal.Failure()}
	if p.comparisonFailure.Cause != "" {
		health.Failure = p.adoptionFailure()
	}
	health.Obstacle = cmp.Or(p.targetGroup.Obstacle(p.now, &p.requeue), p.stableGroup.Obstacle(p.now, &p.requeue),
		p.daemonSetWait, p.obstacle)
	// A failure is shown for as long as writes are being retried.
	if p.writes() > 0 {
		health.Failure = cmp.Or(p.failures.Update.First(), health.Failure)
	}

	reason, message, stalls := p.worstProblem(health.Failure)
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
	p.reportCondition(v1alpha1.ConditionReconcileError, reason, message)
	p.reportCondition(v1alpha1.ConditionNoEligibleNodes, v1alpha1.ReasonNoNodeMatches, p.whyNoNodes())
	var unused ignored.List
	unused.Metadata("spec.template.metadata", &p.eds.Spec.Template.ObjectMeta)
	for _, set := range p.replicaSets {
		unused.Metadata("replica set "+set.Name+"'s spec.template.metadata", &set.Spec.Template.ObjectMeta)
	}
	p.edit().NotApplied(v1alpha1.ConditionFieldsIgnored, unused.String())
	p.recordEvents()
}

// worstProblem returns the most serious thing that cannot be done as the spec asks. stalls says that the rollout
// will not continue until a user acts.
func (p *planner) worstProblem(failure string) (reason, message string, stalls bool) {
	deletions, missingSetting := p.createBackoff.message(p.eds.Name, &p.requeue), p.missingSetting()
	tooFewCanaryNodes := p.canary != nil && p.canary.shortage.Cause == v1alpha1.CauseTooFewCanaryNodes
	switch {
	case p.specRefusal.Invalid() != "":
		return v1alpha1.ReasonInvalidSpec,
			"No pod is updated until the spec is corrected: " + p.specRefusal.Cause, true
	case p.target == nil:
		return v1alpha1.ReasonStableRevisionGone, fmt.Sprintf(
			"Replica set %s has been deleted, so there is no revision to go back to; change the template or retry",
			p.strategies.Stable()), true
	case tooFewCanaryNodes && !p.step().Empty:
		return v1alpha1.ReasonTooFewCanaryNodes, p.canary.shortage.Reason, true
	case slices.ContainsFunc(p.datadogPods, pods.IsActive):
		return v1alpha1.ReasonOwnedByDatadog, p.datadogMessage(), true
	case deletions != "":
		return v1alpha1.ReasonPodsKeepBeingDeleted, deletions, false
	case failure != "":
		return v1alpha1.ReasonWriteFailed, failure, false
	case p.pinned && p.stable == nil:
		return v1alpha1.ReasonStableRevisionGone, fmt.Sprintf("There is no replica set of the stable revision, %s, "+
			"so a node without a pod gets none until the rollout reaches it", p.strategies.Stable()), false
	case missingSetting != "":
		return v1alpha1.ReasonSettingMissing, missingSetting, false
	case len(p.resourceErrors) > 1:
		return v1alpha1.ReasonInvalidNodeResources,
			fmt.Sprintf("%s (and %d more)", p.resourceErrors[0], len(p.resourceErrors)-1), false
	case len(p.resourceErrors) > 0:
		return v1alpha1.ReasonInvalidNodeResources, p.resourceErrors[0], false
	case p.podTemplate != nil && isDatadogs(p.podTemplate):
		return v1alpha1.ReasonPodTemplateTaken, "Datadog's ExtendedDaemonSet of this name still owns the " +
			"PodTemplate; delete that ExtendedDaemonSet with --cascade=orphan", false
	case p.podTemplate != nil && !p.mayWrite(p.podTemplate):
		return v1alpha1.ReasonPodTemplateTaken,
			"Another PodTemplate has this workload's name, so Tack publishes none; delete it or rename either", false
	}
	return "", "", false
}

func (p *planner) whyNoNodes() string {
	if p.status.Desired > 0 || p.target == nil {
		return ""
	}
	return "No node is eligible. spec.selector selects nodes, not pods; " +
		"also check the template's nodeSelector, affinity and tolerations."
}

// waiting says what keeps the daemon from being ready, if anything does.
func (p *planner) waiting() string {
	available, notReady := p.targetGroup.Count(daemon.Available), p.targetGroup.Count(daemon.NodeNotReady)
	if available+notReady < len(p.targetGroup.members) || !rollout.FewAway(notReady, available) {
		return fmt.Sprintf("%d of %d nodes have an available, up-to-date pod", available, len(p.targetGroup.members))
	}
	return ""
}

// summarize sets the state, its reason and the canary's conditions.
func (p *planner) summarize(r *v1alpha1.Rollout) {
	s := p.status
	var paused, failed string
	s.Reason = ""
	switch {
	case p.strategies.Aborted():
		s.State, s.Reason, failed = v1alpha1.StateCanaryFailed, shortReason(r), r.Reason
	case p.canary != nil && p.strategies.Paused():
		s.State, s.Reason, paused = v1alpha1.StateCanaryPaused, shortReason(r), r.Reason
	case p.canary != nil:
		s.State = v1alpha1.StateCanary
	case p.control() == rollout.Frozen:
		s.State = v1alpha1.StateRolloutFrozen
	case p.control() == rollout.RollingUpdatePaused || p.strategies.Paused():
		s.State = v1alpha1.StateRollingUpdatePaused
	default:
		s.State = v1alpha1.StateRunning
	}
	p.reportCondition(v1alpha1.ConditionCanaryPaused, conditionReason(s.Reason), paused)
	p.reportCondition(v1alpha1.ConditionCanaryFailed, v1alpha1.ReasonCanaryFailed, failed)
}

// shortReason returns the reason of a pause or an abort for status.reason. That is the word with which the
// built-in judge begins its reason, the name of the plugin that gave the reason, or the user's own text.
func shortReason(r *v1alpha1.Rollout) string {
	if r.Cause == v1alpha1.CauseRequested {
		return reasonRequested
	}
	word, byAnnotation := strings.CutSuffix(r.Reason, builtin.PausedOnRequest)
	if !byAnnotation {
		word, _, _ = strings.Cut(r.Reason, ": ")
	}
	return word
}

// conditionReason returns the word if it is valid as the reason of a condition, and otherwise "Unknown".
func conditionReason(word string) string {
	probe := metav1.Condition{
		Type: "Probe", Status: metav1.ConditionTrue, LastTransitionTime: metav1.Unix(1, 0), Reason: word,
	}
	if len(validation.ValidateCondition(probe, nil)) > 0 {
		return reasonUnknown
	}
	return word
}

// reportCondition sets a condition of the workload, which is true if there is a message. The condition is left out
// until it is first true.
func (p *planner) reportCondition(kind, reason, message string) {
	if message != "" {
		p.edit().Set(kind, true, reason, message)
	} else if meta.FindStatusCondition(p.status.Conditions, kind) != nil {
		p.edit().Set(kind, false, v1alpha1.ReasonCleared, "")
	}
}

// recordEvents turns the change of status into events.
func (p *planner) recordEvents() {
	before, after := &p.eds.Status, p.status
	p.events = status.Changes(&before.WorkloadStatus, &after.WorkloadStatus)
	if before.Canary != nil && after.Canary == nil && after.ActiveReplicaSet == before.Canary.ReplicaSet {
		p.events = append(p.events, status.Event{
			Reason: "CanaryPromoted", Message: "Revision " + after.ActiveReplicaSet + " has passed its canary.",
		})
	}
	for _, kind := range []string{v1alpha1.ConditionNoEligibleNodes, v1alpha1.ConditionReconcileError} {
		was, is := meta.FindStatusCondition(before.Conditions, kind), meta.FindStatusCondition(after.Conditions, kind)
		isNew := is != nil && is.Status == metav1.ConditionTrue && (was == nil || was.Reason != is.Reason)
		if isNew && !slices.ContainsFunc(p.events, func(e status.Event) bool { return e.Reason == is.Reason }) {
			p.events = append(p.events, status.Event{Warning: true, Reason: is.Reason, Message: is.Message})
		}
	}
}

// onlyProgress reports whether two statuses differ only in progress: in nothing that a later reconcile relies
// on, and not in whether the daemon is settled.
func onlyProgress(a, b *v1alpha1.ExtendedDaemonSetStatus) bool {
	essentials := func(s *v1alpha1.ExtendedDaemonSetStatus) *v1alpha1.ExtendedDaemonSetStatus {
		s = s.DeepCopy()
		s.DaemonCounts, s.UpToDate = v1alpha1.DaemonCounts{}, 0
		status.ClearProgress(&s.WorkloadStatus)
		return s
	}
	return isSettled(a) == isSettled(b) && equality.Semantic.DeepEqual(essentials(a), essentials(b))
}

// isSettled reports whether every node has a ready pod of the target.
func isSettled(s *v1alpha1.ExtendedDaemonSetStatus) bool {
	return s.UpToDate == s.Desired && s.Ready == s.Desired
}

// isResting reports whether at most a few pods are being replaced.
func isResting(s *v1alpha1.ExtendedDaemonSetStatus) bool {
	return s.UpToDate == s.Desired || s.Canary != nil ||
		s.Rollout.Phase == v1alpha1.RolloutHolding || s.Rollout.Phase == v1alpha1.RolloutPaused
}

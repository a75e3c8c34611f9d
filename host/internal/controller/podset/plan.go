package podset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/disruption"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/policy"
	"tack.dev/tack/host/internal/kube/revision"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/util/requeue"
)

// Actions is the result of a plan. The fields are in the order in which they are applied.
type Actions struct {
	adoptions ownership.Changes
	// restored are revisions that were deleted, and that are to be stored again.
	restored []revision.Choice
	// Revision is the revision that the set rolls out.
	Revision revision.Choice
	// Status is the shared part of the next status. It is stored before any write that depends on it, but a
	// status that only reports progress may wait.
	Status *v1alpha1.WorkloadStatus
	Events []status.Event
	// TogglesFinalizer, if set, is a finalizer to add to the set if it lacks it, and otherwise to remove.
	TogglesFinalizer string

	// Creates make new pods and Removals delete surplus pods, each in order. All other writes are updates.
	Creates, Removals, Updates []MemberWrites
	// expired are the revisions beyond the history limit.
	expired revision.History
	// undrained are the pods that should leave service first, and have no gate for that. Each gets a warning event.
	undrained []*corev1.Pod

	// Requeue is when to requeue the set.
	Requeue requeue.Time
}

// changesAnything reports whether a full plan writes anything. It is false for a plan that only reports an
// invalid spec or adopts objects, since such a plan relies on nothing that an earlier manager may have done.
func (a *Actions) changesAnything(s *Snapshot, statusDiffers bool) bool {
	return a.Revision.Name != "" && (len(a.Creates)+len(a.Removals)+len(a.Updates)+len(a.expired) > 0 ||
		a.TogglesFinalizer != "" || a.Revision.Wanted != nil || s.Budgets.Writes() ||
		controller.Performs(s.Set, a.Status.Rollout) || statusDiffers)
}

// Planner holds the state of one plan while the plan is being made.
type Planner struct {
	*Snapshot
	*Actions
	Strategies *strategy.Decider
	// Members are the desired members followed by the surplus members.
	Members, Desired, Surplus []*Member
	// CheckClaims, if set, makes a dry run of the claims that a member's next pod needs.
	CheckClaims func(*Member) *admission.Obstacle
	// Identify, if set, returns a member's pod with the labels that the kind wants it to have.
	Identify func(*Member) *corev1.Pod

	// Target is the revision that pods move to in this reconcile, and Stable is the last revision that
	// passed its checks. Neither changes during a plan, whatever the strategies decide.
	Target, Stable string
	// superseded says that the spec's template is refused, so the set continues with its last revision.
	superseded bool
	// Pinned says that each member keeps its revision until it is selected, even if it loses its pod, and
	// that new members start on the stable revision. That is so with a plugin, and during a pause or an abort.
	// Under OnDelete, it is so only with a policy's plugin.
	Pinned bool
	// TargetBlocked says that no pod may move to the target, because it fails its dry run or was deleted.
	TargetBlocked bool

	// otherGate checks the replacements that RolloutGate does not see. It counts only those against the
	// quotas, so it refuses a replacement only if that could not succeed even with no rollout in progress.
	otherGate *admission.Gate

	// Problems are the messages about what a user must fix.
	Problems []string
	// PodWait says which pod the set is waiting for.
	PodWait rollout.Wait
	// dryRunFailure names a pod that is left alone because a dry run got no answer.
	dryRunFailure string
	// Drains says what node drains may do.
	Drains disruption.Report
}

// NewPlanner begins a plan. Next is the shared part of a copy of the set's status.
func NewPlanner(s *Snapshot, next *v1alpha1.WorkloadStatus) *Planner {
	return &Planner{Snapshot: s, Actions: &Actions{Status: next}}
}

// PlanPreliminaries plans what must be settled before any pod is looked at: an invalid spec, the objects to
// adopt or release, and revisions to store again. If there is any, the plan ends there.
func (p *Planner) PlanPreliminaries() (ends bool, err error) {
	if p.Invalid != nil {
		p.reportInvalid(p.Invalid)
		return true, nil //nolint:nilerr // An invalid spec is reported in status, and is no failure.
	}
	p.Requeue.Set(p.SpecRefusal.Retry)
	if p.ownershipIsChanging() {
		p.planOwnership()
		return true, nil
	}
	return len(p.recovered) > 0, p.restoreRevisions()
}

// planOwnership adopts and releases objects. All other decisions depend on what the set owns, so they are
// left to the next reconcile.
func (p *Planner) planOwnership() {
	if p.SpecRefusal.Cause != "" {
		p.reportNotAdopting()
		return
	}
	p.adoptions = p.OwnershipChanges
	for _, claim := range p.ClaimsToAdopt {
		p.Updates = append(p.Updates, MemberWrites{Claims: []ClaimChange{{claim, p.OwnClaim(claim)}}})
	}
}

// Begin chooses the revision and begins the decisions, once the kind has listed the members. It returns false
// if the set has no revision to run, because the API server refuses its first template. The plan then ends.
func (p *Planner) Begin(ctx context.Context, engine *strategy.Engine) (bool, error) {
	if err := p.chooseRevision(); err != nil {
		return false, err
	}
	if p.Revision.Name == "" {
		p.reportInvalid(errors.New(p.SpecRefusal.Cause))
		return false, nil
	}
	p.otherGate = p.newGate()
	p.PodWait = p.findPodWait()
	p.beginRollout(ctx, engine)
	return true, nil
}

// beginRollout gives the strategy engine the set's rollout, and learns the target and stable revisions from it.
func (p *Planner) beginRollout(ctx context.Context, engine *strategy.Engine) {
	p.Strategies = engine.Begin(ctx, strategy.Workload{
		Ref: strategy.Ref{Kind: p.Kind.Kind, NamespacedName: client.ObjectKeyFromObject(p.Set)},
		UID: p.Set.GetUID(), Now: p.Now, Plugins: p.Plugins, Status: p.Observed, Stored: p.Stored,
		Pods: p.Pods, GovernsDrains: p.Budgets.IsGoverning(), Interchangeable: p.Kind.Interchangeable,
		PolicyPlugins: p.PolicyPlugins,
		Spec: rollout.Spec{
			Revision: p.Revision.Name, Superseded: p.superseded, DryRun: p.SpecRefusal, Control: p.Control(),
			Request:     p.Set.GetAnnotations()[v1alpha1.AnnotationRolloutRequest],
			ChangeCause: p.Set.GetAnnotations()[v1alpha1.AnnotationChangeCause],
			Baseline:    p.baseline(p.Revision.Name), Provisional: len(p.Pods) == 0, Results: p.results,
			Left:   func(revision string) bool { return len(p.Pods) > 0 && !p.anyPodIsOn(revision) },
			Exempt: len(p.PolicyPlugins) > 0 && !p.superseded && policy.IsExempt(p.Set, p.Template),
		},
	})
	p.Target, p.Stable = p.Strategies.Target(), p.Strategies.Stable()
	p.Pinned = p.Strategies.PinsMembers() && (!p.OnDelete || p.Strategies.UnderPolicy())
	p.TargetBlocked = p.SpecRefusal.Cause != "" && !p.Strategies.Aborted()
	if p.TemplateOf(p.Target) == nil {
		p.TargetBlocked = true
		p.Problems = append(p.Problems,
			fmt.Sprintf("revision %s was deleted, so no pod can be updated to it; change the template", p.Target))
	}
}

func (p *Planner) anyPodIsOn(revision string) bool {
	return slices.ContainsFunc(p.Members, func(m *Member) bool { return m.Revision == revision })
}

// IsAbandoned reports whether a revision is neither the target nor the stable revision.
func (p *Planner) IsAbandoned(revision string) bool {
	return revision != p.Target && revision != p.Stable
}

// RolloutInProgress reports whether pods are still moving to the target.
func (p *Planner) RolloutInProgress() bool {
	last := p.Stored.Last
	return last == nil || last.Phase != v1alpha1.RolloutComplete || last.Revision != p.Revision.Name
}

package rolloutgroup

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/revision"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/util/requeue"
)

// settleTime is how long the sets' templates must stay the same before a rollout begins. Siblings are applied
// one by one, and the first change alone is not the release.
const settleTime = 3 * time.Second

// actions is the result of a plan. The fields are in the order in which they are applied.
type actions struct {
	ownershipChanges ownership.Changes
	revision         revision.Choice
	status           *v1alpha1.RolloutGroupStatus
	events           []status.Event
	// takes are the old pods that Kubernetes should replace.
	takes []*corev1.Pod
	// expired are the revisions beyond the history limit.
	expired revision.History
	// performs says that actions or their finalizer need attention.
	performs bool
	requeue  requeue.Time
}

// changesAnything reports whether the plan has a write that relies on what an earlier manager has done.
func (a *actions) changesAnything(s *snapshot) bool {
	return a.ownershipChanges.Empty() && (a.revision.Wanted != nil || len(a.takes)+len(a.expired) > 0 ||
		s.budgets.Writes() || a.performs || !equality.Semantic.DeepEqual(a.status, &s.group.Status))
}

// planner holds the state of one plan while the plan is being made.
type planner struct {
	*snapshot
	*actions
	strategies *strategy.Decider
	*fleet
}

// plan decides what to do about a snapshot.
func plan(ctx context.Context, engine *strategy.Engine, s *snapshot) (*actions, error) {
	p := &planner{snapshot: s, actions: &actions{status: s.group.Status.DeepCopy()}}
	if ready := p.prepare(ctx, engine); !ready {
		return p.actions, nil
	}
	spec, ready, err := p.chooseRevision()
	if !ready || err != nil {
		return p.actions, err
	}
	refusal := p.checkTemplates(spec.Revision)
	spec.DryRun = refusal
	p.requeue.Set(refusal.Retry)
	p.begin(ctx, engine, spec)

	step := p.describeMembers()
	ruling, err := p.strategies.Judge(ctx, step)
	if err != nil {
		return nil, err
	}
	progress, err := p.strategies.Advance(ctx, step, ruling)
	if err != nil {
		return nil, err
	}
	for _, name := range progress.Approved {
		p.takes = append(p.takes, p.byName[name].pod)
	}
	drains, err := p.budgets.Govern(ctx, p.strategies, p.describeDrain(progress))
	if err != nil {
		return nil, err
	}
	p.planStatus(step.Delay, drains)
	inUse := []string{p.status.Rollout.Revision, p.status.Rollout.StableRevision}
	p.expired = p.history.Expired(int(ptr.Deref(p.group.Spec.RevisionHistoryLimit, revision.DefaultLimit)),
		func(name string) bool { return slices.Contains(inUse, name) })
	return p.actions, nil
}

// begin gives the strategy engine the group's rollout, and lists the members.
func (p *planner) begin(ctx context.Context, engine *strategy.Engine, spec rollout.Spec) {
	spec.Results = p.results
	p.strategies = engine.Begin(ctx, strategy.Workload{
		Ref: strategy.Ref{Kind: ownKind.Kind, NamespacedName: client.ObjectKeyFromObject(p.group)},
		UID: p.group.UID, Now: p.now, Plugins: p.group.Spec.Plugins, Status: &p.group.Status.WorkloadStatus,
		Stored: p.stored, Spec: spec, Pods: p.pods, GovernsDrains: p.budgets.IsGoverning(),
		PolicyPlugins: p.policyPlugins,
	})
	p.listMembers()
}

// abandonPreparations plans the undos of a group that is stalled. The rollout itself stays as it is.
func (p *planner) abandonPreparations(ctx context.Context, engine *strategy.Engine) {
	if last := p.stored.Last; last != nil && len(last.Preparations) > 0 {
		p.begin(ctx, engine, rollout.Spec{Revision: last.Revision, Superseded: true})
		p.strategies.Abandon(p.items())
		outcome := p.strategies.Outcome(nil)
		p.revision = p.history.Keep(last.Revision, p.status.CollisionCount)
		p.revision.Mark(outcome.Record)
		p.requeue.Set(outcome.Requeue.At())
		p.status.Rollout = outcome.Rollout
	}
	p.performs = controller.Performs(p.group, p.status.Rollout)
}

// prepare plans what everything else depends on: a valid spec, the ownership of revisions, and sets that Tack
// can steer. It reports whether all those are in place, so that the plan can continue.
func (p *planner) prepare(ctx context.Context, engine *strategy.Engine) bool {
	if p.invalid != nil {
		p.events = status.Halt(&p.status.WorkloadStatus, p.group, p.invalid, p.now)
		return false
	}
	if changes := p.snapshot.ownershipChanges; !changes.Empty() {
		p.actions.ownershipChanges = changes
		return false
	}
	if reason, message := p.findUnfit(); reason != "" {
		p.abandonPreparations(ctx, engine)
		p.reportUnfit(reason, message)
		return false
	}
	if i := slices.IndexFunc(p.sets, func(set *statefulSet) bool { return !set.isObserved() }); i >= 0 {
		// This takes a moment after every edit of a set, and is not worth a status write unless it lasts.
		if p.requeue.Due(p.templatesChanged.Add(settleTime), p.now) {
			p.reportWait("Kubernetes has yet to see the latest change to StatefulSet " + p.sets[i].Name)
		}
		p.stopDrains()
		return false
	}
	return true
}

// chooseRevision chooses the revision of the sets' templates, and describes the rollout that it calls for.
// Ready is false if the rollout must be left to a later reconcile.
func (p *planner) chooseRevision() (spec rollout.Spec, ready bool, err error) {
	last := p.stored.Last
	known := last != nil && p.has(last.Revision, p.newest())
	if !known && len(p.sets) > 1 && !p.requeue.Due(p.templatesChanged.Add(settleTime), p.now) {
		p.reportWait("the StatefulSets have changed, and Tack waits a moment for the rest of the change")
		p.stopDrains()
		return spec, false, nil
	}

	var stable string
	if len(p.joined) > 0 {
		choice, err := p.chooseExactly(p.stableWithJoined())
		if choice.Stored == nil || err != nil {
			// The next reconcile finds the stable revision in the history.
			p.revision = choice
			return spec, false, err
		}
		stable = choice.Name
	}
	if p.revision, err = p.choose(p.newest(), stable); err != nil {
		return spec, false, err
	}
	// A set that has left must not be part of the revision that becomes stable, as its template was not tried.
	if known && last.Revision != last.StableRevision && len(p.content(last.Revision).Sets) > len(p.sets) {
		if p.revision, err = p.chooseExactly(p.newest()); err != nil {
			return spec, false, err
		}
	}
	spec = rollout.Spec{
		Revision: p.revision.Name, Request: p.group.Annotations[v1alpha1.AnnotationRolloutRequest],
		ChangeCause: p.changeCause(),
	}
	if p.group.Spec.Paused {
		spec.Control = rollout.SpecPaused
	}
	if last == nil {
		spec.Baseline = stable
	} else {
		spec.StableAlias = stable
		// A promotion does not extend to a set that joins.
		spec.Amends = last.Revision != last.StableRevision && p.onlyJoined(last.Revision) && (known || !last.Promoted)
	}
	return spec, true, nil
}

package uniteddeployment

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/revision"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/util/requeue"
)

// actions is the result of a plan. The fields are in the order in which they are applied.
type actions struct {
	ownershipChanges ownership.Changes
	revision         revision.Choice
	// status is stored before any write that depends on it. A status that only reports progress may wait.
	status *v1alpha1.UnitedDeploymentStatus
	events []status.Event
	// togglesFinalizer says that the UnitedDeployment must gain or lose its finalizer.
	togglesFinalizer bool

	creates []workload
	deletes []client.Object
	// orphanings are workloads that are deleted without their pods and claims.
	orphanings []client.Object
	// updates change workloads and the labels of pods.
	updates []change
	// stuckPods are unready pods that block the update of a native StatefulSet. They are deleted.
	stuckPods []*corev1.Pod
	// expired are the revisions beyond the history limit.
	expired revision.History

	// requeue is when to reconcile again if nothing changes.
	requeue requeue.Time
}

// changesAnything reports whether a full plan writes anything. It is false for a plan that only reports an
// invalid spec or adopts objects, since such a plan relies on nothing that an earlier manager may have
// done.
func (a *actions) changesAnything(s *snapshot) bool {
	writes := len(a.creates) + len(a.deletes) + len(a.orphanings) + len(a.updates) + len(a.stuckPods) + len(a.expired)
	return a.revision.Name != "" &&
		(writes > 0 || a.togglesFinalizer || a.revision.Wanted != nil ||
			!equality.Semantic.DeepEqual(a.status, &s.ud.Status))
}

type change struct{ from, to client.Object }

// planner holds the state of one plan while the plan is being made.
type planner struct {
	*snapshot
	*actions
	strategies *strategy.Decider
	members    []*member
	// target is the revision that members move to in this reconcile, and stable is the last revision that
	// passed its checks. Neither changes during a plan, whatever the strategies decide.
	target, stable namedRevision
	// admitted has the pod replacements of the subsets that this reconcile has approved. The gate counts
	// them against the quotas, and is nil until it is needed.
	admitted []*admission.Replacement
	gate     *admission.Gate
	// policyWait says which subset a policy keeps from getting its patch, if any.
	policyWait string
}

// plan decides what to do about a snapshot.
func plan(ctx context.Context, engine *strategy.Engine, s *snapshot) (*actions, error) {
	p := &planner{snapshot: s, actions: &actions{status: s.ud.Status.DeepCopy()}}
	p.requeue.Set(s.specRefusal.Retry)
	for _, missing := range s.missing {
		p.requeue.Set(missing.Retry)
	}
	if s.invalid != nil {
		p.reportInvalid()
		return p.actions, nil //nolint:nilerr // An invalid spec is reported in status, and is no failure.
	}
	if len(s.foreignOwners) > 0 {
		p.reportForeignOwners()
		return p.actions, nil
	}
	if s.takeoverWaits {
		p.edit().Wait("nothing is adopted until the API server has checked the spec: " + s.specRefusal.Cause)
		p.countWorkloads()
		return p.actions, nil
	}
	if !s.ownershipChanges.Empty() {
		// All other decisions depend on what is owned, so they are left to the next reconcile.
		p.actions.ownershipChanges = s.ownershipChanges
		return p.actions, nil
	}
	if err := p.beginRollout(ctx, engine); err != nil {
		return nil, err
	}
	allocated, err := p.allocate(ctx)
	if err != nil {
		return nil, err
	}
	if !allocated {
		p.reportWaiting()
		return p.actions, nil
	}
	p.holdNewPatches(ctx)
	progress, err := p.selectSubsets(ctx)
	if err != nil {
		return nil, err
	}
	if err := p.planWorkloads(progress); err != nil {
		return nil, err
	}
	p.planStatus()
	p.trimHistory()
	return p.actions, nil
}

// beginRollout chooses the spec's revision, learns the target and stable revisions from the strategy engine, and
// lists the members.
func (p *planner) beginRollout(ctx context.Context, engine *strategy.Engine) error {
	data, err := json.Marshal(p.spec)
	if err != nil {
		return fmt.Errorf("encode the revision: %w", err)
	}
	p.revision = p.history.Choose(revision.Template{
		Owner: p.ud, Kind: ownKind, Data: data, Match: p.specRevision, Collisions: p.ud.Status.CollisionCount,
		Labels: p.revisionLabels(),
	})
	p.strategies = engine.Begin(ctx, strategy.Workload{
		Ref: strategy.Ref{Kind: ownKind.Kind, NamespacedName: client.ObjectKeyFromObject(p.ud)},
		UID: p.ud.UID, Now: p.now, Plugins: p.ud.Spec.Plugins, Status: &p.ud.Status.WorkloadStatus, Stored: p.stored,
		PolicyPlugins: p.policyPlugins,
		Spec: rollout.Spec{
			// Adding or removing a subset does not change the template, so it must not start a rollout or
			// end an abort or a pause.
			Revision: p.revision.Name, Amends: p.onlySubsetsChanged, Superseded: p.superseded, DryRun: p.specRefusal,
			Request:     p.ud.Annotations[v1alpha1.AnnotationRolloutRequest],
			ChangeCause: p.ud.Annotations[v1alpha1.AnnotationChangeCause],
			Baseline:    p.baseline(), Left: p.hasLeft, Exempt: p.restoresStable, LastingName: p.lastingName,
			// A first template that could not be checked may yet be refused.
			Provisional: len(p.workloads) == 0 && p.specRefusal.Cause != "",
		},
	})
	p.target, p.stable = p.lookup(p.strategies.Target()), p.lookup(p.strategies.Stable())
	p.members = p.snapshot.members(p.target, p.target.name == p.revision.Name)
	return nil
}

func (p *planner) revisionLabels() map[string]string {
	set := labels.Merge(p.ud.Spec.Selector.MatchLabels, newWorkload(&p.spec.Spec.Template).GetLabels())
	delete(set, v1alpha1.LabelSubsetName)
	return set
}

// hasLeft reports whether there are workloads, and none runs the stable revision on record.
func (p *planner) hasLeft(stable string) bool {
	return len(p.workloads) > 0 && !slices.ContainsFunc(p.workloads, func(w workload) bool {
		runs := p.runs[w.GetUID()]
		return runs.stable || (runs.spec && stable == p.specRevision)
	})
}

// lookup returns the spec's revision or a stored revision. The result has no data if the revision is lost.
func (p *planner) lookup(name string) namedRevision {
	if name == p.revision.Name {
		return namedRevision{name, p.spec}
	}
	return p.storedRevision(name)
}

// allocate has the strategies decide the size of each member. It reports false if a plugin gives no answer
// and there are no earlier sizes to keep.
func (p *planner) allocate(ctx context.Context) (bool, error) {
	// fallback has the sizes to keep if a plugin gives no answer. It is nil for a new UnitedDeployment.
	var fallback map[string]int
	hasLeftover := slices.ContainsFunc(p.members, func(m *member) bool { return m.leftoverSize > 0 })
	if len(p.workloads) > 0 || len(p.ud.Status.SubsetStatuses) > 0 || hasLeftover {
		fallback = map[string]int{}
	}
	for _, m := range p.members {
		if size, known := m.lastSize(); known {
			fallback[m.Name] = size
		}
	}
	request := p.allocateRequest()
	for _, s := range request.Subsets {
		// Pods that find no node are replaced elsewhere even while a plugin fails.
		if request.Mode == abi.ModeAdaptive && s.Blocked && fallback[s.Name] > *s.Max {
			fallback[s.Name] = *s.Max
		}
	}
	sizes, err := p.strategies.Allocate(ctx, request, fallback)
	for _, m := range p.members {
		m.size = sizes[m.Name]
	}
	return sizes != nil, err
}

// selectSubsets has the strategies choose the subsets that get the target now.
func (p *planner) selectSubsets(ctx context.Context) (strategy.Progress, error) {
	step := strategy.Step{Budget: len(p.members), Items: make([]abi.Item, len(p.members))}
	step.Empty = true
	// Reserved pods with no node normally do not delay a rollout. But until a pod of the target is
	// available, the new template may be the reason that they have no node.
	targetUnverified := p.strategies.Judged() && !slices.ContainsFunc(p.members, func(m *member) bool {
		return m.onTarget && m.size > m.unscheduled && m.status.available > 0
	})
	for i, m := range p.members {
		step.Empty = step.Empty && m.size == 0
		step.Guarded = step.Guarded || partitions(&p.ud.Spec)[m.Name] > 0
		m.partition = p.wantedPartition(m, m.live)
		mayHaveOldPods := m.lagging() || m.status.uncounted
		if m.onTarget && mayHaveOldPods && m.presentPartition() > m.partition {
			m.partitionPending, m.partition = true, m.presentPartition()
		}
		step.Items[i] = m.item(i, p.target, p.podsKnown, p.now)
		if targetUnverified && m.onTarget && m.unscheduled > 0 {
			step.Items[i].Available, step.Items[i].AvailableSince = false, time.Time{}
		}
		// Pods that scaling adds do not delay a soak, but must be available before the rollout completes.
		step.Unfinished = step.Unfinished || (p.strategies.Unproven() && step.Items[i].Available && !m.available())
		step.Partial = step.Partial || (m.onTarget && m.partition > 0 && m.lagging())
	}
	step.Items = p.withoutHeld(step.Items)
	step.Delay, step.Admit = p.delay(), p.admit
	ruling, err := p.strategies.Judge(ctx, step)
	if err != nil {
		return strategy.Progress{}, err
	}
	return p.strategies.Advance(ctx, step, ruling)
}

// wantedPartition returns the partition that a member's workload should have once it is on target. A
// rollback ignores partitions.
func (p *planner) wantedPartition(m *member, w workload) int {
	if w == nil || p.target.name != p.revision.Name {
		return 0
	}
	if _, ok := w.partition(); !ok {
		return 0
	}
	return min(int(partitions(&p.ud.Spec)[m.Name]), m.size)
}

// trimHistory deletes the oldest revisions beyond the limit, but no revision that is in use.
func (p *planner) trimHistory() {
	inUse := map[string]bool{p.status.Rollout.Revision: true, p.status.Rollout.StableRevision: true}
	for name := range p.status.Rollout.Members {
		inUse[name] = true
	}
	limit := int(ptr.Deref(p.ud.Spec.RevisionHistoryLimit, revision.DefaultLimit))
	p.expired = p.history.Expired(limit-len(inUse), func(name string) bool { return inUse[name] })
}

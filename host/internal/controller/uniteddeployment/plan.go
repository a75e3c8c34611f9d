package uniteddeployment

import (
	"context"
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
	"tack.dev/tack/host/internal/admission"
	"tack.dev/tack/host/internal/alarm"
	"tack.dev/tack/host/internal/ownership"
	"tack.dev/tack/host/internal/revision"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/status"
	"tack.dev/tack/host/internal/strategy"
)

// actions is a plan. The fields are in the order in which they are applied.
type actions struct {
	handovers ownership.Changes
	revision  revision.Choice
	// status is stored before anything that it permits is done.
	status *v1alpha1.UnitedDeploymentStatus
	events []status.Event
	// togglesFinalizer says that the UnitedDeployment must gain or lose its finalizer.
	togglesFinalizer bool

	creates []workload
	deletes []client.Object
	// orphanings are workloads that are deleted without their pods and claims.
	orphanings []client.Object
	// updates change workloads and the labels of pods.
	updates   []change
	obstacles []*corev1.Pod
	expired   revision.History

	// health is what status was summed up from.
	health status.Health
	alarm  alarm.Alarm
}

// changesAnything reports whether a full plan changes anything. One that halts or only adopts
// relies on nothing that an earlier manager may have done.
func (a *actions) changesAnything(s *snapshot) bool {
	writes := len(a.creates) + len(a.deletes) + len(a.orphanings) + len(a.updates) + len(a.obstacles) + len(a.expired)
	return a.revision.Name != "" &&
		(writes > 0 || a.togglesFinalizer || a.revision.Wanted != nil ||
			!equality.Semantic.DeepEqual(a.status, &s.ud.Status))
}

type change struct{ from, to client.Object }

// planner holds one plan while it is made.
type planner struct {
	*snapshot
	*actions
	pass    *strategy.Pass
	members []*member
	// target is where members go in this pass, and stable where they came from,
	// whatever the strategies go on to decide.
	target, stable named
	// admitted has the pods that this pass releases. The gate, once it is needed, is charged for them.
	admitted []*admission.Replacement
	gate     *admission.Gate
}

// plan decides what to do about a snapshot.
func plan(ctx context.Context, engine *strategy.Engine, s *snapshot) (*actions, error) {
	p := &planner{snapshot: s, actions: &actions{status: s.ud.Status.DeepCopy()}}
	p.alarm.Set(s.refusal.Retry)
	for _, missing := range s.missing {
		p.alarm.Set(missing.Retry)
	}
	if s.invalid != nil {
		p.reportInvalid()
		return p.actions, nil //nolint:nilerr // An invalid spec is a status, and no failure of the pass.
	}
	if len(s.foreignOwners) > 0 {
		p.reportForeignOwners()
		return p.actions, nil
	}
	if s.takeoverWaits {
		p.edit().Wait("nothing is adopted until the API server has checked the spec: " + s.refusal.Cause)
		p.countWorkloads()
		return p.actions, nil
	}
	if !s.handovers.Empty() {
		// Everything else depends on what is owned, so it waits a pass.
		p.actions.handovers = s.handovers
		return p.actions, nil
	}
	if err := p.begin(ctx, engine); err != nil {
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
	progress, err := p.advance(ctx)
	if err != nil {
		return nil, err
	}
	if err := p.shapeWorkloads(progress); err != nil {
		return nil, err
	}
	p.report()
	p.trimHistory()
	return p.actions, nil
}

// begin settles the revisions and the members.
func (p *planner) begin(ctx context.Context, engine *strategy.Engine) error {
	data, err := p.spec.encode()
	if err != nil {
		return fmt.Errorf("encode the revision: %w", err)
	}
	p.revision = p.history.Choose(revision.Template{
		Owner: p.ud, Kind: ownKind, Data: data, Match: p.match, Collisions: p.ud.Status.CollisionCount,
		Labels: p.revisionLabels(),
	})
	p.pass = engine.Begin(ctx, strategy.Workload{
		Ref: strategy.Ref{Kind: ownKind.Kind, NamespacedName: client.ObjectKeyFromObject(p.ud)},
		UID: p.ud.UID, Now: p.now, Plugins: p.ud.Spec.Plugins, Status: &p.ud.Status.WorkloadStatus, Stored: p.stored,
		Spec: rollout.Spec{
			// Adding or removing a subset is no new template, so it must not lift an
			// abort or a pause, or start a rollout.
			Revision: p.revision.Name, Amends: p.amends, Superseded: p.superseded, DryRun: p.refusal,
			Request:  p.ud.Annotations[v1alpha1.AnnotationRolloutRequest],
			Baseline: p.baseline(), Left: p.hasLeft,
			// A first template that could not be checked may yet be refused.
			Provisional: len(p.workloads) == 0 && p.refusal.Cause != "",
		},
	})
	p.target, p.stable = p.lookup(p.pass.Target()), p.lookup(p.pass.Stable())
	p.members = p.snapshot.members(p.target, p.target.name == p.revision.Name)
	return nil
}

func (p *planner) revisionLabels() map[string]string {
	set := labels.Merge(p.ud.Spec.Selector.MatchLabels, stamp(&p.spec.Spec.Template).GetLabels())
	delete(set, v1alpha1.LabelSubsetName)
	return set
}

// hasLeft reports whether there are workloads, and none runs the stable revision on record.
func (p *planner) hasLeft(stable string) bool {
	return len(p.workloads) > 0 && !slices.ContainsFunc(p.workloads, func(w workload) bool {
		runs := p.runs[w.GetUID()]
		return runs.stable || (runs.spec && stable == p.match)
	})
}

// lookup returns a revision, without content if it is lost.
func (p *planner) lookup(name string) named {
	if name == p.revision.Name {
		return named{name, p.spec}
	}
	return named{name, storedContent(p.history, name)}
}

// allocate sizes the members. It reports false if there is no size to go by yet.
func (p *planner) allocate(ctx context.Context) (bool, error) {
	var held map[string]int
	hasLeftover := slices.ContainsFunc(p.members, func(m *member) bool { return m.leftoverSize > 0 })
	if len(p.workloads) > 0 || len(p.ud.Status.SubsetStatuses) > 0 || hasLeftover {
		held = map[string]int{}
	}
	for _, m := range p.members {
		p.assess(m)
		if size, known := m.lastSize(); known {
			held[m.Name] = size
		}
	}
	request, err := allocateRequest(&p.ud.Spec, p.members)
	if err != nil {
		return false, err
	}
	for _, s := range request.Subsets {
		// Pods that find no node are replaced elsewhere even while a plugin fails.
		if request.Mode == abi.ModeAdaptive && s.Blocked && held[s.Name] > *s.Max {
			held[s.Name] = *s.Max
		}
	}
	sizes, err := p.pass.Allocate(ctx, request, held)
	for _, m := range p.members {
		m.size = sizes[m.Name]
	}
	return sizes != nil, err
}

// advance has the strategies choose the subsets that get the target now.
func (p *planner) advance(ctx context.Context) (strategy.Progress, error) {
	step := strategy.Step{Budget: len(p.members), Items: make([]abi.Item, len(p.members))}
	step.Empty = true
	// Pods that find no node are excused, but the template may be why they find none.
	doubtful := p.pass.Judged() && !slices.ContainsFunc(p.members, func(m *member) bool {
		return m.onTarget && m.size > m.excused && m.tally.available > 0
	})
	for i, m := range p.members {
		step.Empty = step.Empty && m.size == 0
		step.Guarded = step.Guarded || partitions(&p.ud.Spec)[m.Name] > 0
		m.partition = p.wantedPartition(m, m.live)
		if m.onTarget && (m.lagging() || m.tally.uncounted) && m.presentPartition() > m.partition {
			m.gated, m.partition = true, m.presentPartition()
		}
		step.Items[i] = m.item(i, p.target, p.podsKnown, p.now)
		if doubtful && m.onTarget && m.excused > 0 {
			step.Items[i].Available, step.Items[i].AvailableSince = false, time.Time{}
		}
		// Pods that scaling adds do not hold a soak up, but must be available in the end.
		step.Unfinished = step.Unfinished || (p.pass.Unproven() && step.Items[i].Available && !m.available())
		step.Partial = step.Partial || (m.onTarget && m.partition > 0 && m.lagging())
	}
	step.Delay, step.Admit = p.delay(), p.admit
	ruling, err := p.pass.Judge(ctx, step)
	if err != nil {
		return strategy.Progress{}, err
	}
	return p.pass.Advance(ctx, step, ruling)
}

// wantedPartition is the partition of a member's workload once it is on target.
func (p *planner) wantedPartition(m *member, w workload) int {
	if w == nil || p.target.name != p.revision.Name {
		return 0
	}
	if _, ok := w.partition(); !ok {
		return 0
	}
	return min(int(partitions(&p.ud.Spec)[m.Name]), m.size)
}

// trimHistory drops the oldest revisions beyond the limit, but none in use.
func (p *planner) trimHistory() {
	inUse := map[string]bool{p.status.Rollout.Revision: true, p.status.Rollout.StableRevision: true}
	for name := range p.status.Rollout.Members {
		inUse[name] = true
	}
	limit := int(ptr.Deref(p.ud.Spec.RevisionHistoryLimit, revision.DefaultLimit))
	p.expired = p.history.Expired(limit-len(inUse), func(name string) bool { return inUse[name] })
}

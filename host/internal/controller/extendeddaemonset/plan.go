package extendeddaemonset

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/alarm"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/ownership"
	"tack.dev/tack/host/internal/status"
	"tack.dev/tack/host/internal/strategy"
)

// actions are the writes of one pass, in order.
type actions struct {
	// A pass that has any of these three does nothing else.
	handovers ownership.Changes
	adoptions []change
	draft     *replicaSet

	// The events are sent if the status is written.
	status *v1alpha1.ExtendedDaemonSetStatus
	events []status.Event

	deletes     []deletion
	creates     []order
	changes     []change
	setStatuses []setStatus
	expired     []*replicaSet

	moved *moved
	alarm alarm.Alarm
}

// change patches an object, or creates it if from is nil.
type change struct{ from, to client.Object }

// deletion is a pod that must go.
type deletion struct {
	pod *corev1.Pod
	// strike makes the next such deletion on the node wait.
	strike bool
	// successor, if set, must pass a dry run first.
	successor *order
}

// planner holds the working state of one plan.
type planner struct {
	*snapshot
	*actions
	pass *strategy.Pass
	// latest is the spec's revision, and target the one that nodes move to. Target
	// and stable are nil only if a person has deleted an aborted rollout's way back.
	latest, target, stable *replicaSet
	// canary is nil unless one is running.
	canary *canary
	layout
	byNode  map[string][]*corev1.Pod
	tailors map[*replicaSet]*tailor
	// held says why no old pod may be given up, if that is so.
	held string
}

// plan decides what to do about a snapshot.
func plan(ctx context.Context, engine *strategy.Engine, s *snapshot) (*actions, error) {
	p := &planner{snapshot: s, actions: &actions{status: s.eds.Status.DeepCopy()}, tailors: map[*replicaSet]*tailor{}}
	if !p.prepare() {
		return p.actions, nil
	}
	p.byNode = daemon.ByNode(p.pods)
	p.begin(ctx, engine)
	if err := p.openCanary(ctx); err != nil {
		return nil, err
	}
	p.layOut()
	ruling, err := p.judge(ctx)
	if err != nil {
		return nil, err
	}
	if p.closeCanary(ruling) || ruling.Verdict == abi.VerdictAbort {
		p.layOut()
	}
	p.timeSlowStart()
	if err := p.movePods(ctx, ruling); err != nil {
		return nil, err
	}
	p.report()
	p.keepReplicaSets()
	p.keepPodTemplate()
	return p.actions, nil
}

// prepare settles what everything else depends on: a valid spec, what is owned,
// and the latest replica set. It reports whether the plan can go on.
func (p *planner) prepare() bool {
	if p.invalid != nil {
		p.reportInvalid(p.invalid)
		return false
	}
	if p.actions.handovers = p.snapshot.handovers; !p.snapshot.handovers.Empty() {
		return false
	}
	p.latest = p.match
	switch last := p.eds.Status.Rollout; {
	case p.refusal.Cause != "":
		// It carries on with the last revision, if it has any.
		p.alarm.Set(p.refusal.Retry)
		if last != nil {
			p.latest = p.replicaSet(last.Revision)
		}
		if p.latest == nil {
			p.reportInvalid(errors.New(p.refusal.Cause))
			return false
		}
	case p.latest == nil:
		p.actions.draft = p.snapshot.draft()
		// If the spec is as it was, someone has deleted its replica set. Under a new
		// name, an aborted rollout would start again.
		if last != nil && p.eds.Status.ObservedGeneration == p.eds.Generation && !status.IsInvalid(&p.eds.Status.WorkloadStatus) &&
			!slices.Contains(p.taken, last.Revision) {
			p.actions.draft.Name = last.Revision
		}
		return false
	}
	p.adopt()
	return len(p.adoptions) == 0
}

// begin starts the strategies' pass.
func (p *planner) begin(ctx context.Context, engine *strategy.Engine) {
	stored := p.eds.Status.WorkloadStatus.DeepCopy()
	if r := stored.Rollout; r != nil {
		if r.Phase == v1alpha1.RolloutPaused && (r.Reason == pausedBySwitch || r.Reason == frozenBySwitch) {
			r.Phase = v1alpha1.RolloutProgressing
		}
		// With nothing to go back to, the latest is stable at once, unless it has failed.
		if p.replicaSet(r.StableRevision) == nil && (r.Phase != v1alpha1.RolloutAborted || r.Revision != p.latest.Name) {
			r.StableRevision = p.latest.Name
		}
	}
	p.pass = engine.Begin(ctx, strategy.Workload{
		Ref: strategy.Ref{Kind: ownKind.Kind, NamespacedName: client.ObjectKeyFromObject(p.eds)},
		UID: p.eds.UID, Now: p.now, Plugins: p.eds.Spec.Plugins, Status: stored,
		Request:  p.eds.Annotations[v1alpha1.AnnotationRolloutRequest],
		Revision: p.latest.Name, Baseline: p.baseline(),
	})
}

// baseline is the stable revision after adopting replica sets: the one that was
// active.
func (p *planner) baseline() string {
	for _, set := range p.replicaSets {
		if set.usable() && set.Status.Status == v1alpha1.RoleActive {
			return set.Name
		}
	}
	return ""
}

// active is the revision that the nodes outside a canary should run.
func (p *planner) active() string {
	if p.canary != nil {
		return p.pass.Stable()
	}
	return p.pass.Target()
}

// judge asks the judges. They also see the nodes that have gone down with the new
// revision, which may be why, and those count towards a target.
func (p *planner) judge(ctx context.Context) (strategy.Ruling, error) {
	settings, err := p.canarySettings()
	if err != nil {
		return strategy.Ruling{}, err
	}
	items := p.items
	if len(p.stranded) > 0 {
		items = slices.Concat(items, daemon.Survey(p.stranded, daemon.Rules{}, p.now, &p.alarm).Items)
	}
	return p.pass.Judge(ctx, items, settings)
}

func (p *planner) variant(set *replicaSet, node *corev1.Node) *variant {
	if p.tailors[set] == nil {
		p.tailors[set] = p.newTailor(set)
	}
	return p.tailors[set].variant(node)
}

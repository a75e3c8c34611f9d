package extendeddaemonset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/alarm"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/ownership"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/status"
	"tack.dev/tack/host/internal/strategy"
)

// actions are the writes of one pass, in order.
type actions struct {
	// A pass that has any of these three does nothing else.
	handovers ownership.Changes
	adoptions []change
	draft     *replicaSet

	// record puts the rollout's on the latest replica set, unless it is nil.
	record *change
	// The events are sent if the status is written.
	status *v1alpha1.ExtendedDaemonSetStatus
	events []status.Event

	// specs are those of replica sets. They go before the pods, as Kubernetes reads a
	// scale for a PodDisruptionBudget only when a pod changes.
	specs []change

	deletes     []deletion
	creates     []order
	changes     []change
	setStatuses []setStatus
	expired     []*replicaSet

	alarm alarm.Alarm
}

// changesAnything reports whether a plan changes anything. One that halts or only adopts relies
// on nothing that an earlier manager may have done.
func (a *actions) changesAnything(s *snapshot) bool {
	return s.invalid == nil && a.handovers.Empty() && len(a.adoptions) == 0 &&
		(a.draft != nil || a.record != nil || a.writes() > 0 || !equality.Semantic.DeepEqual(a.status, &s.eds.Status))
}

// writes counts those that follow the status, apart from the status of replica sets.
func (a *actions) writes() int {
	return len(a.specs) + len(a.deletes) + len(a.creates) + len(a.changes) + len(a.expired)
}

// change patches an object, or creates it if from is nil.
type change struct{ from, to client.Object }

// deletion is a pod that must go.
type deletion struct {
	pod *corev1.Pod
	// strike makes the next such deletion on the node wait.
	strike bool
}

// planner holds the working state of one plan.
type planner struct {
	*snapshot
	*actions
	pass *strategy.Pass
	// latest is the spec's revision, and target the one that nodes move to. Target
	// and stable are nil if the stable revision's replica set has been deleted.
	latest, target, stable *replicaSet
	// canary is nil unless one is running.
	canary *canary
	layout
	byNode map[string][]*corev1.Pod
	// stranded are the pods of suspect revisions on nodes that are not ready.
	stranded []*corev1.Pod
	// released are the nodes that the stored rollout has on its revision.
	released sets.Set[string]
	tailors  map[*replicaSet]*tailor
	// holdup is why a pod is not deleted or created now, if its node does not show that.
	holdup string
	// superseded says that it carries on with the last revision, not the spec's.
	superseded bool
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
	if p.closeCanary() || ruling.Verdict == abi.VerdictAbort || p.mixed != p.isMixed() {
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
	p.alarm.Set(p.refusal.Retry)
	p.alarm.Set(p.comparisonFailure.Retry)
	if p.waitsToTakeOver() {
		return false
	}
	if p.actions.handovers = p.snapshot.handovers; !p.snapshot.handovers.Empty() {
		return false
	}
	p.latest = p.match
	p.superseded = p.stored.CarriesOn(p.eds, p.refusal, p.matchName())
	switch last := p.stored.Last; {
	case p.superseded:
		p.latest = nil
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

// begin starts the strategies' pass, and tells it what has become of the nodes.
func (p *planner) begin(ctx context.Context, engine *strategy.Engine) {
	spec := rollout.Spec{
		Revision: p.latest.Name, Superseded: p.superseded, DryRun: p.refusal, Control: p.control(),
		Canary: p.limits.canary != nil, Daemon: true, Request: p.eds.Annotations[v1alpha1.AnnotationRolloutRequest],
	}
	if p.eds.Status.Rollout == nil {
		spec.Baseline, spec.Left = p.baseline()
	}
	p.pass = engine.Begin(ctx, strategy.Workload{
		Ref: strategy.Ref{Kind: ownKind.Kind, NamespacedName: client.ObjectKeyFromObject(p.eds)},
		UID: p.eds.UID, Now: p.now, Plugins: p.eds.Spec.Plugins, Status: &p.eds.Status.WorkloadStatus,
		Stored: p.stored, Spec: spec,
	})
	if last := p.stored.Last; last != nil {
		p.released = sets.New(last.Members[p.latest.Name]...)
	}
	site := daemon.Site{Nodes: p.nodes, Pods: p.byNode, RevisionOf: p.revisionOf, Now: p.now}
	p.watch.Look(site, p.pass.Machine)
	p.stranded = site.Stranded(p.pass.Machine)
}

// baseline is the stable revision after adopting replica sets or pods, of these the
// first that there is:
//
//  1. the replica set that was active;
//  2. the revision of most old pods, leaving out those of a canary and of a DaemonSet;
//  3. another replica set, if every pod is a canary's.
func (p *planner) baseline() (_ string, left func(string) bool) {
	own := slices.DeleteFunc(slices.Clone(p.pods), func(pod *corev1.Pod) bool {
		return p.ownerOf(pod) == nil || hasCanaryLabel(pod)
	})
	stable, left := daemon.Baseline(own, p.revisionOf, p.latest.Name)
	for _, set := range p.replicaSets {
		switch {
		case !set.usable():
		case set.Status.Status == v1alpha1.RoleActive:
			return set.Name, left
		case stable == "" && len(own) == 0 && set != p.latest:
			stable = set.Name
		}
	}
	return stable, left
}

// active is the revision that the nodes outside a canary should run.
func (p *planner) active() string {
	if p.canary != nil {
		return p.pass.Stable()
	}
	return p.pass.Target()
}

// judge asks the judges, of which the canary is the built-in one.
func (p *planner) judge(ctx context.Context) (_ rollout.Ruling, err error) {
	step := p.step()
	if step.JudgeSettings, err = p.canarySettings(); err != nil {
		return rollout.Ruling{}, err
	}
	return p.pass.Judge(ctx, step)
}

// step describes the nodes that move to the target.
func (p *planner) step() strategy.Step {
	step := p.front.Step()
	step.Ahead = p.ahead
	step.Empty, step.Stranded = step.Empty && len(p.rest.members)+len(p.stranded) == 0, len(p.stranded)
	if stuck := p.front.Count(daemon.Stuck); stuck > 0 {
		reason := fmt.Sprintf("%d pods are stuck, unscheduled or terminating", stuck)
		step.Delay = rollout.Wait{Cause: v1alpha1.CauseUpdating, Reason: reason}
	}
	if p.refused != "" {
		step.Delay = rollout.Wait{Cause: v1alpha1.CauseDryRunRefused, Reason: p.refused}
	}
	if c := p.canary; c != nil {
		// Its pods are replaced all at once.
		lost := len(p.pass.CountedLosses())
		step.Items, step.CanarySize, step.Shortage = p.items, c.size, c.shortage
		step.Budget, step.MaxUnavailable, step.Ledger = c.size-lost, c.size, nil
	}
	return step
}

func (p *planner) variant(set *replicaSet, node *corev1.Node) *variant {
	if p.tailors[set] == nil {
		p.tailors[set] = p.newTailor(set)
	}
	return p.tailors[set].variant(node)
}

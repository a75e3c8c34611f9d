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
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/util/requeue"
)

// actions is the result of a plan. The fields are in the order in which they are applied.
type actions struct {
	// A plan that has any of these three writes has no others. adoptions adopt and release pods.
	ownershipChanges ownership.Changes
	setToCreate      *replicaSet
	adoptions        []change

	// record, if set, puts the rollout's record on the latest replica set.
	record *change
	// The events are sent only if the status is written.
	status *v1alpha1.ExtendedDaemonSetStatus
	events []status.Event

	// specs change the specs of replica sets. They come before the writes of pods, because Kubernetes reads a
	// scale for a PodDisruptionBudget only when a pod changes.
	specs []change

	deletes []deletion
	creates []newPod
	// changes are the writes of canary labels and of the PodTemplate.
	changes     []change
	setStatuses []*setStatus
	// expired are the replica sets to delete.
	expired []*replicaSet

	// requeue is when to reconcile again if no object changes.
	requeue requeue.Time
}

// changesAnything reports whether a full plan writes anything. It is false for a plan that only reports an
// invalid spec or adopts objects, since such a plan relies on nothing that an earlier manager may have done.
func (a *actions) changesAnything(s *snapshot) bool {
	return s.invalid == nil && a.ownershipChanges.Empty() && len(a.adoptions) == 0 &&
		(a.setToCreate != nil || a.record != nil || a.writes() > 0 || controller.Performs(s.eds, a.status.Rollout) ||
			!equality.Semantic.DeepEqual(a.status, &s.eds.Status))
}

// writes counts the writes that follow the status, apart from the statuses of replica sets.
func (a *actions) writes() int {
	return len(a.specs) + len(a.deletes) + len(a.creates) + len(a.changes) + len(a.expired)
}

// change patches an object, or creates it if from is nil.
type change struct{ from, to client.Object }

// deletion is a pod to delete.
type deletion struct {
	pod *corev1.Pod
	// backsOff says that the next such deletion on the node must wait. See firstDeleteWait.
	backsOff bool
}

// planner holds the state of one plan while the plan is being made.
type planner struct {
	*snapshot
	*actions
	strategies *strategy.Decider
	// latest is the spec's revision, target is the revision that nodes move to, and stable is the last revision
	// that passed its checks. If the stable replica set has been deleted, stable is nil, and so is target after
	// an abort.
	latest, target, stable *replicaSet
	// superseded says that the spec's template is refused, so latest is the last revision instead.
	superseded bool
	// canary is nil unless a canary is running.
	canary *canary
	nodeGroups
	byNode map[string][]*corev1.Pod
	// stranded are the pods on nodes that are not ready, if the pod's revision may be what took the node down.
	stranded []*corev1.Pod
	// approved are the nodes that the stored rollout lists as having, or being approved for, its revision.
	approved sets.Set[string]
	// obstacle is why a pod is not deleted or created now, if the state of its node does not explain that.
	obstacle string
}

// plan decides what to do about a snapshot.
func plan(ctx context.Context, engine *strategy.Engine, s *snapshot) (*actions, error) {
	p := &planner{snapshot: s, actions: &actions{status: s.eds.Status.DeepCopy()}}
	if ready := p.prepare(); !ready {
		return p.actions, nil
	}
	p.byNode = daemon.ByNode(p.pods)
	p.begin(ctx, engine)
	if err := p.startCanary(ctx); err != nil {
		return nil, err
	}
	p.groupNodes()
	step := p.step()
	settings, err := p.canarySettings()
	if err != nil {
		return nil, err
	}
	step.JudgeSettings = settings
	ruling, err := p.strategies.Judge(ctx, step)
	if err != nil {
		return nil, err
	}
	canaryEnded := p.canary != nil && !p.strategies.InCanary()
	if canaryEnded {
		p.canary, p.status.Canary = nil, nil
	}
	// The judges' ruling can change which revision each node should have.
	if canaryEnded || ruling.Verdict == abi.VerdictAbort || p.pinned != p.pinsMembers() {
		p.groupNodes()
	}
	p.updateActiveSince()
	if err := p.movePods(ctx, ruling); err != nil {
		return nil, err
	}
	p.report()
	p.syncReplicaSets()
	p.syncPodTemplate()
	return p.actions, nil
}

// prepare plans what everything else depends on: a valid spec, the ownership of objects, and the latest
// replica set. It reports whether all those are in place, so that the plan can continue.
func (p *planner) prepare() bool {
	if p.invalid != nil {
		p.reportInvalid(p.invalid)
		return false
	}
	p.requeue.Set(p.specRefusal.Retry)
	p.requeue.Set(p.comparisonFailure.Retry)
	if waits := p.waitsToTakeOver(); waits {
		return false
	}
	if changes := p.snapshot.ownershipChanges; !changes.Empty() {
		p.actions.ownershipChanges = changes
		return false
	}
	last := p.stored.Last
	p.latest = p.specSet
	p.superseded = p.stored.KeepsLastRollout(p.eds, p.specRefusal, p.specSetName())
	switch {
	case p.superseded && (last == nil || p.replicaSet(last.Revision) == nil):
		p.reportInvalid(errors.New(p.specRefusal.Cause))
		return false
	case p.superseded:
		p.latest = p.replicaSet(last.Revision)
	case p.latest == nil:
		p.setToCreate = p.renderReplicaSet()
		// If the spec has not changed, someone has deleted its replica set. The replica set gets its old name
		// back, because under a new name an aborted rollout would start again.
		unchanged := p.status.ObservedGeneration == p.eds.Generation && !status.IsInvalid(&p.status.WorkloadStatus)
		if unchanged && last != nil && !slices.Contains(p.takenNames, last.Revision) {
			p.setToCreate.Name = last.Revision
		}
		return false
	}
	p.adopt()
	return len(p.adoptions) == 0
}

// begin tells the strategies about the workload, and about the nodes that have gone down or recovered.
func (p *planner) begin(ctx context.Context, engine *strategy.Engine) {
	spec := rollout.Spec{
		Revision: p.latest.Name, Superseded: p.superseded, DryRun: p.specRefusal, Control: p.control(),
		Canary: p.policy.canary != nil, Daemon: true, Request: p.eds.Annotations[v1alpha1.AnnotationRolloutRequest],
		Results:     p.results,
		LastingName: p.lastingName, DropsRevisions: true,
		ChangeCause: p.eds.Annotations[v1alpha1.AnnotationChangeCause],
	}
	if p.eds.Status.Rollout == nil {
		spec.Baseline, spec.Left = p.baseline()
	}
	p.strategies = engine.Begin(ctx, strategy.Workload{
		Ref: strategy.Ref{Kind: ownKind.Kind, NamespacedName: client.ObjectKeyFromObject(p.eds)},
		UID: p.eds.UID, Now: p.now, Plugins: p.eds.Spec.Plugins, Status: &p.eds.Status.WorkloadStatus,
		Stored: p.stored, Spec: spec, Pods: p.pods, PolicyPlugins: p.policyPlugins,
	})
	if last := p.stored.Last; last != nil {
		p.approved = sets.New(last.Members[p.latest.Name]...)
	}
	observed := daemon.Snapshot{Nodes: p.nodes, Pods: p.byNode, RevisionOf: p.revisionOf, Now: p.now}
	observed.Memo = p.memos.progress
	p.lossDetector.Observe(observed, p.strategies.Machine)
	p.stranded = observed.Stranded(p.strategies.Machine)
}

// baseline chooses the stable revision after replica sets or pods have been adopted. That is the first of these
// that exists:
//
//  1. the replica set that was active;
//  2. the revision of most old pods, not counting the pods of a canary or of a DaemonSet;
//  3. a replica set other than the latest, if every pod is a canary's.
//
// The second result reports whether all pods have left a revision.
func (p *planner) baseline() (string, func(string) bool) {
	own := slices.DeleteFunc(slices.Clone(p.pods), func(pod *corev1.Pod) bool {
		return p.ownerOf(pod) == nil || hasCanaryLabel(pod)
	})
	stable, left := daemon.Baseline(own, p.revisionOf, p.latest.Name)
	for _, set := range p.usableSets() {
		switch {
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
		return p.strategies.Stable()
	}
	return p.strategies.Target()
}

// step describes to the strategies the nodes that move to the target.
func (p *planner) step() strategy.Step {
	step := p.targetGroup.Step()
	step.Ahead = p.ahead
	step.Stranded = len(p.stranded)
	step.Empty = step.Empty && len(p.stableGroup.members)+len(p.stranded) == 0
	if stuck := p.targetGroup.Count(daemon.Stuck); stuck > 0 {
		reason := fmt.Sprintf("%d pods are stuck, unscheduled or terminating", stuck)
		step.Delay = rollout.Wait{Cause: v1alpha1.CauseUpdating, Reason: reason}
	}
	if p.resourceRefusal != "" {
		step.Delay = rollout.Wait{Cause: v1alpha1.CauseDryRunRefused, Reason: p.resourceRefusal}
	}
	if c := p.canary; c != nil {
		step.Items, step.CanarySize, step.Shortage = p.items, c.size, c.shortage
		// A canary's pods are all replaced at once, so its budget is its size, less the nodes that it has lost.
		step.MaxUnavailable = c.size
		step.Budget = c.size - len(p.strategies.CountedLosses())
		step.Usage = nil
	}
	return step
}

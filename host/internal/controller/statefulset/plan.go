package statefulset

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/disruption"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/revision"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/util/requeue"
)

// actions is the result of a plan. The fields are in the order in which they are applied.
type actions struct {
	ownershipChanges ownership.Changes
	// restored are revisions that were deleted, and that are to be stored again.
	restored []revision.Choice
	// revision is the revision that the set rolls out.
	revision revision.Choice
	// status is stored before any write that depends on it. A status that only reports progress may wait.
	status *v1alpha1.StatefulSetStatus
	events []status.Event
	// togglesFinalizer says that the set's finalizer must be added or removed.
	togglesFinalizer bool

	// creates make new pods and removals delete surplus pods, each in order. All other writes are updates.
	creates, removals, updates []memberWrites
	// expired are the revisions beyond the history limit.
	expired revision.History
	// undrained are the pods that are updated in place while they still serve. Each gets a warning event.
	undrained []*corev1.Pod

	// requeue is when to requeue the set.
	requeue requeue.Time
}

// changesAnything reports whether a full plan writes anything. It is false for a plan that only reports an
// invalid spec or adopts objects, since such a plan relies on nothing that an earlier manager may have done.
func (a *actions) changesAnything(s *snapshot) bool {
	return a.revision.Name != "" && (len(a.creates)+len(a.removals)+len(a.updates)+len(a.expired) > 0 ||
		a.togglesFinalizer || a.revision.Wanted != nil || s.budgets.Writes() ||
		controller.Performs(s.set, a.status.Rollout) || !equality.Semantic.DeepEqual(a.status, &s.set.Status))
}

// planner holds the state of one plan while the plan is being made.
type planner struct {
	*snapshot
	*actions
	strategies *strategy.Decider
	// members are the desired members followed by the surplus members.
	members, desired, surplus []*member
	// omitted counts the desired ordinals without a pod that listMembers has left out.
	omitted int

	// target is the revision that pods move to in this reconcile, and stable is the last revision that
	// passed its checks. Neither changes during a plan, whatever the strategies decide.
	target, stable string
	// superseded says that the spec's template is refused, so the set continues with its last revision.
	superseded bool
	// pinned says that each member keeps its revision until it is selected, even if it loses its pod, and
	// that new members start on the stable revision. That is so with a plugin, and during a pause or an abort.
	pinned bool
	// targetBlocked says that no pod may move to the target, because it fails its dry run or was deleted.
	targetBlocked bool

	// otherGate checks the replacements that rolloutGate does not see. It counts only those against the
	// quotas, so it refuses a replacement only if that could not succeed even with no rollout in progress.
	otherGate *admission.Gate

	// problems are the messages about what a user must fix.
	problems []string
	// claimWait and podWait say which claim and which pod the set is waiting for.
	claimWait string
	podWait   rollout.Wait
	// dryRunFailure names a pod that is left alone because a dry run got no answer.
	dryRunFailure string
	drains        disruption.Report
}

// plan decides what to do about a snapshot.
func plan(ctx context.Context, engine *strategy.Engine, s *snapshot) (*actions, error) {
	p := &planner{snapshot: s, actions: &actions{status: s.set.Status.DeepCopy()}}
	if s.invalid != nil {
		p.reportInvalid(s.invalid)
		return p.actions, nil //nolint:nilerr // An invalid spec is reported in status, and is no failure.
	}
	p.requeue.Set(s.specRefusal.Retry)
	if s.ownershipIsChanging() {
		p.planOwnership()
		return p.actions, nil
	}
	if len(s.recovered) > 0 {
		return p.actions, p.restoreRevisions()
	}
	p.listMembers()
	if err := p.chooseRevision(); err != nil {
		return nil, err
	}
	if p.revision.Name == "" {
		p.reportNoRevision()
		return p.actions, nil
	}
	p.otherGate = p.newGate()
	p.budgets.Missing = p.omitted + countFunc(p.desired, func(m *member) bool { return m.pod == nil })
	p.podWait = p.findPodWait()
	p.beginRollout(ctx, engine)
	p.assignRevisions()
	p.scaleUp()
	p.scaleDown()
	if err := p.planUpdates(ctx); err != nil {
		return nil, err
	}
	p.planWrites()
	if err := p.planDrains(ctx); err != nil {
		return nil, err
	}
	p.planStatus()
	p.trimHistory()
	return p.actions, nil
}

// planOwnership adopts and releases objects. All other decisions depend on what the set owns, so they are
// left to the next reconcile.
func (p *planner) planOwnership() {
	if p.specRefusal.Cause != "" {
		p.reportNotAdopting()
		return
	}
	p.actions.ownershipChanges = p.snapshot.ownershipChanges
	for _, claim := range p.claimsToAdopt {
		p.updates = append(p.updates, memberWrites{claims: []claimChange{{claim, p.labelled(claim)}}})
	}
}

// beginRollout gives the strategy engine the set's rollout, and learns the target and stable revisions from it.
func (p *planner) beginRollout(ctx context.Context, engine *strategy.Engine) {
	p.strategies = engine.Begin(ctx, strategy.Workload{
		Ref: strategy.Ref{Kind: ownKind.Kind, NamespacedName: client.ObjectKeyFromObject(p.set)},
		UID: p.set.UID, Now: p.now, Plugins: p.plugins, Status: &p.set.Status.WorkloadStatus, Stored: p.stored,
		Pods: p.pods, GovernsDrains: p.budgets.IsGoverning(),
		Spec: rollout.Spec{
			Revision: p.revision.Name, Superseded: p.superseded, DryRun: p.specRefusal, Control: p.control(),
			Request:  p.set.Annotations[v1alpha1.AnnotationRolloutRequest],
			Baseline: p.baseline(p.revision.Name), Provisional: len(p.pods) == 0, Results: p.results,
			Left: func(revision string) bool { return len(p.pods) > 0 && !p.anyPodIsOn(revision) },
		},
	})
	p.target, p.stable = p.strategies.Target(), p.strategies.Stable()
	p.pinned = p.strategies.PinsMembers() && !p.onDelete
	p.targetBlocked = p.specRefusal.Cause != "" && !p.strategies.Aborted()
	if p.templateOf(p.target) == nil {
		p.targetBlocked = true
		p.problems = append(p.problems,
			fmt.Sprintf("revision %s was deleted, so no pod can be updated to it; change the template", p.target))
	}
}

func (p *planner) anyPodIsOn(revision string) bool {
	return slices.ContainsFunc(p.members, func(m *member) bool { return m.revision == revision })
}

// isAbandoned reports whether a revision is neither the target nor the stable revision.
func (p *planner) isAbandoned(revision string) bool {
	return revision != p.target && revision != p.stable
}

// rolloutInProgress reports whether pods are still moving to the target.
func (p *planner) rolloutInProgress() bool {
	last := p.stored.Last
	return last == nil || last.Phase != v1alpha1.RolloutComplete || last.Revision != p.revision.Name
}

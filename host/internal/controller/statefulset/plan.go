package statefulset

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/alarm"
	"tack.dev/tack/host/internal/ownership"
	"tack.dev/tack/host/internal/revision"
	"tack.dev/tack/host/internal/status"
	"tack.dev/tack/host/internal/strategy"
)

// actions is a plan. The fields are in the order in which they are applied.
type actions struct {
	handovers ownership.Changes
	revision  revision.Choice
	// status is stored before anything that it permits is done, unless it only
	// reports progress.
	status *v1alpha1.StatefulSetStatus
	events []status.Event

	// creates and removals, which scale the set down, are in order.
	creates, removals, updates []step
	expired                    revision.History

	alarm alarm.Alarm
}

// step is the writes for one ordinal. They are made in the order of the fields,
// and each only if those before it succeeded: a pod never goes while its claims
// have the wrong owner.
type step struct {
	newClaims []*corev1.PersistentVolumeClaim
	claims    []claimChange
	// from is nil to create the pod and to is nil to delete it.
	from, to *corev1.Pod
}

type claimChange struct{ from, to *corev1.PersistentVolumeClaim }

// planner holds one plan while it is made.
type planner struct {
	*snapshot
	*actions
	pass *strategy.Pass
	// members are the slots and then the surplus.
	members, slots, surplus []*member

	// target is where pods go in this pass, and stable where they came from,
	// whatever the strategies go on to decide.
	target, stable string
	// steered says that a slot keeps its revision until it is released.
	steered bool
	// frozen says that no pod may be given up for the target.
	frozen bool

	// problems need a person, and delay says what the set is waiting for.
	problems []string
	delay    string
}

// plan decides what to do about a snapshot.
func plan(ctx context.Context, engine *strategy.Engine, s *snapshot) (*actions, error) {
	p := &planner{snapshot: s, actions: &actions{status: s.set.Status.DeepCopy()}}
	if s.invalid != nil {
		p.reportInvalid(s.invalid)
		return p.actions, nil //nolint:nilerr // An invalid spec is a status, and no failure of the pass.
	}
	if s.changingHands() {
		// Everything else depends on what is owned, so it waits a pass.
		p.actions.handovers = s.handovers
		for _, claim := range s.strays {
			p.updates = append(p.updates, step{claims: []claimChange{{claim, s.labelled(claim)}}})
		}
		return p.actions, nil
	}
	p.gather()
	p.alarm.Set(s.refusal.Retry)
	if err := p.chooseRevision(); err != nil {
		return nil, err
	}
	if p.revision.Name == "" {
		p.reportUnborn()
		return p.actions, nil
	}
	p.begin(ctx, engine)
	p.assign()
	p.scale()
	progress, err := p.roll(ctx)
	if err != nil {
		return nil, err
	}
	p.spellOut()
	p.report(progress)
	p.trimHistory()
	return p.actions, nil
}

// begin opens the strategies' pass.
func (p *planner) begin(ctx context.Context, engine *strategy.Engine) {
	stored := p.set.Status.WorkloadStatus
	stored.Rollout = p.openingRollout()
	p.pass = engine.Begin(ctx, strategy.Workload{
		Ref:      strategy.Ref{Kind: ownKind.Kind, NamespacedName: client.ObjectKeyFromObject(p.set)},
		UID:      p.set.UID,
		Now:      p.now,
		Plugins:  p.plugins,
		Status:   &stored,
		Request:  p.set.Annotations[v1alpha1.AnnotationRolloutRequest],
		Revision: p.revision.Name,
	})
	p.target, p.stable = p.pass.Target(), p.pass.Stable()
	p.steered = p.pass.Steered() && !p.onDelete
	p.frozen = p.refusal.Cause != "" && !p.pass.Aborted()
	if p.templateOf(p.target) == nil {
		p.frozen = true
		p.problems = append(p.problems, fmt.Sprintf("revision %s was deleted, so no pod can go to it; change the template", p.target))
	}
}

// openingRollout is the stored rollout as the strategies should see it.
func (p *planner) openingRollout() *v1alpha1.Rollout {
	last := ptr.Deref(p.set.Status.Rollout, v1alpha1.Rollout{})
	if last.Phase == v1alpha1.RolloutPaused && last.Reason == pausedBySpec {
		last.Phase, last.Reason = v1alpha1.RolloutProgressing, ""
	}
	// A set that has never had a pod in its slots has proved no revision stable.
	// It starts from what it has adopted since, or else from its spec.
	unproved := len(last.Members) == 0 && (len(p.pods) == 0 ||
		(last.Phase == v1alpha1.RolloutComplete && len(p.pods) > len(p.surplus)))
	aborted := last.Phase == v1alpha1.RolloutAborted && last.Revision == p.revision.Name
	if from := p.baseline(p.revision.Name); last.Revision == "" || (unproved && !aborted && from != last.StableRevision) {
		last = v1alpha1.Rollout{Revision: from, StableRevision: from, Phase: v1alpha1.RolloutComplete, LastRequest: last.LastRequest}
	}
	// An adopted pod can carry the spec's revision with its update still to finish.
	if last.Phase == v1alpha1.RolloutComplete && slices.ContainsFunc(p.slots, (*member).owesRestart) {
		last.Phase = v1alpha1.RolloutProgressing
	}
	return &last
}

// rolling reports whether pods are on their way to the target.
func (p *planner) rolling() bool {
	last := p.set.Status.Rollout
	return last == nil || last.Phase != v1alpha1.RolloutComplete || last.Revision != p.revision.Name
}

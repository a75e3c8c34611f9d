package statefulset

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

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
	// restored are revisions that were gone, to be stored again.
	restored []revision.Choice
	revision revision.Choice
	// status is stored before anything that it permits is done, unless it only
	// reports progress.
	status *v1alpha1.StatefulSetStatus
	events []status.Event
	// togglesFinalizer says that the set must gain or lose its finalizer.
	togglesFinalizer bool

	// creates and removals, which scale the set down, are in order.
	creates, removals, updates []step
	expired                    revision.History
	// undrained are updated in place while in service, which calls for a warning.
	undrained []*corev1.Pod

	alarm alarm.Alarm
}

// changesAnything reports whether a full plan changes anything. One that halts or only adopts
// relies on nothing that an earlier manager may have done.
func (a *actions) changesAnything(s *snapshot) bool {
	return a.revision.Name != "" && (len(a.creates)+len(a.removals)+len(a.updates)+len(a.expired) > 0 ||
		a.togglesFinalizer || a.revision.Wanted != nil || !equality.Semantic.DeepEqual(a.status, &s.set.Status))
}

// step is the writes for one ordinal. They are made in the order of the fields,
// and each only if those before it succeeded: a pod never goes before its claims
// are marked as scaled away.
type step struct {
	newClaims []*corev1.PersistentVolumeClaim
	claims    []claimChange
	// from is nil to create the pod and to is nil to delete it.
	from, to *corev1.Pod
	// key, if set, is that of the dry run that the change to the pod has had.
	key string
}

type claimChange struct{ from, to *corev1.PersistentVolumeClaim }

// planner holds one plan while it is made.
type planner struct {
	*snapshot
	*actions
	pass *strategy.Pass
	// members are the slots and then the surplus.
	members, slots, surplus []*member
	// omitted counts the empty slots that gather has left out.
	omitted int

	// target is where pods go in this pass, and stable where they came from,
	// whatever the strategies go on to decide.
	target, stable string
	// superseded says that the set carries on with its last revision, not the spec's.
	superseded bool
	// steered says that a slot keeps its revision until it is released.
	steered bool
	// frozen says that no pod may be given up for the target.
	frozen bool

	// problems need a person, and delay says what the set is waiting for.
	problems []string
	delay    string
	// unchecked names a pod that is left alone because a dry run got no verdict.
	unchecked string
	// spare is the result of spareGate.
	spare *admission.Gate
}

// plan decides what to do about a snapshot.
func plan(ctx context.Context, engine *strategy.Engine, s *snapshot) (*actions, error) {
	p := &planner{snapshot: s, actions: &actions{status: s.set.Status.DeepCopy()}}
	if s.invalid != nil {
		p.reportInvalid(s.invalid)
		return p.actions, nil //nolint:nilerr // An invalid spec is a status, and no failure of the pass.
	}
	p.alarm.Set(s.refusal.Retry)
	if s.changingHands() && s.refusal.Cause != "" {
		p.reportNotAdopting()
		return p.actions, nil
	}
	if s.changingHands() {
		// Everything else depends on what is owned, so it waits a pass.
		p.actions.handovers = s.handovers
		for _, claim := range s.strays {
			p.updates = append(p.updates, step{claims: []claimChange{{claim, s.labelled(claim)}}})
		}
		return p.actions, nil
	}
	if len(s.recovered) > 0 {
		return p.actions, p.restoreRevisions()
	}
	p.gather()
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
	if err := p.roll(ctx); err != nil {
		return nil, err
	}
	p.spellOut()
	p.report()
	p.trimHistory()
	return p.actions, nil
}

// begin opens the strategies' pass.
func (p *planner) begin(ctx context.Context, engine *strategy.Engine) {
	p.pass = engine.Begin(ctx, strategy.Workload{
		Ref: strategy.Ref{Kind: ownKind.Kind, NamespacedName: client.ObjectKeyFromObject(p.set)},
		UID: p.set.UID, Now: p.now, Plugins: p.plugins, Status: &p.set.Status.WorkloadStatus, Stored: p.stored,
		Spec: rollout.Spec{
			Revision: p.revision.Name, Superseded: p.superseded, DryRun: p.refusal, Control: p.control(),
			Request:  p.set.Annotations[v1alpha1.AnnotationRolloutRequest],
			Baseline: p.baseline(p.revision.Name), Provisional: len(p.pods) == 0,
			Left: func(revision string) bool {
				runs := func(m *member) bool { return m.revision == revision }
				return len(p.pods) > 0 && !slices.ContainsFunc(p.members, runs)
			},
		},
	})
	p.target, p.stable = p.pass.Target(), p.pass.Stable()
	p.steered = p.pass.Steered() && !p.onDelete
	p.frozen = p.refusal.Cause != "" && !p.pass.Aborted()
	if p.templateOf(p.target) == nil {
		p.frozen = true
		p.problems = append(p.problems, fmt.Sprintf("revision %s was deleted, so no pod can go to it; change the template", p.target))
	}
}

// rolling reports whether pods are on their way to the target.
func (p *planner) rolling() bool {
	last := p.stored.Last
	return last == nil || last.Phase != v1alpha1.RolloutComplete || last.Revision != p.revision.Name
}

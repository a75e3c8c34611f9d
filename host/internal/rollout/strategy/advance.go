package strategy

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout"
)

// Step describes a workload's members, and the limits on updating them in one reconcile.
type Step struct {
	// Items has one entry for each member. An item is updated if it runs Decider.Target.
	Items []abi.Item
	// Departed lists the nodes that received the target revision and have since gone down or been
	// deleted, so they are no longer members. Only the judges see these items.
	Departed []abi.Item
	// Bystanders are members that the rollout leaves alone, such as the pods of a RolloutGroup's
	// unchanged set. They say nothing about the new revision, so only select sees these items.
	Bystanders []abi.Item
	// Surge is for a workload that can start a pod's successor before the pod goes.
	Surge Surge
	// Ahead names the members that were approved earlier but are not updated yet, for example
	// because a volume claim must be expanded first. Each still counts towards a judge's target.
	Ahead []string
	// Budget is how many more ready members may be made unavailable.
	Budget int
	// Usage shows how Budget was calculated. It is nil if the workload has no maxUnavailable.
	Usage *BudgetUsage
	// UnreadyWaitTheirTurn stops the step at the first selected member that does not fit in the
	// budget. Otherwise, unready members later in the selection are still approved.
	UnreadyWaitTheirTurn bool
	// Shares and MayPrepare are as in Limits.
	Shares     Shares
	MayPrepare func() *Obstacle
	// Admission, if set, is asked about each ready member before the member is approved.
	Admission Admission
	// Admit replaces Admission for members that have many pods. Admit is asked about unready
	// members too, because some of their pods may still be serving.
	Admit func(name string) *Obstacle
	// Settings are the settings of the built-in select, and JudgeSettings of the built-in judge.
	Settings, JudgeSettings json.RawMessage
	// Facts is the rest of what the rollout needs to know. The caller leaves out Members, Outside,
	// Outgoing and MaxUnavailable, which are derived from the fields above.
	rollout.Facts
}

// Admission checks that a member's pod can be replaced before the old pod is deleted, so that a
// full quota or an admission webhook cannot leave the member without a pod.
type Admission interface {
	// Admit returns why the member cannot be updated now. If nothing is in the way, Admit reserves
	// quota for the member's new pod and returns nil.
	Admit(member string) *Obstacle
	// Charge reserves quota for a member that is updated whether or not its new pod fits.
	Charge(member string)
}

// Obstacle is why a member's pod must not be replaced now.
type Obstacle struct {
	Cause  v1alpha1.RolloutCause
	Reason string
	// Retry is when to check again.
	Retry time.Time
}

// BudgetUsage says how many members may be unavailable, and how many already count against that.
type BudgetUsage struct{ MaxUnavailable, Spent int }

// Progress is what a controller may do in this reconcile.
type Progress struct {
	// Approved names the members to move to the target revision now, in order.
	Approved []string
	// Retired names those of them that need no successor, as theirs exists already.
	Retired sets.Set[string]
	// Surge is how many pods to create on the target revision, as successors of pods that cannot go yet.
	Surge int
	// Selected are the members that the strategies would let go now, whether or not they fit in the limits.
	Selected []abi.Item
	// Undecided is true if a plugin is about to answer. An empty Approved then means "not known
	// yet" rather than "none".
	Undecided bool
	rollout.Allowance

	consent consent
}

// ApproveCreate decides whether a member that has nothing running may start on the target, because the stable
// revision is gone. Starting there is a step of the rollout, so each approval uses up room that the judges allow.
func (p *Progress) ApproveCreate(member string) bool {
	if !p.Open || (p.Target != nil && p.Room <= len(p.Approved)) {
		return false
	}
	if permitted, _ := p.Permits(member); !permitted {
		return false
	}
	p.Room--
	return true
}

// Advance decides which members to update now, and sets the rollout's phase. Ruling is the result
// of Judge.
//
// Two numbers limit the result. The room is how many more members the judges, the canary and the
// partition allow to be updated at all. The budget is how many ready members may be made
// unavailable at this moment. The strategies select members, and applyLimits enforces both numbers.
func (p *Decider) Advance(ctx context.Context, step Step, ruling rollout.Ruling) (Progress, error) {
	if len(p.Preparations()) > 0 {
		p.reviewPreparations(step.everyItem())
	}
	facts := p.facts(step)
	consent := p.askConsent(ctx, step, facts, ruling)
	if consent.hold.Cause != "" {
		ruling.Verdict, ruling.Wait = abi.VerdictHold, consent.hold
	}
	progress := Progress{Allowance: p.Allow(facts, ruling, p.blockerWait())}
	var choice Choice
	if progress.Open {
		var err error
		room := progress.Room
		if ruling.Target != nil {
			step.Items, room = reserveForAhead(step, room)
		}
		if p.Stopped() && !p.Aborted() {
			step.Surge.hold()
		}
		progress.Approved, choice, err = p.approve(ctx, step, max(room, 0)+step.Surge.places())
		if err != nil {
			return Progress{}, err
		}
		progress.Selected = choice.prepared
		step.Surge.settle(&progress, choice)
	}
	// A plugin may have failed during the select call above. An aborted rollout continues even so.
	if blocker := p.blockerWait(); blocker != nil && choice.asked && p.mustWait(abi.PurposeUpdate) {
		progress = Progress{Allowance: p.Block(*blocker)}
	}
	p.applyConsent(step, facts, consent, &progress)
	blocker := p.blocker()
	progress.Undecided = blocker != nil && blocker.fault.transient && !p.Stopped()
	p.refusal = choice.refusal.Reason
	wait := cmp.Or(choice.refusal, p.preparationWait())
	p.SetPhase(facts, progress.Allowance, len(progress.Approved)+progress.Surge, choice.Reason, wait)
	if progress.Undecided && blocker.fault.sampling {
		p.Await(cmp.Or(p.preparationWait().Reason, blocker.name()+": "+blocker.fault.cause))
	}
	p.trace(step, facts, progress, choice)
	return progress, nil
}

// reserveForAhead sets aside one unit of room for each member in step.Ahead that is still waiting
// for its update, and returns the items and the room to select with. If no room remains for other
// members, only the members in step.Ahead stay candidates.
func reserveForAhead(step Step, room int) ([]abi.Item, int) {
	if len(step.Ahead) == 0 {
		return step.Items, room
	}
	ahead := sets.New(step.Ahead...)
	items := slices.Clone(step.Items)
	rest := room
	for i := range items {
		item := &items[i]
		if ahead.Has(item.Name) && !item.Updated && !item.Terminating {
			rest--
		}
		item.Candidate = item.Candidate && ahead.Has(item.Name)
	}
	if rest > 0 {
		return step.Items, rest
	}
	return items, room
}

// ApproveOutsideRollout is like Advance for members that must be replaced for some reason other
// than the rollout. It asks the strategies and applies the budget, but does not change the phase.
// If admission holds the next member back, refusal says why.
func (p *Decider) ApproveOutsideRollout(ctx context.Context, step Step) (names []string, refusal string, err error) {
	names, choice, err := p.approve(ctx, step, len(step.Items))
	return names, choice.refusal.Reason, err
}

// approve asks the strategies which members to update, and returns the names of the selected
// members that fit in the room and the budget. It calls no strategy if no member could fit.
func (p *Decider) approve(ctx context.Context, step Step, room int) ([]string, Choice, error) {
	budget := max(min(max(step.Budget, step.Surge.places())+step.Surge.Room, room), 0)
	mayTakeOrSurge := step.Budget > 0 || step.Surge.Room > 0
	fitsBudget := func(item abi.Item) bool { return item.Candidate && (mayTakeOrSurge || !item.Ready) }
	anyFits := slices.ContainsFunc(step.Items, fitsBudget) || slices.ContainsFunc(step.Surge.Outgoing, fitsBudget)
	if room <= 0 || !anyFits {
		return nil, Choice{}, nil
	}
	items := step.everyItem()
	choice, err := p.Select(ctx, Selection{
		Purpose: abi.PurposeUpdate, Items: items, Budget: budget, Settings: step.Settings,
	})
	l := p.newLedger(items, Limits{step.Budget, step.Shares, step.MayPrepare}, room)
	defer l.close()
	wait := p.followAnswer(abi.PurposeUpdate, items, choice, l)
	choice.prepared = p.withoutUnprepared(choice, l)
	approved, refusal := p.applyLimits(step, choice.prepared, l)
	if wait != nil && refusal.Cause == "" {
		refusal = rollout.Wait{Cause: wait.Cause, Reason: "the next action does not start yet, as " + wait.Reason}
	}
	choice.asked, choice.refusal = true, refusal
	return approved, choice, err
}

// applyLimits walks through the selected members in order, and approves them under these rules:
//
//  1. Every approved member uses one unit of room.
//  2. A ready member also uses one unit of budget. An unready member uses none, because it is
//     unavailable already.
//  3. Admission must accept the member's new pod. After a refusal no later ready member is
//     approved, because the strategies' order may matter (followers before the leader).
//
// The second result is admission's first refusal, if there was one.
func (p *Decider) applyLimits(step Step, selected []abi.Item, l *ledger) ([]string, rollout.Wait) {
	// Admission cannot refuse an unready member here. Reserve those members' quota first, so that a
	// ready member is approved only if its new pod fits beside theirs.
	for _, item := range selected[:min(len(selected), l.room)] {
		if step.Admission != nil && !item.Ready {
			step.Admission.Charge(item.Name)
		}
	}

	var approved []string
	var refusal rollout.Wait
	for i := 0; i < len(selected) && l.room > 0; i++ {
		item := &selected[i]
		if !l.hasRoom(item) || (item.Ready && refusal.Cause != "") {
			continue
		}
		fits, obstacle := l.hasBudget(item)
		if fits {
			obstacle = step.admit(*item)
		}
		switch {
		case obstacle != nil:
			reason := item.Name + " is not updated, as " + obstacle.Reason
			refusal = cmp.Or(refusal, rollout.Wait{Cause: obstacle.Cause, Reason: reason})
			p.requeue.Set(obstacle.Retry)
		case fits:
			approved = append(approved, item.Name)
			l.take(item)
		case step.UnreadyWaitTheirTurn:
			return approved, refusal
		}
	}
	return approved, refusal
}

// everyItem returns the items, the outgoing pods and the bystanders.
func (s *Step) everyItem() []abi.Item {
	if len(s.Bystanders)+len(s.Surge.Outgoing) == 0 {
		return s.Items
	}
	return slices.Concat(s.Items, s.Surge.Outgoing, s.Bystanders)
}

// admit returns why admission does not let a member be updated now, or nil.
func (s *Step) admit(item abi.Item) *Obstacle {
	switch {
	case s.Admit != nil:
		return s.Admit(item.Name)
	case s.Admission != nil && item.Ready:
		return s.Admission.Admit(item.Name)
	}
	return nil
}

// blockerWait says which plugin blocks the rollout and why. It returns nil if none does. A brief
// delay, such as loading a module, gets no cause, so that restarting the manager does not change
// any workload's status.
func (p *Decider) blockerWait() *rollout.Wait {
	a := p.blocker()
	if a == nil {
		return nil
	}
	wait := &rollout.Wait{Reason: a.name() + ": " + a.fault.cause}
	switch {
	case a.fault.quiet() && a.inStatus:
	case a.fault.reason == v1alpha1.ReasonPluginBusy:
		wait.Cause = v1alpha1.CausePluginBusy
	default:
		wait.Cause = v1alpha1.CausePluginUnavailable
	}
	return wait
}

// facts returns step.Facts with the derived fields filled in.
func (p *Decider) facts(step Step) rollout.Facts {
	f := step.Facts
	f.Members = countMembers(step.Items, p.workload.Daemon)
	f.Outside, f.Outgoing = len(step.Departed), len(step.Surge.Outgoing)
	f.Unfinished = f.Unfinished || slices.ContainsFunc(p.Preparations(), func(prep *v1alpha1.Preparation) bool {
		return p.delaysCompletion(prep, step.Items)
	})
	f.Guarded = f.Guarded || slices.ContainsFunc(p.enforcing, (*enforcingPlugin).gatesRollout)
	f.UnderPolicy = p.UnderPolicy()
	if step.Usage != nil {
		f.MaxUnavailable = step.Usage.MaxUnavailable
	}
	return f
}

func countMembers(items []abi.Item, daemon bool) rollout.Members {
	c := rollout.Members{Total: len(items)}
	for i := range items {
		item := &items[i]
		begun := item.Updated || item.Terminating
		if item.Candidate {
			c.Candidates++
		}
		if begun {
			c.Begun++
		}
		switch {
		case daemon && item.NodeNotReady:
			c.Away++
		case !item.Available || item.Terminating:
			c.Unavailable++
			if begun {
				c.Busy++
			}
		case item.Updated:
			c.Done++
		}
	}
	return c
}

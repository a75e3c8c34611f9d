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

// Step describes a workload's members and the limits on updating them.
type Step struct {
	// Items is every member, described relative to Pass.Target.
	Items []abi.Item
	// Departed are nodes that have the target but are no members any more, as they
	// are down or deleted. Only the judges see them.
	Departed []abi.Item
	// Ahead names the items that have been moved, yet are not updated, as when a claim must
	// grow. They have had their place in a judge's step, so nobody else may take it.
	Ahead []string
	// Budget is how many more ready members may be taken down.
	Budget int
	// Ledger is how the budget came about. It is nil if there is no limit.
	Ledger *Ledger
	// InOrder ends the step at the first chosen member that the budget cannot
	// pay for. Otherwise unready members further down still go.
	InOrder bool
	// Admission, if set, is asked about each ready member before the member is approved.
	Admission Admission
	// Admit is in place of Admission where a member has many pods. It is asked about unready
	// members too, as some of their pods may serve.
	Admit func(name string) *Obstacle
	// Settings are the built-in's for select, and JudgeSettings those for judge.
	Settings, JudgeSettings json.RawMessage
	// Facts need not have what follows from the other fields.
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

// Ledger is the arithmetic of a budget, for those who ask why it is what it is.
type Ledger struct{ MaxUnavailable, Spent int }

// Progress is what a controller may do now.
type Progress struct {
	// Release names the members to move to the target, in order.
	Release []string
	// Undecided says that a plugin is about to answer, so an empty Release is no refusal.
	Undecided bool
	rollout.Allowance
}

// Advance takes the rollout one step: it runs the select chain, cuts the answer to
// what the ruling of Judge and the step's limits allow, and sets the phase.
func (p *Pass) Advance(ctx context.Context, step Step, ruling rollout.Ruling) (Progress, error) {
	facts := p.facts(step)
	progress := Progress{Allowance: p.Allow(facts, ruling, p.blockerWait())}
	var choice Choice
	var err error
	if progress.Open {
		room := progress.Room
		if ruling.Target != nil {
			step.Items, room = reserveForAhead(step, room)
		}
		if progress.Release, choice, err = p.release(ctx, step, count(step.Items, p.workload.Daemon), room); err != nil {
			return Progress{}, err
		}
	}
	// A plugin can also fail just now. That does not stand in the way of an abort.
	if blocker := p.blockerWait(); blocker != nil && choice.asked && p.mustWait() {
		progress = Progress{Allowance: p.Block(*blocker)}
	}
	blocker := p.blocker()
	progress.Undecided = blocker != nil && blocker.fault.passing && !p.Stopped()
	p.refusal = choice.refusal.Reason
	p.Settle(facts, progress.Allowance, len(progress.Release), choice.Reason, choice.refusal)
	p.reportCutting(step, facts, progress, choice)
	return progress, nil
}

// reserveForAhead keeps a place in the room for each member that is ahead and has yet to be
// released. If that leaves none, it returns the items with only those as candidates.
func reserveForAhead(step Step, room int) ([]abi.Item, int) {
	if len(step.Ahead) == 0 {
		return step.Items, room
	}
	ahead, items, rest := sets.New(step.Ahead...), slices.Clone(step.Items), room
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

// Release is Advance for members that are replaced beside the rollout, not as
// part of it: it asks select and keeps the budget, and leaves the phase alone.
// Refusal says why admission keeps the next member back, if it does.
func (p *Pass) Release(ctx context.Context, step Step) (names []string, refusal string, err error) {
	names, choice, err := p.release(ctx, step, p.facts(step).Members, len(step.Items))
	return names, choice.refusal.Reason, err
}

// release returns up to room members that the strategies chose and the budget
// pays for.
func (p *Pass) release(ctx context.Context, step Step, members rollout.Members, room int) ([]string, Choice, error) {
	budget := max(min(step.Budget, room), 0)
	if room <= 0 || members.Candidates == 0 || (budget == 0 && !slices.ContainsFunc(step.Items, costsNothing)) {
		return nil, Choice{}, nil
	}
	choice, err := p.Select(ctx, Selection{
		Purpose: abi.PurposeUpdate, Items: step.Items, Budget: budget, Settings: step.Settings,
	})
	choice.asked = true
	// Those that are not ready go in any case, so the others must fit beside them.
	for _, item := range choice.Items[:min(len(choice.Items), room)] {
		if step.Admission != nil && !item.Ready {
			step.Admission.Charge(item.Name)
		}
	}
	var names []string
	for _, item := range choice.Items {
		if len(names) == room || (item.Ready && budget == 0 && step.InOrder && choice.refusal.Cause == "") {
			break
		}
		if item.Ready && budget == 0 {
			continue
		}
		var obstacle *Obstacle
		if step.Admit != nil {
			obstacle = step.Admit(item.Name)
		} else if step.Admission != nil && item.Ready {
			obstacle = step.Admission.Admit(item.Name)
		}
		if obstacle != nil {
			reason := item.Name + " is not updated, as " + obstacle.Reason
			choice.refusal = cmp.Or(choice.refusal, rollout.Wait{Cause: obstacle.Cause, Reason: reason})
			p.alarm.Set(obstacle.Retry)
			budget = 0 // No ready member may overtake it, as the order may matter.
			continue
		}
		if names = append(names, item.Name); item.Ready {
			budget--
		}
	}
	return names, choice, err
}

func costsNothing(item abi.Item) bool { return item.Candidate && !item.Ready }

// blockerWait says why a plugin holds the rollout, if one does. A delay that is
// about to pass has no cause, so that a restart changes no workload's status.
func (p *Pass) blockerWait() *rollout.Wait {
	a := p.blocker()
	if a == nil {
		return nil
	}
	wait := &rollout.Wait{Reason: a.name() + ": " + a.fault.cause}
	switch {
	case a.fault.quiet() && a.known:
	case a.fault.reason == v1alpha1.ReasonPluginBusy:
		wait.Cause = v1alpha1.CausePluginBusy
	default:
		wait.Cause = v1alpha1.CausePluginUnavailable
	}
	return wait
}

// facts completes those of a step.
func (p *Pass) facts(step Step) rollout.Facts {
	f := step.Facts
	f.Members, f.Outside = count(step.Items, p.workload.Daemon), len(step.Departed)
	f.Guarded = f.Guarded || slices.ContainsFunc(p.advisers, (*adviser).guards)
	if step.Ledger != nil {
		f.MaxUnavailable = step.Ledger.MaxUnavailable
	}
	return f
}

func count(items []abi.Item, daemon bool) rollout.Members {
	c := rollout.Members{Total: len(items)}
	for i := range items {
		item := &items[i]
		taken := item.Updated || item.Terminating
		if item.Candidate {
			c.Candidates++
		}
		if taken {
			c.Taken++
		}
		switch {
		case daemon && item.NodeNotReady:
			c.Away++
		case !item.Available || item.Terminating:
			c.Unavailable++
			if taken {
				c.Busy++
			}
		case item.Updated:
			c.Done++
		}
	}
	return c
}

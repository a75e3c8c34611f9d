package strategy

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
)

// Step describes a workload's members and the limits on updating them.
type Step struct {
	// Items is every member, described relative to Pass.Target.
	Items []abi.Item
	// Budget is how many more ready members may be taken down.
	Budget int
	// Ledger is how the budget came about. It is nil if there is no limit.
	Ledger *Ledger
	// Partition is how many members stay on an old revision. An abort ignores it.
	Partition int
	// Partial says that members keep old pods behind partitions of their own,
	// so the rollout cannot end.
	Partial bool
	// InOrder ends the step at the first chosen member that the budget cannot
	// pay for. Otherwise unready members further down still go.
	InOrder bool
	// Settings are the built-in's, for select.
	Settings json.RawMessage
}

// Ledger is the arithmetic of a budget, for those who ask why it is what it is.
type Ledger struct{ MaxUnavailable, Spent int }

// Progress is what a controller may do now.
type Progress struct {
	// Release names the members to move to the target, in order.
	Release []string
	// Open is false while the rollout is paused or held as a whole.
	Open bool
	// AtPartition is true if only a partition keeps the rollout from going on.
	AtPartition bool
}

// Advance takes the rollout one step: it runs the select chain, cuts the answer
// to what the ruling and the step's limits allow, and sets the phase. The ruling
// is Judge's, or the zero value for a workload that is not judged.
func (p *Pass) Advance(ctx context.Context, step Step, ruling Ruling) (Progress, error) {
	p.cutting = Cutting{Step: step, Target: ruling.Target}
	progress, err := p.advance(ctx, step, ruling)
	p.reportCutting(progress.Release)
	return progress, err
}

func (p *Pass) advance(ctx context.Context, step Step, ruling Ruling) (Progress, error) {
	if p.Aborted() {
		// If the judges aborted just now, the items describe the way forward.
		// The way back starts in the next pass, once status has it on record.
		if ruling.Verdict == abi.VerdictAbort {
			return Progress{}, nil
		}
		release, _, err := p.release(ctx, step, len(step.Items))
		return Progress{Release: release, Open: true}, err
	}
	if p.rollout.Phase == v1alpha1.RolloutPaused {
		return Progress{}, nil
	}

	members := count(step.Items)
	finished := members.done == len(step.Items) && !step.Partial
	idle := p.rollout.Phase == v1alpha1.RolloutComplete && members.candidates == 0
	if p.rollout.Revision == p.rollout.StableRevision && (finished || idle) {
		p.complete()
		return Progress{Open: true}, nil
	}
	if p.holdForPlugin() {
		return Progress{}, nil
	}
	if ruling.Verdict == abi.VerdictHold {
		p.setPhase(v1alpha1.RolloutHolding, ruling.Reason)
		return Progress{}, nil
	}
	if finished && ruling.Target == nil {
		p.complete()
		return Progress{Open: true}, nil
	}

	limit := max(len(step.Items)-step.Partition, 0)
	judged := ruling.Target != nil && (*ruling.Target < limit || (finished && step.Partition == 0))
	if judged {
		limit = min(limit, *ruling.Target)
	}
	release, reason, err := p.release(ctx, step, limit-members.taken)
	if err != nil || p.holdForPlugin() {
		return Progress{}, err
	}

	progress := Progress{Release: release, Open: true}
	tally := fmt.Sprintf("%d of %d updated and available", members.done, len(step.Items))
	switch {
	case len(release) > 0 || members.taken > members.done:
		p.setPhase(v1alpha1.RolloutProgressing, cmp.Or(reason, tally))
	case members.taken >= limit && judged:
		p.setPhase(v1alpha1.RolloutHolding, ruling.Reason)
	case members.taken >= limit:
		progress.AtPartition = true
		p.setPhase(v1alpha1.RolloutHolding, "the partition is reached; lower it to go on")
	case reason != "":
		p.setPhase(v1alpha1.RolloutHolding, reason)
	case members.unavailable == 0:
		p.setPhase(v1alpha1.RolloutProgressing, tally)
	default:
		p.setPhase(v1alpha1.RolloutProgressing,
			fmt.Sprintf("waiting for %d of %d to become available", members.unavailable, len(step.Items)))
	}
	return progress, nil
}

// release returns up to room members that the strategies chose and the budget
// pays for. The reason is empty unless a plugin explained itself or chose none.
func (p *Pass) release(ctx context.Context, step Step, room int) (names []string, reason string, err error) {
	budget, members := max(min(step.Budget, room), 0), count(step.Items)
	p.cutting.room = &room
	if room <= 0 || members.candidates == 0 || (budget == 0 && members.free == 0) {
		return nil, "", nil
	}
	choice, err := p.Select(ctx, Selection{
		Purpose: abi.PurposeUpdate, Items: step.Items, Budget: budget, Settings: step.Settings,
	})
	p.cutting.Chosen, p.cutting.asked = choice.Items, true
	for _, item := range choice.Items {
		if len(names) == room || (item.Ready && budget == 0 && step.InOrder) {
			break
		}
		switch {
		case !item.Ready:
			names = append(names, item.Name)
		case budget > 0:
			names = append(names, item.Name)
			budget--
		}
	}
	return names, choice.Reason, err
}

// holdForPlugin reports whether a plugin holds the rollout, and if it does so by
// failing, says that in the phase.
func (p *Pass) holdForPlugin() bool {
	a := p.blocker()
	if a != nil && (!a.fault.passing || !a.known) {
		p.setPhase(v1alpha1.RolloutHolding, a.name()+": "+a.fault.cause)
	}
	return a != nil
}

func (p *Pass) complete() {
	p.rollout.StableRevision = p.rollout.Revision
	p.rollout.Promoted, p.rollout.Reverting = false, false
	p.setPhase(v1alpha1.RolloutComplete, "")
}

// census counts a workload's members.
type census struct {
	candidates int
	// free counts the candidates that cost no budget.
	free int
	// taken counts what is updated or on its way; done, what is also available.
	taken, done int
	unavailable int
}

func count(items []abi.Item) census {
	var c census
	for i := range items {
		item := &items[i]
		if item.Candidate {
			c.candidates++
			if !item.Ready {
				c.free++
			}
		}
		if item.Updated || item.Terminating {
			c.taken++
		}
		switch {
		case !item.Available || item.Terminating:
			c.unavailable++
		case item.Updated:
			c.done++
		}
	}
	return c
}

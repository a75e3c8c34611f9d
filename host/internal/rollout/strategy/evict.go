package strategy

import (
	"cmp"
	"context"
	"math"
	"slices"

	"tack.dev/tack/abi"
)

// Evictable is the strategies' answer to which pods a node drain may take.
type Evictable struct {
	// Items are the named candidates. They must not be modified.
	Items []abi.Item
	// Wanted names those, and then the candidates that an action must prepare first.
	Wanted []string
	// Reason is a plugin's explanation, or why a plugin gave no answer.
	Reason string
	// Undecided is true if a plugin is about to answer.
	Undecided bool
}

// SelectEvictable asks which of the candidates a node drain may take. Call it after Advance, so that a
// plugin which fails only at this question does not stop the rollout.
func (p *Decider) SelectEvictable(ctx context.Context, items []abi.Item, limits Limits) (Evictable, error) {
	if a := p.idleSampler(items); a != nil {
		return Evictable{Reason: a.name() + " is asked once a pod's node is draining"}, nil
	}
	choice, err := p.Select(ctx, Selection{Purpose: abi.PurposeEvict, Items: items, Budget: limits.Budget})
	if a := p.evictionBlocker(); a != nil {
		// No pod stays evictable on the strength of void samples.
		return Evictable{Reason: a.name() + ": " + a.fault.cause, Undecided: a.fault.quiet() && !a.fault.sampling}, err
	}
	l := p.newLedger(items, limits, math.MaxInt)
	defer l.close()
	p.followAnswer(abi.PurposeEvict, items, choice, l)
	prepared := p.withoutUnprepared(choice, l)
	reason := cmp.Or(p.preparationWait().Reason, choice.Reason)
	return Evictable{Items: prepared, Wanted: choice.wanted(), Reason: reason}, err
}

// idleSampler returns a plugin that would need samples of every pod to answer, if no answer is needed now. So
// a settled workload costs no requests.
func (p *Decider) idleSampler(items []abi.Item) *enforcingPlugin {
	if p.mayNeedEvictions(items) {
		return nil
	}
	for _, a := range p.enforcing {
		if a.serves(abi.HookSelect, abi.PurposeEvict) && len(itemSignals(a.memory)) > 0 {
			return a
		}
	}
	return nil
}

// mayNeedEvictions reports whether a rollout or a drain is under way.
func (p *Decider) mayNeedEvictions(items []abi.Item) bool {
	return p.Running() || slices.ContainsFunc(items, func(item abi.Item) bool { return item.Draining })
}

// evictionBlocker returns a failing plugin that has, or may have, a say in evictions. Other plugins'
// failures do not stop a drain.
func (p *Decider) evictionBlocker() *enforcingPlugin {
	for _, a := range p.enforcing {
		if a.blocks() && a.mayServe(abi.HookSelect, abi.PurposeEvict) {
			return a
		}
	}
	return nil
}

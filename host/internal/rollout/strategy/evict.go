package strategy

import (
	"context"

	"tack.dev/tack/abi"
)

// Evictable is the strategies' answer to which pods a node drain may take.
type Evictable struct {
	// Items are the named candidates. They must not be modified.
	Items []abi.Item
	// Reason is a plugin's explanation, or why a plugin gave no answer.
	Reason string
	// Undecided is true if a plugin is about to answer.
	Undecided bool
}

// SelectEvictable asks which of the candidates a node drain may take. Call it after Advance, so that a
// plugin which fails only at this question does not stop the rollout.
func (p *Decider) SelectEvictable(ctx context.Context, items []abi.Item, budget int) (Evictable, error) {
	choice, err := p.Select(ctx, Selection{Purpose: abi.PurposeEvict, Items: items, Budget: budget})
	if a := p.evictionBlocker(); a != nil {
		return Evictable{Reason: a.name() + ": " + a.fault.cause, Undecided: a.fault.quiet()}, err
	}
	return Evictable{Items: choice.Items, Reason: choice.Reason}, err
}

// evictionBlocker returns a failing plugin that has, or may have, a say in evictions. Other plugins'
// failures do not stop a drain.
func (p *Decider) evictionBlocker() *enforcingPlugin {
	for _, a := range p.enforcing {
		if a.blocks() && (a.plugin == nil || a.serves(abi.HookSelect, abi.PurposeEvict)) {
			return a
		}
	}
	return nil
}

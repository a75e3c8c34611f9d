package strategy

import (
	"cmp"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/rollout"
)

// Cutting tells how one Advance got from the strategies' answers to a release.
type Cutting struct {
	// Step has all of its facts. It has no ledger if people replace the pods.
	Step
	// Target is how many members the judges allow.
	Target *int
	// Unasked says why no strategy was asked to select, if none was.
	Unasked string
	// Chosen is the answer of the chain, and Released what was left of it.
	Chosen   []abi.Item
	Released []string
	// Why is the limit that cut the rest.
	Why string
}

func (p *Pass) reportCutting(step Step, facts rollout.Facts, progress Progress, choice Choice) {
	if p.engine.services.Cut == nil {
		return
	}
	c := Cutting{Step: step, Target: progress.Target, Chosen: choice.Items, Released: progress.Release}
	c.Facts, c.Why = facts, "the budget is spent"
	if len(progress.Release) >= progress.Room {
		c.Why = progress.Limit
	} else if choice.refusal.Cause != "" {
		c.Why = choice.refusal.Reason
	}
	switch {
	case !progress.Open:
		c.Unasked = progress.Limit
	case choice.asked:
	case facts.Delay.Reason != "":
		c.Unasked = facts.Delay.Reason
	case facts.Candidates == 0 && progress.Room > 0:
		c.Unasked = cmp.Or(facts.Shortage.Reason, "no member that is left can be updated now")
	default:
		c.Unasked = c.Why
	}
	if control := p.Control(); control == rollout.OnDelete || control == rollout.OTA {
		c.Ledger, c.Budget, c.Partition = nil, 0, 0
	}
	p.engine.services.Cut(c)
}

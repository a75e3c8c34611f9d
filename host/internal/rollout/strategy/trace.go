package strategy

import (
	"cmp"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/rollout"
)

// StepTrace records how one call of Advance got from the strategies' answers to the approved
// members. "tack explain" prints it.
type StepTrace struct {
	// Step has its derived facts filled in. Its Usage is nil if Tack does not replace the pods.
	Step
	// Target is how many members the judges allow to be updated, or nil for no limit.
	Target *int
	// Unasked says why the strategies were not asked to select. It is empty if they were.
	Unasked string
	// Selected is the strategies' final answer, and Approved is the part within the limits.
	Selected []abi.Item
	Approved []string
	// Why names the limit that kept the other selected members from being approved.
	Why string
}

func (p *Decider) trace(step Step, facts rollout.Facts, progress Progress, choice Choice) {
	if p.engine.services.Trace == nil {
		return
	}
	c := StepTrace{Step: step, Target: progress.Target, Selected: choice.Items, Approved: progress.Approved}
	c.Facts = facts
	c.Why = "the budget is spent"
	if len(progress.Approved) >= progress.Room {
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
		c.Usage, c.Budget, c.Partition = nil, 0, 0
	}
	p.engine.services.Trace(c)
}

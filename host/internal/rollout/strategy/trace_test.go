package strategy_test

import (
	"testing"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
)

func TestCuttingNamesTheLimit(t *testing.T) {
	judge := func(verdict abi.Verdict, target *int) func(*fleet) {
		return func(f *fleet) { f.use("p", &plugin{Judge: strategytest.Rule(verdict, target)}, "") }
	}
	for name, tc := range map[string]struct {
		arrange      func(*fleet)
		released     int
		why, unasked string
	}{
		"the budget":         {func(f *fleet) { f.step.Budget = 1 }, 1, "the budget is spent", ""},
		"no budget at all":   {func(f *fleet) { f.step.Budget = 0 }, 0, "the budget is spent", "the budget is spent"},
		"the partition":      {func(f *fleet) { f.step.Partition = 1 }, 3, "the partition is reached", ""},
		"the judges' target": {judge(abi.VerdictProceed, new(2)), 2, "the judges' target is reached", ""},
		"a target of none":   {judge(abi.VerdictProceed, new(0)), 0, "", "the judges' target is reached"},
		"a hold":             {judge(abi.VerdictHold, nil), 0, "", "a judge holds the rollout"},
		"a pause":            {func(f *fleet) { f.ask(v1alpha1.VerbPause) }, 0, "", "the rollout is paused"},
		"a missing plugin": {
			func(f *fleet) { f.use("p", nil, "") }, 0, "",
			"a plugin holds the workload: p: there is no Plugin of that name",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 4)
			var got strategy.StepTrace
			f.engine = strategy.NewEngine(f.source, strategy.Services{
				Trace: func(c strategy.StepTrace) { got = c },
			})
			f.workload.Revision = "B"
			tc.arrange(f)
			f.pass()
			if len(got.Approved) != tc.released || got.Unasked != tc.unasked || (tc.why != "" && got.Why != tc.why) {
				t.Errorf("released %v because %q, and asked nobody as %q", got.Approved, got.Why, got.Unasked)
			}
		})
	}
}

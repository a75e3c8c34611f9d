package strategy_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
)

func TestFirstStep(t *testing.T) {
	judge := func(verdict abi.Verdict, target *int) *plugin {
		return &plugin{Judge: strategytest.Rule(verdict, target)}
	}
	cases := map[string]struct {
		step    strategy.Step
		down    []int
		plugins []*plugin
		phase   v1alpha1.RolloutPhase
		release []string
	}{
		"the budget cuts the built-in's order": {
			step: strategy.Step{Budget: 2}, phase: progressing, release: []string{"m0", "m1"},
		},
		"a plugin's order is kept": {
			step: strategy.Step{Budget: 2}, plugins: []*plugin{{Select: choose("m3", "m0", "m1")}},
			phase: progressing, release: []string{"m3", "m0"},
		},
		"an unready candidate goes at budget 0": {
			down: []int{2}, phase: progressing, release: []string{"m2"},
		},
		"in order, an unready candidate waits behind a ready one": {
			step: strategy.Step{UnreadyWaitTheirTurn: true}, down: []int{2}, phase: progressing,
		},
		"the partition caps unready candidates too": {
			step: strategy.Step{Budget: 4, Facts: rollout.Facts{Partition: 3}},
			down: []int{0, 1}, phase: progressing, release: []string{"m0"},
		},
		"selecting none holds": {
			step: strategy.Step{Budget: 4}, plugins: []*plugin{{Select: choose()}}, phase: holding,
		},
		"the smallest target wins": {
			step: strategy.Step{Budget: 4}, plugins: []*plugin{
				judge(abi.VerdictProceed, new(3)), judge(abi.VerdictProceed, new(1)),
			},
			phase: progressing, release: []string{"m0"},
		},
		"a target above the total is fine": {
			step: strategy.Step{Budget: 4}, plugins: []*plugin{judge(abi.VerdictProceed, new(99))},
			phase: progressing, release: []string{"m0", "m1", "m2", "m3"},
		},
		"hold beats proceed": {
			step:    strategy.Step{Budget: 4},
			plugins: []*plugin{judge(abi.VerdictHold, nil), judge(abi.VerdictProceed, nil)}, phase: holding,
		},
		"pause beats hold": {
			step:    strategy.Step{Budget: 4},
			plugins: []*plugin{judge(abi.VerdictHold, nil), judge(abi.VerdictPause, nil)}, phase: paused,
		},
		"abort beats pause": {
			step:    strategy.Step{Budget: 4},
			plugins: []*plugin{judge(abi.VerdictAbort, nil), judge(abi.VerdictPause, nil)}, phase: aborted,
		},
		"a judge can abort while another plugin fails": {
			step: strategy.Step{Budget: 4}, plugins: []*plugin{
				{Judge: strategytest.Rule(abi.VerdictProceed, nil), Err: errTrap}, judge(abi.VerdictAbort, nil),
			},
			phase: aborted,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 4)
			f.step, f.workload.Revision = tc.step, "B"
			for _, i := range tc.down {
				f.down[i] = true
			}
			for i, p := range tc.plugins {
				f.use(string(rune('p'+i)), p, "")
			}
			f.expect(tc.phase, tc.release...)
		})
	}
}

func TestEachPluginGetsThePreviousAnswer(t *testing.T) {
	f := newFleet(t, 4)
	var candidates, all []string
	f.use("first", &plugin{Select: choose("m2", "m1")}, "")
	f.use("second", &plugin{Select: func(r *abi.SelectRequest) abi.SelectResponse {
		for _, item := range r.Items {
			if all = append(all, item.Name); item.Candidate {
				candidates = append(candidates, item.Name)
			}
		}
		return abi.SelectResponse{Names: []string{"m1"}}
	}}, "")
	f.workload.Revision = "B"
	f.expect(progressing, "m1")
	if !slices.Equal(candidates, []string{"m2", "m1"}) || !slices.Equal(all, []string{"m2", "m1", "m0", "m3"}) {
		t.Errorf("the second plugin got candidates %v among %v", candidates, all)
	}
}

func TestRolloutEndsOnlyWhenEveryJudgeLetsGo(t *testing.T) {
	f := newFleet(t, 2)
	p := &plugin{Judge: strategytest.Rule(abi.VerdictProceed, new(2))}
	f.use("judge", p, "")
	f.expect(complete)
	if p.Calls != 0 {
		t.Fatal("a settled workload was judged")
	}
	f.workload.Revision = "B"
	f.expect(progressing, "m0", "m1")
	f.settle()
	f.expect(holding)
	if r := f.outcome.Rollout; r.StableRevision != "A" || r.Cause != v1alpha1.CauseJudge ||
		!strings.Contains(r.Reason, "judge: allows 2") {
		t.Fatalf("got %+v", r)
	}
	f.source.Set("judge", &plugin{Judge: strategytest.Rule(abi.VerdictProceed, nil)})
	f.expect(complete)
	if f.outcome.Rollout.StableRevision != "B" {
		t.Errorf("the stable revision is %s", f.outcome.Rollout.StableRevision)
	}
}

func TestPartitionIsReachedWithoutEndingTheRollout(t *testing.T) {
	f := newFleet(t, 3)
	f.workload.Revision, f.step.Partition = "B", 2
	f.expect(progressing, "m0")
	f.expect(progressing)
	f.settle()
	f.expect(holding)
	if f.outcome.Rollout.Cause != v1alpha1.CausePartition || f.outcome.Rollout.StableRevision != "A" {
		t.Errorf("got %+v and %+v", f.progress, f.outcome.Rollout)
	}
}

func TestLoweringATargetRevertsNothing(t *testing.T) {
	f := newFleet(t, 4)
	f.use("judge", &plugin{Judge: strategytest.Rule(abi.VerdictProceed, new(2))}, "")
	f.workload.Revision = "B"
	f.expect(progressing, "m0", "m1")
	f.settle()
	f.source.Set("judge", &plugin{Judge: strategytest.Rule(abi.VerdictProceed, new(1))})
	f.expect(holding)
}

func TestNoAnswerBreaksTheLimits(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		const members = 6
		f := newFleet(t, members)
		f.workload.Revision = "B"
		f.step = strategy.Step{
			Budget:               rapid.IntRange(-1, members).Draw(rt, "budget"),
			Facts:                rollout.Facts{Partition: rapid.IntRange(0, members+1).Draw(rt, "partition")},
			UnreadyWaitTheirTurn: rapid.Bool().Draw(rt, "inOrder"),
		}
		updated := 0
		for i := range members {
			f.down[i] = rapid.Bool().Draw(rt, "down")
			if rapid.Bool().Draw(rt, "updated") {
				f.on[i] = "B"
				updated++
			}
		}
		target := rapid.IntRange(0, members).Draw(rt, "target")
		names := rapid.SliceOfN(rapid.SampledFrom([]string{"m0", "m1", "m2", "m3", "m4", "m5", "stranger"}),
			0, 4).Draw(rt, "names")
		f.use("p", &plugin{Select: choose(names...), Judge: strategytest.Rule(abi.VerdictProceed, &target)},
			rapid.SampledFrom([]v1alpha1.FailurePolicy{v1alpha1.FailureHold, v1alpha1.FailureUseBuiltin}).Draw(rt,
				"policy"))

		f.decide()
		release, ready := f.progress.Approved, 0
		for _, name := range release {
			i := int(name[1] - '0')
			if f.on[i] == "B" || len(slices.Compact(slices.Sorted(slices.Values(release)))) != len(release) {
				rt.Fatalf("released %v of %v", release, f.on)
			}
			if !f.down[i] {
				ready++
			}
		}
		if ready > max(f.step.Budget, 0) || len(release) > max(min(target, members-f.step.Partition)-updated, 0) {
			rt.Fatalf("released %v with %d updated", release, updated)
		}
	})
}

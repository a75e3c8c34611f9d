package strategy_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
)

func TestAnObserverHearsEveryAnswerInOrder(t *testing.T) {
	f := newFleet(t, 2)
	var heard []string
	f.engine = strategy.NewEngine(f.source, strategy.Services{Observe: func(d strategy.Decision) {
		heard = append(heard, fmt.Sprintf("%s %s remembered=%t failed=%t",
			cmp.Or(d.Plugin, "built-in"), d.Request.Hook(), d.Remembered, d.Failure != nil))
	}})
	f.use("picky", &plugin{Select: choose(), Invalid: &guest.Error{Reason: guest.ReasonInvalidSettings}},
		v1alpha1.FailureUseBuiltin)
	f.use("broken", &plugin{Judge: strategytest.Rule(abi.VerdictHold, nil), Err: errTrap}, v1alpha1.FailureUseBuiltin)
	f.use("idle", &plugin{Select: choose()}, "")
	f.workload.Revision = "B"
	for _, again := range []bool{false, true} {
		heard = nil
		f.expect(holding)
		if want := []string{
			fmt.Sprintf("picky select remembered=%t failed=true", again),
			"built-in judge remembered=false failed=false",
			fmt.Sprintf("broken judge remembered=%t failed=true", again),
			"built-in select remembered=false failed=false",
			fmt.Sprintf("idle select remembered=%t failed=false", again),
		}; !slices.Equal(heard, want) {
			t.Errorf("heard %q, want %q", heard, want)
		}
	}
}

func TestANewValueOfASignalIsANewQuestion(t *testing.T) {
	f, value := newFleet(t, 2), 0.0
	f.engine = strategy.NewEngine(f.source,
		strategy.Services{Signals: strategy.FixedSignals(func(name string) map[string]abi.Signal {
			return map[string]abi.Signal{name: {Value: new(value)}}
		})})
	gate := &plugin{Judge: func(request *abi.JudgeRequest) abi.JudgeResponse {
		if *request.Signals["gate"].Value > 0 {
			return abi.JudgeResponse{Verdict: abi.VerdictAbort}
		}
		return abi.JudgeResponse{Verdict: abi.VerdictHold}
	}}
	f.use("gate", gate, "")
	f.workload.Revision = "B"
	f.expect(holding)
	f.expect(holding)
	value = 1
	if f.expect(aborted); gate.Calls != 2 {
		t.Errorf("%d calls for two values", gate.Calls)
	}
}

// feed notes the last thing that it was told.
type feed struct {
	ready bool
	last  string
}

func (f *feed) Read(w abi.Workload) (map[string]abi.Signal, bool) {
	f.last = "read " + w.Revision
	return nil, f.ready
}
func (f *feed) Idle()  { f.last = "idle" }
func (f *feed) Close() { f.last = "closed" }

func TestSignalsAreAwaitedAndWantedOnlyWhileAPluginIsAsked(t *testing.T) {
	f, signals := newFleet(t, 1), &feed{}
	f.engine = strategy.NewEngine(f.source, strategy.Services{
		Signals: func(string, func()) strategy.Feed { return signals },
	})
	f.use("gate", &plugin{Judge: strategytest.Rule(abi.VerdictProceed, nil)}, v1alpha1.FailureUseBuiltin)
	want := func(last string) {
		t.Helper()
		if signals.last != last {
			t.Fatalf("the feed was last told %q, want %q", signals.last, last)
		}
	}
	f.expect(complete)
	want("idle")

	f.workload.Revision = "B"
	if released := f.pass(); len(released) > 0 {
		t.Fatalf("%v went before the signals came", released)
	}
	want("read B")
	signals.ready = true
	f.expect(progressing, "m0")
	f.settle()
	f.expect(complete)
	f.expect(complete)
	want("idle")

	f.workload.Plugins = nil
	f.pass()
	want("closed")
}

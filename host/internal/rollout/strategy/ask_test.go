package strategy_test

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
)

func TestWhenAPluginIsAskedAgain(t *testing.T) {
	cases := map[string]struct {
		change func(*fleet)
		again  bool
	}{
		"not for its own state": {func(*fleet) {}, false},
		"not before its timer":  {func(f *fleet) { f.wait(59 * time.Second) }, false},
		"when its timer is due": {func(f *fleet) { f.wait(time.Minute) }, true},
		"when an item changes":  {func(f *fleet) { f.down[1] = true }, true},
		"when its settings change": {func(f *fleet) {
			f.workload.Plugins[0].Settings = &apiextensionsv1.JSON{Raw: []byte("{}")}
		}, true},
		"for a namesake workload": {func(f *fleet) { f.workload.UID = "other" }, true},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f, p := newFleet(t, 2), &plugin{}
			p.Select = func(*abi.SelectRequest) abi.SelectResponse {
				return abi.SelectResponse{State: []byte(strconv.Itoa(p.Calls)), RequeueAfterSeconds: 60}
			}
			f.use("p", p, "")
			f.workload.Revision = "B"
			f.expect(holding)
			if got := f.outcome.Requeue.After(f.workload.Now); got != time.Minute {
				t.Errorf("the requeue comes after %s", got)
			}
			tc.change(f)
			f.expect(holding)
			if again := p.Calls == 2; again != tc.again {
				t.Errorf("the plugin was called %d times", p.Calls)
			}
		})
	}
}

func TestAHugeTimerDoesNotOverflow(t *testing.T) {
	f := newFleet(t, 1)
	f.use("p", &plugin{Select: func(*abi.SelectRequest) abi.SelectResponse {
		return abi.SelectResponse{RequeueAfterSeconds: math.MaxInt}
	}}, "")
	f.workload.Revision = "B"
	if f.pass(); f.outcome.Requeue.After(f.workload.Now) < 24*time.Hour {
		t.Errorf("the requeue comes at %s", f.outcome.Requeue.At())
	}
}

func TestFailures(t *testing.T) {
	cases := map[string]struct {
		plugin *plugin
		lookup error
		reason string
		cause  string
	}{
		"missing": {reason: v1alpha1.ReasonPluginNotFound, cause: "no Plugin of that name"},
		"unloadable": {
			lookup: errors.New("wrong digest"), reason: v1alpha1.ReasonPluginNotReady, cause: "wrong digest",
		},
		"bad settings": {
			plugin: &plugin{
				Select: choose(), Invalid: &guest.Error{Reason: guest.ReasonInvalidSettings, Message: "no such soak"},
			},
			reason: v1alpha1.ReasonInvalidSettings, cause: "no such soak",
		},
		"timeout": {
			plugin: &plugin{Select: choose(), Err: errTimeout}, reason: v1alpha1.ReasonPluginTimedOut, cause: "1s",
		},
		"trap": {
			plugin: &plugin{Select: choose(), Err: errTrap}, reason: v1alpha1.ReasonPluginFailed, cause: "boom",
		},
		"nonsense": {plugin: &plugin{Select: choose("m0", "m9")}, reason: v1alpha1.ReasonInvalidDecision, cause: "m9"},
	}
	for name, tc := range cases {
		setUp := func(t *testing.T, policy v1alpha1.FailurePolicy) *fleet {
			f := newFleet(t, 2)
			f.use("p", tc.plugin, policy)
			if tc.lookup != nil {
				f.source.Fail("p", tc.lookup)
			}
			f.workload.Revision = "B"
			return f
		}
		t.Run(name+" holds, with the same status each time", func(t *testing.T) {
			f := setUp(t, "")
			f.expect(holding)
			f.expectStrategy(tc.reason)
			for _, said := range []string{
				f.outcome.Condition.Message, f.outcome.Rollout.Reason, f.outcome.Plugins[0].Reason,
			} {
				if !strings.Contains(said, tc.cause) {
					t.Errorf("%q does not name the cause, %q", said, tc.cause)
				}
			}
			first := f.workload.Status
			f.wait(time.Hour)
			f.expect(holding)
			if diff := cmp.Diff(first, f.workload.Status); diff != "" {
				t.Error(diff)
			}
			f.source.Set("p", &plugin{Select: choose("m1")})
			f.expect(progressing, "m1")
			f.expectStrategy(v1alpha1.ReasonStrategyServing)
		})
		t.Run(name+" gives way under UseBuiltin", func(t *testing.T) {
			f := setUp(t, v1alpha1.FailureUseBuiltin)
			f.expect(progressing, "m0", "m1")
			f.expectStrategy(tc.reason)
		})
		t.Run(name+" does not stop an abort", func(t *testing.T) {
			f := setUp(t, "")
			f.expect(holding)
			f.on = []string{"B", "B"}
			f.ask(v1alpha1.VerbAbort)
			f.expect(aborted, "m0", "m1")
		})
	}
}

func TestADelayHoldsWhateverThePolicyAndLeavesStatusAlone(t *testing.T) {
	delays := map[string]func(*fleet, *plugin){
		"first load": func(f *fleet, _ *plugin) { f.source.Fail("p", strategy.ErrPluginLoading) },
		"busy":       func(_ *fleet, p *plugin) { p.Err = sandbox.ErrBusy },
	}
	for name, delay := range delays {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 2)
			p := &plugin{Select: func(*abi.SelectRequest) abi.SelectResponse {
				return abi.SelectResponse{Reason: "not now"}
			}}
			f.use("p", p, v1alpha1.FailureUseBuiltin)
			f.workload.Revision = "B"
			f.expect(holding)
			before := f.workload.Status
			f.restartManager()
			delay(f, p)
			f.expect(holding)
			if diff := cmp.Diff(before, f.workload.Status); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestATimeoutBacksOffHoweverMuchTheWorkloadChanges(t *testing.T) {
	f, p := newFleet(t, 2), &plugin{Select: strategytest.First, Err: errTimeout}
	f.use("p", p, "")
	f.workload.Revision = "B"
	var delays []time.Duration
	for range 9 {
		f.expect(holding)
		f.down[0] = !f.down[0]
		f.expect(holding)
		delays = append(delays, f.outcome.Requeue.After(f.workload.Now)/time.Second)
		f.workload.Now = f.outcome.Requeue.At()
	}
	if diff := cmp.Diff([]time.Duration{1, 2, 4, 8, 16, 32, 64, 120, 120}, delays); diff != "" || p.Calls != 9 {
		t.Errorf("%d calls, delays: %s", p.Calls, diff)
	}
}

func TestAChangedPluginWakesOnlyItsWorkloads(t *testing.T) {
	f, woken := newFleet(t, 1), 0
	f.engine.OnPluginChange("Fleet", func(types.NamespacedName) { woken++ })
	f.use("p", nil, "")
	f.pass()
	f.source.Set("other", &plugin{})
	f.source.Set("p", &plugin{})
	f.engine.Forget(f.workload.Ref)
	f.source.Set("p", &plugin{})
	if woken != 1 {
		t.Errorf("woken %d times, want once", woken)
	}
}

package strategy_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// queuedCaller is a place in the sandbox's queue that a test gives and takes.
type queuedCaller struct {
	waiting  bool
	releases int
}

func (c *queuedCaller) Context(ctx context.Context) context.Context { return ctx }
func (c *queuedCaller) Waiting() bool                               { return c.waiting }
func (c *queuedCaller) Release()                                    { c.releases++ }

// newQueuedFleet returns a settled fleet whose plugin's next call must wait for its turn.
func newQueuedFleet(t *testing.T, policy v1alpha1.FailurePolicy) (*fleet, *plugin, *queuedCaller) {
	f, p, caller := newFleet(t, 2), &plugin{Select: choose("m1"), Err: sandbox.ErrBusy}, &queuedCaller{waiting: true}
	f.engine = strategy.NewEngine(f.source, strategy.Services{
		Caller: func(string, bool, func()) strategy.Caller { return caller },
	})
	f.use("p", p, policy)
	f.expect(complete)
	f.workload.Revision, caller.releases = "B", 0
	return f, p, caller
}

func TestAWaitForTheSandboxHasACauseAndAnEnd(t *testing.T) {
	f, p, caller := newQueuedFleet(t, v1alpha1.FailureUseBuiltin)
	f.expect(progressing)
	f.expectStrategy(v1alpha1.ReasonStrategyServing)
	if got := f.outcome.Requeue.After(f.workload.Now); got != 2*time.Second {
		t.Fatalf("the requeue comes after %s", got)
	}

	f.wait(2 * time.Second)
	f.expect(holding)
	f.expectStrategy(v1alpha1.ReasonPluginBusy)
	r := f.outcome.Rollout
	if r.Cause != v1alpha1.CausePluginBusy || !strings.Contains(r.Reason, "waits for its turn") {
		t.Errorf("the rollout holds for %s: %s", r.Cause, r.Reason)
	}
	reported := f.workload.Status
	f.wait(time.Minute)
	f.expect(holding)
	if diff := cmp.Diff(reported, f.workload.Status); diff != "" || p.Calls != 1 || caller.releases != 0 {
		t.Errorf("%d calls, %d releases, and status changed by %q", p.Calls, caller.releases, diff)
	}

	p.Err, caller.waiting = nil, false
	f.expect(progressing, "m1")
	f.expectStrategy(v1alpha1.ReasonStrategyServing)
	if caller.releases != 1 {
		t.Errorf("the turn was handed on %d times, want once", caller.releases)
	}
}

func TestAChangedRequestIsTriedWithoutWaitingForTheTurn(t *testing.T) {
	f, p, _ := newQueuedFleet(t, "")
	f.expect(progressing)
	p.Err, f.down[0] = nil, true
	f.expect(progressing, "m1")
}

func TestATimeoutStandsWhileItsRetryIsQueued(t *testing.T) {
	f, p, _ := newQueuedFleet(t, "")
	p.Err = errTimeout
	f.expect(holding)
	p.Err = sandbox.ErrBusy
	f.wait(time.Minute)
	f.expect(holding)
	f.expectStrategy(v1alpha1.ReasonPluginTimedOut)

	f.on = []string{"B", "B"}
	f.ask(v1alpha1.VerbAbort)
	f.expect(aborted, "m0", "m1")
}

func TestADeletedWorkloadLeavesTheQueue(t *testing.T) {
	f, _, caller := newQueuedFleet(t, "")
	f.expect(progressing)
	if f.engine.Forget(f.workload.Ref); caller.releases != 1 {
		t.Errorf("its place was given up %d times, want once", caller.releases)
	}
}

func TestAQueuedShadowIsNoFailureAndIsAskedInItsTurn(t *testing.T) {
	f, p, caller := newFleet(t, 2), &plugin{Select: choose("m0"), Err: sandbox.ErrBusy}, &queuedCaller{waiting: true}
	var pending []func()
	f.engine = strategy.NewEngine(f.source, strategy.Services{
		Caller: func(_ string, shadow bool, _ func()) strategy.Caller {
			if shadow {
				return caller
			}
			return &queuedCaller{}
		},
		Go: func(work func()) { pending = append(pending, work) },
	})
	f.use("enforcing", &plugin{Select: choose()}, "")
	f.use("p", p, "")
	f.workload.Plugins[1].Mode, f.workload.Revision = v1alpha1.PluginModeShadow, "B"
	expect := func(calls int, want strategy.Comparisons) {
		t.Helper()
		for range 3 {
			for f.expect(holding); len(pending) > 0; pending = pending[1:] {
				pending[0]()
			}
		}
		if got := f.engine.ShadowStats()[0].Comparisons; got != want || p.Calls != calls {
			t.Fatalf("%d calls gave %+v, want %d and %+v", p.Calls, got, calls, want)
		}
	}
	expect(1, strategy.Comparisons{})
	before := caller.releases
	if expect(1, strategy.Comparisons{}); caller.releases != before {
		t.Error("it gave up its place in the queue")
	}
	p.Err, caller.waiting = nil, false
	if expect(2, strategy.Comparisons{Different: 1}); caller.releases == before {
		t.Error("it keeps the turn, though its repeat may have been a short call")
	}
}

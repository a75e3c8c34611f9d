package strategy_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/sandbox"
	"tack.dev/tack/host/internal/strategy"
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
	f.engine = strategy.NewEngineWith(f.source, strategy.Services{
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
	if got := f.outcome.Alarm.After(f.workload.Now); got != 2*time.Second {
		t.Fatalf("the alarm rings after %s", got)
	}

	f.wait(2 * time.Second)
	f.expect(holding)
	f.expectStrategy(v1alpha1.ReasonPluginBusy)
	if r := f.outcome.Rollout; r.Cause != v1alpha1.CausePluginBusy || !strings.Contains(r.Reason, "waits for its turn") {
		t.Errorf("the rollout holds for %s: %s", r.Cause, r.Reason)
	}
	reported := f.workload.Status
	f.wait(time.Minute)
	f.expect(holding)
	if diff := cmp.Diff(reported, f.workload.Status); diff != "" || p.Calls != 1 || caller.releases != 0 {
		t.Errorf("waiting made %d calls, gave up its place %d times and changed status by %q", p.Calls, caller.releases, diff)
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

package strategy_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
)

type plugin = strategytest.Plugin

var (
	errTrap    = &guest.Error{Reason: guest.ReasonFailed, Message: "panic: boom"}
	errTimeout = &guest.Error{Reason: guest.ReasonTimedOut, Message: "no answer within 1s"}
)

// fleet is the smallest possible controller: members m0, m1 and so on, which
// move to the target when approved and are available once they settle.
type fleet struct {
	t        *testing.T
	source   *strategytest.Source
	engine   *strategy.Engine
	workload strategy.Workload
	step     strategy.Step
	on       []string
	down     map[int]bool
	requests int

	outcome  strategy.Outcome
	progress strategy.Progress
}

// newFleet returns members that are settled on revision A.
func newFleet(t *testing.T, members int) *fleet {
	f := &fleet{t: t, source: strategytest.NewSource(), on: slices.Repeat([]string{"A"}, members), down: map[int]bool{}}
	f.engine = strategy.NewEngine(f.source, strategy.Services{})
	f.step.Budget = members
	f.workload = strategy.Workload{
		Ref: strategy.Ref{Kind: "Fleet", NamespacedName: types.NamespacedName{Namespace: "ns", Name: "web"}},
		UID: "uid", Now: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Spec: rollout.Spec{Revision: "A"},
		Status: &v1alpha1.WorkloadStatus{},
	}
	f.pass()
	return f
}

func (f *fleet) use(name string, p *plugin, policy v1alpha1.FailurePolicy) {
	if p != nil {
		f.source.Set(name, p)
	}
	f.workload.Plugins = append(f.workload.Plugins, v1alpha1.PluginReference{Name: name, OnFailure: policy})
}

func (f *fleet) ask(verb v1alpha1.RolloutVerb) {
	f.requests++
	f.workload.Request = fmt.Sprintf(`{"id":"%d","verb":%q}`, f.requests, verb)
}

func (f *fleet) restartManager()      { f.engine = strategy.NewEngine(f.source, strategy.Services{}) }
func (f *fleet) wait(d time.Duration) { f.workload.Now = f.workload.Now.Add(d) }
func (f *fleet) settle()              { clear(f.down) }

func (f *fleet) begin() *strategy.Decider {
	f.workload.Stored = rollout.Load[*appsv1.ControllerRevision](f.workload.Status, nil)
	return f.engine.Begin(f.t.Context(), f.workload)
}

// decide runs a reconcile whose status write is lost.
func (f *fleet) decide() (target string) {
	pass := f.begin()
	target = pass.Target()
	step := f.step
	for i, revision := range f.on {
		step.Items = append(step.Items, abi.Item{
			Name: fmt.Sprintf("m%d", i), Ordinal: i, Updated: revision == target, Candidate: revision != target,
			Ready: !f.down[i], Available: !f.down[i],
		})
	}
	ruling, err := pass.Judge(f.t.Context(), step)
	if err == nil {
		f.progress, err = pass.Advance(f.t.Context(), step, ruling)
	}
	if err != nil {
		f.t.Fatal(err)
	}
	f.outcome = pass.Outcome(nil)
	return target
}

// pass decides, stores the status by way of JSON, and moves what was approved.
func (f *fleet) pass() []string {
	target := f.decide()
	next := f.workload.Status.DeepCopy()
	status.Edit(next, 1, f.workload.Now).Record(f.outcome, status.Health{})
	data, err := json.Marshal(next)
	f.workload.Status = &v1alpha1.WorkloadStatus{}
	if err != nil || json.Unmarshal(data, f.workload.Status) != nil {
		f.t.Fatalf("status does not survive JSON: %v", err)
	}
	for _, name := range f.progress.Approved {
		i := int(name[1] - '0')
		f.on[i], f.down[i] = target, true
	}
	return f.progress.Approved
}

// expect runs a reconcile and checks the phase and what was approved.
func (f *fleet) expect(phase v1alpha1.RolloutPhase, release ...string) {
	f.t.Helper()
	if got := f.pass(); !slices.Equal(got, release) || f.outcome.Rollout.Phase != phase {
		f.t.Fatalf("got %s (%s) releasing %v, want %s releasing %v",
			f.outcome.Rollout.Phase, f.outcome.Rollout.Reason, got, phase, release)
	}
}

func (f *fleet) expectStrategy(reason string) {
	f.t.Helper()
	if c := f.outcome.Condition; c.Reason != reason {
		f.t.Fatalf("StrategyReady has reason %s (%s), want %s", c.Reason, c.Message, reason)
	}
}

const (
	progressing = v1alpha1.RolloutProgressing
	holding     = v1alpha1.RolloutHolding
	paused      = v1alpha1.RolloutPaused
	aborted     = v1alpha1.RolloutAborted
	complete    = v1alpha1.RolloutComplete
)

func choose(names ...string) func(*abi.SelectRequest) abi.SelectResponse {
	return func(*abi.SelectRequest) abi.SelectResponse { return abi.SelectResponse{Names: names} }
}

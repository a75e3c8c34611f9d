package plugintest

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/devkit/runner"
	"tack.dev/tack/host/internal/plugin/sandbox"
)

// An Option changes how a plugin is loaded.
type Option func(*config)

type config struct{ limits sandbox.Limits }

// WithTimeout limits each call. The default is 10 s, ten times the manager's,
// so that a busy test machine fails no test.
func WithTimeout(timeout time.Duration) Option {
	return func(c *config) { c.limits.Timeout = timeout }
}

// WithMemory limits each call's memory, in bytes. The default is the manager's,
// 128 MiB.
func WithMemory(bytes int64) Option {
	return func(c *config) { c.limits.Memory = bytes }
}

// Plugin is a module in the sandbox. Like the manager, it validates the
// settings before a decision and checks the answer after it. An error's text
// starts with the reason that a workload's status would show, such as
// InvalidDecision. It is safe for concurrent use; calls take turns.
type Plugin struct{ trial *runner.Plugin }

// Load compiles a module, written in any language, and frees it when the test
// ends. It fails the test if Tack would refuse the module. Compiling takes
// seconds and a decision microseconds, so share the result among subtests.
func Load(tb testing.TB, wasm []byte, options ...Option) *Plugin {
	tb.Helper()
	c := config{limits: sandbox.Limits{Timeout: 10 * time.Second}}
	for _, option := range options {
		option(&c)
	}
	loaded, err := runner.Load(tb.Context(), wasm, c.limits)
	if err != nil {
		tb.Fatalf("loading the plugin: %v", err)
	}
	tb.Cleanup(func() {
		if err := loaded.Close(); err != nil {
			tb.Errorf("closing the sandbox: %v", err)
		}
	})
	return &Plugin{loaded}
}

// Description is what the module says about itself, with ABI, Hooks and
// Purposes filled in.
func (p *Plugin) Description() abi.Description { return p.trial.Guest().Description() }

// Validate returns the plugin's objection to some settings, given as JSON.
func (p *Plugin) Validate(settings string) error {
	return p.trial.Validate(context.Background(), abi.Common{Settings: json.RawMessage(settings)})
}

// Allocate asks how many replicas each subset gets.
func (p *Plugin) Allocate(req *abi.AllocateRequest) (abi.AllocateResponse, error) {
	return typed[abi.AllocateResponse](p.Decide(req))
}

// Select asks which candidates may be acted on now. The answer is not cut to the budget.
func (p *Plugin) Select(req *abi.SelectRequest) (abi.SelectResponse, error) {
	return typed[abi.SelectResponse](p.Decide(req))
}

// Judge asks how far a rollout may go.
func (p *Plugin) Judge(req *abi.JudgeRequest) (abi.JudgeResponse, error) {
	return typed[abi.JudgeResponse](p.Decide(req))
}

func typed[R any](resp abi.Response, err error) (R, error) {
	if err != nil {
		return *new(R), err
	}
	return *any(resp).(*R), nil
}

// Decide asks any hook.
func (p *Plugin) Decide(req abi.Request) (abi.Response, error) {
	outcome := p.trial.Ask(context.Background(), req)
	return outcome.Response, outcome.Err
}

// Log returns what the guest logged or printed in the latest call.
func (p *Plugin) Log() string { return p.trial.Log() }

// Package runner runs a plugin outside the manager, on cases and on single requests. "tack plugin
// test", "tack replay" and package plugintest all use it, so that they agree.
package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/casefile"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/plugin/sandbox/codecache"
)

// Plugin is a module in a sandbox of its own. It is safe for concurrent use, and runs one call at a
// time.
type Plugin struct {
	box   *sandbox.Sandbox
	guest *guest.Plugin

	mu  sync.Mutex
	log strings.Builder // of the latest call
}

// Load compiles a module. The caller closes the result.
func Load(ctx context.Context, wasm []byte, limits sandbox.Limits) (*Plugin, error) {
	return LoadWith(ctx, wasm, limits, nil)
}

// LoadWith is like Load, and also takes the bytes that stand for a built-in plugin.
func LoadWith(ctx context.Context, wasm []byte, limits sandbox.Limits, builtin *guest.Builtin) (*Plugin, error) {
	p := &Plugin{box: sandbox.New(sandbox.Options{Code: codecache.User()})}
	var err error
	p.guest, err = guest.Load(ctx, p.box, wasm, guest.Options{
		Limits: limits, Builtin: builtin,
		Log: func(line guest.LogLine) { fmt.Fprintf(&p.log, "%v: %s\n", line.Level, line.Text) },
	})
	if err != nil {
		return nil, errors.Join(WithLog(err, p.log.String()), p.Close())
	}
	return p, nil
}

// Close frees the module.
func (p *Plugin) Close() error { return p.box.Close() }

// Guest returns the plugin as the manager would hold it, which has its description.
func (p *Plugin) Guest() *guest.Plugin { return p.guest }

// Log returns what the guest logged or printed in the latest call.
func (p *Plugin) Log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

// Validate returns the plugin's error if it rejects the settings in a header.
func (p *Plugin) Validate(ctx context.Context, header abi.Common) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.log.Reset()
	return p.guest.Validate(ctx, header)
}

// Outcome is the result of one decision.
type Outcome struct {
	// Response is a legal answer, or nil if there is an Err.
	Response abi.Response
	Err      error
	// Refused is true if the plugin itself returned Err to reject the settings or the request. It
	// is false for a crash, an exceeded limit or an illegal answer.
	Refused bool
	Log     string
}

// Ask does what the manager does: it validates the settings, asks for a decision and checks the
// answer.
func (p *Plugin) Ask(ctx context.Context, req abi.Request) Outcome { return p.ask(ctx, p.guest, req) }

func (p *Plugin) ask(ctx context.Context, form *guest.Plugin, req abi.Request) (o Outcome) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.log.Reset()
	o.Err = form.Validate(ctx, *req.Header())
	if o.Err == nil {
		o.Response, o.Err = form.Decide(ctx, req)
	}
	if failure, ok := errors.AsType[*guest.Error](o.Err); ok {
		o.Refused = failure.Refused
	}
	o.Log = p.log.String()
	return o
}

// Verify asks a case's question, and returns an error that shows a diff and the
// guest's log unless the outcome is as expected. A module that has both wire
// forms must answer alike in both.
func (p *Plugin) Verify(ctx context.Context, c casefile.Case) (Outcome, error) {
	got := p.Ask(ctx, c.Request)
	if err := c.Verify(got.Response, got.Err); err != nil || !p.guest.Packed() {
		return got, WithLog(err, got.Log)
	}
	other := p.ask(ctx, p.guest.ViaJSON(), c.Request)
	if err := c.Verify(other.Response, other.Err); err != nil {
		return got, WithLog(fmt.Errorf("in the JSON form, %w", err), other.Log)
	}
	if diff := casefile.Diff(got.Response, other.Response); diff != "" {
		return got, fmt.Errorf("the wire forms differ (-packed +JSON):\n%s", diff)
	}
	return got, nil
}

// Expecting returns the case with this outcome as its expectation. Ok is false if that would record
// a bug as intended: a crash, an exceeded limit, an illegal answer, or an error where the case
// expects a response.
func (o Outcome) Expecting(c casefile.Case) (_ casefile.Case, ok bool) {
	if o.Err != nil {
		c.Error = o.Err.Error()
		return c, o.Refused && c.Response == nil
	}
	if c.Response != nil && c.Response.Remarks().Reason == "" {
		o.Response = casefile.WithoutReason(o.Response)
	}
	c.Response, c.Error = o.Response, ""
	return c, true
}

// Reason classifies a failure that the plugin is to blame for. It returns "" for any other error.
func Reason(err error) guest.Reason {
	if failure, ok := errors.AsType[*guest.Error](err); ok {
		return failure.Reason
	}
	return ""
}

// WithLog appends a plugin's log to an error. It returns err unchanged if either is empty.
func WithLog(err error, log string) error {
	if err == nil || log == "" {
		return err
	}
	return fmt.Errorf("%w\nthe guest's log:\n%s", err, strings.TrimSuffix(log, "\n"))
}

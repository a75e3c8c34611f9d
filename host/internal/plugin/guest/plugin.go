// Package guest is the typed layer over the sandbox. It sends a module the requests of package abi,
// in whichever wire form the module supports, and returns only answers that are legal.
package guest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/packed"
	"tack.dev/tack/host/internal/plugin/sandbox"
)

// Options configure a Plugin.
type Options struct {
	// Limits bound every call. Zero values mean the sandbox's defaults.
	Limits sandbox.Limits
	// Log, if set, gets each line that the guest logs or prints, also in calls
	// that fail. It is called from the goroutine that made the call.
	Log func(LogLine)
	// Observe, if set, is called after each call of a hook or of validate.
	Observe func(Call)
	// Builtin, if set, is what Load returns for the bytes that stand for it.
	Builtin *Builtin
}

// LogLine is a line of a plugin's output.
type LogLine struct {
	sandbox.LogLine
	// Workload is the one that the plugin was asked about. It is zero while the module describes itself.
	Workload abi.Workload
}

// Call is what a call cost, and how it ended.
type Call struct {
	// Export is the hook, or validate.
	Export string
	// Failure is empty after a legal answer.
	Failure Reason
	Elapsed time.Duration
	// Memory is the most that the guest used, in bytes.
	Memory int64
}

// Plugin is a compiled module, or a built-in plugin. It is safe for concurrent use.
type Plugin struct {
	// Exactly one of module and builtin is set.
	module      *sandbox.Module
	builtin     *builtin
	digest      string
	description abi.Description
	packed      bool
	log         func(LogLine)
	observe     func(Call)
}

// Load compiles a module and asks it to describe itself. It refuses one that
// serves no hook or was written for a later ABI.
func Load(ctx context.Context, box *sandbox.Sandbox, wasm []byte, opts Options) (*Plugin, error) {
	digest := fmt.Sprintf("%x", sha256.Sum256(wasm))
	if opts.Builtin != nil && bytes.Equal(wasm, opts.Builtin.Module) {
		return loadBuiltin(box, digest, opts)
	}
	module, err := box.Load(ctx, wasm, opts.Limits)
	if err != nil {
		return nil, classify(err, ReasonFailed)
	}
	p := &Plugin{
		module:  module,
		digest:  digest,
		packed:  module.Exports(packed.ExportBuffer) && module.Exports(packed.ExportDecide),
		log:     opts.Log,
		observe: opts.Observe,
	}
	p.description, err = p.describe(ctx)
	if err != nil {
		module.Close()
		return nil, err
	}
	return p, nil
}

// Digest is the SHA-256 of the module, in hex.
func (p *Plugin) Digest() string { return p.digest }

// Description is what the module says about itself, with ABI, Hooks and
// Purposes filled in. Its lists are read-only.
func (p *Plugin) Description() abi.Description { return p.description }

// Limits are the limits in force, with the defaults filled in.
func (p *Plugin) Limits() sandbox.Limits {
	if p.builtin != nil {
		return p.builtin.native.Limits()
	}
	return p.module.Limits()
}

// Serves reports whether the plugin implements a hook. The purpose matters only for select.
func (p *Plugin) Serves(hook abi.Hook, purpose abi.Purpose) bool {
	if purpose == "" {
		purpose = abi.PurposeUpdate
	}
	return slices.Contains(p.description.Hooks, hook) &&
		(hook != abi.HookSelect || slices.Contains(p.description.Purposes, purpose))
}

// Packed reports whether decisions use the packed form.
func (p *Plugin) Packed() bool { return p.packed }

// ViaJSON returns a view of the plugin that never uses the packed form, to test
// what another Extism host would get. Closing either closes both.
func (p *Plugin) ViaJSON() *Plugin {
	view := *p
	view.packed = false
	return &view
}

// Validate asks the plugin whether it accepts the settings. A plugin without a validate export
// accepts any settings.
func (p *Plugin) Validate(ctx context.Context, common abi.Common) error {
	if p.builtin != nil {
		return p.validateBuiltin(common.Settings)
	}
	if !p.module.Exports(abi.ExportValidate) {
		return nil
	}
	req, err := Trim(&abi.JudgeRequest{Common: common}, p.description)
	if err != nil {
		return err
	}
	input, err := encodeJSON(req.Header())
	if err != nil {
		return err
	}
	t := begin(abi.ExportValidate, common.Workload)
	call := sandbox.Call{Export: abi.ExportValidate, Input: input, Now: common.Now}
	_, err = p.call(ctx, call, ReasonInvalidSettings, &t)
	p.end(t, err)
	return err
}

// Decide asks for one decision and checks the answer. It does not modify the request. No budget is
// applied to the response, but its reason is cleaned and truncated to abi.MaxReasonBytes.
//
// If the plugin is to blame for a failure, the error is an *Error. Any other error, such as
// sandbox.ErrBusy or the context's error, says nothing about the plugin.
func (p *Plugin) Decide(ctx context.Context, req abi.Request) (abi.Response, error) {
	if !slices.Contains(p.description.Hooks, req.Hook()) {
		return nil, errorf(ReasonFailed, "the plugin does not serve %s, only %v", req.Hook(), p.description.Hooks)
	}
	ask := p.askJSON
	if p.packed {
		ask = p.askPacked
	} else if p.builtin != nil {
		ask = p.askBuiltin
	}
	resp, t := req.Hook().NewResponse(), begin(string(req.Hook()), req.Header().Workload)
	err := ask(ctx, req, resp, &t)
	if err == nil {
		normalize(resp)
		err = Check(req, resp)
	}
	p.end(t, err)
	if err != nil {
		return nil, err
	}
	return resp, nil
}

// measurement is a Call that is in progress.
type measurement struct {
	Call
	began    time.Time
	workload abi.Workload
}

func begin(export string, workload abi.Workload) measurement {
	return measurement{Call{Export: export}, time.Now(), workload}
}

// end passes a finished call to Options.Observe, unless the call's error is the host's.
func (p *Plugin) end(t measurement, err error) {
	failure, own := errors.AsType[*Error](err)
	if p.observe == nil || (err != nil && !own) {
		return
	}
	t.Elapsed = time.Since(t.began)
	if own {
		t.Failure = failure.Reason
	}
	p.observe(t.Call)
}

func (p *Plugin) askPacked(ctx context.Context, req abi.Request, resp abi.Response, t *measurement) error {
	sent, err := prepare(req)
	if err != nil {
		return err
	}
	buffer := pack(sent, &p.description)
	defer buffers.Put(buffer)
	call := sandbox.Call{
		Export: packed.ExportDecide, Buffer: packed.ExportBuffer, Input: *buffer, Now: req.Header().Now,
	}
	output, err := p.call(ctx, call, ReasonFailed, t)
	if err != nil {
		return err
	}
	if err := packed.DecodeResponse(output, resp); err != nil {
		return invalid("the packed answer cannot be read: %v", err)
	}
	return nil
}

func (p *Plugin) askJSON(ctx context.Context, req abi.Request, resp abi.Response, t *measurement) error {
	input, err := Marshal(req, p.description)
	if err != nil {
		return err
	}
	call := sandbox.Call{Export: string(req.Hook()), Input: input, Now: req.Header().Now}
	output, err := p.call(ctx, call, ReasonFailed, t)
	if err != nil {
		return err
	}
	if err := decodeResponse(output, resp); err != nil {
		return invalid("%v", err)
	}
	return nil
}

func (p *Plugin) call(ctx context.Context, call sandbox.Call, refused Reason, t *measurement) ([]byte, error) {
	result, err := p.module.Call(ctx, call)
	t.Memory = result.Memory
	if p.log != nil {
		for _, line := range result.Log {
			p.log(LogLine{line, t.workload})
		}
	}
	return result.Output, classify(err, refused)
}

// Fingerprint returns a hash of what the plugin would see of req, without the time and the state.
// While the hash stays the same, the plugin need not be asked again. The hash may differ between
// versions of Tack, so do not store it.
func (p *Plugin) Fingerprint(req abi.Request) [32]byte {
	buffer := pack(Timeless(req), &p.For(req.Header().Settings).description)
	defer buffers.Put(buffer)
	return sha256.Sum256(*buffer)
}

// Close frees the module. Later calls fail with sandbox.ErrClosed.
func (p *Plugin) Close() {
	if p.module != nil {
		p.module.Close()
	}
}

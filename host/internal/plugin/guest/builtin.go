package guest

import (
	"bytes"
	"context"
	"encoding/json"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/sandbox"
)

// Builtin is a plugin that runs in the host. This package cannot import one, because every plugin's
// folder has a copy of this package, and must build without Kubernetes.
type Builtin struct {
	// Module stands for the plugin wherever a module is expected, so that it is loaded, and has a
	// digest, like any other.
	Module []byte
	// Abilities describes the plugin apart from any settings.
	Abilities abi.Description
	// Compile must be safe for concurrent use.
	Compile func(settings json.RawMessage) Compiled
}

// Compiled is a built-in plugin with one workload's settings. It is safe for concurrent use.
type Compiled interface {
	// Err returns what is wrong with the settings, or nil.
	Err() error
	// Description lists the hooks, purposes and keys that the settings need.
	Description() abi.Description
	// Decide fills in an empty response. It is called only if Err is nil.
	Decide(abi.Request, abi.Response, sandbox.Checkpoint) error
}

// packedItemBytes is about what an item adds to the input of a module.
const packedItemBytes = 128

// builtin is what a Plugin has in place of a module if it is built in.
type builtin struct {
	native  *sandbox.Native
	compile func(json.RawMessage) Compiled
	// compiled is nil until For has been called. It was made from settings.
	compiled Compiled
	settings json.RawMessage
}

func loadBuiltin(box *sandbox.Sandbox, digest string, opts Options) (*Plugin, error) {
	native, err := box.NewNative(opts.Limits)
	if err != nil {
		return nil, err
	}
	return &Plugin{
		builtin: &builtin{native: native, compile: opts.Builtin.Compile},
		digest:  digest, description: opts.Builtin.Abilities, observe: opts.Observe,
	}, nil
}

// For returns the plugin as a workload with those settings sees it. For a module, that is p. The hooks,
// purposes and keys of the built-in plugin follow from its settings, so For compiles them and returns
// a view that has their Description. Validate reports any mistake in them.
func (p *Plugin) For(settings json.RawMessage) *Plugin {
	if p.builtin == nil || p.builtin.compiled != nil && bytes.Equal(p.builtin.settings, settings) {
		return p
	}
	view, bound := *p, *p.builtin
	bound.compiled, bound.settings = bound.compile(normalizeJSON(settings)), bytes.Clone(settings)
	view.builtin, view.description = &bound, bound.compiled.Description()
	return &view
}

func (p *Plugin) validateBuiltin(settings json.RawMessage) error {
	t := begin(abi.ExportValidate, abi.Workload{}) // A built-in plugin logs nothing.
	err := p.For(settings).builtin.mistake()
	p.end(t, err)
	return err
}

// mistake returns what is wrong with the settings, or nil.
func (b *builtin) mistake() error { return classify(b.compiled.Err(), ReasonInvalidSettings) }

func (p *Plugin) askBuiltin(ctx context.Context, req abi.Request, resp abi.Response, t *measurement) error {
	b := p.For(req.Header().Settings).builtin
	if err := b.mistake(); err != nil {
		return err
	}
	sent, err := prepare(req)
	if err != nil {
		return err
	}
	t.Memory, err = b.native.Run(ctx, packedItemBytes*len(Items(sent)), func(check sandbox.Checkpoint) error {
		return b.compiled.Decide(sent, resp, check)
	})
	return classify(err, ReasonFailed)
}

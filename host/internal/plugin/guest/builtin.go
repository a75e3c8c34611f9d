package guest

import (
	"bytes"
	"context"
	"encoding/json"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/rules"
	"tack.dev/tack/host/internal/plugin/sandbox"
)

// BuiltinModule returns the bytes that stand for a built-in plugin wherever a module is expected, so
// that it is loaded, and has a digest, like any other. No WebAssembly module starts like them.
func BuiltinModule(name string) []byte { return []byte("tack.dev/builtin/" + name) }

// IsBuiltin reports whether a module stands for a built-in plugin that this program has.
func IsBuiltin(module []byte) bool { return bytes.Equal(module, BuiltinModule(rules.Name)) }

// packedItemBytes is about what an item adds to the input of a module.
const packedItemBytes = 128

// builtin is what a Plugin has in place of a module if it is the built-in plugin rules.
type builtin struct {
	native *sandbox.Native
	cache  *rules.Cache
	// rules is nil until For has been called. It was compiled from settings.
	rules    *rules.Rules
	settings json.RawMessage
}

func loadBuiltin(box *sandbox.Sandbox, digest string, opts Options) (*Plugin, error) {
	native, err := box.NewNative(opts.Limits)
	if err != nil {
		return nil, err
	}
	return &Plugin{
		builtin: &builtin{native: native, cache: rules.NewCache()},
		digest:  digest, description: rules.Abilities(), observe: opts.Observe,
	}, nil
}

// For returns the plugin as a workload with those settings sees it. For a module, that is p. The hooks,
// purposes and keys of the built-in plugin follow from its settings, so For compiles them and returns
// a view that has their Description. Validate reports any mistake in them.
func (p *Plugin) For(settings json.RawMessage) *Plugin {
	if p.builtin == nil || p.builtin.rules != nil && bytes.Equal(p.builtin.settings, settings) {
		return p
	}
	view, bound := *p, *p.builtin
	bound.rules, bound.settings = bound.cache.Compile(normalizeJSON(settings)), bytes.Clone(settings)
	view.builtin, view.description = &bound, bound.rules.Description()
	return &view
}

func (p *Plugin) validateBuiltin(settings json.RawMessage) error {
	t := begin(abi.ExportValidate, abi.Workload{}) // A built-in plugin logs nothing.
	err := p.For(settings).builtin.mistake()
	p.end(t, err)
	return err
}

// mistake returns what is wrong with the settings, or nil.
func (b *builtin) mistake() error { return classify(b.rules.Err(), ReasonInvalidSettings) }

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
		return b.rules.Decide(sent, resp, check)
	})
	return classify(err, ReasonFailed)
}

package explain

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/catalog"
	"tack.dev/tack/host/internal/sandbox"
	"tack.dev/tack/host/internal/sandbox/codecache"
	"tack.dev/tack/host/internal/signals"
	"tack.dev/tack/host/internal/strategy"
)

// plugins is a strategy.Source of the modules that serve in a cluster.
type plugins struct {
	ctx     context.Context // Lookup takes none.
	api     client.Client
	options Options
	account *Account
	box     *sandbox.Sandbox
	fetcher *signals.Fetcher
	// signals are those of each plugin that has been looked up.
	signals map[string][]signals.Signal
	// unfit says why a module that the user gave does not load.
	unfit error
}

func newPlugins(ctx context.Context, api client.Client, options Options, account *Account) (*plugins, error) {
	fetcher, err := signals.New(options.Prometheus)
	if err != nil {
		return nil, err
	}
	return &plugins{
		ctx: ctx, api: api, options: options, account: account, fetcher: fetcher,
		box: sandbox.New(sandbox.Options{Code: codecache.User()}), signals: map[string][]signals.Signal{},
	}, nil
}

func (p *plugins) close() {
	p.fetcher.Close()
	_ = p.box.Close() // The account is complete, whatever this says.
}

func (*plugins) Subscribe(func(string)) {}

// Lookup fails as the manager's does. A module that serves there but cannot be had
// here is left out, so that the rest can still be explained.
func (p *plugins) Lookup(name string) (strategy.Plugin, error) {
	plugin, own := &v1alpha1.Plugin{}, p.options.Modules[name]
	err := p.api.Get(p.ctx, client.ObjectKey{Name: name}, plugin)
	p.signals[name] = plugin.Status.Signals
	switch {
	case own != nil:
		p.account.caveat("Plugin %s is the file given, and not what serves.", name)
	case apierrors.IsNotFound(err):
		return nil, strategy.ErrPluginNotFound
	case err != nil:
		return p.leaveOut(name, err)
	case plugin.Status.SHA256 == "":
		return nil, errors.New("no version of it has loaded")
	default:
		if own, err = catalog.Serving(p.ctx, p.api, p.options.SystemNamespace, p.options.PluginDir, plugin); err != nil {
			return p.leaveOut(name, err)
		}
	}
	module, err := catalog.Load(p.ctx, p.box, own, plugin.Status.Limits)
	if err == nil {
		return module, nil
	}
	if p.options.Modules[name] != nil {
		p.unfit = fmt.Errorf("the file of --plugin %s cannot be used: %w", name, err)
	}
	return p.leaveOut(name, err)
}

// checkModules fails unless the pass had every module that the user gave. Else
// the account would pass for that of a module which had no part in it.
func (p *plugins) checkModules() error {
	for _, name := range slices.Sorted(maps.Keys(p.options.Modules)) {
		if _, wanted := p.signals[name]; !wanted {
			return fmt.Errorf("--plugin names %q, which is not asked: name one that the workload lists, and not as a shadow; it now asks %q",
				name, slices.Sorted(maps.Keys(p.signals)))
		}
	}
	return p.unfit
}

func (p *plugins) leaveOut(name string, cause error) (strategy.Plugin, error) {
	p.account.caveat("Plugin %s is left out of this account, as %v. Give its module with --plugin %[1]s=FILE.", name, cause)
	p.account.LeftOut = append(p.account.LeftOut, name)
	return absent{}, nil
}

// absent is a plugin that serves no hook.
type absent struct{ strategy.Plugin }

func (absent) Digest() string                             { return "" }
func (absent) Serves(abi.Hook, abi.Purpose) bool          { return false }
func (absent) Validate(context.Context, abi.Common) error { return nil }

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
	"tack.dev/tack/host/internal/controller/catalog"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/plugin/sandbox/codecache"
	"tack.dev/tack/host/internal/plugin/signals"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// plugins is a strategy.Source that loads the modules that are serving in a cluster.
type plugins struct {
	ctx     context.Context // Lookup takes none.
	api     client.Client
	options Options
	report  *Report
	box     *sandbox.Sandbox
	fetcher *signals.Fetcher
	// signals and actions are those of each plugin that has been looked up.
	signals map[string][]signals.Signal
	actions map[string][]v1alpha1.PluginAction
	// loadError says why a module from --plugin does not load.
	loadError error
}

func newPlugins(ctx context.Context, api client.Client, options Options, report *Report) (*plugins, error) {
	fetcher, err := signals.New(options.Prometheus)
	if err != nil {
		return nil, err
	}
	return &plugins{
		ctx: ctx, api: api, options: options, report: report, fetcher: fetcher,
		box: sandbox.New(sandbox.Options{Code: codecache.User()}), signals: map[string][]signals.Signal{},
		actions: map[string][]v1alpha1.PluginAction{},
	}, nil
}

func (p *plugins) close() {
	p.fetcher.Close()
	_ = p.box.Close() // The report is complete, so this error changes nothing.
}

func (*plugins) Subscribe(func(string)) {}

// actionsOf implements strategy.Services.Actions.
func (p *plugins) actionsOf(name string) []v1alpha1.PluginAction { return p.actions[name] }

// Lookup fails in the same cases as the manager's Lookup. If the manager has a module that cannot
// be loaded here, the plugin is left out, so that the other answers can still be shown.
func (p *plugins) Lookup(name string) (strategy.Plugin, error) {
	plugin, own := &v1alpha1.Plugin{}, p.options.Modules[name]
	err := p.api.Get(p.ctx, client.ObjectKey{Name: name}, plugin)
	p.signals[name], p.actions[name] = plugin.Status.Signals, plugin.Status.Actions
	switch {
	case own != nil:
		p.report.caveat("Plugin %s is the file given, and not what serves.", name)
	case apierrors.IsNotFound(err):
		return nil, strategy.ErrPluginNotFound
	case err != nil:
		return p.leaveOut(name, err)
	case plugin.Status.SHA256 == "":
		return nil, errors.New("no version of it has loaded")
	case len(plugin.Status.Hooks) == 0: // The manager may have refused the signature of the module in status.
		return nil, errors.New("no version of it is serving")
	default:
		own, err = catalog.Serving(p.ctx, p.api, p.options.SystemNamespace, p.options.PluginDir, plugin)
		if err != nil {
			return p.leaveOut(name, err)
		}
	}
	module, err := catalog.Load(p.ctx, p.box, own, plugin.Status.Limits)
	if err == nil {
		return module, nil
	}
	if p.options.Modules[name] != nil {
		p.loadError = fmt.Errorf("the file of --plugin %s cannot be used: %w", name, err)
	}
	return p.leaveOut(name, err)
}

// checkModules fails unless the reconcile used every module from --plugin. Otherwise the user would
// take the report for the result of a module that was never called.
func (p *plugins) checkModules() error {
	for _, name := range slices.Sorted(maps.Keys(p.options.Modules)) {
		if _, wanted := p.signals[name]; !wanted {
			return fmt.Errorf("--plugin names %q, which is not asked: "+
				"name one that the workload lists, and not as a shadow; it now asks %q",
				name, slices.Sorted(maps.Keys(p.signals)))
		}
	}
	return p.loadError
}

func (p *plugins) leaveOut(name string, cause error) (strategy.Plugin, error) {
	p.report.caveat("Plugin %s is left out of this report, as %v. "+
		"Give its module with --plugin %[1]s=FILE.", name, cause)
	p.report.LeftOut = append(p.report.LeftOut, name)
	return absent{}, nil
}

// absent is a plugin that serves no hook.
type absent struct{ strategy.Plugin }

func (absent) Digest() string                             { return "" }
func (absent) Serves(abi.Hook, abi.Purpose) bool          { return false }
func (absent) Validate(context.Context, abi.Common) error { return nil }

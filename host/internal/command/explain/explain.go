// Package explain says why a workload is in its present state. It runs one reconcile of the
// workload's own controller against the live cluster, with the plugins that the manager uses, and
// reports the decisions instead of writing them.
package explain

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/rest"
	clocks "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/internal/command/workload"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/registry"
	"tack.dev/tack/host/internal/plugin/signals"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// Options say where the plugins and their signals are.
type Options struct {
	// SystemNamespace and PluginDir have the same meaning as the manager's flags.
	SystemNamespace, PluginDir string
	// Modules replace the installed modules, by the name of the Plugin.
	Modules    map[string][]byte
	Prometheus signals.Options
}

// Run runs one reconcile of a workload, writes nothing to the cluster, and sends no request to a pod.
func Run(
	ctx context.Context, config *rest.Config, api client.Client, w *workload.Workload, options Options,
) (*Report, error) {
	key, newController := w.Key(), registry.Constructors[w.Kind()]
	if newController == nil {
		return nil, fmt.Errorf("no controller knows a %s", w.Object.GetKind())
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	report := &Report{Time: time.Now(), preparations: w.Preparations()}
	plugins, err := newPlugins(ctx, api, options, report)
	if err != nil {
		return nil, err
	}
	defer plugins.close()
	env, err := newEnv(ctx, cancel, config, api, key.Namespace, report)
	if err != nil {
		return nil, err
	}
	if env.Cache, err = withPolicies(ctx, env.Cache, api, w, report); err != nil {
		return nil, err
	}
	engine := strategy.NewEngine(plugins, strategy.Services{
		Signals: plugins.feed, Actions: plugins.actionsOf, Observe: report.addDecision, Trace: report.setLimits,
		NoShadows: true,
	})
	env.Shared = controller.Shared{
		Clock: clocks.NewFakePassiveClock(report.Time), Engine: engine,
		Actions: recordingRunner{report: report, stored: report.preparations},
	}
	reconciler, err := newController(env)
	var result reconcile.Result
	if err == nil {
		result, err = reconciler.Reconcile(controller.InOrder(ctx), reconcile.Request{NamespacedName: key})
	}
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, context.Canceled) {
		return nil, cause
	} else if err != nil {
		return nil, err
	}
	if err := plugins.checkModules(); err != nil {
		return nil, err
	}
	if result.RequeueAfter > 0 {
		report.NextTimer = new(report.Time.Add(result.RequeueAfter))
	}
	return report, nil
}

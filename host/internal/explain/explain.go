// Package explain says why a workload is where it is. It runs one pass of the
// workload's own controller on the live cluster, with the plugins that serve it,
// and keeps what is decided in place of writing it.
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

	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/registry"
	"tack.dev/tack/host/internal/signals"
	"tack.dev/tack/host/internal/strategy"
	"tack.dev/tack/host/internal/workload"
)

// Options say where the plugins and their signals are.
type Options struct {
	// SystemNamespace and PluginDir stand for the manager's.
	SystemNamespace, PluginDir string
	// Modules take the place of what serves, by the Plugin's name.
	Modules    map[string][]byte
	Prometheus signals.Options
}

// Pass runs one pass for a workload. It writes nothing.
func Pass(ctx context.Context, config *rest.Config, api client.Client, w *workload.Workload, options Options) (*Account, error) {
	key, newController := w.Key(), registry.Constructors[w.Kind()]
	if newController == nil {
		return nil, fmt.Errorf("no controller knows a %s", w.Object.GetKind())
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	account := &Account{Time: time.Now()}
	plugins, err := newPlugins(ctx, api, options, account)
	if err != nil {
		return nil, err
	}
	defer plugins.close()
	env, err := newEnv(ctx, cancel, config, api, key.Namespace, account)
	if err != nil {
		return nil, err
	}
	env.Shared = controller.Shared{Clock: clocks.NewFakePassiveClock(account.Time), Engine: strategy.NewEngineWith(plugins, strategy.Services{
		Signals: plugins.feed, Observe: account.hear, Cut: account.cut, NoShadows: true,
	})}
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
		account.NextTimer = new(account.Time.Add(result.RequeueAfter))
	}
	return account, nil
}

// Package manager runs Tack's controllers and its catalog of plugins in one
// process.
package manager

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlconfig "sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	ctrl "sigs.k8s.io/controller-runtime/pkg/manager"

	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/catalog"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/util/logging"
	"tack.dev/tack/host/internal/util/memory"
)

const (
	// LeaseName is the Lease in the system namespace that the leader holds.
	LeaseName = "tack-manager"
	// shutdownTimeout fits in a pod's default grace period of 30 s.
	shutdownTimeout = 20 * time.Second
	// maxLongCalls caps the slow plugin calls that run at once, so that adding
	// workers does not add to the memory that plugins can use.
	maxLongCalls = 4
)

// Run runs a manager until ctx ends, and then returns nil once it has stopped.
// It can be called again after that, or several times at once.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	options = options.withDefaults()
	if err := options.Validate(); err != nil {
		return err
	}
	services, err := openServices(options)
	if err != nil {
		return err
	}
	defer services.close()
	kinds := options.kinds()
	err = preflight(ctx, config, options, kinds)
	if ctx.Err() != nil {
		return nil // Being told to stop is not a failure.
	} else if err != nil {
		return err
	}
	options.lock, err = newLock(config, options)
	if err != nil {
		return fmt.Errorf("setting up the election: %w", err)
	}
	mgr, err := newManager(config, options, services.metrics)
	if err != nil {
		return fmt.Errorf("setting up the manager: %w", err)
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go memory.ReleaseAtRest(ctx)

	// A long call blocks a worker. The sandbox applies this limit to each of its two
	// classes of caller, so together they may block half of the workers.
	box := sandbox.New(sandbox.Options{Code: options.Code, MaxLongCalls: min(max(options.Workers/4, 1), maxLongCalls)})
	err = wire(mgr, box, services, options, kinds)
	if err == nil {
		options.Logger.Info("Starting", "server", config.Host, "systemNamespace", options.SystemNamespace)
		err = mgr.Start(ctx)
	}
	if err == nil && options.LeaderElect {
		if err := giveUpLease(context.WithoutCancel(ctx), options.lock); err != nil {
			options.Logger.Warn("The Lease could not be given up, so the next leader waits for it to expire", "error",
				err)
		}
	}
	return errors.Join(err, box.Close())
}

func newManager(config *rest.Config, options Options, own prometheus.Gatherer) (ctrl.Manager, error) {
	caches, err := CacheOptions(options)
	if err != nil {
		return nil, err
	}

	// There is no rate limit by default, because API Priority and Fairness
	// protects the server better.
	limited := unlimited(config)
	if options.QPS > 0 {
		// Each kind has its own client, so the clients must share one rate
		// limiter.
		limited.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(options.QPS, options.Burst)
	}

	return ctrl.New(limited, ctrl.Options{
		Scheme: stored.NewScheme(),
		Logger: logging.Logr(options.Logger),
		Cache:  caches,
		Client: client.Options{FieldOwner: "tack", Cache: &client.CacheOptions{Unstructured: true}},
		// controller-runtime requires unique controller names in a process,
		// which would rule out calling Run twice.
		Controller: ctrlconfig.Controller{SkipNameValidation: new(true)},

		Metrics:                 metricsOptions(options.MetricsBindAddress, own),
		HealthProbeBindAddress:  options.HealthProbeBindAddress,
		PprofBindAddress:        options.PprofBindAddress,
		GracefulShutdownTimeout: new(shutdownTimeout),

		LeaderElection:                      options.LeaderElect,
		LeaderElectionID:                    LeaseName,
		LeaderElectionResourceLockInterface: options.lock,
		LeaseDuration:                       &options.Lease.Duration,
		RenewDeadline:                       &options.Lease.RenewDeadline,
		RetryPeriod:                         &options.Lease.RetryPeriod,
	})
}

func unlimited(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter = -1, nil
	return config
}

// wire adds the catalog, the controllers and the probes to a manager.
func wire(mgr ctrl.Manager, box *sandbox.Sandbox, services *services, options Options, enabled []*kinds.Kind) error {
	keys, err := options.pluginKeys()
	if err != nil {
		return err
	}
	plugins, err := catalog.Setup(mgr, catalog.Options{
		Sandbox:         box,
		SystemNamespace: options.SystemNamespace,
		PluginDir:       options.PluginDir,
		Keys:            keys,
		Users:           kinds.PluginUsers(enabled),
		Logger:          options.Logger.Named("plugin"),
	})
	if err != nil {
		return fmt.Errorf("setting up the catalog of plugins: %w", err)
	}
	shared := controller.Shared{
		Engine:  services.newEngine(plugins, box),
		Clock:   options.Clock,
		Actions: services.actions,
	}
	if err := addControllers(mgr, enabled, shared, options.Workers); err != nil {
		return err
	}

	// Readiness does not depend on any plugin, so that a bad plugin cannot keep
	// the manager from becoming ready.
	return errors.Join(
		registerMetrics(services.metrics, mgr, plugins, shared.Engine, enabled),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("cache", func(*http.Request) error {
			if !plugins.Synced() {
				return errors.New("the Plugins have not been listed yet")
			}
			return nil
		}),
	)
}

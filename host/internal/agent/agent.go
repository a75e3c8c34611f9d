// Package agent stops containers on one node, through the node's CRI socket, once the manager has approved
// them in a ContainerRecreateRequest.
//
// Access to that socket is as powerful as root, so the agent trusts very little. It loads no plugin. From a
// request it takes only the names of a pod and its containers, a grace period and two switches. The pod's
// UID, node and lifecycle hooks come from the API server's copy of the pod, and a container's ID must be the
// same in the pod's status and in the runtime.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/hashicorp/go-hclog"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlconfig "sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/util/logging"
	"tack.dev/tack/host/internal/util/memory"
)

const (
	requestKind = v1alpha1.KindContainerRecreateRequest
	// fieldOwner is the agent's name in managedFields and in events.
	fieldOwner = "tack-agent"
	// byPod indexes the cached requests by their pod's name.
	byPod = "pod"

	// maxConcurrentStops is how many pods can have a container stopping at the same time.
	maxConcurrentStops = 32
	// A failed reconcile is retried after firstRetry, doubling to maxRetry.
	firstRetry = 500 * time.Millisecond
	maxRetry   = 10 * time.Second
)

// Options configure an agent.
type Options struct {
	// NodeName is the node that the agent runs on.
	NodeName string
	// Sockets are tried in order, and the first that serves the CRI is used.
	Sockets []string
	// MetricsBindAddress serves /metrics, and HealthProbeBindAddress serves /healthz and /readyz. An address
	// that is empty or "0" serves nothing.
	MetricsBindAddress, HealthProbeBindAddress string
	// Logger must be set.
	Logger hclog.Logger
}

// Run runs an agent until ctx ends, and then returns nil. If that interrupts a stop, the next agent resumes
// it.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	cri, err := findRuntime(ctx, options.Sockets)
	if ctx.Err() != nil {
		return nil // Being told to stop is no failure.
	} else if err != nil {
		return err
	}
	defer cri.Close()

	mgr, err := newManager(config, options)
	if err == nil {
		err = addControllers(ctx, mgr, cri, options.NodeName)
	}
	if err != nil {
		return fmt.Errorf("setting up the agent: %w", err)
	}
	options.Logger.Info("Starting", "node", options.NodeName, "runtime", cri.name, "socket", cri.socket)
	go memory.ReleaseAtRest(ctx, memory.PageOutProgram)
	return mgr.Start(ctx)
}

func newManager(config *rest.Config, options Options) (ctrl.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return ctrl.NewManager(config, ctrl.Options{
		Scheme: scheme,
		Logger: logging.Logr(options.Logger),
		// Requests are all that is cached.
		Cache: cache.Options{
			DefaultFieldSelector: Selector(options.NodeName),
			DefaultTransform:     stored.Transform,
		},
		Client:                 client.Options{FieldOwner: fieldOwner},
		Controller:             ctrlconfig.Controller{SkipNameValidation: new(true)},
		Metrics:                metricsserver.Options{BindAddress: cmp.Or(options.MetricsBindAddress, "0")},
		HealthProbeBindAddress: options.HealthProbeBindAddress,
	})
}

func addControllers(ctx context.Context, mgr ctrl.Manager, cri *containerRuntime, node string) error {
	loops, err := NewLoops(ctx, Env{
		Node: node, Runtime: cri.service, RuntimeName: cri.name, Socket: cri.socket, ResultBackoff: resultBackoff,
		Cache: mgr.GetCache(), Live: mgr.GetAPIReader(), Indexer: mgr.GetFieldIndexer(),
		Client: mgr.GetClient(), Events: mgr.GetEventRecorder(fieldOwner),
	})
	if err != nil {
		return err
	}
	for _, loop := range loops {
		backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, maxRetry)
		err := ctrl.NewControllerManagedBy(mgr).Named(loop.Name).
			WithOptions(controller.Options{MaxConcurrentReconciles: loop.Workers, RateLimiter: backoff}).
			Watches(stored.New(requestKind), handler.EnqueueRequestsFromMapFunc(loop.MapFunc)).
			Complete(loop.Reconcile)
		if err != nil {
			return err
		}
	}
	requests, err := mgr.GetCache().GetInformer(ctx, stored.New(requestKind))
	if err != nil {
		return err
	}
	return errors.Join(
		// Restarting the agent would not bring the runtime back, so only the readiness probe checks it.
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("runtime", func(r *http.Request) error {
			_, err := cri.version(r.Context())
			return err
		}),
		mgr.AddReadyzCheck("cache", func(*http.Request) error {
			if !requests.HasSynced() {
				return errors.New("the node's requests have not been listed yet")
			}
			return nil
		}),
	)
}

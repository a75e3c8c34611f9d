package manager

import (
	"context"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	appsv1client "k8s.io/client-go/kubernetes/typed/apps/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	ctrlcontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	ctrl "sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/registry"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/follow"
)

// Controllers returns the name of every controller.
func Controllers() (names []string) {
	for _, k := range kinds.All {
		names = append(names, k.ShortName)
	}
	return names
}

// addControllers adds the controllers of the given kinds to a manager, and that of RolloutPolicies.
func addControllers(mgr ctrl.Manager, enabled []*kinds.Kind, shared controller.Shared, workers int) error {
	for _, k := range registry.For(enabled) {
		if err := addController(mgr, k, shared, workers); err != nil {
			return fmt.Errorf("setting up controller %s: %w", k.Name, err)
		}
	}
	return nil
}

func addController(mgr ctrl.Manager, k registry.Controller, shared controller.Shared, workers int) error {
	core, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return fmt.Errorf("make a client for pods: %w", err)
	}
	apps, err := appsv1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return fmt.Errorf("make a client for StatefulSets: %w", err)
	}
	// The reconciler needs the controller for its watches, so it is filled in
	// after the controller is created.
	reconciler := &struct{ reconcile.Reconciler }{}
	queue := &controller.ThrottledQueue{}
	c, err := ctrlcontroller.New(strings.ToLower(k.Kind), mgr, ctrlcontroller.Options{
		Reconciler: queue.Wrap(reconciler), MaxConcurrentReconciles: workers, RateLimiter: controller.NewBackoff(),
		NewQueue: func(
			name string, backoff workqueue.TypedRateLimiter[reconcile.Request],
		) workqueue.TypedRateLimitingInterface[reconcile.Request] {
			queue.PriorityQueue = priorityqueue.New(name, func(o *priorityqueue.Opts[reconcile.Request]) {
				o.RateLimiter = backoff
			})
			return queue
		},
	})
	if err != nil {
		return err
	}
	sources := []source.Source{pluginChanges(shared, k.Kind)}
	reconciler.Reconciler, err = k.New(controller.Env{
		Shared:  shared,
		Cache:   mgr.GetCache(),
		Live:    mgr.GetAPIReader(),
		Client:  mgr.GetClient(),
		Events:  mgr.GetEventRecorder("tack"),
		Indexer: mgr.GetFieldIndexer(),
		Watch: func(watches ...controller.Watch) (err error) {
			for _, w := range watches {
				err = errors.Join(err, watch(mgr, c, w))
			}
			return err
		},
		WatchPods: func(strip func(*corev1.Pod)) controller.Pods {
			watcher := follow.Pods(core, strip)
			sources = append(sources, watcher)
			return watcher
		},
		WatchStatefulSets: func(strip func(*appsv1.StatefulSet)) controller.StatefulSets {
			watcher := follow.StatefulSets(apps, strip)
			sources = append(sources, watcher)
			return watcher
		},
	})
	for _, s := range sources {
		err = errors.Join(err, c.Watch(s))
	}
	return err
}

func watch(mgr ctrl.Manager, c ctrlcontroller.Controller, w controller.Watch) error {
	if w.Strip != nil {
		informer, err := mgr.GetCache().GetInformer(context.Background(), w.Object)
		// A cache that is limited to some namespaces offers no way to strip.
		if shared, ok := informer.(toolscache.SharedInformer); ok {
			err = shared.SetTransform(w.Strip)
		}
		if err != nil {
			return fmt.Errorf("watch %T: %w", w.Object, err)
		}
	}
	var filters []predicate.Predicate
	if w.Filter != nil {
		filters = append(filters, w.Filter)
	}
	return c.Watch(source.Kind(mgr.GetCache(), w.Object, handler.EnqueueRequestsFromMapFunc(w.MapFunc), filters...))
}

// pluginChanges is a source that queues the workloads of a kind when one of
// their plugins is added, changed or removed.
func pluginChanges(shared controller.Shared, kind string) source.Source {
	return source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		shared.Engine.OnPluginChange(kind, func(name types.NamespacedName) {
			queue.Add(reconcile.Request{NamespacedName: name})
		})
		return nil
	})
}

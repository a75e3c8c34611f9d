package catalog

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/stored"
)

const (
	// workers keeps a Plugin that is slow to start from delaying the others. The
	// sandbox still compiles one module at a time.
	workers = 4
	// maxChecking is how many of the workers may be busy with Plugins that are not in use.
	maxChecking = 2
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Setup returns a catalog that follows the cluster while mgr runs. After that, close the sandbox to
// free the modules.
//
// A manager that is not the leader compiles the Plugins in use too, so that it can
// take over at once, but writes no status.
func Setup(mgr manager.Manager, options Options) (*Catalog, error) {
	live, err := client.New(mgr.GetConfig(), client.Options{
		HTTPClient: mgr.GetHTTPClient(), Mapper: mgr.GetRESTMapper(), FieldOwner: "tack",
	})
	if err != nil {
		return nil, err
	}
	r := &reconciler{
		options: options,
		catalog: newCatalog(cmp.Or(options.Linger, defaultLinger)),
		cache:   mgr.GetCache(),
		client:  mgr.GetClient(),
		sources: sources{
			live: live, pullTimeout: options.PullTimeout, namespace: options.SystemNamespace, dir: options.PluginDir,
		},
		elected:  mgr.Elected(),
		checking: make(chan struct{}, maxChecking),
		loaders:  map[string]*loader{},
	}
	configMap := &metav1.PartialObjectMetadata{}
	configMap.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))

	return r.catalog, builder.ControllerManagedBy(mgr).
		Named("plugin").
		WatchesRawSource(source.Func(func(ctx context.Context, q queue) error {
			r.queue = q
			if err := r.catalog.usage.watch(ctx, mgr.GetCache(), options.Users, r.requeue); err != nil {
				return err
			}
			return r.watchPlugins(ctx, mgr.GetCache(), q)
		})).
		Watches(configMap, handler.EnqueueRequestsFromMapFunc(r.readersOf)).
		WithOptions(controller.Options{
			NeedLeaderElection:      new(false),
			MaxConcurrentReconciles: workers,
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](
				100*time.Millisecond, 10*time.Second),
		}).
		Complete(r)
}

// watchPlugins enqueues each Plugin that changes, and all Plugins when this manager is elected. It
// registers its own event handler because the catalog must know when that handler has seen the
// whole initial list.
func (r *reconciler) watchPlugins(ctx context.Context, informers cache.Informers, q queue) error {
	informer, err := informers.GetInformer(ctx, stored.New(v1alpha1.KindPlugin), cache.BlockUntilSynced(false))
	if err != nil {
		return err
	}
	enqueue := func(object any, exists bool) {
		name, err := toolscache.DeletionHandlingObjectToName(object)
		if err != nil {
			return
		}
		if exists {
			r.catalog.expect(name.Name)
		}
		q.Add(reconcile.Request{NamespacedName: name.AsNamespacedName()})
	}
	registration, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { enqueue(object, true) },
		UpdateFunc: func(_, object any) { enqueue(object, true) },
		DeleteFunc: func(object any) { enqueue(object, false) },
	})
	if err != nil {
		return err
	}

	go func() {
		select {
		case <-registration.HasSyncedChecker().Done():
			r.catalog.markSynced()
		case <-ctx.Done():
			return
		}
		select {
		case <-r.elected:
			for _, request := range r.matching(ctx, func(*v1alpha1.Plugin) bool { return true }) {
				q.Add(request)
			}
		case <-ctx.Done():
		}
	}()
	return nil
}

// readersOf finds the Plugins whose spec or last good version is in a ConfigMap.
func (r *reconciler) readersOf(ctx context.Context, configMap client.Object) []reconcile.Request {
	return r.matching(ctx, func(plugin *v1alpha1.Plugin) bool {
		return usesConfigMap(plugin, configMap.GetName())
	})
}

func (r *reconciler) matching(ctx context.Context, match func(*v1alpha1.Plugin) bool) []reconcile.Request {
	list := stored.NewList(v1alpha1.KindPlugin)
	if err := r.cache.List(ctx, list); err != nil {
		if ctx.Err() == nil {
			r.options.Logger.Error("Could not list the Plugins", "error", err)
		}
		return nil
	}
	var requests []reconcile.Request
	for i := range list.Items {
		var plugin v1alpha1.Plugin
		if err := decode(&list.Items[i], &plugin); err != nil || match(&plugin) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&list.Items[i])})
		}
	}
	return requests
}

// usesConfigMap reports whether a Plugin's spec or status names a ConfigMap.
func usesConfigMap(plugin *v1alpha1.Plugin, configMap string) bool {
	used := slices.Concat(plugin.Spec.Source.ConfigMaps, plugin.Status.Source.ConfigMaps, plugin.Status.Copy)
	return slices.Contains(used, configMap)
}

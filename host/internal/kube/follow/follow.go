// Package follow watches pods and StatefulSets that Tack does not own. Each watch uses one workload's selector
// and runs only while a controller needs it, so that the manager's memory does not grow with the cluster.
package follow

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	appsv1client "k8s.io/client-go/kubernetes/typed/apps/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	// Whatever runs a controller links this package, and needs a logger for controller-runtime.
	_ "tack.dev/tack/host/internal/util/logging"
)

// syncTimeout bounds how long a worker waits for a new watch's first list. The
// watch goes on trying after that.
const syncTimeout = 10 * time.Second

// Watcher runs at most one watch for each owner. It is a source for the owners'
// controller: a change to a watched object queues its owner.
type Watcher[T Object] struct {
	// resource is the plural name of T.
	resource  string
	empty     T
	listWatch func(namespace string) (cache.ListWithContextFunc, cache.WatchFuncWithContext)
	strip     func(T)

	mu      sync.Mutex
	start   func(types.NamespacedName, Scope) *running
	watches map[types.NamespacedName]*running
}

// Object is a pointer to an API type.
type Object interface {
	metav1.Object
	runtime.Object
}

// Scope selects objects in an owner's namespace.
type Scope struct {
	// Labels and Fields are selectors in their text form.
	Labels, Fields string
}

type running struct {
	scope  Scope
	store  cache.Store
	synced <-chan struct{}
	stop   context.CancelFunc
}

// Pods returns a watcher that calls strip on each pod before caching the pod.
func Pods(client corev1client.PodsGetter, strip func(*corev1.Pod)) *Watcher[*corev1.Pod] {
	return &Watcher[*corev1.Pod]{
		resource: "pods", empty: &corev1.Pod{}, strip: strip, watches: map[types.NamespacedName]*running{},
		listWatch: func(namespace string) (cache.ListWithContextFunc, cache.WatchFuncWithContext) {
			return untyped(client.Pods(namespace).List), client.Pods(namespace).Watch
		},
	}
}

// StatefulSets is like Pods, for Kubernetes' own StatefulSets.
func StatefulSets(
	client appsv1client.StatefulSetsGetter, strip func(*appsv1.StatefulSet),
) *Watcher[*appsv1.StatefulSet] {
	return &Watcher[*appsv1.StatefulSet]{
		resource: "statefulsets", empty: &appsv1.StatefulSet{}, strip: strip,
		watches: map[types.NamespacedName]*running{},
		listWatch: func(namespace string) (cache.ListWithContextFunc, cache.WatchFuncWithContext) {
			return untyped(client.StatefulSets(namespace).List), client.StatefulSets(namespace).Watch
		},
	}
}

func untyped[L runtime.Object](list func(context.Context, metav1.ListOptions) (L, error)) cache.ListWithContextFunc {
	return func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return list(ctx, options)
	}
}

// Start implements source.Source. Every watch ends with ctx.
func (w *Watcher[T]) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.start = func(owner types.NamespacedName, scope Scope) *running {
		return w.run(ctx, owner.Namespace, scope, func() { queue.Add(reconcile.Request{NamespacedName: owner}) })
	}
	return nil
}

// String names the source in the controller's log.
func (w *Watcher[T]) String() string { return w.resource + ", while needed" }

// List returns the objects in scope, sorted by name, and keeps watching them until
// Stop. They must not be modified.
func (w *Watcher[T]) List(ctx context.Context, owner types.NamespacedName, scope Scope) ([]T, error) {
	w.mu.Lock()
	current := w.watches[owner]
	if current == nil || current.scope != scope {
		if current != nil {
			current.stop()
		}
		current = w.start(owner, scope)
		w.watches[owner] = current
	}
	w.mu.Unlock()

	select {
	case <-current.synced:
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(syncTimeout):
		return nil, fmt.Errorf("the API server has not listed the %s yet; check that Tack may list and watch %[1]s",
			w.resource)
	}
	items := current.store.List()
	objects := make([]T, len(items))
	for i, item := range items {
		objects[i], _ = item.(T)
	}
	slices.SortFunc(objects, func(a, b T) int { return strings.Compare(a.GetName(), b.GetName()) })
	return objects, nil
}

// Stop ends the owner's watch, if it has one, and frees its objects.
func (w *Watcher[T]) Stop(owner types.NamespacedName) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if current := w.watches[owner]; current != nil {
		current.stop()
		delete(w.watches, owner)
	}
}

func (w *Watcher[T]) run(ctx context.Context, namespace string, scope Scope, changed func()) *running {
	list, startWatch := w.listWatch(namespace)
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: w.empty,
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				// By default an informer's first list may be stale. A reconcile acts on this list at once, so
				// the empty resource version asks for a consistent read.
				options.ResourceVersion = ""
				options.LabelSelector, options.FieldSelector = scope.Labels, scope.Fields
				return list(ctx, options)
			},
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				options.LabelSelector, options.FieldSelector = scope.Labels, scope.Fields
				return startWatch(ctx, options)
			},
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { changed() },
			UpdateFunc: func(any, any) { changed() },
			DeleteFunc: func(any) { changed() },
		},
		Transform: func(object any) (any, error) {
			if typed, ok := object.(T); ok {
				typed.SetManagedFields(nil)
				w.strip(typed)
			}
			return object, nil
		},
	})
	ctx, stop := context.WithCancel(ctx)
	go informer.RunWithContext(ctx)
	return &running{scope: scope, store: store, synced: informer.HasSyncedChecker().Done(), stop: stop}
}

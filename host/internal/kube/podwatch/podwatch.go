// Package podwatch watches pods that Tack does not own. Each watch uses one workload's selector and runs only
// while a controller needs it, so that the manager's memory does not grow with the cluster.
package podwatch

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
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
// controller: a change to a watched pod queues its owner.
type Watcher struct {
	client corev1client.PodsGetter
	strip  func(*corev1.Pod)

	mu      sync.Mutex
	start   func(types.NamespacedName, Scope) *podWatch
	watches map[types.NamespacedName]*podWatch
}

// Scope selects pods in an owner's namespace.
type Scope struct {
	// Labels and Fields are selectors in their text form.
	Labels, Fields string
}

type podWatch struct {
	scope  Scope
	store  cache.Store
	synced <-chan struct{}
	stop   context.CancelFunc
}

// New returns a watcher that calls strip on each pod before caching the pod.
func New(client corev1client.PodsGetter, strip func(*corev1.Pod)) *Watcher {
	return &Watcher{client: client, strip: strip, watches: map[types.NamespacedName]*podWatch{}}
}

// Start implements source.Source. Every watch ends with ctx.
func (w *Watcher) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.start = func(owner types.NamespacedName, scope Scope) *podWatch {
		return w.run(ctx, owner.Namespace, scope, func() { queue.Add(reconcile.Request{NamespacedName: owner}) })
	}
	return nil
}

// String names the source in the controller's log.
func (w *Watcher) String() string { return "pods, while needed" }

// Pods returns the pods in scope, in no order, and keeps watching them until
// Stop. They must not be modified.
func (w *Watcher) Pods(ctx context.Context, owner types.NamespacedName, scope Scope) ([]*corev1.Pod, error) {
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
		return nil, errors.New("the API server has not listed the pods yet; check that Tack may list and watch pods")
	}
	items := current.store.List()
	pods := make([]*corev1.Pod, len(items))
	for i, item := range items {
		pods[i], _ = item.(*corev1.Pod)
	}
	return pods, nil
}

// Stop ends the owner's watch, if it has one, and frees its pods.
func (w *Watcher) Stop(owner types.NamespacedName) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if current := w.watches[owner]; current != nil {
		current.stop()
		delete(w.watches, owner)
	}
}

func (w *Watcher) run(ctx context.Context, namespace string, scope Scope, changed func()) *podWatch {
	pods := w.client.Pods(namespace)
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: &corev1.Pod{},
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				// By default an informer's first list may be stale. A reconcile acts on this list at once, so
				// the empty resource version asks for a consistent read.
				options.ResourceVersion = ""
				options.LabelSelector, options.FieldSelector = scope.Labels, scope.Fields
				return pods.List(ctx, options)
			},
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				options.LabelSelector, options.FieldSelector = scope.Labels, scope.Fields
				return pods.Watch(ctx, options)
			},
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { changed() },
			UpdateFunc: func(any, any) { changed() },
			DeleteFunc: func(any) { changed() },
		},
		Transform: func(object any) (any, error) {
			if pod, ok := object.(*corev1.Pod); ok {
				pod.ManagedFields = nil
				w.strip(pod)
			}
			return object, nil
		},
	})
	ctx, stop := context.WithCancel(ctx)
	go informer.RunWithContext(ctx)
	return &podWatch{scope: scope, store: store, synced: informer.HasSyncedChecker().Done(), stop: stop}
}

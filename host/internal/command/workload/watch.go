package workload

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kinds"
)

// frameInterval is the shortest time between two views.
const frameInterval = 100 * time.Millisecond

// Watch calls show with a view now and after each change, until show returns
// done or an error. It keeps watching through a temporary outage of the API
// server.
func (w *Workload) Watch(
	ctx context.Context, config *rest.Config, by string, show func(*View) (done bool, err error),
) error {
	watched := map[client.Object]cache.ByObject{
		w.Object.DeepCopy(): {Field: fields.OneTermEqualSelector("metadata.name", w.Object.GetName())},
	}
	switch {
	case w.group != nil:
		// Sets may join during the watch, so neither selector can be narrower.
		set := &metav1.PartialObjectMetadata{}
		set.SetGroupVersionKind(setKind)
		watched[set], watched[&corev1.Pod{}] = cache.ByObject{}, cache.ByObject{Label: anySetPod}
	case w.Kind() != kinds.ContainerRecreateRequest:
		selector, err := w.selector()
		if err != nil {
			return err
		}
		watched[&corev1.Pod{}] = cache.ByObject{Label: selector}
	}
	generation := w.Object.GetGeneration()
	return follow(ctx, config, w.api, w.Object.GetNamespace(), watched, func(from client.Reader) (bool, error) {
		view, err := w.view(ctx, from, by)
		// A watch may start from a copy that is older than the one already read.
		if err != nil || w.Object.GetGeneration() < generation {
			return false, err
		}
		return show(view)
	})
}

// follow caches some objects of a namespace, or of all namespaces if it is empty. It calls look
// now and after each change, until look returns done or an error.
func follow(
	ctx context.Context, config *rest.Config, api client.Client, namespace string,
	watched map[client.Object]cache.ByObject, look func(client.Reader) (done bool, err error),
) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	options := cache.Options{
		Scheme: api.Scheme(), Mapper: api.RESTMapper(), ByObject: watched,
		DefaultTransform: cache.TransformStripManagedFields(),
		DefaultWatchErrorHandler: func(_ context.Context, _ *toolscache.Reflector, err error) {
			if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
				cancel(fmt.Errorf("cannot watch: %w", err))
			}
		},
	}
	if namespace != "" {
		options.DefaultNamespaces = map[string]cache.Config{namespace: {}}
	}
	informers, err := cache.New(config, options)
	if err != nil {
		return err
	}
	changed := make(chan struct{}, 1)
	for object := range watched {
		if err := notify(ctx, informers, object, changed); err != nil {
			return err
		}
	}
	go func() { cancel(informers.Start(ctx)) }()

	for informers.WaitForCacheSync(ctx) {
		done, err := look(informers)
		if err != nil && ctx.Err() != nil {
			break
		} else if done || err != nil {
			return err
		}
		select {
		case <-changed:
			time.Sleep(frameInterval)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return context.Cause(ctx)
}

// notify signals changed, without blocking, on each event for objects of the
// given type.
func notify(ctx context.Context, informers cache.Cache, object client.Object, changed chan<- struct{}) error {
	informer, err := informers.GetInformer(ctx, object)
	if err != nil {
		return err
	}
	signal := func(any) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: signal, DeleteFunc: signal, UpdateFunc: func(_, latest any) { signal(latest) },
	})
	return err
}

package simulation

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/follow"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// follower does for a simulated controller what follow.Watcher does.
type follower[T client.Object] struct {
	cache   *cache
	empty   T
	strip   func(T)
	queue   func(client.ObjectKey)
	watches map[client.ObjectKey]scopedInformer
}

type scopedInformer struct {
	scope follow.Scope
	*informer
}

func newFollower[T client.Object](c *cache, empty T, strip func(T), queue func(client.ObjectKey)) *follower[T] {
	return &follower[T]{c, empty, strip, queue, map[client.ObjectKey]scopedInformer{}}
}

func (w *follower[T]) List(_ context.Context, owner client.ObjectKey, scope follow.Scope) ([]T, error) {
	if current, ok := w.watches[owner]; !ok || current.scope != scope {
		w.Stop(owner)
		if err := w.start(owner, scope); err != nil {
			return nil, err
		}
	}
	return apiserver.All[T](&w.watches[owner].table), nil
}

func (w *follower[T]) start(owner client.ObjectKey, scope follow.Scope) error {
	view, viewErr := apiserver.ViewOf(w.empty)
	byLabels, labelsErr := labels.Parse(scope.Labels)
	byFields, fieldsErr := fields.ParseSelector(scope.Fields)
	if err := errors.Join(viewErr, labelsErr, fieldsErr); err != nil {
		return err
	}
	i := &informer{
		view: view, filter: apiserver.Filter{Namespace: owner.Namespace, Labels: byLabels, Fields: byFields},
		strip: func(object any) (any, error) {
			w.strip(object.(T))
			return object, nil
		},
		handlers: []func(_, _ client.Object){func(_, _ client.Object) { w.queue(owner) }},
	}
	w.watches[owner] = scopedInformer{scope, i}
	w.cache.start(i)
	return nil
}

func (w *follower[T]) Stop(owner client.ObjectKey) {
	if current, ok := w.watches[owner]; ok {
		current.stopped = true
		w.cache.all = slices.DeleteFunc(w.cache.all, func(i *informer) bool { return i == current.informer })
		delete(w.watches, owner)
	}
}

package simulation

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/podwatch"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// podWatcher does for a simulated controller what podwatch.Watcher does.
type podWatcher struct {
	cache   *cache
	strip   func(*corev1.Pod)
	queue   func(client.ObjectKey)
	watches map[client.ObjectKey]podWatch
}

type podWatch struct {
	scope podwatch.Scope
	*informer
}

func (c *cache) newPodWatcher(strip func(*corev1.Pod), queue func(client.ObjectKey)) *podWatcher {
	return &podWatcher{c, strip, queue, map[client.ObjectKey]podWatch{}}
}

func (w *podWatcher) Pods(_ context.Context, owner client.ObjectKey, scope podwatch.Scope) ([]*corev1.Pod, error) {
	if current, ok := w.watches[owner]; !ok || current.scope != scope {
		w.Stop(owner)
		if err := w.start(owner, scope); err != nil {
			return nil, err
		}
	}
	objects := w.watches[owner].table.All()
	pods := make([]*corev1.Pod, len(objects))
	for i, object := range objects {
		pods[i] = object.(*corev1.Pod)
	}
	return pods, nil
}

func (w *podWatcher) start(owner client.ObjectKey, scope podwatch.Scope) error {
	view, viewErr := apiserver.ViewOf(&corev1.Pod{})
	byLabels, labelsErr := labels.Parse(scope.Labels)
	byFields, fieldsErr := fields.ParseSelector(scope.Fields)
	if err := errors.Join(viewErr, labelsErr, fieldsErr); err != nil {
		return err
	}
	i := &informer{
		view: view, filter: apiserver.Filter{Namespace: owner.Namespace, Labels: byLabels, Fields: byFields},
		strip: func(pod any) (any, error) {
			w.strip(pod.(*corev1.Pod))
			return pod, nil
		},
		handlers: []func(_, _ client.Object){func(_, _ client.Object) { w.queue(owner) }},
	}
	w.watches[owner] = podWatch{scope, i}
	w.cache.start(i)
	return nil
}

func (w *podWatcher) Stop(owner client.ObjectKey) {
	if current, ok := w.watches[owner]; ok {
		current.stopped = true
		w.cache.all = slices.DeleteFunc(w.cache.all, func(i *informer) bool { return i == current.informer })
		delete(w.watches, owner)
	}
}

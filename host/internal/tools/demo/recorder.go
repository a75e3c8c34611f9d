package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

// recorder keeps every state that a workload's pods pass through. Checks read
// that history, so they also see what happened between two frames.
type recorder struct {
	list     func(context.Context) (*corev1.PodList, error)
	rowLabel string
	stop     context.CancelFunc

	mu        sync.Mutex
	snapshots []snapshot
	err       error
}

// record follows the selected pods of the default namespace until stop is called.
func record(ctx context.Context, client kubernetes.Interface, selector, rowLabel string) (*recorder, error) {
	pods := client.CoreV1().Pods(metav1.NamespaceDefault)
	r := &recorder{rowLabel: rowLabel, list: func(ctx context.Context) (*corev1.PodList, error) {
		return pods.List(ctx, metav1.ListOptions{LabelSelector: selector})
	}}
	list, err := r.list(ctx)
	if err != nil {
		return nil, err
	}
	r.snapshots = []snapshot{snapshotOf(list, rowLabel)}

	ctx, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, list.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = selector
			return pods.Watch(ctx, options)
		},
	})
	if err != nil {
		r.stop()
		return nil, err
	}
	go func() {
		err := r.consume(watcher.ResultChan())
		r.mu.Lock()
		defer r.mu.Unlock()
		r.err = fmt.Errorf("watch pods: %w", err)
	}()
	return r, nil
}

func (r *recorder) consume(events <-chan watch.Event) error {
	for event := range events {
		object, ok := event.Object.(*corev1.Pod)
		if !ok {
			return apierrors.FromObject(event.Object)
		}
		r.mu.Lock()
		next := r.snapshots[len(r.snapshots)-1].without(object.Name)
		if event.Type != watch.Deleted {
			next = next.with(podOf(object, r.rowLabel))
		}
		r.snapshots = append(r.snapshots, next)
		r.mu.Unlock()
	}
	return errors.New("the watch has ended")
}

// history returns every state so far, oldest first. The history is never empty.
func (r *recorder) history() ([]snapshot, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clip(r.snapshots), r.err
}

// mark returns a function that gives the history from the present state on. Call
// that function after stage.follow, which reports a broken watch.
func (r *recorder) mark() func() []snapshot {
	before, _ := r.history()
	return func() []snapshot {
		history, _ := r.history()
		return history[len(before)-1:]
	}
}

// live reads the pods from the API server, because the watch may be behind.
func (r *recorder) live(ctx context.Context) (snapshot, error) {
	list, err := r.list(ctx)
	if err != nil {
		return nil, err
	}
	return snapshotOf(list, r.rowLabel), nil
}

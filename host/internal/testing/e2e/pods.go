package e2e

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

// Pods returns the namespace's pods that are not being deleted, by name.
func (n *Namespace) Pods() []corev1.Pod {
	n.Helper()
	list, err := n.Client.CoreV1().Pods(n.NS).List(n.Context(), metav1.ListOptions{})
	n.Must(err)
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
}

// Identities returns the name, UID and images of each of Pods, for showing that
// nothing has touched them.
func (n *Namespace) Identities() []string {
	n.Helper()
	var identities []string
	for _, pod := range n.Pods() {
		identity := []string{pod.Name, string(pod.UID)}
		for _, c := range pod.Spec.Containers {
			identity = append(identity, c.Image)
		}
		identities = append(identities, strings.Join(identity, " "))
	}
	return identities
}

// WatchPods calls check with all the namespace's pods, by name, after every
// change to one, and fails the test on its first error. The function that it
// returns waits until the watch has caught up, and ends it.
func (n *Namespace) WatchPods(check func(pods []*corev1.Pod) error) (finish func()) {
	n.Helper()
	client := n.Client.CoreV1().Pods(n.NS)
	list, err := client.List(n.Context(), metav1.ListOptions{})
	n.Must(err)
	pods := map[string]*corev1.Pod{}
	for i := range list.Items {
		pods[list.Items[i].Name] = &list.Items[i]
	}
	watcher, err := watchtools.NewRetryWatcherWithContext(n.Context(), list.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return client.Watch(ctx, options)
		},
	})
	n.Must(err)

	var mu sync.Mutex
	var failure error
	var running sync.WaitGroup
	running.Go(func() {
		for event := range watcher.ResultChan() {
			mu.Lock()
			if pod, ok := event.Object.(*corev1.Pod); !ok {
				failure = fmt.Errorf("the watch on pods broke: %v", event.Object)
			} else if event.Type == watch.Deleted {
				delete(pods, pod.Name)
			} else {
				pods[pod.Name] = pod
			}
			if failure == nil {
				failure = check(slices.SortedFunc(maps.Values(pods), func(a, b *corev1.Pod) int {
					return strings.Compare(a.Name, b.Name)
				}))
			}
			mu.Unlock()
		}
	})
	stop := sync.OnceFunc(func() {
		watcher.Stop()
		running.Wait()
		if failure != nil {
			n.Error(failure)
		}
	})
	n.Cleanup(stop)
	return func() {
		n.Helper()
		n.Eventually(func() error {
			live := n.Pods()
			mu.Lock()
			defer mu.Unlock()
			for _, pod := range live {
				if seen := pods[pod.Name]; seen == nil || seen.ResourceVersion != pod.ResourceVersion {
					return fmt.Errorf("the watch is behind on pod %s", pod.Name)
				}
			}
			return nil
		})
		stop()
	}
}

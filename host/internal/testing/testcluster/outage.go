package testcluster

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"
)

// BadImage describes an image that takes down the nodes that run it.
type BadImage struct {
	// Namespace is where its pods are.
	Namespace string
	// Image must equal that of one of a pod's containers.
	Image string
	// After is how long a node lasts once such a pod has started on it.
	After time.Duration
}

// Outage tracks the nodes that a BadImage takes down.
type Outage struct {
	cancel context.CancelFunc
	done   chan struct{}

	mu   sync.Mutex
	lost map[string]bool
	err  error
}

// BreakNodes makes each node that runs a bad image unhealthy, as SetNodeUnhealthy
// does, and ready again once no such pod is left on it. That goes on until the
// context ends or the outage is stopped.
func (c *Cluster) BreakNodes(ctx context.Context, bad BadImage) *Outage {
	ctx, cancel := context.WithCancel(ctx)
	o := &Outage{cancel: cancel, done: make(chan struct{}), lost: map[string]bool{}}
	pods := cache.NewSharedInformer(
		cache.NewListWatchFromClient(c.Client.CoreV1().RESTClient(), "pods", bad.Namespace, fields.Everything()),
		&corev1.Pod{}, 0)
	go pods.RunWithContext(ctx)
	go func() {
		defer close(o.done)
		if err := o.run(ctx, c, bad, pods.GetStore()); ctx.Err() == nil {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.err = err
		}
	}()
	return o
}

func (o *Outage) run(ctx context.Context, c *Cluster, bad BadImage, pods cache.Store) error {
	since, down := map[string]time.Time{}, map[string]bool{}
	for {
		running := bad.nodes(pods)
		for node := range running {
			if since[node].IsZero() {
				since[node] = time.Now()
			}
		}
		for node, started := range since {
			var err error
			switch {
			case !running[node]:
				if down[node] {
					err = c.SetNodeReady(ctx, node, true)
				}
				delete(since, node)
				delete(down, node)
			case !down[node] && time.Since(started) >= bad.After:
				// Record the node first, so that Lost names it before anyone can see it fail.
				o.mu.Lock()
				o.lost[node] = true
				o.mu.Unlock()
				down[node] = true
				err = c.SetNodeUnhealthy(ctx, node)
			}
			if err != nil && !apierrors.IsNotFound(err) {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// nodes returns the nodes on which the image has started.
func (b BadImage) nodes(pods cache.Store) map[string]bool {
	nodes := map[string]bool{}
	runs := func(container corev1.ContainerStatus) bool { return container.Image == b.Image }
	for _, object := range pods.List() {
		if pod, ok := object.(*corev1.Pod); ok && slices.ContainsFunc(pod.Status.ContainerStatuses, runs) {
			nodes[pod.Spec.NodeName] = true
		}
	}
	return nodes
}

// Lost names every node that has failed so far, in order, whether or not it has
// returned.
func (o *Outage) Lost() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Sorted(maps.Keys(o.lost))
}

// Err says why the outage has ended by itself, if it has.
func (o *Outage) Err() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.err
}

// Stop leaves the nodes as they are, and returns Err.
func (o *Outage) Stop() error {
	o.cancel()
	<-o.done
	return o.Err()
}

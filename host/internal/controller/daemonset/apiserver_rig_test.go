package daemonset

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/follow"
	"tack.dev/tack/host/internal/kube/items"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/testing/testcluster"
)

// bench is a reconciler on a bare API server. The test plays the rest of
// Kubernetes and starts each reconcile, so it decides what a reconcile can have seen.
type bench struct {
	*testing.T
	*testcluster.Cluster
	api     client.Client
	r       *reconciler
	clock   *clocktesting.FakeClock
	plugins *strategytest.Source
	ds      *appsv1.DaemonSet
	// lag, while locked, stops the watch at any change to the pod named "lagging".
	lag sync.Mutex
	// stale, if set, is what the cache shows of the DaemonSet.
	stale *appsv1.DaemonSet
	// deleted names the pods that the reconciler has deleted in this reconcile.
	deleted []string
	mu      sync.Mutex
}

// newBench has a DaemonSet with no pods, whose template has the hash "new".
func newBench(t *testing.T, cluster *testcluster.Cluster, budget string) *bench {
	t.Helper()
	b := &bench{
		T: t, Cluster: cluster, plugins: strategytest.NewSource(),
		clock: clocktesting.NewFakeClock(time.Date(2026, 3, 28, 12, 0, 0, 0, time.UTC)),
	}
	namespace, err := cluster.NewNamespace(t.Context(), "bench")
	b.must(err)
	b.api, err = client.New(cluster.Config, client.Options{Scheme: stored.NewScheme()})
	b.must(err)

	b.ds = &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: "agent", Annotations: map[string]string{keyStrategy: "Auto", keyBudget: budget},
	}}
	b.ds.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"app": "agent"}}
	b.ds.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType
	b.ds.Spec.Template.Labels = b.ds.Spec.Selector.MatchLabels
	b.ds.Spec.Template.Spec = corev1.PodSpec{
		NodeSelector: map[string]string{"pool": namespace}, Containers: []corev1.Container{
			{Name: "app", Image: "app:new"},
		},
	}
	b.must(b.api.Create(t.Context(), b.ds))
	b.publish("new")

	spied, watcher := spy{b.api, b}, follow.Pods(b, items.StripPod)
	b.r = &reconciler{pods: watcher, pullPods: follow.Pods(b, items.StripPod), Base: controller.NewBase(controller.Env{
		Shared: controller.Shared{Engine: strategy.NewEngine(b.plugins, strategy.Services{}), Clock: b.clock},
		Cache:  spied, Live: b.api, Client: spied, Events: &events.FakeRecorder{},
	}, ownKind.Kind)}
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
	t.Cleanup(queue.ShutDown)
	b.must(watcher.Start(t.Context(), queue))
	return b
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// edit changes the DaemonSet.
func (b *bench) edit(change func(*appsv1.DaemonSet)) {
	b.Helper()
	b.must(b.api.Get(b.Context(), client.ObjectKeyFromObject(b.ds), b.ds))
	change(b.ds)
	b.must(b.api.Update(b.Context(), b.ds))
}

// publish does what Kubernetes does on seeing a template, with a hash that no
// function would give.
func (b *bench) publish(hash string) {
	b.Helper()
	b.must(b.api.Get(b.Context(), client.ObjectKeyFromObject(b.ds), b.ds))
	data, err := json.Marshal(map[string]any{"spec": map[string]any{"template": b.ds.Spec.Template}})
	b.must(err)
	revision := &appsv1.ControllerRevision{
		ObjectMeta: b.owned(fmt.Sprint("agent-", b.ds.Generation), hash), Revision: b.ds.Generation,
	}
	revision.Data.Raw = data
	b.must(b.api.Create(b.Context(), revision))
	b.ds.Status.ObservedGeneration = b.ds.Generation
	b.must(b.api.Status().Update(b.Context(), b.ds))
}

func (b *bench) owned(name, hash string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: b.ds.Namespace, Name: name,
		Labels:          map[string]string{"app": "agent", appsv1.DefaultDaemonSetUniqueLabelKey: hash},
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(b.ds, ownKind)},
	}
}

func (b *bench) node(pod string) string { return b.ds.Namespace + "-" + pod }

// add creates pods, each on a new node, before the first reconcile.
func (b *bench) add(hash string, ready bool, names ...string) {
	b.Helper()
	creates, ctx := errgroup.WithContext(b.Context())
	creates.SetLimit(16)
	for _, name := range names {
		creates.Go(func() error {
			if err := b.AddNodes(ctx, testcluster.Node{Name: b.node(name),
				Labels: b.ds.Spec.Template.Spec.NodeSelector}); err != nil {
				return err
			}
			pod := &corev1.Pod{ObjectMeta: b.owned(name, hash), Spec: *b.ds.Spec.Template.Spec.DeepCopy()}
			pod.Spec.NodeName = b.node(name)
			if err := b.api.Create(ctx, pod); err != nil || !ready {
				return err
			}
			pod.Status = corev1.PodStatus{
				Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{
					{Type: corev1.PodReady, Status: corev1.ConditionTrue},
				},
			}
			return b.api.Status().Update(ctx, pod)
		})
	}
	b.must(creates.Wait())
}

// reconcile runs one reconcile, and returns the pods that it deleted and the wait it asked for.
func (b *bench) reconcile() ([]string, time.Duration) {
	b.Helper()
	b.deleted = nil
	result, err := b.r.Reconcile(b.Context(), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(b.ds)})
	b.must(err)
	slices.Sort(b.deleted)
	return b.deleted, result.RequeueAfter
}

func (b *bench) expectDeletes(want ...string) time.Duration {
	b.Helper()
	got, requeue := b.reconcile()
	if !slices.Equal(got, want) {
		b.Fatalf("the reconcile deleted %v, want %v; the rollout is %+v", got, want, b.rollout())
	}
	return requeue
}

func (b *bench) rollout() *v1alpha1.Rollout {
	b.Helper()
	b.must(b.api.Get(b.Context(), client.ObjectKeyFromObject(b.ds), b.ds))
	return kinds.NativeStatus(b.ds).Rollout
}

// awaitTerminating waits until the reconciler's watch shows that many such pods.
func (b *bench) awaitTerminating(want int) {
	b.Helper()
	b.must(wait.PollUntilContextTimeout(b.Context(), 20*time.Millisecond, 3*time.Minute, true,
		func(ctx context.Context) (bool, error) {
			all, err := b.r.pods.List(ctx, client.ObjectKeyFromObject(b.ds), follow.Scope{Labels: "app=agent"})
			return len(slices.DeleteFunc(all,
					func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil })) == want,
				err
		}))
}

// Pods gives the reconciler its watch.
func (b *bench) Pods(namespace string) corev1client.PodInterface {
	return laggingPods{b.Client.CoreV1().Pods(namespace), b}
}

type laggingPods struct {
	corev1client.PodInterface
	b *bench
}

func (p laggingPods) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if options.LabelSelector != "app=agent" {
		p.b.Errorf("pods are watched by %q, not by the DaemonSet's selector", options.LabelSelector)
	}
	events, err := p.PodInterface.Watch(ctx, options)
	if err != nil {
		return nil, err
	}
	return watch.Filter(events, func(event watch.Event) (watch.Event, bool) {
		if pod, ok := event.Object.(*corev1.Pod); ok && pod.Name == "lagging" {
			p.b.lag.Lock()
			defer p.b.lag.Unlock()
		}
		return event, true
	}), nil
}

// spy is the reconciler's client and cache.
type spy struct {
	client.Client
	b *bench
}

func (s spy) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	if cached, ok := object.(*metav1.PartialObjectMetadata); ok && s.b.stale != nil {
		cached.ObjectMeta = s.b.stale.ObjectMeta
		return nil
	}
	return s.Client.Get(ctx, key, object, options...)
}

func (s spy) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	s.b.mu.Lock()
	s.b.deleted = append(s.b.deleted, object.GetName())
	s.b.mu.Unlock()
	return s.Client.Delete(ctx, object, options...)
}

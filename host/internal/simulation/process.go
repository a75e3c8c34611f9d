package simulation

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/loop"
)

// maxReconcilesPerInstant is how often one object may be reconciled at one
// instant before that counts as an endless loop. The limit grows by one for
// each node, because a daemon's slow start may create pods one by one.
const maxReconcilesPerInstant = 1000

// process is a manager from its start until it crashes. It runs one reconcile
// at a time.
type process struct {
	*Manager
	ctx    context.Context
	cancel context.CancelFunc
	cache  *cache
	// workers holds the controllers, by the kind that they reconcile.
	workers map[string]*worker

	// waiting holds the queued reconciles, with the step of the loop at which
	// each was queued.
	waiting map[workItem]uint64
	timers  map[workItem]*loop.Timer
	// busy means that a reconcile is running or is about to run.
	busy bool
	// repeats counts the reconciles of each object at the current instant.
	instant time.Time
	repeats map[workItem]int
}

// worker is one controller of a process.
type worker struct {
	name       string
	reconciler reconcile.Reconciler
	backoff    workqueue.TypedRateLimiter[reconcile.Request]
}

type workItem struct {
	worker *worker
	key    client.ObjectKey
}

func (m *Manager) start() {
	p := &process{
		Manager: m, waiting: map[workItem]uint64{}, timers: map[workItem]*loop.Timer{}, repeats: map[workItem]int{},
	}
	p.ctx, p.cancel = context.WithCancel(controller.InOrder(logr.NewContext(context.Background(), logr.Discard())))
	p.cache, m.process = newCache(p), p
	p.workers = map[string]*worker{}

	shared := controller.Shared{
		Engine: strategy.NewEngine(m.options.Plugins, p.services()), Clock: m, Actions: actionRunner{p},
	}
	for _, kind := range m.options.Kinds {
		w := &worker{name: kind.Name, backoff: controller.NewBackoff()}
		p.workers[kind.Kind] = w
		queue := func(key types.NamespacedName) { p.add(workItem{w, key}) }
		shared.Engine.OnPluginChange(kind.Kind, queue)
		api := apiserver.NewClient(m.cluster.Store, kind.Name, p.intercept)
		var err error
		w.reconciler, err = kind.New(controller.Env{
			Shared: shared, Cache: p.cache, Indexer: p.cache, Live: api, Client: cachedClient{api, p.cache},
			Events: recorder(m.options.Event), NameSuffix: m.cluster.Store.NameSuffix, Unpaced: m.options.Unpaced,
			Watch: func(watches ...controller.Watch) error { return p.cache.watch(watches, queue) },
			WatchPods: func(strip func(*corev1.Pod)) controller.Pods {
				return newFollower(p.cache, &corev1.Pod{}, strip, queue)
			},
			WatchStatefulSets: func(strip func(*appsv1.StatefulSet)) controller.StatefulSets {
				return newFollower(p.cache, &appsv1.StatefulSet{}, strip, queue)
			},
		})
		if err != nil {
			m.fail(fmt.Errorf("start controller %s: %w", kind.Name, err))
			return
		}
	}
}

// services makes the engine run its background work on the loop.
func (p *process) services() strategy.Services {
	services := p.options.Services
	services.Go = func(work func()) { p.cluster.Soon(loop.Reconcile, work) }
	if p.options.PodSignals != nil {
		services.Signals = p.itemFeeds(services.Signals)
	}
	return services
}

func (p *process) add(next workItem) {
	if _, ok := p.waiting[next]; !ok {
		p.waiting[next] = p.cluster.Steps()
	}
	p.dispatch()
}

func (p *process) dispatch() {
	if p.paused || p.busy || len(p.waiting) == 0 {
		return
	}
	p.busy = true
	p.cluster.Soon(loop.Reconcile, func() {
		if p.ctx.Err() == nil {
			p.run(p.dequeue())
			p.busy = false
			p.dispatch()
		}
	})
}

// dequeue returns the reconcile that has waited longest. Reconciles that were
// queued in the same step are ordered by name, because controllers queue them
// in map order, which is random.
func (p *process) dequeue() workItem {
	first := slices.MinFunc(slices.Collect(maps.Keys(p.waiting)), func(a, b workItem) int {
		return cmp.Or(cmp.Compare(p.waiting[a], p.waiting[b]), cmp.Compare(a.worker.name, b.worker.name),
			cmp.Compare(a.key.Namespace, b.key.Namespace), cmp.Compare(a.key.Name, b.key.Name))
	})
	delete(p.waiting, first)
	return first
}

func (p *process) run(next workItem) {
	if now := p.cluster.Now(); !now.Equal(p.instant) {
		p.instant = now
		clear(p.repeats)
	}
	p.repeats[next]++
	over := p.repeats[next] - maxReconcilesPerInstant
	if over > 0 && over > len(apiserver.List[*corev1.Node](p.cluster.Store)) {
		p.fail(fmt.Errorf("controller %s has reconciled %s %d times with no time passing",
			next.worker.name, next.key, p.repeats[next]))
		return
	}
	// As in the real work queue, a reconcile cancels a requeue that was due
	// later.
	p.timers[next].Stop()
	delete(p.timers, next)

	request := reconcile.Request{NamespacedName: next.key}
	result, err := next.worker.reconciler.Reconcile(p.ctx, request)
	if p.options.Reconciled != nil {
		p.options.Reconciled(next.worker.name, next.key, err)
	}
	wait := result.RequeueAfter
	if err != nil {
		wait = next.worker.backoff.When(request)
	} else {
		next.worker.backoff.Forget(request)
	}
	if wait > 0 && p.ctx.Err() == nil {
		p.timers[next] = p.cluster.After(wait, func() { p.add(next) })
	}
}

// cachedClient reads from the cache, as a manager's client does.
type cachedClient struct {
	client.Client
	cache client.Reader
}

func (c cachedClient) Get(
	ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption,
) error {
	return c.cache.Get(ctx, key, into, options...)
}

func (c cachedClient) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	return c.cache.List(ctx, into, options...)
}

type recorder func(object runtime.Object, kind, reason, message string)

func (r recorder) Eventf(object, _ runtime.Object, kind, reason, _, note string, args ...any) {
	if r != nil {
		r(object, kind, reason, fmt.Sprintf(note, args...))
	}
}

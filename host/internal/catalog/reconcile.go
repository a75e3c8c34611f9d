package catalog

import (
	"context"
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/stored"
	"tack.dev/tack/host/internal/strategy"
)

// reconciler keeps a Catalog in step with the Plugin objects.
type reconciler struct {
	options Options
	catalog *Catalog
	cache   client.Reader
	client  client.StatusClient
	sources sources
	// elected is closed once this manager may write.
	elected <-chan struct{}
	// queue is set before the first pass.
	queue queue

	mu    sync.Mutex
	slots map[string]*slot
}

// Reconcile loads a Plugin's module, publishes the result and reports it.
func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	result, err := r.pass(ctx, req)
	if ctx.Err() != nil {
		return reconcile.Result{}, nil //nolint:nilerr // A pass that shutdown cut short is no failure to log.
	}
	return result, err
}

func (r *reconciler) pass(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	object := stored.New(v1alpha1.KindPlugin)
	if err := r.cache.Get(ctx, req.NamespacedName, object); apierrors.IsNotFound(err) {
		r.forget(ctx, req.Name)
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	var plugin v1alpha1.Plugin
	undecodable := stored.Decode(object, &plugin)

	s := r.slotFor(object)
	before := s.plugin()
	result, err := converge(ctx, s, &plugin, undecodable)
	if err != nil {
		return reconcile.Result{}, err
	}
	if s.serving != nil {
		r.catalog.publish(req.Name, answer{plugin: s.plugin(), signals: s.serving.spec.Signals, counts: s.counts})
	} else if !result.pending {
		r.catalog.publish(req.Name, answer{err: result.failed})
	}
	if s.plugin() != before {
		s.log.Info("Serving", "sha256", s.serving.build.digest)
		s.release(before)
		s.counts.swapped()
	}

	// What status says of this generation stands until a pull proves it wrong.
	if r.leads() && (!result.pending || plugin.Status.ObservedGeneration != plugin.Generation) {
		if s.serving != nil && s.serving.backup != nil && plugin.DeletionTimestamp == nil {
			result.uncopied = s.serving.backup.putChunks(ctx, &plugin)
		}
		if err := r.report(ctx, s, &plugin, nextStatus(&plugin, s.serving, result)); err != nil {
			return reconcile.Result{}, err
		}
	}
	return reconcile.Result{RequeueAfter: s.backOff(result.retry || result.uncopied != nil)}, nil
}

// attempt is how far a pass got.
type attempt struct {
	// failed is why the spec's version is not serving.
	failed *failure
	// pending is true while a first pull is under way.
	pending bool
	// retry asks for another pass, unprompted.
	retry bool
	// uncopied is why a module from a registry has no copy in the cluster.
	uncopied error
}

// converge loads the spec's version or, if that fails and nothing is serving,
// the one that status records. After an error nothing is settled, and nothing
// has changed.
func converge(ctx context.Context, s *slot, plugin *v1alpha1.Plugin, undecodable error) (attempt, error) {
	var failed *failure
	if undecodable != nil {
		failed = failf(v1alpha1.ReasonInvalidSpec, "%v; correct that field", undecodable)
	} else if err := s.load(ctx, plugin.Spec); !errors.As(err, &failed) {
		return attempt{}, err
	}
	result, status := attempt{failed: failed, pending: failed.pending(), retry: failed.retry}, &plugin.Status
	recorded := v1alpha1.PluginSpec{SHA256: status.SHA256, Source: status.Source, Limits: status.Limits, Signals: status.Signals}
	tried := recorded.Source.OCI == nil && equality.Semantic.DeepEqual(recorded, plugin.Spec)
	if s.serving != nil || recorded.SHA256 == "" || tried {
		return result, nil
	}
	err := s.restore(ctx, recorded, status.Copy)
	if fallback, ok := errors.AsType[*failure](err); ok {
		result.pending, result.retry = result.pending || fallback.pending(), result.retry || fallback.retry
		return result, nil
	}
	return result, err
}

// leads reports whether this manager may write.
func (r *reconciler) leads() bool {
	select {
	case <-r.elected:
		return true
	default:
		return false
	}
}

// slotFor returns the slot of a Plugin. One that was deleted and made again
// inherits nothing.
func (r *reconciler) slotFor(plugin client.Object) *slot {
	name := plugin.GetName()
	r.mu.Lock()
	old := r.slots[name]
	if old != nil && old.uid == plugin.GetUID() {
		r.mu.Unlock()
		return old
	}
	s := &slot{
		name: name, uid: plugin.GetUID(), log: r.options.Logger.Named(name), box: r.options.Sandbox, sources: r.sources,
		counts: newCounts(name),
		wake:   func() { r.queue.Add(reconcile.Request{NamespacedName: client.ObjectKey{Name: name}}) },
	}
	r.slots[name] = s
	r.mu.Unlock()

	r.catalog.publish(name, answer{err: strategy.ErrPluginLoading})
	old.close()
	return s
}

func (r *reconciler) forget(ctx context.Context, name string) {
	r.catalog.remove(name, func() bool {
		return apierrors.IsNotFound(r.cache.Get(ctx, client.ObjectKey{Name: name}, stored.New(v1alpha1.KindPlugin)))
	})
	r.mu.Lock()
	old := r.slots[name]
	delete(r.slots, name)
	r.mu.Unlock()
	old.close()
}

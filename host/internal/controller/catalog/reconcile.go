package catalog

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// checkAgain is how soon a Plugin that is not in use asks again for its turn.
const checkAgain = 200 * time.Millisecond

// reconciler keeps a Catalog in sync with the Plugin objects.
type reconciler struct {
	options Options
	catalog *Catalog
	cache   client.Reader
	client  client.StatusClient
	sources sources
	// elected is closed once this manager may write.
	elected <-chan struct{}
	// queue is set before the first reconcile.
	queue queue
	// checking has an element for each reconcile of a Plugin that is not in use.
	checking chan struct{}

	mu      sync.Mutex
	loaders map[string]*loader
}

// Reconcile loads a Plugin's module, publishes the result in the catalog and writes the status.
func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	result, err := r.reconcile(ctx, req)
	if ctx.Err() != nil {
		return reconcile.Result{}, nil //nolint:nilerr // An error caused by shutdown is not worth logging.
	}
	return result, err
}

func (r *reconciler) reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	object := stored.New(v1alpha1.KindPlugin)
	if err := r.cache.Get(ctx, req.NamespacedName, object); apierrors.IsNotFound(err) {
		r.forget(ctx, req.Name)
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	var plugin v1alpha1.Plugin
	invalid := decodeAndValidate(object, &plugin)

	s := r.loaderFor(object, &plugin.Status)
	defer r.freeUnlessUsed(s, &plugin)
	done, admitted := r.admit(s)
	if !admitted {
		return reconcile.Result{RequeueAfter: checkAgain}, nil
	}
	defer done()
	if !s.inUse {
		r.free(s) // Status must not depend on a version that is only in memory.
	}

	before := s.plugin()
	result, err := converge(ctx, s, &plugin, invalid)
	if err != nil {
		return reconcile.Result{}, err
	}
	if s.serving != nil {
		r.catalog.publish(req.Name, s.entry())
	} else if !result.pending {
		r.catalog.publish(req.Name, entry{err: result.failed})
	}
	if s.plugin() != before {
		unload(before)
	}
	if s.serving != nil && s.serving.build != s.announced {
		s.announced = s.serving.build
		s.log.Info("Serving", "sha256", s.announced.digest)
		s.metrics.swapped()
	}

	// While a pull is pending, keep a status that already describes this generation.
	if r.isLeader() && (!result.pending || plugin.Status.ObservedGeneration != plugin.Generation) {
		if s.serving != nil && s.serving.backup != nil && plugin.DeletionTimestamp == nil {
			result.uncopied = s.serving.backup.putChunks(ctx, &plugin)
		}
		if err := r.writeStatus(ctx, s, &plugin, nextStatus(&plugin, s.serving, result)); err != nil {
			return reconcile.Result{}, err
		}
	}
	return reconcile.Result{RequeueAfter: s.backOff(result.retry || result.uncopied != nil)}, nil
}

// admit lets the Plugins that are in use go first. Any other waits until those are known and have had
// their first try, and then takes one of a few turns, which leaves workers for a Plugin that comes
// into use. If admit returns true, the caller must call done.
func (r *reconciler) admit(s *loader) (done func(), admitted bool) {
	synced := r.catalog.Synced() && r.catalog.usage.synced()
	s.inUse, _ = r.catalog.usage.inUse(s.name)
	if s.inUse {
		return func() { s.attempted.Store(true) }, true
	}
	if !synced || slices.ContainsFunc(r.catalog.usage.names(), r.untried) {
		return nil, false
	}
	select {
	case r.checking <- struct{}{}:
		return func() { <-r.checking }, true
	default:
		return nil, false
	}
}

// untried reports whether a Plugin exists, and has yet to be loaded for a user.
func (r *reconciler) untried(name string) bool {
	r.mu.Lock()
	s := r.loaders[name]
	r.mu.Unlock()
	return r.catalog.has(name) && (s == nil || !s.attempted.Load())
}

// freeUnlessUsed ends a reconcile. It frees what a Plugin that is not in use holds, or else requeues the
// Plugin for when it may go out of use.
func (r *reconciler) freeUnlessUsed(s *loader, plugin *v1alpha1.Plugin) {
	inUse, left := r.catalog.usage.inUse(s.name)
	if left > 0 {
		r.requeue(s.name, left)
	}
	// If the Plugin came into use too late to be compiled, it has been requeued.
	if !inUse || s.plugin() == nil {
		r.free(s)
	}
	if !inUse && len(plugin.Status.Copy) > 0 && plugin.Status.SHA256 == plugin.Spec.SHA256 {
		s.wanted.release()
	}
}

func (r *reconciler) free(s *loader) {
	r.catalog.withdraw(s.name)
	unload(s.plugin())
	s.serving = nil
}

func (r *reconciler) requeue(name string, after time.Duration) {
	r.queue.AddAfter(reconcile.Request{NamespacedName: client.ObjectKey{Name: name}}, after)
}

// attempt is the result of one try at loading a Plugin.
type attempt struct {
	// failed is why the spec's version is not serving.
	failed *failure
	// lost is why the last good version is not serving either, if it was tried.
	lost *failure
	// pending is true while a first pull is in progress.
	pending bool
	// retry is true if the Plugin must be requeued, because no event will say when to try again.
	retry bool
	// uncopied is why a module from a registry has no copy in the cluster.
	uncopied error
}

// converge loads the version in the spec. If that fails and nothing is serving, it loads the last
// good version, which status records. An error means that the attempt did not finish and changed
// nothing.
func converge(ctx context.Context, s *loader, plugin *v1alpha1.Plugin, invalid error) (attempt, error) {
	var failed *failure
	if invalid != nil {
		failed = failf(v1alpha1.ReasonInvalidSpec, "%v", invalid)
	} else if err := s.load(ctx, plugin.Spec, plugin.Status.Copy); !errors.As(err, &failed) {
		return attempt{}, err
	}
	result := attempt{failed: failed, pending: failed.pending(), retry: failed.retry}
	status := &plugin.Status
	recorded := v1alpha1.PluginSpec{
		SHA256: status.SHA256, Signature: status.Signature, Source: status.Source, Limits: status.Limits,
		Signals: status.Signals, Actions: status.Actions,
	}
	tried := invalid == nil && recorded.Source.OCI == nil && equality.Semantic.DeepEqual(recorded, plugin.Spec)
	if s.serving != nil || recorded.SHA256 == "" || tried {
		return result, nil
	}
	err := s.restore(ctx, recorded, status.Copy)
	if fallback, ok := errors.AsType[*failure](err); ok {
		result.lost = fallback
		result.pending = result.pending || fallback.pending()
		result.retry = result.retry || fallback.retry
		return result, nil
	}
	return result, err
}

// isLeader reports whether this manager has been elected, and so may write.
func (r *reconciler) isLeader() bool {
	select {
	case <-r.elected:
		return true
	default:
		return false
	}
}

// loaderFor returns a Plugin's loader. A Plugin that was deleted and created again gets a new one.
func (r *reconciler) loaderFor(plugin client.Object, status *v1alpha1.PluginStatus) *loader {
	name := plugin.GetName()
	r.mu.Lock()
	old := r.loaders[name]
	if old != nil && old.uid == plugin.GetUID() {
		r.mu.Unlock()
		return old
	}
	s := &loader{
		name: name, uid: plugin.GetUID(), log: r.options.Logger.Named(name), box: r.options.Sandbox,
		sources: r.sources, keys: r.options.Keys, metrics: newPluginMetrics(name),
		wake: func() { r.requeue(name, 0) },
	}
	s.recall(status)
	r.loaders[name] = s
	r.mu.Unlock()

	r.catalog.publish(name, entry{err: strategy.ErrPluginLoading})
	old.close()
	return s
}

func (r *reconciler) forget(ctx context.Context, name string) {
	r.catalog.remove(name, func() bool {
		return apierrors.IsNotFound(r.cache.Get(ctx, client.ObjectKey{Name: name}, stored.New(v1alpha1.KindPlugin)))
	})
	r.mu.Lock()
	old := r.loaders[name]
	delete(r.loaders, name)
	r.mu.Unlock()
	old.close()
}

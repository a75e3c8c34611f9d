// Package rolloutgroup steers Kubernetes' own StatefulSets, whose update strategy is OnDelete. Kubernetes
// creates their pods and claims, and scales them. Tack only takes old pods, and writes nothing to the sets.
package rolloutgroup

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/kube/items"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/util/requeue"
)

var (
	ownKind = v1alpha1.GroupVersion.WithKind(v1alpha1.KindRolloutGroup)
	setKind = appsv1.SchemeGroupVersion.WithKind("StatefulSet")
)

type reconciler struct {
	*controller.Base
	sets     controller.StatefulSets
	pods     controller.Pods
	memories controller.StateCache[memory]
	// watchNodes starts that watch when the first group lists a plugin or governs drains.
	watchNodes func() error
}

// memory is what one reconcile of a group leaves for the next. Losing it costs a short delay.
type memory struct {
	// templates identifies the sets' templates as they were last seen, and changed is since when.
	templates string
	changed   time.Time
	// followsNodes says that a change to a node must queue the group.
	followsNodes atomic.Bool
}

// New returns the controller.
func New(env controller.Env) (reconcile.Reconciler, error) {
	r := &reconciler{Base: controller.NewBase(env, ownKind.Kind)}
	r.pods = r.FollowPods(items.StripPod)
	r.sets = r.FollowStatefulSets(func(set *appsv1.StatefulSet) {
		maps.DeleteFunc(set.Annotations, func(key, _ string) bool { return key != v1alpha1.AnnotationChangeCause })
	})
	if err := ownership.Index(context.Background(), env.Indexer, &appsv1.ControllerRevision{}); err != nil {
		return nil, err
	}
	r.watchNodes = sync.OnceValue(func() error {
		return env.Watch(controller.Watch{Object: &corev1.Node{}, MapFunc: r.nodeFollowers, Filter: nodes.Changed})
	})
	return r, env.Watch(append(slices.Concat(r.WatchBudgets(), r.WatchPolicies()),
		controller.Watch{Object: stored.New(ownKind.Kind), MapFunc: controller.EnqueueSelf},
		controller.Watch{
			Object: stored.New(ownKind.Kind), MapFunc: r.neighbours, Filter: predicate.GenerationChangedPredicate{},
		},
		controller.Watch{Object: &appsv1.ControllerRevision{}, MapFunc: claimant},
		r.WatchQuotas(),
	)...)
}

// neighbours names the groups of a group's namespace, as their selectors may overlap.
func (r *reconciler) neighbours(_ context.Context, group client.Object) []reconcile.Request {
	return r.memories.WhereIn(group.GetNamespace(), func(*memory) bool { return true })
}

func (r *reconciler) nodeFollowers(context.Context, client.Object) []reconcile.Request {
	return r.memories.Where(func(m *memory) bool { return m.followsNodes.Load() })
}

// claimant names the group that owns a revision, or that could adopt it.
func claimant(ctx context.Context, revision client.Object) []reconcile.Request {
	if name, ok := revision.GetLabels()[v1alpha1.LabelRolloutGroup]; ok {
		return controller.RequestInNamespace(revision, name)
	}
	return controller.EnqueueOwner(ownKind)(ctx, revision)
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cached := stored.New(ownKind.Kind)
	alive, err := r.Load(ctx, request.NamespacedName, cached)
	if err != nil {
		return reconcile.Result{}, err
	}
	if !alive {
		r.Forget(request.NamespacedName)
		r.memories.Forget(request.NamespacedName)
		return r.Finalize(ctx, cached, r.UndoPreparations(), r.StopGoverning())
	}

	memory := r.memories.Of(request.NamespacedName, cached.GetUID())
	return controller.Steps[*snapshot, *actions]{
		Observe: func() (*snapshot, time.Duration, error) { return r.observe(ctx, cached, memory) },
		Plan:    plan,
		Check: func(s *snapshot, a *actions) controller.CacheCheck {
			// Revisions may have been restored from a backup a moment before the group, so even a new group
			// checks the caches.
			return controller.CacheCheck{Inherited: true, Writes: a.changesAnything(s), Scopes: s.scopes}
		},
		Apply: func(s *snapshot, a *actions) (requeue.Time, error) {
			running := a.status.Rollout != nil && a.status.Rollout.Phase != v1alpha1.RolloutComplete
			memory.followsNodes.Store(s.readsNodes() && (running || s.budgets.Governs()))
			err := r.apply(ctx, s, a)
			return a.requeue, err
		},
		KeepsDeadlines: true,
	}.Run(ctx, r.Base, cached)
}

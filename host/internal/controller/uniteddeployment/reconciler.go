// Package uniteddeployment spreads a UnitedDeployment's replicas over its
// subsets, with one workload for each.
package uniteddeployment

import (
	"context"
	"maps"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/kube/items"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/util/requeue"
)

var ownKind = v1alpha1.GroupVersion.WithKind(v1alpha1.KindUnitedDeployment)

type reconciler struct {
	*controller.Base
	pods     controller.Pods
	memories controller.StateCache[memory]
}

// New returns the controller.
func New(env controller.Env) (reconcile.Reconciler, error) {
	r := &reconciler{Base: controller.NewBase(env, ownKind.Kind)}
	r.pods = r.FollowPods(items.StripPod)
	watches := []controller.Watch{
		{Object: stored.New(ownKind.Kind), MapFunc: controller.EnqueueSelf, Filter: r.SkipOwnProgress()},
		r.WatchQuotas(),
	}
	watches = append(watches, r.WatchPolicies()...)
	dependents := []client.Object{&appsv1.ControllerRevision{}}
	for _, kind := range workloadKinds {
		dependents = append(dependents, kind.object)
	}
	for _, object := range dependents {
		if err := ownership.Index(context.Background(), env.Indexer, object); err != nil {
			return nil, err
		}
		watches = append(watches,
			controller.Watch{Object: object, MapFunc: controller.EnqueueOwner(ownKind)},
			controller.Watch{Object: object, MapFunc: r.possibleAdopters, Filter: newOrphans})
	}
	return r, env.Watch(watches...)
}

// newOrphans accepts the events after which an object may need to be adopted.
var newOrphans = predicate.Funcs{
	CreateFunc: func(e event.CreateEvent) bool { return !e.IsInInitialList && isOrphan(e.Object) },
	UpdateFunc: func(e event.UpdateEvent) bool {
		return isOrphan(e.ObjectNew) &&
			(!isOrphan(e.ObjectOld) || !maps.Equal(e.ObjectOld.GetLabels(), e.ObjectNew.GetLabels()))
	},
	DeleteFunc: func(event.DeleteEvent) bool { return false },
}

func isOrphan(object metav1.Object) bool { return metav1.GetControllerOfNoCopy(object) == nil }

// possibleAdopters returns every UnitedDeployment that could adopt the object.
func (r *reconciler) possibleAdopters(ctx context.Context, orphan client.Object) []reconcile.Request {
	return r.Matching(ctx, client.InNamespace(orphan.GetNamespace()))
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
		return r.Finalize(ctx, cached,
			controller.Finalizer{Name: v1alpha1.FinalizerClaimRetention, Run: r.settleClaims})
	}

	return controller.Steps[*snapshot, *actions]{
		Observe: func() (*snapshot, time.Duration, error) { return r.observe(ctx, cached) },
		Plan:    plan,
		Check: func(s *snapshot, a *actions) controller.CacheCheck {
			inherited := s.ud.Status.Rollout != nil || s.stored.Recorded()
			return controller.CacheCheck{Inherited: inherited, Writes: a.changesAnything(s), Scopes: s.scopes}
		},
		Apply: func(s *snapshot, a *actions) (requeue.Time, error) {
			err := r.apply(ctx, s, a)
			return a.requeue, err
		},
	}.Run(ctx, r.Base, cached)
}

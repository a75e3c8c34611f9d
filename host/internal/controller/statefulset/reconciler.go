// Package statefulset runs pods with stable names and storage, and updates them
// in the order and at the pace that the strategies choose.
package statefulset

import (
	"context"
	"fmt"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/util/requeue"
)

var ownKind = v1alpha1.GroupVersion.WithKind(v1alpha1.KindStatefulSet)

type reconciler struct {
	*controller.Base
	memories controller.StateCache[memory]
	// watchNodes starts that watch when the first set lists a plugin or governs drains.
	watchNodes func() error
}

// New returns the controller.
func New(env controller.Env) (reconcile.Reconciler, error) {
	r := &reconciler{Base: controller.NewBase(env, ownKind.Kind)}
	for _, object := range []client.Object{&corev1.Pod{}, &appsv1.ControllerRevision{}} {
		if err := ownership.Index(context.Background(), env.Indexer, object); err != nil {
			return nil, err
		}
	}
	err := env.Indexer.IndexField(context.Background(), &corev1.PersistentVolumeClaim{}, labelSet,
		func(claim client.Object) []string { return []string{claim.GetLabels()[labelSet]} })
	if err != nil {
		return nil, fmt.Errorf("index claims by set: %w", err)
	}
	r.watchNodes = sync.OnceValue(func() error {
		return env.Watch(controller.Watch{Object: &corev1.Node{}, MapFunc: r.nodeFollowers, Filter: nodes.Changed})
	})
	return r, env.Watch(append(r.WatchBudgets(),
		controller.Watch{Object: stored.New(ownKind.Kind), MapFunc: controller.EnqueueSelf},
		r.WatchQuotas(),
		controller.Watch{Object: &appsv1.ControllerRevision{}, MapFunc: controller.EnqueueOwner(ownKind)},
		controller.Watch{Object: &corev1.Pod{}, MapFunc: claimant, Filter: r.noteDepartures()},
		controller.Watch{Object: &corev1.PersistentVolumeClaim{}, MapFunc: claimant, Filter: r.noteDepartures()},
	)...)
}

// setOf names the set that a pod or claim belongs to, or that could adopt it.
func setOf(object client.Object) (types.NamespacedName, bool) {
	name := object.GetLabels()[labelSet]
	if pod, ok := object.(*corev1.Pod); ok {
		switch owner := metav1.GetControllerOfNoCopy(pod); {
		case owner == nil:
			name = stem(pod.Name)
		case owner.Kind == ownKind.Kind && owner.APIVersion == ownKind.GroupVersion().String():
			name = owner.Name
		}
	}
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: name}, name != ""
}

// claimant is the Keys of pods and claims.
func claimant(_ context.Context, object client.Object) []reconcile.Request {
	if name, ok := setOf(object); ok {
		return []reconcile.Request{{NamespacedName: name}}
	}
	return nil
}

// noteDepartures accepts every event. An object that leaves the cache without
// having been deleted may only have lost its label, so its set must look for it.
func (r *reconciler) noteDepartures() predicate.Predicate {
	return predicate.Funcs{DeleteFunc: func(e event.DeleteEvent) bool {
		if name, ok := setOf(e.Object); ok && e.Object.GetDeletionTimestamp() == nil {
			if memory := r.memories.Find(name); memory != nil {
				memory.search.Store(true)
			}
		}
		return true
	}}
}

func (r *reconciler) nodeFollowers(context.Context, client.Object) []reconcile.Request {
	return r.memories.Where(func(m *memory) bool { return m.followsNodes.Load() })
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
		return r.Finalize(ctx, cached, r.UndoPreparations(), r.StopGoverning(),
			controller.Finalizer{Name: v1alpha1.FinalizerClaimRetention, Run: r.settleClaims})
	}

	memory := r.memories.Of(request.NamespacedName, cached.GetUID())
	return controller.Steps[*snapshot, *actions]{
		Observe: func() (*snapshot, time.Duration, error) { return r.observe(ctx, cached, memory) },
		Plan:    plan,
		Check: func(s *snapshot, a *actions) controller.CacheCheck {
			inherited := s.set.Status.ObservedGeneration > 0 || s.begun
			return controller.CacheCheck{Inherited: inherited, Writes: a.changesAnything(s), Scopes: s.scopes}
		},
		Apply: func(s *snapshot, a *actions) (requeue.Time, error) {
			next := a.status.Rollout
			steered := len(s.plugins) > 0 && next != nil && next.Phase != v1alpha1.RolloutComplete
			memory.followsNodes.Store(steered || s.governsDrains())
			err := r.apply(ctx, s, a, memory)
			return a.requeue, err
		},
		KeepsDeadlines: true,
	}.Run(ctx, r.Base, cached)
}

package podset

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/util/requeue"
)

// Reconciler is the shared part of a kind's controller.
type Reconciler struct {
	*controller.Base
	kind     *Kind
	memories controller.StateCache[memory]
	// watchNodes starts that watch when the first set needs nodes.
	watchNodes func() error
}

// NewReconciler asks for the indexes and watches of a kind.
func NewReconciler(env controller.Env, kind *Kind) (*Reconciler, error) {
	r := &Reconciler{Base: controller.NewBase(env, kind.Kind), kind: kind}
	for _, object := range []client.Object{&corev1.Pod{}, &appsv1.ControllerRevision{}} {
		if err := ownership.Index(context.Background(), env.Indexer, object); err != nil {
			return nil, err
		}
	}
	err := env.Indexer.IndexField(context.Background(), &corev1.PersistentVolumeClaim{}, kind.ClaimLabel,
		func(claim client.Object) []string { return []string{claim.GetLabels()[kind.ClaimLabel]} })
	if err != nil {
		return nil, fmt.Errorf("index claims by set: %w", err)
	}
	r.watchNodes = sync.OnceValue(func() error {
		return env.Watch(controller.Watch{Object: &corev1.Node{}, MapFunc: r.nodeFollowers, Filter: nodes.Changed})
	})
	return r, env.Watch(append(slices.Concat(r.WatchBudgets(), r.WatchPolicies()),
		controller.Watch{Object: stored.New(kind.Kind), MapFunc: controller.EnqueueSelf},
		r.WatchQuotas(),
		controller.Watch{Object: &appsv1.ControllerRevision{}, MapFunc: controller.EnqueueOwner(kind.GroupVersionKind)},
		controller.Watch{Object: &corev1.Pod{}, MapFunc: r.claimant, Filter: r.noteDepartures()},
		controller.Watch{Object: &corev1.PersistentVolumeClaim{}, MapFunc: r.claimant, Filter: r.noteDepartures()},
	)...)
}

// setOf names the set that a pod or claim belongs to, or that could adopt it.
func (r *Reconciler) setOf(object client.Object) (types.NamespacedName, bool) {
	name := object.GetLabels()[r.kind.ClaimLabel]
	if pod, ok := object.(*corev1.Pod); ok {
		switch owner := metav1.GetControllerOfNoCopy(pod); {
		case owner == nil:
			name = Stem(pod.Name)
		case owner.Kind == r.kind.Kind && owner.APIVersion == r.kind.GroupVersion().String():
			name = owner.Name
		}
	}
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: name}, name != ""
}

// claimant is the MapFunc of pods and claims.
func (r *Reconciler) claimant(_ context.Context, object client.Object) []reconcile.Request {
	if name, ok := r.setOf(object); ok {
		return []reconcile.Request{{NamespacedName: name}}
	}
	return nil
}

// noteDepartures accepts every event. An object that leaves the cache without
// having been deleted may only have lost its label, so its set must look for it.
func (r *Reconciler) noteDepartures() predicate.Predicate {
	return predicate.Funcs{DeleteFunc: func(e event.DeleteEvent) bool {
		if name, ok := r.setOf(e.Object); ok && e.Object.GetDeletionTimestamp() == nil {
			if memory := r.memories.Find(name); memory != nil {
				memory.search.Store(true)
			}
		}
		return true
	}}
}

func (r *Reconciler) nodeFollowers(context.Context, client.Object) []reconcile.Request {
	return r.memories.Where(func(m *memory) bool { return m.followsNodes.Load() })
}

// Dismiss forgets a set that is gone or is being deleted, and runs its finalizers, with any that its kind adds.
func (r *Reconciler) Dismiss(
	ctx context.Context, name types.NamespacedName, cached *unstructured.Unstructured, more ...controller.Finalizer,
) (reconcile.Result, error) {
	r.Forget(name)
	r.memories.Forget(name)
	return r.Finalize(ctx, cached, append([]controller.Finalizer{r.UndoPreparations(), r.StopGoverning()}, more...)...)
}

// Steps is one reconcile of a set whose status has type S.
type Steps[S any] struct {
	// Snapshot has only the set and its policy. Run fills in the rest before it calls Plan.
	Snapshot *Snapshot
	// Plan returns the writes and the whole next status.
	Plan func(context.Context, *strategy.Engine) (*Actions, *S, error)

	// Stored is the set's status. Shared and Collisions return parts of a status.
	Stored     *S
	Shared     func(*S) *v1alpha1.WorkloadStatus
	Collisions func(*S) *int32
	// OnlyProgress reports whether no later reconcile relies on what differs between two statuses.
	OnlyProgress func(stored, next *S) bool
}

// Run reconciles the set.
func (steps *Steps[S]) Run(ctx context.Context, r *Reconciler, cached client.Object) (reconcile.Result, error) {
	memory := r.memories.Of(client.ObjectKeyFromObject(cached), cached.GetUID())
	var next *S
	return controller.Steps[*Snapshot, *Actions]{
		Observe: func() (*Snapshot, time.Duration, error) {
			wait, err := r.observe(ctx, steps.Snapshot, memory)
			return steps.Snapshot, wait, err
		},
		Plan: func(ctx context.Context, engine *strategy.Engine, _ *Snapshot) (a *Actions, err error) {
			a, next, err = steps.Plan(ctx, engine)
			return a, err
		},
		Check: func(s *Snapshot, a *Actions) controller.CacheCheck {
			return controller.CacheCheck{
				Inherited: s.Observed.ObservedGeneration > 0 || s.begun, Scopes: s.scopes,
				Writes: a.changesAnything(s, !equality.Semantic.DeepEqual(next, steps.Stored)),
			}
		},
		Apply: func(s *Snapshot, a *Actions) (requeue.Time, error) {
			settled := a.Status.Rollout == nil || a.Status.Rollout.Phase == v1alpha1.RolloutComplete
			memory.followsNodes.Store((s.hasPlugins() && (!settled || s.NeedsNodes())) || s.GovernsDrains())
			err := steps.apply(ctx, r, a, next, memory)
			return a.Requeue, err
		},
		KeepsDeadlines: true,
	}.Run(ctx, r.Base, cached)
}

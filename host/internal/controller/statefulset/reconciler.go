// Package statefulset runs pods with stable names and storage, and updates them
// in the order and at the pace that the strategies choose.
package statefulset

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/stored"
)

var ownKind = v1alpha1.GroupVersion.WithKind(v1alpha1.KindStatefulSet)

var kind = &podset.Kind{GroupVersionKind: ownKind, ClaimLabel: labelSet, PodLabel: appsv1.StatefulSetPodNameLabel}

type reconciler struct{ *podset.Reconciler }

// New returns the controller.
func New(env controller.Env) (reconcile.Reconciler, error) {
	shared, err := podset.NewReconciler(env, kind)
	return &reconciler{shared}, err
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cached, set := stored.New(ownKind.Kind), &v1alpha1.StatefulSet{}
	alive, err := r.Load(ctx, request.NamespacedName, cached)
	if err != nil {
		return reconcile.Result{}, err
	}
	if !alive {
		return r.Dismiss(ctx, request.NamespacedName, cached,
			controller.Finalizer{Name: v1alpha1.FinalizerClaimRetention, Run: r.settleClaims})
	}
	s := newSnapshot(set, stored.Decode(cached, set), r.Clock.Now())
	steps := podset.Steps[v1alpha1.StatefulSetStatus]{
		Snapshot: s.Snapshot, Plan: s.plan, Stored: &set.Status, OnlyProgress: onlyProgress,
		Shared:     func(s *v1alpha1.StatefulSetStatus) *v1alpha1.WorkloadStatus { return &s.WorkloadStatus },
		Collisions: func(s *v1alpha1.StatefulSetStatus) *int32 { return &s.CollisionCount },
	}
	return steps.Run(ctx, r.Reconciler, cached)
}

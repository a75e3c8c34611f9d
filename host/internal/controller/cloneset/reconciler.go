// Package cloneset runs interchangeable pods. It updates and removes them in the order and at the pace that the
// strategies choose.
//
// Pods have no identity, so the plan counts them. A pod beyond the replicas is one of three things:
//
//   - the named successor of a pod that is to be deleted or drained (plan_replace.go and plan_drain.go);
//   - part of the rollout's surge, whose size is in status (plan_update.go); or
//   - due to be scaled away (plan_remove.go).
package cloneset

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/stored"
)

var ownKind = v1alpha1.GroupVersion.WithKind(v1alpha1.KindCloneSet)

var kind = &podset.Kind{
	GroupVersionKind: ownKind, ClaimLabel: labelSet, PodLabel: v1alpha1.LabelInstanceID, Interchangeable: true,
}

type reconciler struct{ *podset.Reconciler }

// New returns the controller.
func New(env controller.Env) (reconcile.Reconciler, error) {
	shared, err := podset.NewReconciler(env, kind)
	return &reconciler{shared}, err
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cached, set := stored.New(ownKind.Kind), &v1alpha1.CloneSet{}
	alive, err := r.Load(ctx, request.NamespacedName, cached)
	if err != nil {
		return reconcile.Result{}, err
	}
	if !alive {
		return r.Dismiss(ctx, request.NamespacedName, cached)
	}
	s := newSnapshot(set, stored.Decode(cached, set), r.Clock.Now())
	steps := podset.Steps[v1alpha1.CloneSetStatus]{
		Snapshot: s.Snapshot, Plan: s.plan, Stored: &set.Status, OnlyProgress: onlyProgress,
		Shared:     func(s *v1alpha1.CloneSetStatus) *v1alpha1.WorkloadStatus { return &s.WorkloadStatus },
		Collisions: func(s *v1alpha1.CloneSetStatus) *int32 { return &s.CollisionCount },
	}
	return steps.Run(ctx, r.Reconciler, cached)
}

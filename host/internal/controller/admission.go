package controller

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/quota"
)

// Admission returns the server that a plan asks for a dry run before it deletes or updates a pod.
func (b *Base) Admission(ctx context.Context, workload client.Object, now time.Time) *admission.Server {
	return admission.NewServer(ctx, b.Client, b.Live, workload.GetNamespace(), &b.stateOf(workload).refusals, now)
}

// Quotas returns the ResourceQuotas of a workload's namespace. Until the stored rollout is
// complete, WatchQuotas queues the workload whenever one of those quotas changes.
func (b *Base) Quotas(
	ctx context.Context, workload client.Object, r *v1alpha1.Rollout,
) ([]corev1.ResourceQuota, error) {
	b.stateOf(workload).awaitsQuota.Store(r != nil && r.Phase != v1alpha1.RolloutComplete)
	return quota.List(ctx, b.Cache, workload.GetNamespace())
}

// WatchQuotas is the watch of a controller that calls Quotas.
func (b *Base) WatchQuotas() Watch {
	waiting := func(_ context.Context, changed client.Object) []reconcile.Request {
		return b.states.WhereIn(changed.GetNamespace(), func(s *workloadState) bool { return s.awaitsQuota.Load() })
	}
	return Watch{Object: &corev1.ResourceQuota{}, MapFunc: waiting}
}

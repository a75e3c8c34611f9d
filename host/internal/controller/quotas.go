package controller

import (
	"context"
	"slices"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/quota"
)

// Quotas returns those of a workload's namespace. Until its stored rollout is complete,
// a change to any of them queues another pass, if WatchQuotas has been started.
func (b *Base) Quotas(
	ctx context.Context, workload client.Object, r *v1alpha1.Rollout,
) ([]corev1.ResourceQuota, error) {
	waits := b.awaitsQuota.Of(client.ObjectKeyFromObject(workload), workload.GetUID())
	waits.Store(r != nil && r.Phase != v1alpha1.RolloutComplete)
	return quota.List(ctx, b.Cache, workload.GetNamespace())
}

// WatchQuotas is the watch of a controller that calls Quotas.
func (b *Base) WatchQuotas() Watch {
	waiting := func(_ context.Context, changed client.Object) []reconcile.Request {
		return slices.DeleteFunc(b.awaitsQuota.Where((*atomic.Bool).Load), func(r reconcile.Request) bool {
			return r.Namespace != changed.GetNamespace()
		})
	}
	return Watch{Object: &corev1.ResourceQuota{}, Keys: waiting}
}

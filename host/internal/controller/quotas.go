package controller

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/admission"
	"tack.dev/tack/host/internal/quota"
)

// admissionState is what the base keeps for a workload whose pods it replaces.
type admissionState struct {
	awaitsQuota atomic.Bool
	refusals    admission.Refusals
}

func (b *Base) admissionOf(workload client.Object) *admissionState {
	return b.admissions.Of(client.ObjectKeyFromObject(workload), workload.GetUID())
}

// Admission returns what one pass asks before it takes a pod of the workload.
func (b *Base) Admission(ctx context.Context, workload client.Object, now time.Time) *admission.Server {
	return admission.NewServer(ctx, b.Client, b.Live, workload.GetNamespace(), &b.admissionOf(workload).refusals, now)
}

// Quotas returns those of a workload's namespace. Until its stored rollout is complete,
// a change to any of them queues another pass, if WatchQuotas has been started.
func (b *Base) Quotas(
	ctx context.Context, workload client.Object, r *v1alpha1.Rollout,
) ([]corev1.ResourceQuota, error) {
	b.admissionOf(workload).awaitsQuota.Store(r != nil && r.Phase != v1alpha1.RolloutComplete)
	return quota.List(ctx, b.Cache, workload.GetNamespace())
}

// WatchQuotas is the watch of a controller that calls Quotas.
func (b *Base) WatchQuotas() Watch {
	waiting := func(_ context.Context, changed client.Object) []reconcile.Request {
		all := b.admissions.Where(func(s *admissionState) bool { return s.awaitsQuota.Load() })
		return slices.DeleteFunc(all, func(r reconcile.Request) bool {
			return r.Namespace != changed.GetNamespace()
		})
	}
	return Watch{Object: &corev1.ResourceQuota{}, Keys: waiting}
}

package controller

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/util/requeue"
)

// RetainsClaims reports whether a workload has the finalizer that Finalize serves.
func RetainsClaims(workload client.Object) bool {
	return slices.Contains(workload.GetFinalizers(), v1alpha1.FinalizerClaimRetention)
}

// Finalize reconciles a workload that is gone or being deleted. If the deletion waits for the
// claim retention policy, Finalize calls settleClaims and then removes the finalizer. It reads the
// workload from the API server, because the last edit of the policy may not be in the cache.
func (b *Base) Finalize(
	ctx context.Context, cached client.Object, settleClaims func(context.Context, *unstructured.Unstructured) error,
) (reconcile.Result, error) {
	if !RetainsClaims(cached) {
		return reconcile.Result{}, nil
	}
	live := stored.New(b.kind)
	err := b.Live.Get(ctx, client.ObjectKeyFromObject(cached), live)
	if err != nil || live.GetDeletionTimestamp() == nil || !RetainsClaims(live) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	err = settleClaims(ctx, live)
	if err == nil {
		_, err = b.UntrackedWriter().SetFinalizer(ctx, live,
			live.GetResourceVersion(), v1alpha1.FinalizerClaimRetention, false)
	}
	// This reconcile writes no status, so an event says what holds up the deletion.
	if cause := Summarize(err); cause != "" {
		status.Emit(b.Events, cached, status.Event{Warning: true, Reason: "FinalizeFailed", Message: cause})
	}
	return b.Result(requeue.Time{}, err)
}

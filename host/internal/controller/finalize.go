package controller

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/util/requeue"
)

// errNotYet is the result of a finalizer that is waiting for its work to end.
var errNotYet = errors.New("the work has not ended")

// RetainsClaims reports whether a workload has the finalizer of the claim retention policy.
func RetainsClaims(workload client.Object) bool {
	return slices.Contains(workload.GetFinalizers(), v1alpha1.FinalizerClaimRetention)
}

// Finalizer is the work that a workload's deletion waits for, if the workload has the finalizer of that name.
type Finalizer struct {
	Name string
	Run  func(ctx context.Context, live *unstructured.Unstructured) error
}

// Finalize reconciles a workload that is gone or being deleted. It runs each of the finalizers that the
// workload has, and then removes it. It reads the workload from the API server, because the last edit of
// a policy may not be in the cache.
func (b *Base) Finalize(ctx context.Context, cached client.Object, all ...Finalizer) (reconcile.Result, error) {
	for _, f := range all {
		if !slices.Contains(cached.GetFinalizers(), f.Name) {
			continue
		}
		err := b.finalize(ctx, cached, f)
		if errors.Is(err, errNotYet) {
			return reconcile.Result{RequeueAfter: actionPoll}, nil
		}
		if err != nil {
			// This reconcile writes no status, so an event says what holds up the deletion.
			if cause := Summarize(err); cause != "" {
				status.Emit(b.Events, cached, status.Event{Warning: true, Reason: "FinalizeFailed", Message: cause})
			}
			return b.Result(requeue.Time{}, err)
		}
	}
	return reconcile.Result{}, nil
}

func (b *Base) finalize(ctx context.Context, cached client.Object, f Finalizer) error {
	// A write that lands late could take a pod after its undo, or leave a label or a budget for good.
	if b.writes.InDoubt(client.ObjectKeyFromObject(cached)) {
		return errNotYet
	}
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(b.descriptor().GroupVersionKind)
	err := b.Live.Get(ctx, client.ObjectKeyFromObject(cached), live)
	if err != nil || live.GetDeletionTimestamp() == nil || !slices.Contains(live.GetFinalizers(), f.Name) {
		return client.IgnoreNotFound(err)
	}
	if err := f.Run(ctx, live); err != nil {
		return err
	}
	_, err = b.UntrackedWriter().SetFinalizer(ctx, live, live.GetResourceVersion(), f.Name, false)
	return err
}

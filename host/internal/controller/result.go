package controller

import (
	"context"
	"errors"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/alarm"
	"tack.dev/tack/host/internal/status"
)

// A failed pass is repeated after firstRetry, doubling to maxRetry.
const (
	firstRetry = 50 * time.Millisecond
	maxRetry   = 30 * time.Second
)

// failureRetry is the longest wait after a failed write while a timer runs.
const failureRetry = 5 * time.Second

// NewBackoff returns what spaces the repeats of a failing pass.
func NewBackoff() workqueue.TypedRateLimiter[reconcile.Request] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, maxRetry)
}

// Postpone ends a pass that has no snapshot to plan on, because reading failed or
// else because the caches need up to wait to catch up.
func (b *Base) Postpone(ctx context.Context, workload client.Object, wait time.Duration, err error) (reconcile.Result, error) {
	if err == nil {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	if cause := Summarize(err); cause != "" && ctx.Err() == nil {
		status.Emit(b.Events, workload, status.Event{Warning: true, Reason: v1alpha1.ReasonReadFailed, Message: cause})
		err = errors.Join(err, b.reportUnread(ctx, workload, cause))
	}
	return b.Result(alarm.Alarm{}, err)
}

// Result turns the end of a pass into what the work queue needs. A write that
// lost a race is no failure: the next pass sees who won.
func (b *Base) Result(next alarm.Alarm, err error) (reconcile.Result, error) {
	now := b.Clock.Now()
	if err != nil {
		if !IsStale(err) {
			return reconcile.Result{}, err
		}
		next.Set(now.Add(time.Second))
	}
	return reconcile.Result{RequeueAfter: next.After(now)}, nil
}

// PunctualResult is Result for a workload with deadlines, which the back-off of
// one failing write must not make it miss.
func (b *Base) PunctualResult(ctx context.Context, next alarm.Alarm, err error) (reconcile.Result, error) {
	result, err := b.Result(next, err)
	if err != nil && !next.At().IsZero() {
		log.FromContext(ctx).Error(err, "A write failed")
		return reconcile.Result{RequeueAfter: min(next.After(b.Clock.Now()), failureRetry)}, nil
	}
	return result, err
}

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
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/util/requeue"
)

// Steps is the skeleton of every kind's reconcile. S is the kind's snapshot, and P its plan.
type Steps[S, P any] struct {
	// Observe reads the caches into a snapshot. If the caches do not show the last reconcile's
	// writes yet, it returns how long to wait for them at most.
	Observe func() (S, time.Duration, error)
	// Plan decides what to do. It has no client and no clock.
	Plan func(context.Context, *strategy.Engine, S) (P, error)
	// Check describes a plan for Base.catchUp. A kind that reads from the API server leaves it nil.
	Check func(S, P) CacheCheck
	// Apply makes the plan's writes, and returns when the plan wants the next reconcile.
	Apply func(S, P) (requeue.Time, error)
	// KeepsDeadlines stops the back-off after a failed write from delaying that next reconcile.
	KeepsDeadlines bool
}

// Run reconciles a workload that was read from the cache.
func (steps Steps[S, P]) Run(ctx context.Context, b *Base, workload client.Object) (reconcile.Result, error) {
	snapshot, wait, err := steps.Observe()
	if err != nil || wait > 0 {
		return b.postpone(ctx, workload, wait, err)
	}
	plan, err := steps.Plan(ctx, b.Engine, snapshot)
	if err != nil {
		return reconcile.Result{}, err
	}
	if steps.Check != nil && !b.stateOf(workload).catchUp.caughtUp {
		wait, err := b.catchUp(ctx, workload, steps.Check(snapshot, plan))
		if err != nil || wait > 0 {
			return b.postpone(ctx, workload, wait, err)
		}
	}
	next, err := steps.Apply(snapshot, plan)
	result, err := b.Result(next, err)
	if err != nil && steps.KeepsDeadlines && !next.At().IsZero() {
		log.FromContext(ctx).Error(err, "A write failed")
		return reconcile.Result{RequeueAfter: min(next.After(b.Clock.Now()), maxRetryBeforeDeadline)}, nil
	}
	return result, err
}

// A failed reconcile is retried after firstRetry, and then with twice the delay each time.
const (
	firstRetry             = 50 * time.Millisecond
	maxRetry               = 30 * time.Second
	maxRetryBeforeDeadline = 5 * time.Second
)

// NewBackoff returns the rate limiter for the retries of a failing reconcile.
func NewBackoff() workqueue.TypedRateLimiter[reconcile.Request] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, maxRetry)
}

// postpone ends a reconcile that cannot go on, because a read failed or because the caches need
// up to wait to catch up.
func (b *Base) postpone(
	ctx context.Context, workload client.Object, wait time.Duration, err error,
) (reconcile.Result, error) {
	if err == nil {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	if cause := Summarize(err); cause != "" && ctx.Err() == nil {
		status.Emit(b.Events, workload, status.Event{Warning: true, Reason: v1alpha1.ReasonReadFailed, Message: cause})
		err = errors.Join(err, b.reportReadFailure(ctx, workload, cause))
	}
	return b.Result(requeue.Time{}, err)
}

// Result turns the outcome of a reconcile into what the work queue needs. A write that lost a
// race is not a failure: the next reconcile sees who won.
func (b *Base) Result(next requeue.Time, err error) (reconcile.Result, error) {
	now := b.Clock.Now()
	if err != nil {
		if !IsStale(err) {
			return reconcile.Result{}, err
		}
		next.Set(now.Add(time.Second))
	}
	return reconcile.Result{RequeueAfter: next.After(now)}, nil
}

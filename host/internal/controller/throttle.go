package controller

import (
	"context"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// A reconcile looks at every member, and a rollout changes each member several times. So a
// reconcile for every change would cost the square of the workload's size. A pause in proportion
// to the size limits a busy workload to a fixed share of a core, and does not delay a small one.
// The pause grows up to 5,000 members, which is the most nodes that Kubernetes supports.
const (
	pausePerMember = 300 * time.Microsecond
	maxPause       = 5000 * pausePerMember
)

type membersKey struct{}

// RecordSize notes how many pods or nodes this reconcile has to look at.
func RecordSize(ctx context.Context, members int) {
	if size, ok := ctx.Value(membersKey{}).(*int); ok {
		*size = max(*size, members)
	}
}

// ThrottledQueue is a work queue that pauses each workload after a reconcile, for a time that follows
// the size given to RecordSize. Changes that arrive during the pause share the next reconcile. A change
// that arrives after the pause waits for nothing, and no worker is blocked.
type ThrottledQueue struct {
	priorityqueue.PriorityQueue[reconcile.Request]

	// sizes has an entry from the end of a reconcile until Done.
	sizes sync.Map
}

// Wrap returns a reconciler whose calls to RecordSize reach the queue.
func (q *ThrottledQueue) Wrap(r reconcile.Reconciler) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		var size int
		result, err := r.Reconcile(context.WithValue(ctx, membersKey{}, &size), request)
		q.sizes.Store(request, size)
		return result, err
	})
}

// Done allows the next reconcile of a workload once its pause is over.
func (q *ThrottledQueue) Done(request reconcile.Request) {
	stored, _ := q.sizes.LoadAndDelete(request)
	if size, _ := stored.(int); size > 0 {
		pause := min(time.Duration(size)*pausePerMember, maxPause)
		time.AfterFunc(pause, func() { q.PriorityQueue.Done(request) })
		return
	}
	q.PriorityQueue.Done(request)
}

package controller

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestLargeObjectsRestBetweenPasses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sizes := map[string]int{"empty": 0, "large": 1000, "huge": 1e6}
		q := &ThrottledQueue{PriorityQueue: priorityqueue.New[reconcile.Request]("")}
		start, passes := time.Now(), map[string][]time.Duration{}
		r := q.Wrap(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			RecordSize(ctx, sizes[request.Name])
			passes[request.Name] = append(passes[request.Name], time.Since(start))
			return reconcile.Result{}, nil
		}))
		go func() {
			for request, closed := q.Get(); !closed; request, closed = q.Get() {
				_, _ = r.Reconcile(t.Context(), request)
				q.Done(request)
			}
		}()

		const ms = time.Millisecond
		for _, pause := range []time.Duration{10 * ms, 10 * ms, 4980 * ms, time.Minute} {
			for name := range sizes {
				q.Add(reconcile.Request{NamespacedName: types.NamespacedName{Name: name}})
			}
			time.Sleep(pause)
		}
		q.ShutDown()
		synctest.Wait()
		for name, want := range map[string][]time.Duration{
			"empty": {0, 10 * ms, 20 * ms, 5000 * ms},
			"large": {0, 1000 * pausePerMember, 5000 * ms},
			"huge":  {0, maxPause, 5000 * ms},
		} {
			if !slices.Equal(passes[name], want) {
				t.Errorf("%s has passes at %v, want %v", name, passes[name], want)
			}
		}
	})
}

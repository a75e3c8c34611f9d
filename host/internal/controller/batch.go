package controller

import (
	"context"
	"errors"
	"sync"
)

// maxInFlight bounds the writes that one reconcile has in flight. Hundreds at once would overflow the manager's
// queues in the API server, which then answers 429 and asks for a second's delay.
const maxInFlight = 32

type inOrderKey struct{}

// InOrder returns a context under which the writes of a batch are made one after
// another, on the caller's goroutine, so that a run can be repeated exactly.
func InOrder(ctx context.Context) context.Context { return context.WithValue(ctx, inOrderKey{}, true) }

// SlowStart calls write for each item, in parallel batches of 1, 2, 4 and so on.
// It stops after a batch with an error, as the rest would likely fail alike.
func SlowStart[T any](ctx context.Context, items []T, write func(T) error) error {
	for size := 1; len(items) > 0; size *= 2 {
		batch := items[:min(size, len(items))]
		if err := InParallel(ctx, batch, write); err != nil {
			return err
		}
		items = items[len(batch):]
	}
	return nil
}

// InParallel calls write for every item in parallel, and joins the errors in order.
func InParallel[T any](ctx context.Context, items []T, write func(T) error) error {
	errs := make([]error, len(items))
	if ctx.Value(inOrderKey{}) != nil {
		for i, item := range items {
			errs[i] = write(item)
		}
		return errors.Join(errs...)
	}
	inFlight := make(chan struct{}, maxInFlight)
	var group sync.WaitGroup
	for i, item := range items {
		inFlight <- struct{}{}
		group.Go(func() {
			errs[i] = write(item)
			<-inFlight
		})
	}
	group.Wait()
	return errors.Join(errs...)
}

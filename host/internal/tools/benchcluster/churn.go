package main

import (
	"context"
	"errors"
)

// churn has each contender in turn make many StatefulSets ready, which are then deleted.
func (b *bench) churn(ctx context.Context) error {
	controllers, err := b.startNative(ctx)
	if err != nil {
		return err
	}
	native, err := b.churnAndEnd(ctx, controllers)
	if err != nil {
		return err
	}
	manager, err := b.startTack(ctx)
	if err != nil {
		return err
	}
	tack, err := b.churnAndEnd(ctx, manager)
	if err != nil {
		return err
	}
	b.table.times(rowChurn, tack, native, 1.1)
	b.table.add(rowChurn, "writes a set", tack.writes/float64(b.sets), native.writes/float64(b.sets), "", true)
	return nil
}

// churnAndEnd returns the median cost of a few rounds, and ends the contender.
func (b *bench) churnAndEnd(ctx context.Context, c *contender) (cost, error) {
	// The contender has started once it has made a set ready.
	first, err := b.launch(ctx, c, c.statefulSet, 1, 1)
	if err != nil {
		return cost{}, err
	}
	costs := make([]cost, b.rounds)
	for i := range costs {
		if costs[i], err = b.comeAndGo(ctx, c, rowChurn, b.sets); err != nil {
			return cost{}, err
		}
	}
	return median(costs), first.retire(ctx)
}

// comeAndGo measures the life of some StatefulSets of one pod, which are deleted once all are ready.
func (b *bench) comeAndGo(ctx context.Context, c *contender, name string, size int) (cost, error) {
	return b.measure(ctx, c, name, func() error {
		f, err := b.launch(ctx, c, c.statefulSet, size, 1)
		if err != nil {
			return err
		}
		return errors.Join(f.verify(ctx, firstImage), f.remove(ctx))
	})
}

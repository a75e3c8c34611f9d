package main

import (
	"context"
	"fmt"
	"slices"
)

// daemonRun is what a contender needed to roll a daemon on every node.
type daemonRun struct {
	cost
	// peak is the most MiB that the contender had resident, from its start to the end of the rollouts.
	peak float64
}

// manyNodes rolls a daemon on the nodes that the cluster has, adds nodes, and rolls one again.
func (b *bench) manyNodes(ctx context.Context) error {
	few, many := b.firstNodes(), b.nodes
	tackFew, nativeFew, err := b.rollBothDaemons(ctx, few)
	if err != nil {
		return err
	}
	b.say("Growing the cluster to %d nodes.", many)
	// The cluster limits the time of each call.
	for some := range slices.Chunk(nodes(many)[few:], nodeCount) {
		if err := b.cluster.AddNodes(ctx, some...); err != nil {
			return err
		}
	}
	tack, native, err := b.rollBothDaemons(ctx, many)
	if err != nil {
		return err
	}
	// The CPU may grow a fifth faster than the nodes.
	b.table.grows(rowManyNodes, fmt.Sprintf("CPU for %d and %d nodes, s", few, many),
		growth{tackFew.cpu, tack.cpu}, growth{nativeFew.cpu, native.cpu}, float64(6*many)/float64(5*few))
	b.table.under(rowManyNodes, "MiB at the peak", tack.peak, native.peak, 300)
	b.table.against(rowManyNodes, "CPU, s", tack.cpu, native.cpu, "native", native.cpu, 1)
	b.table.times(rowManyNodes, tack.cost, native.cost, 1)
	b.table.atMost(rowManyNodes, "writes a pod", tack.writes/float64(many), native.writes/float64(many), 2.15)
	return nil
}

func (b *bench) rollBothDaemons(ctx context.Context, nodes int) (tack, native daemonRun, err error) {
	manager, err := b.startTack(ctx)
	if err != nil {
		return tack, native, err
	}
	if tack, err = b.rollDaemon(ctx, manager, tackDaemon, nodes); err != nil {
		return tack, native, err
	}
	controllers, err := b.startNative(ctx)
	if err != nil {
		return tack, native, err
	}
	native, err = b.rollDaemon(ctx, controllers, nativeDaemon, nodes)
	return tack, native, err
}

// rollDaemon measures the rollouts of a new daemon, and then ends its contender.
func (b *bench) rollDaemon(ctx context.Context, c *contender, k *kind, nodes int) (run daemonRun, err error) {
	f, err := b.launch(ctx, c, k, 1, nodes)
	if err != nil {
		return run, err
	}
	b.say("%s runs a pod on each of %d nodes.", c.name, nodes)
	if run.cost, err = f.roll(ctx, fmt.Sprint(rowManyNodes, "-", nodes)); err != nil {
		return run, err
	}
	if run.peak, err = peakMemory(c.process.PID()); err != nil {
		return run, err
	}
	b.say("  Its peak was %.0f MiB.", run.peak)
	return run, f.retire(ctx)
}

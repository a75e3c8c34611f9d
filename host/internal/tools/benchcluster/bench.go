package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"tack.dev/tack/host/internal/kube/crds"
	"tack.dev/tack/host/internal/testing/testcluster"
)

const (
	nodeCount, zoneCount = 500, 5
	// fewNodes are enough for a run that has no daemon, and start sooner.
	fewNodes = 10
	// labelSmall marks smallPool of the nodes, for daemons that are to stay small.
	labelSmall = "example.com/small"
	smallPool  = 2

	// patience bounds every wait, with room for a machine that is busy.
	patience = 15 * time.Minute
)

// bench is the cluster, and the table so far.
type bench struct {
	options
	cluster *testcluster.Cluster
	api     dynamic.Interface
	started time.Time
	table   table
}

func newBench(ctx context.Context, o options) (*bench, error) {
	b := &bench{options: o, started: time.Now()}
	if _, err := readUsage(os.Getpid()); err != nil {
		return nil, fmt.Errorf("this needs Linux: %w", err)
	}
	count := o.firstNodes()
	b.say("Starting a cluster of %d nodes.", count)
	var err error
	b.cluster, err = testcluster.Start(ctx, testcluster.Options{
		CRDs: [][]byte{crds.YAML()},
		Controllers: []string{
			"-" + nativeStatefulSets, "-" + nativeDaemonSets, "-" + nativeDeployments, "-" + nativeReplicaSets,
			"resourcequota-controller",
		},
		FeatureGates: []string{"MaxUnavailableStatefulSet=true"},
		CurrentEtcd:  o.etcd36,
	})
	if err != nil {
		return nil, err
	}
	b.api, err = dynamic.NewForConfig(b.cluster.Config)
	if err == nil {
		err = b.cluster.AddNodes(ctx, nodes(count)...)
	}
	if err != nil {
		return nil, errors.Join(err, b.cluster.Stop())
	}
	return b, nil
}

// firstNodes returns the number of nodes that the cluster starts with.
func (o options) firstNodes() int {
	switch {
	case sets.New(rowClones, rowNeighbours, rowPlugins, rowQuota).HasAll(o.rows...):
		return fewNodes
	case sets.New(rowManyNodes).HasAll(o.rows...):
		return max(o.nodes/10, fewNodes)
	}
	return nodeCount
}

func nodes(count int) []testcluster.Node {
	list := make([]testcluster.Node, count)
	for i := range list {
		list[i] = testcluster.Node{Name: fmt.Sprintf("node-%03d", i), Labels: map[string]string{
			corev1.LabelTopologyZone: fmt.Sprint("zone-", i%zoneCount),
			labelSmall:               fmt.Sprint(i < smallPool),
		}}
	}
	return list
}

// say reports progress on standard error, which leaves the output to the table.
func (b *bench) say(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "%4.0f s  %s\n", time.Since(b.started).Seconds(), fmt.Sprintf(format, args...))
}

// await polls done until it returns true, or until the contender or the cluster has exited.
func (b *bench) await(ctx context.Context, c *contender, what string, done func(context.Context) (bool, error)) error {
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, patience, true,
		func(ctx context.Context) (bool, error) {
			if err := errors.Join(c.process.Err(), b.cluster.Err()); err != nil {
				return false, err
			}
			return done(ctx)
		})
	if err != nil {
		return fmt.Errorf("%s: wait for %s: %w", c.name, what, err)
	}
	return nil
}

// pause sleeps. It is only for measurements that cover a fixed time.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// each calls do for 0 to n-1, a few at a time.
func each(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i := range n {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}

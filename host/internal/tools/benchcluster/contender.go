package main

import (
	"context"
	"crypto/rand"

	"tack.dev/tack/host/internal/testing/testcluster"
	"tack.dev/tack/host/internal/testing/testcluster/playground"
	"tack.dev/tack/host/internal/testing/testcluster/shipped"
)

const (
	nativeStatefulSets = "statefulset-controller"
	nativeDaemonSets   = "daemonset-controller"
	nativeDeployments  = "deployment-controller"
	nativeReplicaSets  = "replicaset-controller"
)

// contender is a process that runs workloads, with no limit on its requests.
type contender struct {
	name string
	// user is the contender's name in the audit log.
	user    string
	process *testcluster.Process
	// pprof is the address at which the contender serves profiles, or empty.
	pprof string

	statefulSet *kind
}

// startTack starts the manager with all its controllers and the chart's rights.
func (b *bench) startTack(ctx context.Context, flags ...string) (*contender, error) {
	user, err := shipped.Manager(ctx, b.cluster, shipped.Namespace)
	if err != nil {
		return nil, err
	}
	c := &contender{name: "tack", user: user.Name, statefulSet: tackStatefulSet}
	if b.profiles != "" {
		c.pprof, err = b.cluster.ReserveAddress(ctx)
		if err != nil {
			return nil, err
		}
		flags = append(flags, "--pprof-bind-address", c.pprof)
	}
	c.process, err = b.cluster.Run(c.user, playground.Tack, append([]string{
		"manager", "--kubeconfig", user.Kubeconfig, "--plugin-dir", "bin/plugins",
		"--metrics-bind-address", "0", "--health-probe-bind-address", "0",
		"--pod-network", b.cluster.PodNetwork.String(),
	}, flags...)...)
	return c, err
}

// startNative starts a kube-controller-manager with just the StatefulSet and DaemonSet controllers.
func (b *bench) startNative(ctx context.Context) (*contender, error) {
	return b.startControllers(ctx, nativeStatefulSets, nativeDaemonSets)
}

func (b *bench) startControllers(ctx context.Context, controllers ...string) (c *contender, err error) {
	c = &contender{name: "native", user: "native-" + rand.Text()[:8], statefulSet: nativeStatefulSet}
	c.process, err = b.cluster.RunControllers(ctx, c.user, controllers...)
	return c, err
}

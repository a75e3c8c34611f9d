// Package playground runs the tack binary on a test cluster, as a user would. It
// is the setting of "make cluster" and "make demo".
package playground

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/testing/testcluster"
	"tack.dev/tack/host/internal/testing/testcluster/shipped"
)

// Tack is where make puts the binary, from the root of the checkout.
const Tack = "bin/tack"

// LabelCapacity says how a node is paid for: "spot" or "on-demand".
const LabelCapacity = "example.com/capacity"

// Playground is a cluster with nodes, Tack's CRDs and a running manager.
type Playground struct {
	*testcluster.Cluster

	// Manager is the process of "tack manager".
	Manager *testcluster.Process
	// ManagerUser is who the manager is to the API server.
	ManagerUser *testcluster.User
	// KubectlPath is where kubectl was found or installed.
	KubectlPath string
}

// Main runs a command's body and exits. Ctrl-C and the like cancel the body's
// context, so that it can stop its cluster before the prompt returns.
func Main(body func(context.Context) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := body(ctx)
	interrupted := ctx.Err() != nil
	stop()
	switch {
	case err == nil:
		os.Exit(0)
	case interrupted:
		fmt.Fprintln(os.Stderr, "Interrupted.")
	default:
		fmt.Fprintln(os.Stderr, "error:", err)
	}
	os.Exit(1)
}

// Start starts the cluster, and the manager with some further flags.
func Start(ctx context.Context, managerFlags ...string) (*Playground, error) {
	if _, err := os.Stat(Tack); err != nil {
		return nil, fmt.Errorf("%w; run this with make, from the root of the checkout", err)
	}
	crds, err := output(exec.CommandContext(ctx, Tack, "crds"))
	if err != nil {
		return nil, err
	}
	cluster, err := testcluster.Start(ctx, testcluster.Options{
		CRDs:       [][]byte{crds},
		ReadyDelay: time.Second, // Slow enough for a viewer to follow a rollout.
	})
	if err != nil {
		return nil, err
	}
	p := &Playground{Cluster: cluster}
	if err := p.setUp(ctx, managerFlags); err != nil {
		return nil, errors.Join(err, cluster.Stop())
	}
	return p, nil
}

func (p *Playground) setUp(ctx context.Context, managerFlags []string) error {
	user, err := shipped.Manager(ctx, p.Cluster, shipped.Namespace)
	if err != nil {
		return err
	}
	p.ManagerUser = user
	p.KubectlPath, err = p.Kubectl(ctx)
	if err != nil {
		return err
	}
	if err := p.AddNodes(ctx, nodes()...); err != nil {
		return err
	}
	p.Manager, err = p.Run("tack-manager", Tack, append([]string{
		"manager", "--kubeconfig", user.Kubeconfig, "--metrics-bind-address", "0", "--health-probe-bind-address", "0",
		"--pod-network", p.PodNetwork.String(),
	}, managerFlags...)...)
	if err == nil {
		p.Monitor(p.Manager)
	}
	return err
}

// nodes returns two on-demand nodes and a spot node in each of three zones.
func nodes() []testcluster.Node {
	var nodes []testcluster.Node
	for _, zone := range []string{"zone-a", "zone-b", "zone-c"} {
		for i, capacity := range []string{"on-demand", "on-demand", "spot"} {
			nodes = append(nodes, testcluster.Node{
				Name:   fmt.Sprintf("%s-%d", zone, i+1),
				Labels: map[string]string{corev1.LabelTopologyZone: zone, LabelCapacity: capacity},
			})
		}
	}
	return nodes
}

// Exec runs "tack" or "kubectl" as the administrator, and returns its output.
func (p *Playground) Exec(ctx context.Context, program string, args ...string) ([]byte, error) {
	path, ok := map[string]string{"tack": Tack, "kubectl": p.KubectlPath}[program]
	if !ok {
		return nil, fmt.Errorf("cannot run %q: only tack and kubectl are at hand", program)
	}
	cmd := exec.CommandContext(ctx, path, args...)
	// With their own HOME, the programs neither read nor write the user's ~/.kube.
	cmd.Env = []string{"KUBECONFIG=" + p.Kubeconfig, "HOME=" + p.Dir()}
	return output(cmd)
}

func output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", cmd, err, strings.TrimSpace(stderr.String()))
	}
	return stdout, nil
}

//go:build linux

// Package realnode is a cluster with a real node, for what a simulated kubelet
// cannot show: a kubelet, containerd and runc run containers from a registry on
// loopback. It needs root, and everything happens in an [enclosure].
//
// Pods reach the API server as in any cluster, and it reaches them, their
// Services and their logs. They can reach no other Service address, and their DNS
// knows only the pods of headless Services.
//
// The tests have the build tag "realnode". "make test-node" runs them.
package realnode

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"strings"

	"tack.dev/tack/host/internal/testing/realnode/enclosure"
	"tack.dev/tack/host/internal/testing/testcluster"
)

const (
	// Name is the name of the first node.
	Name = enclosure.Hostname
	// Socket is the first node's containerd. It is in the usual place, but /run is the node's own.
	Socket = "/run/containerd/containerd.sock"

	bridge     = "cni0"
	cniPlugins = "/usr/lib/cni"
)

var (
	// PodNetwork has the addresses of all pods. Give it to a manager as --pod-network.
	PodNetwork = netip.MustParsePrefix("10.244.0.0/24")

	network = testcluster.Network{Address: PodNetwork.Addr().Next(), Services: netip.MustParsePrefix("10.96.0.0/24")}
)

// Node is the running cluster. It has no Stop that would end the containers: it
// all goes with the enclosure.
type Node struct {
	*testcluster.Cluster

	// Registry is where the node pulls from.
	Registry *Registry

	// pause is the image of the pods' sandboxes.
	pause string
	// kubelets counts the nodes.
	kubelets int
}

// Main starts a node with some CRDs in a new enclosure, calls body there and
// returns the exit status. Call it first thing in main or TestMain. The installers
// run before that, while there is still a network to install from.
func Main(crds []byte, body func(*Node) int, installers ...func(context.Context) error) int {
	install := func(ctx context.Context) error {
		err := prepare(ctx)
		for _, installer := range installers {
			err = errors.Join(err, installer(ctx))
		}
		return err
	}
	return enclosure.Main(install, func() int {
		node, err := start(context.Background(), crds)
		if err != nil {
			fmt.Fprintln(os.Stderr, "error: start the node:", err)
			return 1
		}
		return body(node)
	})
}

// prepare checks for the node's own programs, and installs those that it can.
func prepare(ctx context.Context) error {
	if err := enclosure.Require(map[string]string{
		"containerd":               "containerd",
		"containerd-shim-runc-v2":  "containerd",
		"runc":                     "runc",
		"busybox":                  "busybox-static",
		cniPlugins + "/bridge":     "containernetworking-plugins",
		cniPlugins + "/host-local": "containernetworking-plugins",
		cniPlugins + "/loopback":   "containernetworking-plugins",
	}); err != nil {
		return err
	}
	if _, err := readBusybox(); err != nil {
		return err
	}
	_, err := testcluster.InstallRoutable(ctx, os.Stderr)
	return err
}

func start(ctx context.Context, crds []byte) (_ *Node, err error) {
	if err := addAddresses(ctx); err != nil {
		return nil, err
	}
	n := &Node{}
	n.Registry, err = startRegistry(ctx)
	if err != nil {
		return nil, err
	}
	n.pause, err = n.Registry.Push(ctx, "pause:1", "pause")
	if err != nil {
		return nil, err
	}
	n.Cluster, err = testcluster.StartRoutable(ctx, network, crds)
	if err != nil {
		return nil, err
	}
	if err := n.serveDNS(ctx); err != nil {
		return nil, err
	}
	return n, n.AddKubelets(ctx, 1)
}

// addAddresses adds no default route, so nothing can leave.
func addAddresses(ctx context.Context) error {
	ip := exec.CommandContext(ctx, "ip", "-batch", "-")
	// A bridge with no hardware address of its own changes it as pods come and go.
	ip.Stdin = strings.NewReader(fmt.Sprintf(`address add %[1]s/32 dev lo
link add %[2]s type bridge
link set %[2]s address 02:00:00:00:00:01 up
address add %[3]s/%[4]d dev %[2]s
`, network.Services.Addr().Next(), bridge, network.Address, PodNetwork.Bits()))
	if output, err := ip.CombinedOutput(); err != nil {
		return fmt.Errorf("set up the network: %w: %s", err, output)
	}
	return nil
}

// OrderlyExec belongs in kubectl's environment. Over WebSockets, "kubectl exec" can
// get a message before it has set up its streams, and then drops it and complains.
const OrderlyExec = "KUBECTL_REMOTE_COMMAND_WEBSOCKETS=false"

//go:build linux

// Package realnode is a cluster of one real node, for what a simulated kubelet
// cannot show: a kubelet, containerd and runc run containers from a registry on
// loopback. It needs root, and everything happens in an [enclosure].
//
// Pods reach the API server as in any cluster, and it reaches them, their
// Services and their logs. They have no DNS and no other Service address.
//
// The tests have the build tag "realnode". "make test-node" runs them.
package realnode

import (
	"context"
	"embed"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"text/template"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/testing/realnode/enclosure"
	"tack.dev/tack/host/internal/testing/testcluster"
)

const (
	// Name is the name of the node.
	Name = enclosure.Hostname
	// Socket is containerd's socket. It is in the usual place, but /run is the node's own.
	Socket = "/run/containerd/containerd.sock"

	bridge     = "cni0"
	cniPlugins = "/usr/lib/cni"
	configDir  = "/run/config"
)

var (
	podRange = netip.MustParsePrefix("10.244.0.0/24")
	network  = testcluster.Network{Address: podRange.Addr().Next(), Services: netip.MustParsePrefix("10.96.0.0/24")}
)

//go:embed config
var configs embed.FS

// Node is the running cluster. It has no Stop that would end the containers: it
// all goes with the enclosure.
type Node struct {
	*testcluster.Cluster

	// Registry is where the node pulls from.
	Registry *Registry
}

// Main starts a node with some CRDs in a new enclosure, calls body there and
// returns the exit status. Call it first thing in main or TestMain.
func Main(crds []byte, body func(*Node) int) int {
	return enclosure.Main(prepare, func() int {
		node, err := start(context.Background(), crds)
		if err != nil {
			fmt.Fprintln(os.Stderr, "error: start the node:", err)
			return 1
		}
		return body(node)
	})
}

// prepare runs while there is still a network to install from.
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
	pause, err := n.Registry.Push(ctx, "pause:1", "pause")
	if err != nil {
		return nil, err
	}
	n.Cluster, err = testcluster.StartRoutable(ctx, network, crds)
	if err != nil {
		return nil, err
	}
	if err := n.writeConfigs(pause); err != nil {
		return nil, err
	}
	kubelet, err := testcluster.InstallRoutable(ctx, os.Stderr)
	if err != nil {
		return nil, err
	}
	user, err := n.User("system:node:"+Name, "system:masters")
	if err != nil {
		return nil, err
	}

	if err := n.startDaemon("containerd", "--config="+configDir+"/containerd.toml"); err != nil {
		return nil, err
	}
	if err := n.Await(ctx, "containerd", func(context.Context) error {
		_, err := os.Stat(Socket)
		return err
	}); err != nil {
		return nil, err
	}
	err = n.startDaemon(kubelet, "--config="+configDir+"/kubelet.yaml",
		"--kubeconfig="+user.Kubeconfig, "--node-ip="+network.Address.String())
	if err != nil {
		return nil, err
	}
	return n, n.Await(ctx, "the kubelet", func(ctx context.Context) error {
		node, err := n.Client.CoreV1().Nodes().Get(ctx, Name, metav1.GetOptions{})
		if err == nil && !nodes.IsReady(node) {
			err = fmt.Errorf("the node is not ready: %v", node.Status.Conditions)
		}
		return err
	})
}

// addAddresses adds no default route, so nothing can leave.
func addAddresses(ctx context.Context) error {
	ip := exec.CommandContext(ctx, "ip", "-batch", "-")
	// A bridge with no hardware address of its own changes it as pods come and go.
	ip.Stdin = strings.NewReader(fmt.Sprintf(`address add %[1]s/32 dev lo
link add %[2]s type bridge
link set %[2]s address 02:00:00:00:00:01 up
address add %[3]s/%[4]d dev %[2]s
`, network.Services.Addr().Next(), bridge, network.Address, podRange.Bits()))
	if output, err := ip.CombinedOutput(); err != nil {
		return fmt.Errorf("set up the network: %w: %s", err, output)
	}
	return nil
}

// OrderlyExec belongs in kubectl's environment. Over WebSockets, "kubectl exec" can
// get a message before it has set up its streams, and then drops it and complains.
const OrderlyExec = "KUBECTL_REMOTE_COMMAND_WEBSOCKETS=false"

func (n *Node) writeConfigs(pause string) error {
	templates, err := template.ParseFS(configs, "config/*")
	if err != nil {
		return err
	}
	if err := os.Mkdir(configDir, 0o700); err != nil {
		return err
	}
	var openFiles syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &openFiles); err != nil {
		return err
	}
	values := map[string]any{
		"Authority": n.AuthorityFile(), "Bridge": bridge, "CNIPlugins": cniPlugins, "ConfigDir": configDir,
		"OpenFiles": openFiles.Max, "Pause": pause, "PodRange": podRange, "Socket": Socket,
	}
	for _, t := range templates.Templates() {
		var content strings.Builder
		if err := t.Option("missingkey=error").Execute(&content, values); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(configDir, t.Name()), []byte(content.String()), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) startDaemon(program string, args ...string) error {
	daemon, err := n.Run(filepath.Base(program), program, args...)
	if err == nil {
		n.Monitor(daemon)
	}
	return err
}

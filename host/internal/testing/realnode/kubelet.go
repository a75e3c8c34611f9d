//go:build linux

package realnode

import (
	"context"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"text/template"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/testing/testcluster"
)

const firstKubeletPort = 10250

//go:embed config
var configs embed.FS

// kubelet has what differs from node to node.
type kubelet struct {
	// suffix ends the names of the node, its folders and its logs. It is empty for the first node.
	suffix string
	// cgroupRoot is the parent of its pods' cgroups, or empty for the default.
	cgroupRoot string
	port       int
}

func (k kubelet) name() string      { return Name + k.suffix }
func (k kubelet) configDir() string { return "/run/config" + k.suffix }
func (k kubelet) socket() string    { return "/run/containerd" + k.suffix + "/containerd.sock" }

// AddKubelets adds nodes, named node-2, node-3 and so on, and waits until they are ready. Each has
// its own kubelet and containerd. All nodes share the pod network and the file system, so a hostPath
// volume follows its pod to another node. It is not safe for concurrent use.
func (n *Node) AddKubelets(ctx context.Context, count int) error {
	var added []kubelet
	for range count {
		k := kubelet{port: firstKubeletPort + n.kubelets}
		if n.kubelets++; n.kubelets > 1 {
			k.suffix = fmt.Sprintf("-%d", n.kubelets)
			k.cgroupRoot = "/" + k.name()
		}
		if err := n.startKubelet(ctx, k); err != nil {
			return fmt.Errorf("start %s: %w", k.name(), err)
		}
		added = append(added, k)
	}
	return n.Await(ctx, "the kubelets", func(ctx context.Context) error {
		for _, k := range added {
			node, err := n.Client.CoreV1().Nodes().Get(ctx, k.name(), metav1.GetOptions{})
			if err != nil {
				return err
			}
			if !nodes.IsReady(node) {
				return fmt.Errorf("%s is not ready: %v", node.Name, node.Status.Conditions)
			}
		}
		return nil
	})
}

func (n *Node) startKubelet(ctx context.Context, k kubelet) error {
	if err := n.writeConfigs(k); err != nil {
		return err
	}
	if err := makeCgroup(k.cgroupRoot); err != nil {
		return err
	}
	program, err := testcluster.InstallRoutable(ctx, os.Stderr)
	if err != nil {
		return err
	}
	user, err := n.User("system:node:"+k.name(), "system:masters")
	if err != nil {
		return err
	}
	if err := n.startDaemon(k, "containerd", "--config="+k.configDir()+"/containerd.toml"); err != nil {
		return err
	}
	if err := n.Await(ctx, "containerd", func(context.Context) error {
		_, err := os.Stat(k.socket())
		return err
	}); err != nil {
		return err
	}
	root := "/var/lib/kubelet" + k.suffix
	return n.startDaemon(k, program, "--config="+k.configDir()+"/kubelet.yaml", "--kubeconfig="+user.Kubeconfig,
		"--hostname-override="+k.name(), "--node-ip="+network.Address.String(),
		"--root-dir="+root, "--cert-dir="+root+"/pki")
}

// makeCgroup makes a cgroup in every hierarchy, unless it exists.
func makeCgroup(path string) error {
	// Under cgroup v1 each hierarchy is a folder with this file. Under v2 no folder has it.
	marks, err := filepath.Glob("/sys/fs/cgroup/*/tasks")
	if err != nil {
		return err
	}
	if len(marks) == 0 {
		return os.MkdirAll(filepath.Join("/sys/fs/cgroup", path), 0o750)
	}
	for _, mark := range marks {
		if err := os.MkdirAll(filepath.Join(filepath.Dir(mark), path), 0o750); err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) writeConfigs(k kubelet) error {
	templates, err := template.ParseFS(configs, "config/*")
	if err != nil {
		return err
	}
	if err := os.Mkdir(k.configDir(), 0o700); err != nil {
		return err
	}
	var openFiles syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &openFiles); err != nil {
		return err
	}
	values := map[string]any{
		"Address": network.Address, "Authority": n.AuthorityFile(), "Bridge": bridge, "CgroupRoot": k.cgroupRoot,
		"CNIPlugins": cniPlugins, "ConfigDir": k.configDir(), "Domain": clusterDomain, "OpenFiles": openFiles.Max,
		"Pause": n.pause, "PodRange": PodNetwork, "Port": k.port, "Socket": k.socket(), "Suffix": k.suffix,
	}
	for _, t := range templates.Templates() {
		var content strings.Builder
		if err := t.Option("missingkey=error").Execute(&content, values); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(k.configDir(), t.Name()), []byte(content.String()), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) startDaemon(k kubelet, program string, args ...string) error {
	daemon, err := n.Run(filepath.Base(program)+k.suffix, program, args...)
	if err == nil {
		n.Monitor(daemon)
	}
	return err
}

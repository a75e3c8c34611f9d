//go:build linux && realnode

package realnode_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/crds"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/realnode"
	"tack.dev/tack/host/internal/testing/testcluster"
	"tack.dev/tack/host/internal/testing/testcluster/shipped"
)

// What make builds for these tests.
const (
	tack      = "../../../../bin/tack"
	pluginDir = "../../../../bin/plugins"
)

// All tests share these. Only a test that is not parallel may stop a program.
var (
	node           *realnode.Node
	rig            *e2e.Rig
	cri            *criProxy
	manager, agent *program
)

func TestMain(m *testing.M) {
	if _, err := os.Stat(tack); err != nil {
		fmt.Fprintf(os.Stderr, "error: %v; run these tests with \"make test-node\"\n", err)
		os.Exit(1)
	}
	os.Exit(realnode.Main(crds.YAML(), func(n *realnode.Node) int {
		node = n
		if err := startTack(context.Background()); err != nil {
			fmt.Fprintln(os.Stderr, "error: start Tack:", err)
			return 1
		}
		return m.Run()
	}))
}

func startTack(ctx context.Context) (err error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	rig = &e2e.Rig{Cluster: node.Cluster}
	if rig.API, err = client.NewWithWatch(node.Config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	for _, version := range []string{"v1", "v2"} {
		if _, err := node.Registry.Push(ctx, "app:"+version, version); err != nil {
			return err
		}
	}
	if cri, err = startCRIProxy(ctx); err != nil {
		return err
	}
	manager = &program{command: "manager", flags: []string{
		"--plugin-dir", pluginDir, "--pod-network", realnode.PodNetwork.String(),
	}}
	agent = &program{command: "agent", flags: []string{"--node-name", realnode.Name, "--cri-socket", proxySocket}}
	return errors.Join(manager.revive(), agent.revive())
}

// program is a command of the tack binary that keeps running.
type program struct {
	*testcluster.Process

	command string
	flags   []string
	// path is where the binary is, if it is not the usual one.
	path string
}

// rights are those that the chart gives the program.
func (p *program) rights() (*testcluster.User, error) {
	if p.command == "agent" {
		return shipped.Agent(context.Background(), node.Cluster, realnode.Name)
	}
	return shipped.Manager(context.Background(), node.Cluster, shipped.Namespace)
}

// revive starts the program unless it is running.
func (p *program) revive() error {
	if p.Process != nil && p.Err() == nil {
		return nil
	}
	user, err := p.rights()
	if err != nil {
		return err
	}
	p.Process, err = node.Run(p.command, cmp.Or(p.path, tack), append([]string{
		p.command, "--kubeconfig", user.Kubeconfig, "--metrics-bind-address", "0", "--health-probe-bind-address", "0",
	}, p.flags...)...)
	return err
}

// fixture is one test's namespace on the node.
type fixture struct{ *e2e.Namespace }

func newFixture(t *testing.T) fixture {
	t.Helper()
	f := fixture{rig.Namespace(t)}
	t.Cleanup(func() {
		if t.Failed() {
			f.describe()
		}
		// Leave the node's CPU and memory to the tests that follow.
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.NS}}
		if err := rig.API.Delete(context.WithoutCancel(t.Context()), namespace); err != nil {
			t.Error(err)
		}
	})
	return f
}

// in returns the same namespace for a subtest.
func (f fixture) in(t *testing.T) fixture {
	return fixture{&e2e.Namespace{TB: t, Rig: rig, NS: f.NS}}
}

// describe shows what it can of a failure, as the node's files will soon be gone.
func (f fixture) describe() {
	if err := errors.Join(node.Err(), manager.Err(), agent.Err()); err != nil {
		f.Log(err)
	}
	for _, name := range []string{"manager", "agent", "kubelet"} {
		content, _ := os.ReadFile(filepath.Join(node.Dir(), name+".log"))
		var lines []string
		for line := range strings.Lines(string(content)) {
			if strings.Contains(line, f.NS) {
				lines = append(lines, line)
			}
		}
		f.Logf("the %s's log:\n%s", name, strings.Join(lines[max(len(lines)-10, 0):], ""))
	}
	output, err := f.run("kubectl", "get", "pods,events", "--field-selector", "metadata.namespace="+f.NS)
	f.Log(output, err)
}

// run runs tack or kubectl as the administrator, and returns all its output.
func (f fixture) run(name string, args ...string) (string, error) {
	// It also serves clean-up, when the test's context has ended.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(f.Context()), 3*time.Minute)
	defer cancel()
	path := tack
	if name == "kubectl" {
		var err error
		if path, err = node.Kubectl(ctx); err != nil {
			return "", err
		}
	}
	cmd := exec.CommandContext(ctx, path, append([]string{"--namespace", f.NS}, args...)...)
	cmd.Env = []string{"KUBECONFIG=" + node.Kubeconfig, "HOME=" + node.Dir(), realnode.OrderlyExec}
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", cmd, err, output)
	}
	return string(output), err
}

// create is Create for a manifest with $REGISTRY in it.
func (f fixture) create(manifest string) client.Object {
	f.Helper()
	return f.Create(strings.ReplaceAll(manifest, "$REGISTRY", node.Registry.Address))
}

// push stores an image in the node's registry, and returns its full name.
func (f fixture) push(image, version string) string {
	f.Helper()
	reference, err := node.Registry.Push(f.Context(), image, version)
	f.Must(err)
	return reference
}

// receive waits for a value, as patiently as for anything else.
func receive[T any](f fixture, from <-chan T) (value T) {
	f.Helper()
	f.Eventually(func() error {
		select {
		case value = <-from:
			return nil
		default:
			return errors.New("the call that the test waits for has not come")
		}
	})
	return value
}

func asYAML(value any) string {
	text, err := yaml.Marshal(value)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

//go:build linux && realnode

// These tests roll the real databases of examples/patroni and examples/etcd. They have a cluster of
// their own, with three nodes, and run one at a time because they cordon those nodes.
package databases_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/crds"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/realnode"
	"tack.dev/tack/host/internal/testing/realnode/enclosure"
	"tack.dev/tack/host/internal/testing/testcluster"
	"tack.dev/tack/host/internal/testing/testcluster/shipped"
)

// What make builds for these tests, and what they apply.
const (
	checkout  = "../../../../../"
	tack      = checkout + "bin/tack"
	pluginDir = checkout + "bin/plugins"
	examples  = checkout + "examples"
)

// prometheusAddress is where the manager finds the Prometheus that the test of etcd runs.
const prometheusAddress = "127.0.0.1:9090"

// scrapeInterval is also the timeout of a scrape, which must be enough on a busy machine.
const scrapeInterval = 3 * time.Second

var (
	node *realnode.Node
	rig  *e2e.Rig
	// programs says where the machine has the programs that the pods run.
	programs struct{ postgresDir, etcdDir, prometheus string }
)

func TestMain(m *testing.M) {
	if _, err := os.Stat(tack); err != nil {
		fmt.Fprintf(os.Stderr, "error: %v; run these tests with \"make test-node\"\n", err)
		os.Exit(1)
	}
	os.Exit(realnode.Main(crds.YAML(), func(n *realnode.Node) int {
		node = n
		if err := start(context.Background()); err != nil {
			fmt.Fprintln(os.Stderr, "error:", err)
			return 1
		}
		return m.Run()
	}, findPrograms))
}

// findPrograms also installs those that belong in the cache.
func findPrograms(ctx context.Context) (err error) {
	programs.postgresDir = "/usr/lib/postgresql/VERSION/bin"
	if servers, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres"); len(servers) > 0 {
		programs.postgresDir = filepath.Dir(servers[len(servers)-1])
	}
	if err := enclosure.Require(map[string]string{
		programs.postgresDir + "/postgres": "postgresql", "/usr/bin/patroni": "patroni", "openssl": "openssl",
	}); err != nil {
		return err
	}
	if programs.etcdDir, err = testcluster.InstallEtcd(ctx); err != nil {
		return err
	}
	programs.prometheus, err = testcluster.InstallPrometheus(ctx)
	return err
}

func start(ctx context.Context) (err error) {
	// The first call was in another process, outside the enclosure.
	if err := findPrograms(ctx); err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	// Patroni uses Endpoints, which are deprecated.
	config := rest.CopyConfig(node.Config)
	config.WarningHandlerWithContext = rest.NoWarnings{}
	rig = &e2e.Rig{Cluster: node.Cluster}
	if rig.API, err = client.NewWithWatch(config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	for _, version := range []string{"v1", "v2"} {
		if _, err := node.Registry.Push(ctx, "base:"+version, version); err != nil {
			return err
		}
	}
	user, err := shipped.Manager(ctx, node.Cluster, shipped.Namespace)
	if err != nil {
		return err
	}
	manager, err := node.Run("manager", tack, "manager", "--kubeconfig="+user.Kubeconfig, "--plugin-dir="+pluginDir,
		"--metrics-bind-address=0", "--health-probe-bind-address=0", "--pod-network="+realnode.PodNetwork.String(),
		"--prometheus-url=http://"+prometheusAddress, "--prometheus-scrape-margin="+(2*scrapeInterval).String())
	if err != nil {
		return err
	}
	node.Monitor(manager)
	return node.AddKubelets(ctx, 2)
}

// Package e2e is the rig for end-to-end tests: a test cluster with a manager on
// it, shared by the tests of one package, each in a namespace of its own.
//
// The manager has the rights that the chart gives the controllers that it runs. A
// request beyond those rights fails every later wait with an error that names it. Add the
// right in deploy/chart/templates/_controllers.tpl (or manager-rbac.yaml, if it is
// not one controller's), and run "go generate ./deploy".
package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/go-hclog"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/crds"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/manager"
	"tack.dev/tack/host/internal/plugin/sandbox/codecache"
	"tack.dev/tack/host/internal/testing/testcluster"
	"tack.dev/tack/host/internal/testing/testcluster/shipped"
	"tack.dev/tack/host/internal/util/logging"
)

// Options describe a rig.
type Options struct {
	// Cluster gets Tack's CRDs added.
	Cluster testcluster.Options
	Nodes   []testcluster.Node
	// Manager gets a plugin folder, a logger, the user's code cache and the cluster's pod network added.
	Manager manager.Options
	// ServeMetrics gives the manager an address, for Rig.Metrics.
	ServeMetrics bool
	// NoManager leaves it to the tests to run managers, as ManagerUser. A process
	// named "tack" shares the log that a failing test shows.
	NoManager bool
}

// Rig is a cluster and its manager.
type Rig struct {
	*testcluster.Cluster
	// API is the administrator's client. It has no cache.
	API client.WithWatch

	options manager.Options
	user    *testcluster.User
	logFile string
	stop    func() error
	plugins sync.Map
	denied  atomic.Pointer[error]
}

// Shared returns two functions. get starts the rig on first use, so that tests that
// need no cluster start none. TestMain calls stop when all tests have run.
func Shared(options Options) (get func(testing.TB) *Rig, stop func()) {
	var started *Rig
	start := sync.OnceValue(func() (err error) {
		started, err = newRig(context.Background(), options)
		return err
	})
	get = func(tb testing.TB) *Rig {
		tb.Helper()
		if err := start(); err != nil {
			tb.Fatal(err)
		}
		return started
	}
	return get, func() {
		if started != nil {
			if err := errors.Join(started.stop(), started.Stop()); err != nil {
				fmt.Fprintln(os.Stderr, "stopping the rig:", err)
			}
		}
	}
}

func newRig(ctx context.Context, options Options) (_ *Rig, err error) {
	options.Cluster.CRDs = append(options.Cluster.CRDs, crds.YAML())
	cluster, err := testcluster.Start(ctx, options.Cluster)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, cluster.Stop())
		}
	}()
	r := &Rig{Cluster: cluster, options: options.Manager, logFile: filepath.Join(cluster.Dir(), "tack.log")}
	log, err := os.Create(r.logFile)
	if err != nil {
		return nil, err
	}
	r.options.Logger = hclog.New(&hclog.LoggerOptions{Output: log})
	r.options.PluginDir = filepath.Join(cluster.Dir(), "plugins")
	r.options.Code = codecache.User()
	r.options.PodNetwork = []string{cluster.PodNetwork.String()}
	logging.SetGlobal(r.options.Logger)
	if options.ServeMetrics {
		r.options.MetricsBindAddress, err = cluster.ReserveAddress(ctx)
		if err != nil {
			return nil, err
		}
	}

	if err := os.Mkdir(r.options.PluginDir, 0o700); err != nil {
		return nil, err
	}
	r.API, err = client.NewWithWatch(cluster.Config, client.Options{Scheme: stored.NewScheme()})
	if err != nil {
		return nil, err
	}
	system := cmp.Or(r.options.SystemNamespace, manager.DefaultSystemNamespace)
	r.user, err = shipped.Manager(ctx, cluster, system, r.options.Controllers...)
	if err != nil {
		return nil, err
	}
	r.user.Config.Wrap(func(next http.RoundTripper) http.RoundTripper { return denials{next, &r.denied} })
	if len(options.Nodes) > 0 {
		if err := cluster.AddNodes(ctx, options.Nodes...); err != nil {
			return nil, err
		}
	}
	r.stop = log.Close
	if !options.NoManager {
		r.startManager()
	}
	return r, nil
}

// ManagerUser has the manager's rights. Namespace.Writes lists its writes.
func (r *Rig) ManagerUser() *testcluster.User { return r.user }

func (r *Rig) startManager() {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() {
		err := manager.Run(ctx, r.user.Config, r.options)
		if err != nil {
			fmt.Fprintln(os.Stderr, "the manager stopped:", err)
		}
		done <- err
	}()
	r.stop = func() error {
		cancel()
		return <-done
	}
}

// RestartManager stops the manager, calls meanwhile if it is not nil, and starts
// a new manager with empty caches. It is for tests that are not parallel.
func (r *Rig) RestartManager(tb testing.TB, meanwhile func()) {
	tb.Helper()
	if err := r.stop(); err != nil {
		tb.Error(err)
	}
	defer r.startManager()
	if meanwhile != nil {
		meanwhile()
	}
}

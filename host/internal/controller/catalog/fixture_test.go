package catalog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/crds"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/plugin/sandbox/codecache"
	"tack.dev/tack/host/internal/plugin/sandbox/wasmtest"
	"tack.dev/tack/host/internal/plugin/signature"
	"tack.dev/tack/host/internal/testing/testcluster"
	"tack.dev/tack/host/internal/testing/testcluster/shipped"
)

const patience = time.Minute

var (
	cluster *testcluster.Cluster
	api     client.Client
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if cluster, err = testcluster.Start(context.Background(),
		testcluster.Options{CRDs: [][]byte{crds.YAML()}, APIOnly: true}); err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	if err = errors.Join(v1alpha1.AddToScheme(scheme), corev1.AddToScheme(scheme)); err == nil {
		api, err = client.New(cluster.Config, client.Options{Scheme: scheme})
	}
	if err == nil {
		m.Run()
	}
	return errors.Join(err, cluster.Stop())
}

// module is a plugin whose judge prints "hello". The data tells one from another.
func module(data string) []byte {
	return wasmtest.Module{
		Imports: []string{"wasi_snapshot_preview1 fd_write i32 i32 i32 i32 -> i32"},
		Funcs: []wasmtest.Func{
			{Name: "judge", Type: "-> i32", Code: "i32.const 1 i32.const 0 i32.const 1 i32.const 16 call $fd_write"},
		},
		Memory: []int{32},
		Data:   "\x08\x00\x00\x00\x06\x00\x00\x00hello\n" + data,
	}.Bytes()
}

// largeModule needs three chunks.
func largeModule() []byte {
	noise := make([]byte, 2*chunkBytes+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return module(string(noise))
}

var hookless = wasmtest.Module{Memory: []int{1}}.Bytes()

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// fixture is one test's system namespace and plugin directory. Plugins belong to
// the whole cluster, so tests take turns.
type fixture struct {
	t         *testing.T
	namespace string
	dir       string
	// keys and linger are those of the next manager.
	keys   signature.Keys
	linger time.Duration
	// passive makes the next manager's subscriber look nothing up, as that would be a use.
	passive bool
}

func newFixture(t *testing.T) *fixture {
	t.Cleanup(func() { must(t, api.DeleteAllOf(context.WithoutCancel(t.Context()), &v1alpha1.Plugin{})) })
	return &fixture{t: t, namespace: fmt.Sprintf("system-%x", rand.Uint64()), dir: t.TempDir()}
}

func (f *fixture) apply(name string, wasm []byte) *Installation {
	f.t.Helper()
	in := NewInstallation(api, f.namespace, name, wasm)
	_, err := in.Apply(f.t.Context())
	must(f.t, err)
	return in
}

func (f *fixture) install(name string, wasm []byte) *Installation {
	f.t.Helper()
	in := f.apply(name, wasm)
	must(f.t, in.Await(f.t.Context(), patience))
	must(f.t, in.Prune(f.t.Context()))
	return in
}

func (f *fixture) create(name string, spec v1alpha1.PluginSpec) {
	f.t.Helper()
	must(f.t, api.Create(f.t.Context(), &v1alpha1.Plugin{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}))
}

func (f *fixture) patchSpec(name, spec string) {
	f.t.Helper()
	must(f.t, api.Patch(f.t.Context(), named(name), client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`))))
}

func (f *fixture) configMap(name string, chunk []byte) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: name},
		BinaryData: map[string][]byte{v1alpha1.ChunkKey: chunk},
	}
}

// awaitReady returns a Plugin once its Ready condition is current, with that
// reason and those words.
func (f *fixture) awaitReady(name, reason string, words ...string) *v1alpha1.Plugin {
	f.t.Helper()
	var plugin v1alpha1.Plugin
	eventually(f.t, func() error {
		object := named(name)
		if err := api.Get(f.t.Context(), client.ObjectKey{Name: name}, object); err != nil {
			return err
		}
		if err := decode(object, &plugin); err != nil && reason != v1alpha1.ReasonInvalidSpec {
			return err
		}
		ready := meta.FindStatusCondition(plugin.Status.Conditions, v1alpha1.ConditionReady)
		if ready == nil || ready.ObservedGeneration != plugin.Generation || ready.Reason != reason ||
			(ready.Status == metav1.ConditionTrue) != (reason == v1alpha1.ReasonLoaded) {
			return fmt.Errorf("Ready is %+v, want reason %s", ready, reason)
		}
		for _, word := range words {
			if !strings.Contains(ready.Message, word) {
				return fmt.Errorf("the message %q lacks %q", ready.Message, word)
			}
		}
		return nil
	})
	return &plugin
}

// process is a catalog in a manager of its own.
type process struct {
	*Catalog

	t     *testing.T
	user  string
	start func()
	stop  func()

	mu  sync.Mutex
	log bytes.Buffer
	// seen holds what Lookup said at each notification.
	seen map[string][]string
	// compilations is kept in place of seen if the process is passive. It names the Plugins in the order
	// in which they were compiled.
	compilations []string
}

func (f *fixture) start() *process {
	p := f.prepare(false)
	p.start()
	return p
}

func (f *fixture) prepare(leaderElect bool) *process {
	t := f.t
	t.Helper()
	user, err := shipped.Manager(t.Context(), cluster, f.namespace)
	must(t, err)
	mgr, err := manager.New(user.Config, manager.Options{
		Cache: cache.Options{
			DefaultTransform: stored.Transform, DefaultNamespaces: map[string]cache.Config{f.namespace: {}},
		},
		Controller:     config.Controller{SkipNameValidation: new(true)},
		Metrics:        metricsserver.Options{BindAddress: "0"},
		LeaderElection: leaderElect, LeaderElectionID: "tack-manager", LeaderElectionNamespace: f.namespace,
		LeaderElectionReleaseOnCancel: true, RetryPeriod: new(100 * time.Millisecond),
	})
	must(t, err)

	p := &process{t: t, user: user.Name, seen: map[string][]string{}}
	box := sandbox.New(sandbox.Options{Code: codecache.User()})
	p.Catalog, err = Setup(mgr, Options{
		Sandbox: box, SystemNamespace: f.namespace, PluginDir: f.dir, Keys: f.keys, PullTimeout: 8 * time.Second,
		Users: kinds.PluginUsers([]*kinds.Kind{kinds.ContainerRecreateRequest, kinds.DaemonSet}), Linger: f.linger,
		Logger: hclog.New(&hclog.LoggerOptions{Name: "plugin", Output: &p.log, Mutex: &p.mu}),
	})
	must(t, err)
	passive := f.passive
	p.Subscribe(func(name string) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if !passive {
			p.seen[name] = append(p.seen[name], p.says(name))
		} else if plugin := p.compiled(name); plugin != nil {
			p.compilations = append(p.compilations, name)
		}
	})

	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	p.start = func() {
		running.Go(func() {
			if err := errors.Join(mgr.Start(ctx), box.Close()); err != nil {
				t.Error(err)
			}
		})
	}
	p.stop = func() { cancel(); running.Wait() }
	t.Cleanup(p.stop)
	return p
}

// says is Lookup's answer as text: a digest or an error.
func (p *process) says(name string) string {
	plugin, err := p.Lookup(name)
	if err != nil {
		return err.Error()
	}
	return plugin.Digest()
}

// await returns what serves a name once subscribers were last told of want.
func (p *process) await(name, want string) *guest.Plugin {
	p.t.Helper()
	eventually(p.t, func() error {
		if seen := p.history(name); len(seen) == 0 || !strings.Contains(seen[len(seen)-1], want) {
			return fmt.Errorf("subscribers saw %q, want %q last", seen, want)
		}
		return nil
	})
	plugin, _ := p.Lookup(name)
	return plugin
}

func (p *process) history(name string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.seen[name]
}

// statusWrites counts the attempts to write a Plugin's status.
func (p *process) statusWrites(name string) (n int) {
	p.t.Helper()
	writes, err := cluster.Writes(p.t.Context(), p.user)
	must(p.t, err)
	for _, w := range writes {
		if w.Resource == "plugins" && w.Name == name {
			n++
		}
	}
	return n
}

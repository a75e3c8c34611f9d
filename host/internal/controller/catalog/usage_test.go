package catalog

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/oci/ocitest"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// Manifests that take a name, and a list of plugins.
const (
	recreateRequest = `{apiVersion: apps.tack.dev/v1alpha1, kind: ContainerRecreateRequest, metadata: {name: %s},
  spec: {podName: a, containers: [{name: a}], plugins: %s}}`
	daemonSet = `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: %s, annotations: {apps.tack.dev/plugins: %q}},
  spec: {selector: {matchLabels: {a: a}},
    template: {metadata: {labels: {a: a}}, spec: {containers: [{name: a, image: a}]}}}}`
	policy = `{apiVersion: apps.tack.dev/v1alpha1, kind: RolloutPolicy, metadata: {name: %s}, spec: {plugins: %s}}`
)

func newPassiveFixture(t *testing.T) *fixture {
	f := newFixture(t)
	f.passive, f.linger = true, 50*time.Millisecond
	return f
}

// use creates an object that lists a plugin.
func (f *fixture) use(manifest, name, plugin string) *unstructured.Unstructured {
	f.t.Helper()
	object := &unstructured.Unstructured{}
	must(f.t, yaml.Unmarshal(fmt.Appendf(nil, manifest, name, "[{name: "+plugin+"}]"), object))
	object.SetNamespace(f.namespace)
	must(f.t, api.Create(f.t.Context(), object))
	return object
}

// entry is like Lookup, but is no use of the Plugin.
func (p *process) entry(name string) entry {
	p.Catalog.mu.Lock()
	defer p.Catalog.mu.Unlock()
	return p.entries[name]
}

func (p *process) compiled(name string) *guest.Plugin { return p.entry(name).plugin }

// awaitServing waits until a module is serving, and is compiled or is not.
func (p *process) awaitServing(name string, wasm []byte, compiled bool) *guest.Plugin {
	p.t.Helper()
	var e entry
	eventually(p.t, func() error {
		if e = p.entry(name); e.build.digest != digestOf(wasm) || (e.plugin != nil) != compiled {
			return fmt.Errorf("the entry of %s is %+v, want compiled: %v", name, e, compiled)
		}
		return nil
	})
	return e.plugin
}

func TestAModuleIsCompiledWhileAnObjectListsIt(t *testing.T) {
	f, one, two := newPassiveFixture(t), module("one"), module("two")
	p := f.start()
	f.install("one", one)
	f.install("two", two)
	p.awaitServing("one", one, false)
	metrics := make(chan prometheus.Metric, 100)
	if p.Collect(metrics); len(metrics) != 6 {
		t.Errorf("two unused Plugins have %d metrics, want three each", len(metrics))
	}

	request, daemon := f.use(recreateRequest, "a", "one"), f.use(daemonSet, "a", "one")
	first := p.awaitServing("one", one, true)
	must(t, api.Patch(t.Context(), daemon, client.RawPatch(types.MergePatchType,
		[]byte(`{"metadata": {"annotations": {"apps.tack.dev/plugins": "- name: two\r\n"}}}`))))
	p.awaitServing("two", two, true)
	must(t, api.Delete(t.Context(), daemon))
	p.awaitServing("two", two, false)
	if p.compiled("one") != first {
		t.Error("a module did not stay for its other user")
	}
	must(t, api.Delete(t.Context(), request))
	p.awaitServing("one", one, false)
	awaitClosed(t, first)
	if p.stop(); p.statusWrites("one") != 1 {
		t.Errorf("status was written %d times, want once", p.statusWrites("one"))
	}
}

func TestALookupIsAUseForAWhile(t *testing.T) {
	f, wasm := newPassiveFixture(t), module("")
	p := f.start()
	f.install("p", wasm)
	p.awaitServing("p", wasm, false)
	if _, err := p.Lookup("p"); !errors.Is(err, strategy.ErrPluginLoading) {
		t.Errorf("the first lookup gives %v", err)
	}
	var plugin *guest.Plugin
	eventually(t, func() (err error) {
		plugin, err = p.Lookup("p")
		return err
	})
	awaitClosed(t, plugin)
}

func TestAStartCompilesWhatIsInUseAndThenWhatHasChanged(t *testing.T) {
	f := newPassiveFixture(t)
	p := f.start()
	for _, name := range []string{"a-broken", "b-changed", "c-same", "d-used"} {
		f.install(name, module(name))
	}
	p.stop()
	f.apply("a-broken", hookless)
	changed := f.apply("b-changed", module("next"))
	f.apply("d-used", hookless)
	f.use(recreateRequest, "a", "d-used")

	p = f.start()
	p.awaitServing("d-used", module("d-used"), true)
	must(t, changed.Await(t.Context(), patience))
	f.awaitReady("a-broken", v1alpha1.ReasonModuleInvalid, "is still serving")
	p.awaitServing("c-same", module("c-same"), false)
	if p.stop(); !slices.Equal(p.compilations, []string{"d-used", "b-changed"}) || p.statusWrites("c-same") > 0 {
		t.Errorf("it compiled %v, and wrote c-same %d times", p.compilations, p.statusWrites("c-same"))
	}
}

func TestAnUnusedLastGoodVersionNeedsItsSource(t *testing.T) {
	f, good := newPassiveFixture(t), module("good")
	p := f.start()
	in := f.install("p", good)
	f.apply("p", hookless)
	f.awaitReady("p", v1alpha1.ReasonModuleInvalid, "is still serving")
	chunk := f.configMap(in.ConfigMaps[0], in.chunks[0])
	must(t, api.Delete(t.Context(), chunk))
	f.awaitReady("p", v1alpha1.ReasonModuleInvalid, "No version is serving", "fails with SourceNotFound")
	must(t, api.Create(t.Context(), chunk))
	f.awaitReady("p", v1alpha1.ReasonModuleInvalid, "is still serving")
	f.use(daemonSet, "a", "p")
	p.awaitServing("p", good, true)
}

func TestAStandbyCompilesWhatIsInUse(t *testing.T) {
	f, wasm := newPassiveFixture(t), module("")
	f.prepare(true).start()
	used := []string{"by-daemon", "by-policy", "as-shadow"}
	for _, name := range append(used, "unused") {
		f.install(name, wasm)
	}
	f.use(daemonSet, "a", "by-daemon")
	f.use(recreateRequest, "a", "as-shadow, mode: Shadow")
	clusterWide := f.use(policy, "a", "by-policy")
	standby := f.prepare(true)
	standby.start()
	standby.awaitServing("unused", wasm, false)
	for _, name := range used {
		standby.awaitServing(name, wasm, true)
	}
	must(t, api.Delete(t.Context(), clusterWide))
	standby.awaitServing("by-policy", wasm, false)
}

func TestAnUnusedModuleFromARegistryIsKeptOnlyInItsCopy(t *testing.T) {
	f, registry, wasm := newPassiveFixture(t), ocitest.New(t), module("")
	p := f.start()
	f.create("p", fromRegistry(registry.Push("p:v1", wasm), wasm))
	f.awaitCopy("p")
	// Only a module that is no longer in memory has to be pulled again to repair its copy.
	requests := registry.Requests()
	eventually(t, func() error {
		f.awaitCopy("p")
		if registry.Requests() > requests {
			return nil
		}
		must(t, api.DeleteAllOf(t.Context(), &corev1.ConfigMap{}, client.InNamespace(f.namespace)))
		return errors.New("the module has not been pulled again")
	})

	registry.Set(ocitest.Down)
	f.use(daemonSet, "a", "p")
	p.awaitServing("p", wasm, true)
	f.awaitReady("p", v1alpha1.ReasonLoaded)
}

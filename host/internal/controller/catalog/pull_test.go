package catalog

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/oci/ocitest"
)

func fromRegistry(reference string, wasm []byte) v1alpha1.PluginSpec {
	return v1alpha1.PluginSpec{
		SHA256: digestOf(wasm), Source: v1alpha1.PluginSource{OCI: &v1alpha1.OCISource{Reference: reference}},
	}
}

func (f *fixture) point(name, reference string, wasm []byte) {
	f.t.Helper()
	f.patchSpec(name, fmt.Sprintf(`{"sha256": %q, "source": {"oci": {"reference": %q}}}`, digestOf(wasm), reference))
}

// awaitCopy waits until the system namespace holds the ConfigMaps that a
// Plugin's status names, and no others.
func (f *fixture) awaitCopy(name string) {
	f.t.Helper()
	eventually(f.t, func() error {
		want, list := f.awaitReady(name, v1alpha1.ReasonLoaded).Status.Copy, &corev1.ConfigMapList{}
		must(f.t, api.List(f.t.Context(), list, client.InNamespace(f.namespace)))
		if len(want) != 1 || len(list.Items) != 1 || list.Items[0].Name != want[0] {
			return fmt.Errorf("there are %d ConfigMaps for the copy %v", len(list.Items), want)
		}
		return nil
	})
}

func TestABadRegistryLeavesTheLastGoodVersionServing(t *testing.T) {
	f, registry := newFixture(t), ocitest.New(t)
	p, one, two := f.start(), module("one"), module("two")
	f.create("p", fromRegistry(registry.Push("p:v1", one), one))
	f.awaitCopy("p")
	first := p.await("p", digestOf(one))

	for i, c := range []struct {
		fault         ocitest.Fault
		reason, cause string
	}{
		{ocitest.Down, v1alpha1.ReasonSourceUnavailable, "HTTP 503"},
		{ocitest.Stuck, v1alpha1.ReasonSourceUnavailable, "did not finish within"},
		{ocitest.Private("ann", "pw"), v1alpha1.ReasonSourceUnavailable, "pullSecret"},
		{ocitest.Serving("/blobs/", one), v1alpha1.ReasonDigestMismatch, "serves other bytes"},
	} {
		// Another registry for each, so that no earlier attempt sees it repaired.
		registry = ocitest.New(t)
		reference := registry.Push(fmt.Sprintf("p:v2.%d", i), two)
		registry.Set(c.fault)
		f.point("p", reference, two)
		status := f.awaitReady("p", c.reason, c.cause, ShortDigest(digestOf(one))+", is still serving").Status
		if serving, _ := p.Lookup("p"); serving != first || status.SHA256 != digestOf(one) {
			t.Fatalf("after %q, %s is serving", c.cause, p.says("p"))
		}
	}

	registry.Set(nil)
	p.await("p", digestOf(two))
	awaitClosed(t, first)
	f.awaitCopy("p")
	if seen := p.history("p"); !slices.Equal(seen[len(seen)-2:], []string{digestOf(one), digestOf(two)}) {
		t.Errorf("subscribers saw %q, want no gap between the versions", seen)
	}
}

func TestAManagerStartsWhileTheRegistryIsDown(t *testing.T) {
	f, registry := newFixture(t), ocitest.New(t)
	p, one := f.start(), module("one")
	spec := fromRegistry(registry.Push("p:v1", one), one)
	spec.Signals = []v1alpha1.PluginSignal{{Name: "errors", Query: "up"}}
	f.create("p", spec)
	f.awaitCopy("p")
	p.stop()

	registry.Set(ocitest.Stuck)
	f.patchSpec("p", `{"signals": null}`)
	p = f.start()
	p.await("p", digestOf(one))
	if got := p.Signals("p"); !slices.Equal(got, spec.Signals) {
		t.Errorf("the last good version has signals %v", got)
	}
	other := f.install("other", module("other"))
	p.await("other", other.Digest)
	p.stop()

	// With no copy, it is pulled by its digest, though the tag has moved.
	registry.Set(nil)
	registry.Push("p:v1", module("moved"))
	must(t, api.DeleteAllOf(t.Context(), &corev1.ConfigMap{}, client.InNamespace(f.namespace)))
	f.start().await("p", digestOf(one))
	f.awaitReady("p", v1alpha1.ReasonDigestMismatch, "is still serving")
}

func TestAPullSecretMayComeLate(t *testing.T) {
	f, registry := newFixture(t), ocitest.New(t)
	p, one := f.start(), module("one")
	spec := fromRegistry(registry.Push("p:v1", one), one)
	spec.Source.OCI.PullSecret = "regcred"
	registry.Set(ocitest.Private("ann", "hunter2"))
	f.create("p", spec)
	f.awaitReady("p", v1alpha1.ReasonSourceNotFound, f.namespace+"/regcred does not exist", "No version is serving")

	must(t, api.Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: "regcred"},
		Type:       corev1.SecretTypeDockerConfigJson,
		StringData: map[string]string{
			corev1.DockerConfigJsonKey: `{"auths": {"` + registry.Host +
				`": {"username": "ann", "password": "hunter2"}}}`,
		},
	}))
	f.awaitCopy("p")

	requests := registry.Requests()
	f.patchSpec("p", `{"limits": {"timeout": "3s"}}`)
	f.awaitReady("p", v1alpha1.ReasonLoaded)
	if more := registry.Requests() - requests; more > 0 {
		t.Errorf("a module that is serving cost %d more requests", more)
	}
	if p.stop(); strings.Contains(p.log.String(), "hunter2") {
		t.Error("the log has the password")
	}
}

func TestAModuleServesThoughNoCopyCanBeKept(t *testing.T) {
	f, one := newFixture(t), module("one")
	p := f.start()
	// Nothing can be made in a namespace that is being deleted.
	must(t, api.Delete(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.namespace}}))
	f.create("p", fromRegistry(ocitest.New(t).Push("p:v1", one), one))
	p.await("p", digestOf(one))
	if status := f.awaitReady("p", v1alpha1.ReasonLoaded, "no copy could be kept",
		"forbidden").Status; status.Copy != nil {
		t.Errorf("status names the copy %v", status.Copy)
	}
}

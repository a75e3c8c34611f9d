package catalog

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/oci/ocitest"
	"tack.dev/tack/host/internal/plugin/signature"
)

// signer has a private key, and the file of its public key.
type signer struct {
	key  ed25519.PrivateKey
	file string
}

func (f *fixture) newSigner(name string) signer {
	public, private, err := ed25519.GenerateKey(nil)
	must(f.t, err)
	der, err := x509.MarshalPKIXPublicKey(public)
	must(f.t, err)
	file := filepath.Join(f.t.TempDir(), name)
	must(f.t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}), 0o600))
	return signer{private, file}
}

func (s signer) sign(wasm []byte) string {
	return base64.StdEncoding.EncodeToString(ed25519.Sign(s.key, wasm))
}

// trusting starts a manager with those keys.
func (f *fixture) trusting(signers ...signer) *process {
	var files []string
	for _, s := range signers {
		files = append(files, s.file)
	}
	var err error
	f.keys, err = signature.ReadKeys(files)
	must(f.t, err)
	return f.start()
}

func (f *fixture) applySigned(name string, wasm []byte, signature string) *Installation {
	f.t.Helper()
	in := NewInstallation(api, f.namespace, name, wasm)
	in.Signature = signature
	_, err := in.Apply(f.t.Context())
	must(f.t, err)
	return in
}

func TestABadSignatureLeavesTheLastGoodVersionServing(t *testing.T) {
	f, good, bad := newFixture(t), module("good"), module("bad")
	ann, stranger := f.newSigner("ann.pub"), f.newSigner("stranger.pub")
	p := f.trusting(ann)
	must(t, f.applySigned("p", good, ann.sign(good)).Await(t.Context(), patience))
	f.awaitReady("p", v1alpha1.ReasonLoaded, "signed by key ann.pub")

	for _, c := range []struct {
		wasm             []byte
		signature, words string
	}{
		{good, stranger.sign(good), "none of the manager's keys (ann.pub)"},
		{bad, stranger.sign(bad), "none of the manager's keys"},
		{hookless, "", "has no signature"}, // It is not compiled, or the reason would be another.
		{bad, ann.sign(good), "none of the manager's keys"},
	} {
		in := f.applySigned("p", c.wasm, c.signature)
		wantError(t, in.Await(t.Context(), patience), c.words)
		must(t, in.Prune(t.Context()))
		status := f.awaitReady("p", v1alpha1.ReasonSignatureInvalid, "is still serving").Status
		if status.SHA256 != digestOf(good) || status.Signature != ann.sign(good) {
			t.Errorf("after %q, status is %+v", c.words, status)
		}
	}
	p.await("p", digestOf(good))
	p.stop()
	restarted := f.trusting(ann)
	restarted.await("p", digestOf(good))
	if slices.Contains(slices.Concat(p.history("p"), restarted.history("p")), digestOf(bad)) {
		t.Error("the bad module has served")
	}
}

func TestKeysAreRotated(t *testing.T) {
	f, wasm := newFixture(t), module("")
	old, next := f.newSigner("old.pub"), f.newSigner("next.pub")
	p := f.trusting(old, next)
	f.applySigned("resigned", wasm, old.sign(wasm))
	f.applySigned("forgotten", wasm, old.sign(wasm))
	f.awaitReady("forgotten", v1alpha1.ReasonLoaded, "signed by key old.pub")
	f.awaitReady("resigned", v1alpha1.ReasonLoaded, "signed by key old.pub")
	serving := p.await("resigned", digestOf(wasm))
	f.applySigned("resigned", wasm, next.sign(wasm))
	f.install("resigned", wasm) // The same module keeps its signature.
	f.awaitReady("resigned", v1alpha1.ReasonLoaded, "signed by key next.pub")
	if p.await("resigned", digestOf(wasm)) != serving {
		t.Error("a new signature loaded the module again")
	}
	f.apply("forgotten", module("unsigned"))
	f.awaitReady("forgotten", v1alpha1.ReasonSignatureInvalid, "is still serving")
	p.stop()

	p = f.trusting(next)
	p.await("resigned", digestOf(wasm))
	p.await("forgotten", "has no signature")
	status := f.awaitReady("forgotten", v1alpha1.ReasonSignatureInvalid,
		"No version is serving", "fails with SignatureInvalid").Status
	if status.SHA256 != digestOf(wasm) || status.Hooks != nil {
		t.Errorf("status is %+v, want the last good version and no hooks", status)
	}
	p.stop()
	f.trusting(old).await("forgotten", digestOf(wasm))
}

func TestNoSourceOrStatusExemptsAModule(t *testing.T) {
	f, registry, bundled, unsigned := newFixture(t), ocitest.New(t), module("bundled"), module("unsigned")
	must(t, os.WriteFile(filepath.Join(f.dir, "zones.wasm"), bundled, 0o600))
	pulled := fromRegistry(registry.Push("p:v1", unsigned), unsigned)
	chunks, oci := f.apply("stored", unsigned).ConfigMaps, pulled.Source.OCI
	sources := map[string]v1alpha1.PluginSource{
		"chunks":         {ConfigMaps: chunks},
		"chunks-bundled": {ConfigMaps: chunks, Bundled: "zones"},
		"copy":           {OCI: oci},
		"copy-bundled":   {OCI: oci, Bundled: "zones"},
		"bundled":        {Bundled: "zones"},
	}
	for name, source := range sources {
		f.create(name, pulled)
		status, err := json.Marshal(v1alpha1.PluginStatus{
			ObservedGeneration: 1, SHA256: pulled.SHA256, Source: source, Copy: chunks, Hooks: []string{"judge"},
		})
		must(t, err)
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status": %s}`, status))
		must(t, api.Status().Patch(t.Context(), named(name), patch))
	}
	p := f.trusting(f.newSigner("ann.pub"))
	for name := range sources {
		f.awaitReady(name, v1alpha1.ReasonSignatureInvalid, "No version is serving")
		p.await(name, "has no signature")
		if slices.Contains(p.history(name), pulled.SHA256) {
			t.Errorf("%s has served", name)
		}
	}

	// A bundled module needs no signature, but the same bytes from elsewhere do.
	f.create("moved", v1alpha1.PluginSpec{Source: v1alpha1.PluginSource{Bundled: "zones"}})
	f.awaitReady("moved", v1alpha1.ReasonLoaded)
	f.apply("moved", bundled)
	if source := f.awaitReady("moved", v1alpha1.ReasonSignatureInvalid).Status.Source; source.Bundled != "zones" {
		t.Errorf("the serving source is %+v", source)
	}
}

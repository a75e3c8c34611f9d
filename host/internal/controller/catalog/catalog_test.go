package catalog

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/plugin/sandbox/wasmtest"
	"tack.dev/tack/host/internal/rollout/strategy"
)

func awaitClosed(t *testing.T, plugin *guest.Plugin) {
	t.Helper()
	eventually(t, func() error {
		if _, err := plugin.Decide(t.Context(), &abi.JudgeRequest{}); !errors.Is(err, sandbox.ErrClosed) {
			return errors.New("the module is still open")
		}
		return nil
	})
}

func TestAModuleIsServedSwappedAndFreed(t *testing.T) {
	f := newFixture(t)
	p := f.start()
	one := f.install("p", largeModule())
	first := p.await("p", one.Digest)
	status := f.awaitReady("p", v1alpha1.ReasonLoaded).Status
	if status.SHA256 != one.Digest || len(status.Source.ConfigMaps) != 3 ||
		!slices.Equal(status.Hooks, []string{"judge"}) {
		t.Errorf("status is %+v", status)
	}

	two := f.install("p", module("two"))
	second := p.await("p", two.Digest)
	awaitClosed(t, first)
	if seen := p.history("p"); !slices.Equal(seen[len(seen)-2:], []string{one.Digest, two.Digest}) {
		t.Errorf("subscribers saw %q, want no gap between the versions", seen)
	}

	must(t, api.Delete(t.Context(), named("p")))
	p.await("p", strategy.ErrPluginNotFound.Error())
	awaitClosed(t, second)
}

func TestNewLimitsTakeEffect(t *testing.T) {
	f := newFixture(t)
	p := f.start()
	in := f.install("p", module(""))
	f.patchSpec("p", `{"limits": {"timeout": "3s", "memory": "64Mi"}}`)
	f.awaitReady("p", v1alpha1.ReasonLoaded)
	want := sandbox.Limits{Timeout: 3 * time.Second, Memory: 64 << 20}
	if got := p.await("p", in.Digest).Limits(); got != want {
		t.Errorf("limits are %+v, want %+v", got, want)
	}

	f.patchSpec("p", `{"limits": {"memory": "1Mi"}}`)
	f.awaitReady("p", v1alpha1.ReasonModuleInvalid, "is still serving")
	p.stop()
	if got := f.start().await("p", in.Digest).Limits(); got != want {
		t.Errorf("after a restart the limits are %+v, want the last good ones, %+v", got, want)
	}
}

func TestTheLastGoodVersionOutlivesABadOneAndARestart(t *testing.T) {
	f := newFixture(t)
	p := f.start()
	good := f.install("p", module("good"))
	bad := f.apply("p", hookless)
	wantError(t, bad.Await(t.Context(), patience), "serves no hook")
	must(t, bad.Prune(t.Context()))
	f.awaitReady("p", v1alpha1.ReasonModuleInvalid, ShortDigest(good.Digest)+", is still serving")
	p.await("p", good.Digest)
	p.stop()

	p = f.prepare(false)
	for _, name := range []string{"p", "absent"} {
		if _, err := p.Lookup(name); !errors.Is(err, strategy.ErrPluginLoading) {
			t.Errorf("before the first list, %s gives %v", name, err)
		}
	}
	p.start()
	p.await("absent", strategy.ErrPluginNotFound.Error())
	p.await("p", good.Digest)
	for _, seen := range p.history("p") {
		if seen != good.Digest && seen != strategy.ErrPluginLoading.Error() {
			t.Errorf("on the way to the last good version, Lookup said %q", seen)
		}
	}
}

func TestAPluginThatIsMadeAgainInheritsNothing(t *testing.T) {
	f := newFixture(t)
	p := f.start()
	old := p.await("p", f.install("p", module("")).Digest)
	must(t, api.Delete(t.Context(), named("p")))
	f.apply("p", hookless)
	f.awaitReady("p", v1alpha1.ReasonModuleInvalid, "No version is serving")
	p.await("p", "serves no hook")
	awaitClosed(t, old)
}

func TestEachFailureIsExplainedAndStopsNoOtherPlugin(t *testing.T) {
	f := newFixture(t)
	p := f.start()
	good := f.install("good", module(""))
	zipped := func(wasm []byte) []byte {
		var out bytes.Buffer
		w := gzip.NewWriter(&out)
		_, err := w.Write(wasm)
		must(t, errors.Join(err, w.Close()))
		return out.Bytes()
	}
	spinning := wasmtest.Module{Memory: []int{1}, Start: "spin",
		Funcs: []wasmtest.Func{{Name: "spin", Type: "->", Code: "loop br 0 end"}}}.Bytes()
	outside := filepath.Join(t.TempDir(), "outside.wasm")
	must(t, os.WriteFile(outside, module(""), 0o600))
	must(t, os.Symlink(outside, filepath.Join(f.dir, "link.wasm")))
	must(t, os.WriteFile(filepath.Join(f.dir, "other.wasm"), module("other"), 0o600))
	must(t, api.Create(t.Context(),
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: "keyless"}}))

	cases := map[string]struct {
		chunk, digestOf []byte
		bundled         string
		reason, words   string
	}{
		"absent":       {reason: v1alpha1.ReasonSourceNotFound, words: f.namespace + "/absent does not exist"},
		"keyless":      {reason: v1alpha1.ReasonSourceInvalid, words: `no binaryData under the key "chunk"`},
		"uncompressed": {chunk: module(""), reason: v1alpha1.ReasonSourceInvalid, words: "one gzip file"},
		"cut-short":    {chunk: zipped(module(""))[:40], reason: v1alpha1.ReasonSourceInvalid, words: "unexpected EOF"},
		"too-large": {
			chunk: zipped(make([]byte, sandbox.MaxModuleBytes+1)), reason: v1alpha1.ReasonSourceInvalid,
			words: "limit of 32 MiB",
		},
		"other-bytes": {
			chunk: zipped(module("other")), reason: v1alpha1.ReasonDigestMismatch, words: digestOf(module("other")),
		},
		"not-wasm": {
			chunk: zipped([]byte("text")), digestOf: []byte("text"), reason: v1alpha1.ReasonModuleInvalid,
			words: "WebAssembly",
		},
		"spinning": {
			chunk: zipped(spinning), digestOf: spinning, reason: v1alpha1.ReasonModuleInvalid, words: "10ms",
		},
		"no-file":    {bundled: "absent", reason: v1alpha1.ReasonSourceNotFound, words: "absent.wasm"},
		"other-file": {bundled: "other", reason: v1alpha1.ReasonDigestMismatch, words: "remove it to accept"},
		"leads-out":  {bundled: "link", digestOf: module(""), reason: v1alpha1.ReasonSourceInvalid, words: "escapes"},
	}
	for name, tc := range cases {
		spec := v1alpha1.PluginSpec{
			SHA256: digestOf(tc.digestOf),
			Source: v1alpha1.PluginSource{Bundled: tc.bundled},
			Limits: v1alpha1.PluginLimits{Timeout: &metav1.Duration{Duration: 10 * time.Millisecond}},
		}
		if tc.bundled == "" {
			spec.Source.ConfigMaps = []string{name}
		}
		if tc.chunk != nil {
			must(t, api.Create(t.Context(), f.configMap(name, tc.chunk)))
		}
		f.create(name, spec)
	}
	for name, tc := range cases {
		f.awaitReady(name, tc.reason, tc.words, "No version is serving")
		p.await(name, tc.words)
	}
	p.await("good", good.Digest)
	f.install("good", module("next"))
}

func TestALateOrChangedConfigMapIsNoticed(t *testing.T) {
	f := newFixture(t)
	p := f.start()
	in := NewInstallation(api, f.namespace, "p", module(""))
	f.create("p", v1alpha1.PluginSpec{SHA256: in.Digest, Source: v1alpha1.PluginSource{ConfigMaps: in.ConfigMaps}})
	f.awaitReady("p", v1alpha1.ReasonSourceNotFound)

	must(t, api.Create(t.Context(), f.configMap(in.ConfigMaps[0], in.chunks[0])))
	f.awaitReady("p", v1alpha1.ReasonLoaded)
	serving := p.await("p", in.Digest)

	must(t, api.Update(t.Context(), f.configMap(in.ConfigMaps[0], []byte("damaged"))))
	f.awaitReady("p", v1alpha1.ReasonSourceInvalid, "is still serving")
	f.install("p", module(""))
	if p.await("p", in.Digest) != serving {
		t.Error("mending the source loaded the module again")
	}
}

func TestABundledModuleMayComeLateAndNeedsNoDigest(t *testing.T) {
	f := newFixture(t)
	p := f.start()
	f.create("p", v1alpha1.PluginSpec{Source: v1alpha1.PluginSource{Bundled: "zones"}})
	f.awaitReady("p", v1alpha1.ReasonSourceNotFound)
	must(t, os.WriteFile(filepath.Join(f.dir, "zones.wasm"), module(""), 0o600))
	if got := f.awaitReady("p", v1alpha1.ReasonLoaded).Status.SHA256; got != digestOf(module("")) {
		t.Errorf("status records digest %q", got)
	}
	p.await("p", digestOf(module("")))
}

func TestAStatusThatCannotBeDecodedIsReplaced(t *testing.T) {
	f := newFixture(t)
	f.start()
	f.install("p", module(""))
	must(t, api.Status().Patch(t.Context(), named("p"),
		client.RawPatch(types.MergePatchType, []byte(`{"status": {"limits": {"timeout": "soon"}}}`))))
	f.awaitReady("p", v1alpha1.ReasonLoaded)
}

func TestSettledPluginsCostNoWrites(t *testing.T) {
	f := newFixture(t)
	p := f.start()
	good := f.install("good", module(""))
	f.apply("bad", hookless)
	f.awaitReady("bad", v1alpha1.ReasonModuleInvalid)
	p.stop()

	p = f.start()
	p.await("good", good.Digest)
	p.await("bad", "serves no hook")
	f.install("later", module(""))
	p.stop()
	if n := p.statusWrites("good") + p.statusWrites("bad"); n != 0 {
		t.Errorf("a restart made %d writes", n)
	}
}

func TestAStandbyLoadsButWritesOnlyOnceElected(t *testing.T) {
	f := newFixture(t)
	one := f.apply("p", module("one"))
	// The leader has no such file, so the two disagree about the second Plugin.
	f.create("bundled", v1alpha1.PluginSpec{Source: v1alpha1.PluginSource{Bundled: "zones"}})
	leader := f.prepare(true)
	leader.start()
	must(t, one.Await(t.Context(), patience))
	f.awaitReady("bundled", v1alpha1.ReasonSourceNotFound)

	f.dir = t.TempDir()
	must(t, os.WriteFile(filepath.Join(f.dir, "zones.wasm"), module(""), 0o600))
	standby := f.prepare(true)
	standby.start()
	standby.await("bundled", digestOf(module("")))
	standby.await("p", f.install("p", module("two")).Digest)
	if n := standby.statusWrites("p") + standby.statusWrites("bundled"); n != 0 {
		t.Errorf("the standby made %d writes", n)
	}
	leader.stop()
	f.awaitReady("bundled", v1alpha1.ReasonLoaded)
}

func TestAGuestsLogNamesThePluginAndTheWorkload(t *testing.T) {
	f := newFixture(t)
	p := f.start()
	req := &abi.JudgeRequest{Common: abi.Common{Workload: abi.Workload{Kind: "CloneSet", Namespace: "ns", Name: "web"}}}
	_, err := p.await("zones", f.install("zones", module("")).Digest).Decide(t.Context(), req)
	wantError(t, err, string(guest.ReasonInvalidDecision))
	p.stop()
	const line = "[INFO]  plugin.zones: hello: kind=CloneSet namespace=ns name=web\n"
	if log := p.log.String(); !strings.Contains(log, line) {
		t.Errorf("the log is:\n%s", log)
	}
}

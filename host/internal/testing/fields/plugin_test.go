package fields

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/manager"
	"tack.dev/tack/host/internal/plugin/oci/ocitest"
	"tack.dev/tack/host/internal/plugin/sandbox/wasmtest"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

// The simulation has no catalog, so Plugins need an API server.
var rig, stopRig = e2e.Shared(e2e.Options{
	Cluster: testcluster.Options{APIOnly: true}, Manager: manager.Options{Controllers: []string{"crr"}},
})

func TestMain(m *testing.M) {
	code := m.Run()
	stopRig()
	os.Exit(code)
}

// pluginChanges have a patch for the spec of a Plugin that serves from a registry, and what
// status must then show. Status describes the version that serves, or why the spec's does not.
var pluginChanges = map[string]struct{ patch, shows string }{
	"sha256":                {`{sha256: "` + strings.Repeat("a", 64) + `"}`, v1alpha1.ReasonDigestMismatch},
	"limits.memory":         {`{limits: {memory: 1Mi}}`, v1alpha1.ReasonModuleInvalid},
	"limits.timeout":        {`{limits: {timeout: 7s}}`, `"timeout":"7s"`},
	"signals.*.name":        {`{signals: [{name: marker, query: up}]}`, `"name":"marker"`},
	"signals.*.query":       {`{signals: [{name: s, query: marker}]}`, `"query":"marker"`},
	"signature":             {`{signature: marker00}`, `"signature":"marker00"`},
	"source.builtin":        {`{sha256: null, source: {oci: null, builtin: rules}}`, `"builtin":"rules"`},
	"source.bundled":        {`{source: {oci: null, bundled: marker}}`, v1alpha1.ReasonSourceNotFound},
	"source.configMaps":     {`{source: {oci: null, configMaps: [marker]}}`, v1alpha1.ReasonSourceNotFound},
	"source.oci.reference":  {`{sha256: "$other", source: {oci: {reference: "$registry/other:v1"}}}`, "$other"},
	"source.oci.pullSecret": {`{sha256: "$other", source: {oci: {pullSecret: marker}}}`, "marker does not exist"},
	"source.oci.plainHTTP":  {`{source: {oci: {plainHTTP: true}}}`, `"plainHTTP":true`},

	"signals.*.by":            {`{signals: [{name: s, query: up, by: node}]}`, `"by":"node"`},
	"signals.*.http.port":     {`{signals: [{name: s, http: {port: marker}}]}`, `"port":"marker"`},
	"signals.*.http.path":     {`{signals: [{name: s, http: {port: 1, path: /marker}}]}`, `"path":"/marker"`},
	"signals.*.http.jsonPath": {`{signals: [{name: s, http: {port: 1, jsonPath: "{.marker}"}}]}`, `"{.marker}"`},

	"actions.*.name":             {`{actions: [{name: marker, http: {port: 1}}]}`, `"name":"marker"`},
	"actions.*.timeout":          {action(`timeout: 7s, http: {port: 1}`), `"timeout":"7s"`},
	"actions.*.job":              {action(markedJob), `"image":"marker"`},
	"actions.*.http.port":        {action(`http: {port: marker}`), `"port":"marker"`},
	"actions.*.http.method":      {action(`http: {port: 1, method: PUT}`), `"method":"PUT"`},
	"actions.*.http.path":        {action(`http: {port: 1, path: /marker}`), `"path":"/marker"`},
	"actions.*.http.body":        {action(`http: {port: 1, body: "[7]"}`), `"body":"[7]"`},
	"actions.*.undo.job":         {undo(markedJob), `"image":"marker"`},
	"actions.*.undo.http.port":   {undo(`http: {port: marker}`), `"port":"marker"`},
	"actions.*.undo.http.method": {undo(`http: {port: 1, method: PUT}`), `"method":"PUT"`},
	"actions.*.undo.http.path":   {undo(`http: {port: 1, path: /marker}`), `"path":"/marker"`},
	"actions.*.undo.http.body":   {undo(`http: {port: 1, body: "[7]"}`), `"body":"[7]"`},
}

const markedJob = `job: {spec: {containers: [{name: c, image: marker}]}}`

func action(fields string) string { return `{actions: [{name: a, ` + fields + `}]}` }
func undo(fields string) string   { return action(`http: {port: 1}, undo: {` + fields + `}`) }

func TestNoFieldOfAPluginIsIgnoredInSilence(t *testing.T) {
	t.Parallel()
	module := func(data string) (wasm []byte, digest string) {
		judge := wasmtest.Func{Name: "judge", Type: "-> i32", Code: "i32.const 0"}
		wasm = wasmtest.Module{Funcs: []wasmtest.Func{judge}, Memory: []int{32}, Data: data}.Bytes()
		return wasm, fmt.Sprintf("%x", sha256.Sum256(wasm))
	}
	registry := ocitest.New(t)
	first, digest := module("first")
	second, other := module("second")
	reference := registry.Push("first:v1", first)
	registry.Push("other:v1", second)
	fill := strings.NewReplacer("$other", other, "$registry", registry.Host)

	for field, c := range pluginChanges {
		t.Run(field, func(t *testing.T) {
			n := rig(t).Namespace(t)
			plugin := &v1alpha1.Plugin{Spec: v1alpha1.PluginSpec{
				SHA256: digest, Source: v1alpha1.PluginSource{OCI: &v1alpha1.OCISource{Reference: reference}},
			}}
			plugin.Name = n.NS
			await := func(text string) {
				t.Helper()
				n.Eventually(func() error {
					n.Must(n.API.Get(t.Context(), client.ObjectKeyFromObject(plugin), plugin))
					ready := meta.FindStatusCondition(plugin.Status.Conditions, v1alpha1.ConditionReady)
					if status := encode(plugin.Status); ready == nil || !strings.Contains(status, text) {
						return fmt.Errorf("status lacks %s: %s", text, status)
					}
					return nil
				})
			}
			n.Must(n.API.Create(t.Context(), plugin))
			await(v1alpha1.ReasonLoaded)
			if strings.Contains(encode(plugin.Status), fill.Replace(c.shows)) {
				t.Fatalf("%s shows even without the change", c.shows)
			}
			n.Patch(plugin, "{spec: "+fill.Replace(c.patch)+"}")
			await(fill.Replace(c.shows))
		})
	}
}

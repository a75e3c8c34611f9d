package crds_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/crds"
	"tack.dev/tack/host/internal/testing/testcluster"
)

// api refuses unknown fields, as kubectl does.
var api client.Client

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	cluster, err := testcluster.Start(context.Background(),
		testcluster.Options{CRDs: [][]byte{crds.YAML()}, APIOnly: true})
	if err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	if err = errors.Join(v1alpha1.AddToScheme(scheme), clientgoscheme.AddToScheme(scheme)); err == nil {
		api, err = client.New(cluster.Config, client.Options{Scheme: scheme, FieldValidation: "Strict"})
	}
	if err == nil {
		m.Run()
	}
	return errors.Join(err, cluster.Stop())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// object builds an object from YAML, and YAML merge patches on top of it.
func object(t *testing.T, base string, patches ...string) *unstructured.Unstructured {
	t.Helper()
	document, err := yaml.YAMLToJSON([]byte(base))
	must(t, err)
	for _, patch := range patches {
		asJSON, err := yaml.YAMLToJSON([]byte(patch))
		must(t, err)
		document, err = jsonpatch.MergePatch(document, asJSON)
		must(t, err)
	}
	u := &unstructured.Unstructured{}
	must(t, u.UnmarshalJSON(document))
	return u
}

// verdict checks that a write was admitted if want is empty, and otherwise
// refused in those words. A rule that could not be evaluated is never right.
func verdict(t *testing.T, err error, want string) {
	t.Helper()
	switch {
	case want == "" && err != nil:
		t.Errorf("refused: %.1000v", err)
	case want != "" && (err == nil || !strings.Contains(err.Error(), want) ||
		strings.Contains(err.Error(), "evaluating rule")):
		t.Errorf("got %.1000v\nwant %s", err, want)
	}
}

func TestEveryKindHasACRDThatKubectlCanApply(t *testing.T) {
	kinds := api.Scheme().KnownTypes(v1alpha1.GroupVersion)
	for documents := kyaml.NewYAMLToJSONDecoder(bytes.NewReader(crds.YAML())); ; {
		var crd apiextensionsv1.CustomResourceDefinition
		err := documents.Decode(&crd)
		if errors.Is(err, io.EOF) {
			break
		}
		must(t, err)
		delete(kinds, crd.Spec.Names.Kind)
		delete(kinds, crd.Spec.Names.ListKind)
		lastApplied, err := json.Marshal(&crd)
		must(t, err)
		if len(lastApplied) >= apivalidation.TotalAnnotationSizeLimitB {
			t.Errorf("%s takes %d bytes, too many for an annotation", crd.Name, len(lastApplied))
		}
	}
	for kind, goType := range kinds {
		if strings.HasPrefix(goType.PkgPath(), "tack.dev/") {
			t.Errorf("%s has no CRD; run go generate", kind)
		}
	}
}

func TestPluginAdmission(t *testing.T) {
	const base = `{apiVersion: apps.tack.dev/v1alpha1, kind: Plugin, metadata: {name: p},
  spec: {source: {bundled: zones}}}`
	const chunks = `source: {bundled: null, configMaps: [a]}`
	digest := "sha256: " + strings.Repeat("ab", 32)
	cases := map[string]struct{ spec, want string }{
		"a bundled module needs no digest": {`{}`, ""},
		"chunks with a digest":             {`{` + digest + `, source: {bundled: null, configMaps: [a, b.c]}}`, ""},
		"the widest limits":                {`{limits: {timeout: 30s, memory: 1Gi}}`, ""},
		"the narrowest limits":             {`{limits: {timeout: 1ms, memory: 1048576}}`, ""},
		"a fraction of a second":           {`{limits: {timeout: 1.5s}}`, ""},
		"a tag in a registry": {
			`{` + digest + `, source: {bundled: null, ` +
				`oci: {reference: "registry.example/a/b:v1", pullSecret: regcred}}}`, "",
		},
		"a digest on loopback": {
			`{` + digest + `, source: {bundled: null, oci: {reference: "[::1]:5000/a@sha256:` +
				strings.Repeat("ab", 32) + `"}}}`, "",
		},
		"signals": {`{signals: [{name: errors, query: up}, {name: p99.ms, query: "1"}]}`, ""},

		"an artifact without a digest": {
			`{source: {bundled: null, oci: {reference: "registry.example/a:v1"}}}`, "needs its digest",
		},
		"a reference with no registry": {
			`{` + digest + `, source: {bundled: null, oci: {reference: "team/a:v1"}}}`, "must name a registry",
		},
		"a reference with no tag": {
			`{` + digest + `, source: {bundled: null, oci: {reference: registry.example/a}}}`, "must name a registry",
		},
		"another namespace's secret": {
			`{` + digest + `, source: {bundled: null, oci: {reference: "localhost/a:v1", pullSecret: x/y}}}`,
			"without the namespace",
		},
		"a signal named twice":    {`{signals: [{name: a, query: up}, {name: a, query: up}]}`, "Duplicate"},
		"a signal with a space":   {`{signals: [{name: "error rate", query: up}]}`, "must start with a letter"},
		"chunks without a digest": {`{source: {bundled: null, configMaps: [a]}}`, "needs its digest"},
		"a digest with a prefix": {
			`{sha256: "sha256:` + strings.Repeat("ab", 32) + `"}`, "64 lower-case hexadecimal digits",
		},
		"no source": {`{source: {bundled: null}}`, "exactly one of oci, configMaps, bundled and builtin"},
		"two sources": {
			`{` + digest + `, source: {configMaps: [a]}}`, "exactly one of oci, configMaps, bundled and builtin",
		},
		"another namespace's chunk": {
			`{` + digest + `, source: {bundled: null, configMaps: [other/a]}}`, "without the namespace",
		},
		"a builtin plugin":           {`{source: {bundled: null, builtin: rules}}`, ""},
		"an unknown builtin":         {`{source: {bundled: null, builtin: zones}}`, `supported values: "rules"`},
		"a builtin with a digest":    {`{` + digest + `, source: {bundled: null, builtin: rules}}`, "has no module"},
		"a signed bundled module":    {`{signature: AAAA}`, "remove the signature"},
		"a signature with a newline": {`{` + digest + `, signature: "AA==\n", ` + chunks + `}`, ""},
		"a bundle for a signature":   {`{` + digest + `, signature: "{}", ` + chunks + `}`, "must be base64"},
		"a path for a bundled name":  {`{source: {bundled: ../zones}}`, "without a directory"},
		"a bundled name with a type": {`{source: {bundled: zones.wasm}}`, "without .wasm"},
		"a timeout that is no time":  {`{limits: {timeout: soon}}`, "from 1ms to 30s"},
		"a timeout that is too long": {`{limits: {timeout: 1m}}`, "from 1ms to 30s"},
		"memory without a unit":      {`{limits: {memory: 128}}`, "from 1Mi to 1Gi"},
		"memory in millibytes":       {`{limits: {memory: 128m}}`, "from 1Mi to 1Gi"},
		"too much memory":            {`{limits: {memory: 1025Mi}}`, "from 1Mi to 1Gi"},
		"a long exponent":            {`{limits: {memory: "1e-99999"}}`, "from 1Mi to 1Gi"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			verdict(t, api.Create(t.Context(), object(t, base, "spec: "+tc.spec), client.DryRunAll), tc.want)
		})
	}
}

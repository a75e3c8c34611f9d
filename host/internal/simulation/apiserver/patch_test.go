package apiserver_test

import (
	"encoding/json"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/crds/validation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

const pod = `
metadata: {name: a, labels: {app: db, tier: back}, finalizers: [a.example/x]}
spec:
  securityContext: {runAsUser: 1, runAsGroup: 2}
  tolerations: [{key: one}, {key: two}]
  containers:
  - {name: db, image: v1, resources: {requests: {cpu: "1", memory: 1Gi}}}
  - {name: proxy, image: p1}
status:
  conditions: [{type: Ready, status: "True", reason: Fine}, {type: Gate, status: "False"}]
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func decodePod(data []byte) *corev1.Pod {
	decoded := &corev1.Pod{}
	return must(decoded, json.Unmarshal(data, decoded))
}

func TestPatchesAgreeWithTheAPIServersLibraries(t *testing.T) {
	const merge, strategic, operations = types.MergePatchType, types.StrategicMergePatchType, types.JSONPatchType
	cases := map[string]struct {
		kind  types.PatchType
		patch string
	}{
		"a map gains and loses keys":      {merge, `{metadata: {labels: {tier: null, new: x}, annotations: {a: b}}}`},
		"a pointer keeps its other field": {merge, `{spec: {securityContext: {runAsUser: 7}}}`},
		"null clears":                     {merge, `{spec: {securityContext: null, tolerations: null}}`},
		"a list is replaced":              {merge, `{spec: {containers: [{name: only, image: v2}]}}`},
		"a time is replaced":              {merge, `{status: {startTime: "2030-01-01T00:00:00Z"}}`},
		"containers merge by name":        {strategic, `{spec: {containers: [{name: proxy, image: p2}]}}`},
		"resources merge by name": {strategic,
			`{spec: {containers: [{name: db, resources: {requests: {cpu: 500m}}}]}}`},
		"a list with no key is replaced": {strategic, `{spec: {tolerations: [{key: three}]}}`},
		"a finalizer is not added twice": {strategic, `{metadata: {finalizers: [a.example/x, b.example/y]}}`},
		"a condition is added": {strategic,
			`{status: {conditions: [{type: Gate, status: "True"}, {type: New, status: "True"}]}}`},
		"a condition is deleted": {strategic,
			`{status: {conditions: [{type: Ready, $patch: delete}, {type: Absent, $patch: delete}]}}`},
		"status is replaced whole": {operations,
			`[{op: add, path: /status, value: {phase: Running}}, {op: remove, path: /spec/securityContext/runAsUser}]`},
	}
	original := must(yaml.YAMLToJSON([]byte(pod)))
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			patch := must(yaml.YAMLToJSON([]byte(tc.patch)))
			var want []byte
			switch tc.kind {
			case merge:
				want = must(jsonpatch.MergePatch(original, patch))
			case strategic:
				want = must(strategicpatch.StrategicMergePatch(original, patch, corev1.Pod{}))
			default:
				want = must(must(jsonpatch.DecodePatch(patch)).Apply(original))
			}
			before := decodePod(original)
			got := must(apiserver.Patched(before, tc.kind, patch))
			if !equality.Semantic.DeepEqual(got, client.Object(decodePod(want))) {
				t.Error(cmp.Diff(decodePod(want), got))
			}
			if diff := cmp.Diff(decodePod(original), before); diff != "" {
				t.Errorf("the original was modified: %s", diff)
			}
		})
	}
}

func TestAPatchThatIsNotUnderstoodIsRefused(t *testing.T) {
	for patch, kind := range map[string]types.PatchType{
		`{"spec": {"$setElementOrder/containers": []}}`:     types.StrategicMergePatchType,
		`{"spec": {"containers": [{"image": "nameless"}]}}`: types.StrategicMergePatchType,
		`[{"op": "add", "path": "/spec/containers/0"}]`:     types.JSONPatchType,
		`[{"op": "move", "path": "/spec"}]`:                 types.JSONPatchType,
		`{}`:                                                types.ApplyPatchType,
	} {
		if _, err := apiserver.Patched(&corev1.Pod{}, kind, []byte(patch)); err == nil {
			t.Errorf("%s was accepted", patch)
		}
	}
}

func TestEveryDefaultOfTheCRDsIsSet(t *testing.T) {
	api, found := apiserver.NewClient(apiserver.NewStore(time.Now, 0), "test", nil), 0
	for kind, schema := range validation.Schemas() {
		object := must(apiserver.Scheme().New(v1alpha1.GroupVersion.WithKind(kind))).(client.Object)
		object.SetName("blank")
		content := must(runtime.DefaultUnstructuredConverter.ToUnstructured(must(object,
			api.Create(t.Context(), object))))
		var check func(apiextensionsv1.JSONSchemaProps, ...string)
		check = func(s apiextensionsv1.JSONSchemaProps, path ...string) {
			// An empty object only lets the defaults inside it apply.
			if s.Default != nil && string(s.Default.Raw) != "{}" {
				found++
				value, _, _ := unstructured.NestedFieldNoCopy(content, path...)
				if got := must(json.Marshal(value)); string(got) != string(s.Default.Raw) {
					t.Errorf("%s %v is %s, want %s", kind, path, got, s.Default.Raw)
				}
			}
			if s.Items != nil {
				check(*s.Items.Schema, path...)
			}
			for name, property := range s.Properties {
				check(property, append(path, name)...)
			}
		}
		check(*schema)
	}
	if found == 0 {
		t.Error("no default was found to check")
	}
}

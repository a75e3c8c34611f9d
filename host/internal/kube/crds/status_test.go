package crds_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/crds/validation"
)

// kstatus calls an object without conditions healthy, unless its status has an
// observedGeneration that differs from its generation.
func TestKstatusWaitsForANewObject(t *testing.T) {
	const pod = `{metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}`
	const selector = `selector: {matchLabels: {app: a}}`
	specs := map[string]string{
		"Plugin":                   `{source: {bundled: zones}}`,
		"ContainerRecreateRequest": `{podName: a, containers: [{name: a}]}`,
		"ExtendedDaemonSet":        `{strategy: {}, template: ` + pod + `}`,
		"RolloutGroup":             `{` + selector + `}`,
		"RolloutPolicy":            `{plugins: [{name: a}]}`,
		"StatefulSet":              `{` + selector + `, template: ` + pod + `}`,
		"CloneSet":                 `{` + selector + `, template: ` + pod + `}`,
		"UnitedDeployment": `{` + selector + `, topology: {subsets: [{name: a}]},
			template: {deploymentTemplate: {spec: {template: ` + pod + `}}}}`,
	}
	for kind, schema := range validation.Schemas() {
		if _, ok := schema.Properties["status"].Properties["observedGeneration"]; !ok {
			continue
		}
		t.Run(kind, func(t *testing.T) {
			u := object(t, `{apiVersion: apps.tack.dev/v1alpha1, metadata: {name: unseen, namespace: default}}`,
				"kind: "+kind, "spec: "+specs[kind])
			expect := func(when string, want int64, wantResult kstatus.Status) {
				t.Helper()
				if result, err := kstatus.Compute(u); err != nil || result.Status != wantResult {
					t.Errorf("%s, kstatus says %+v, %v; want %s", when, result, err, wantResult)
				}
				got, found, err := unstructured.NestedInt64(u.Object, "status", "observedGeneration")
				if !found || err != nil || got != want {
					t.Errorf("%s, status is %v; want observedGeneration %d", when, u.Object["status"], want)
				}
			}
			report := func(status string) {
				t.Helper()
				patch := client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`))
				must(t, api.Status().Patch(t.Context(), u, patch))
			}
			must(t, api.Create(t.Context(), u))
			expect("in the answer to create", -1, kstatus.InProgressStatus)
			must(t, api.Get(t.Context(), client.ObjectKeyFromObject(u), u))
			expect("when read", -1, kstatus.InProgressStatus)
			report(`{"conditions": [{"type": "Ready", "status": "False", "reason": "WriteFailed", "message": "",
				"observedGeneration": -1, "lastTransitionTime": "2026-01-01T00:00:00Z"}]}`)
			expect("after a failure to take up the spec", -1, kstatus.InProgressStatus)
			report(`{"observedGeneration": 1, "conditions": null}`)
			expect("once the manager has reported", 1, kstatus.CurrentStatus)
			must(t, api.Delete(t.Context(), u))
		})
	}
}

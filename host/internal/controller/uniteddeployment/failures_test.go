package uniteddeployment_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
)

func TestAFailedWriteIsShownUntilARetrySucceeds(t *testing.T) {
	const provisioned, updated = v1alpha1.ConditionSubsetProvisioned, v1alpha1.ConditionSubsetUpdated
	cases := map[string]struct{ edit, kind, failing, other string }{
		"a create": {`{topology: {subsets: [{name: a}, {name: b}, {name: c}]}, replicas: 8}`,
			"Deployment", provisioned, ""},
		"a delete":  {`{topology: {subsets: [{name: a}]}, replicas: 3}`, "Deployment", provisioned, updated},
		"an update": {`{replicas: 9}`, "Deployment", updated, provisioned},
		"a revision": {`{template: {deploymentTemplate: {spec: {minReadySeconds: 1}}}}`,
			"ControllerRevision", provisioned, updated},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f, _ := oneByOne(t, "")
			f.edit(tc.edit)
			f.attempts(tc.kind)
			for range 2 {
				f.attempts(tc.kind)
				c, ready := f.condition(tc.failing), f.condition(v1alpha1.ConditionReady)
				f.Equal(tc.failing, []any{c.Status, c.Reason, strings.Contains(c.Message, "injected fault")},
					"[False Error true]")
				f.Equal("Ready", []string{ready.Reason, ready.Message}, []string{v1alpha1.ReasonWriteFailed, c.Message})
				if tc.other != "" {
					f.Equal(tc.other, f.condition(tc.other).Status, metav1.ConditionTrue)
				}
			}
			f.Equal("the events of a repeated failure", f.Events, "[]")
			f.settle(nil)
			f.Equal(tc.failing, f.condition(tc.failing).Reason, v1alpha1.ReasonSucceeded)
		})
	}
}

func TestARevisionWhoseNameIsTakenGetsAnotherName(t *testing.T) {
	f, _ := oneByOne(t, "")
	f.setImage("v2")
	_, taken, _ := strings.Cut(f.attempts("ControllerRevision")[0], " ")
	f.Create(&appsv1.ControllerRevision{}, `{metadata: {name: `+taken+`}, data: {}}`)
	f.settle(nil)
	f.expectImages("v2", "v2")
	if s := f.ud().Status; s.CollisionCount != 1 || s.UpdatedRevision == taken {
		t.Errorf("the revision is %s after %d collisions", s.UpdatedRevision, s.CollisionCount)
	}
}

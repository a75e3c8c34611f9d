package fields

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/crds/validation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// policyChanges have a value for each field of a policy that holds a rollout. Each lets the rollout go on.
var policyChanges = values{
	"namespaceSelector.matchLabels":      "{tier: prod}",
	"namespaceSelector.matchExpressions": "[{key: tier, operator: Exists}]",
	"selector.matchLabels":               "{tier: prod}",
	"selector.matchExpressions":          "[{key: tier, operator: Exists}]",
	"kinds":                              "[CloneSet]",
	"plugins.*.name":                     "idle",
	"plugins.*.settings":                 "{open: true}",
}

func TestNoFieldOfAPolicyIsIgnoredInSilence(t *testing.T) {
	t.Parallel()
	group := &groupSuites()[0]
	updated := func(t *testing.T, edits values) int32 {
		t.Helper()
		w := newWorld(t, &suite{manifest: `{apiVersion: apps.tack.dev/v1alpha1, kind: RolloutPolicy,
			metadata: {name: p}, spec: {plugins: [{name: gate}]}}`})
		policy, _ := w.edited(edits)
		policy.SetNamespace("")
		faults, err := validation.Admit(w.Context(), v1alpha1.KindRolloutPolicy, policy.Object, nil)
		w.must(err)
		w.must(faults.ToAggregate())
		w.must(w.Client.Create(w.Context(), policy))
		group.before(w)
		w.create(group.manifest)
		releaseSets(w, "v2")
		return apiserver.List[*appsv1.StatefulSet](w.Store)[0].Status.UpdatedReplicas
	}
	if got := updated(t, nil); got != 0 {
		t.Fatalf("%d pods are updated even without a change", got)
	}
	for field, value := range policyChanges {
		if got := updated(t, values{field: value}); got != 2 {
			t.Errorf("with a change to %s, %d pods are updated", field, got)
		}
	}
}

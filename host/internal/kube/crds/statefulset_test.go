package crds_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/crds/validation"
)

const validStatefulSet = `
apiVersion: apps.tack.dev/v1alpha1
kind: StatefulSet
metadata: {generateName: db-, namespace: default}
spec:
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce],
    resources: {requests: {storage: 1Gi}}}}]
`

// statefulSet applies patches of the spec, one a line, to a valid StatefulSet.
func statefulSet(t *testing.T, patches string) *unstructured.Unstructured {
	t.Helper()
	var wrapped []string
	for patch := range strings.Lines(patches) {
		wrapped = append(wrapped, "spec: {"+strings.TrimSpace(patch)+"}")
	}
	return object(t, validStatefulSet, wrapped...)
}

func TestStatefulSetAdmission(t *testing.T) {
	const badBudget = "or a whole percentage from 1% to 100%"
	ordered := func(fields string) string { return "updateStrategy: {rollingUpdate: {" + fields + "}}" }
	parallel := func(fields string) string { return "podManagementPolicy: Parallel, " + ordered(fields) }
	priority := func(fields string) string { return parallel("unorderedUpdate: {priorityStrategy: {" + fields + "}}") }
	const weight = "weightPriority: [{weight: 50, matchSelector: {matchLabels: {a: b}}}]"
	cases := map[string]struct{ patches, want string }{
		"the least that will do":       {"", ""},
		"in place without a gate":      {ordered("podUpdatePolicy: InPlaceOnly, maxUnavailable: 1"), ""},
		"a budget as a percentage":     {parallel("maxUnavailable: 20%"), ""},
		"reserved ordinals and ranges": {"reserveOrdinals: [0, '3', 5-999999999], ordinals: {start: 2}", ""},
		"weights":                      {priority(weight), ""},
		"hooks": {
			"lifecycle: {preDelete: {finalizersHandler: [example.com/a], markPodNotReady: true}}", "",
		},
		"governed drains":          {"disruptionPolicy: {podDisruptionBudgets: Ignore, drains: Govern}", ""},
		"an unknown drain policy":  {"disruptionPolicy: {drains: Honor}", `supported values: "Ignore", "Govern"`},
		"no selector":              {"selector: null", "spec.selector: Required"},
		"an empty selector":        {"selector: {matchLabels: null}", "an empty selector"},
		"a selector of other pods": {"selector: {matchLabels: {app: web}}", "does not match the pods"},
		"pods that do not restart": {"template: {spec: {restartPolicy: Never}}", "always restart"},
		"pods with a deadline": {
			"template: {spec: {activeDeadlineSeconds: 5}}", "run until they are deleted",
		},
		"a negative start":            {"ordinals: {start: -1}", "greater than or equal to 0"},
		"a negative reserved ordinal": {"reserveOrdinals: [-1]", "greater than or equal to 0"},
		"a reserved ordinal in words": {"reserveOrdinals: [first]", "should match"},
		"OnDelete with a rolling update": {
			"updateStrategy: {type: OnDelete, rollingUpdate: {partition: 1}}", "OnDelete makes no rolling update",
		},
		"a budget of nothing":      {parallel("maxUnavailable: 0"), badBudget},
		"a budget of no percent":   {parallel("maxUnavailable: 0%"), badBudget},
		"a scale budget in quotes": {"scaleStrategy: {maxUnavailable: '2'}", badBudget},
		"two at a time, in order":  {ordered("maxUnavailable: 2"), "one pod at a time"},
		"a percentage, in order":   {ordered("maxUnavailable: 1%"), "one pod at a time"},
		"unordered, in order":      {ordered("unorderedUpdate: {}"), "needs podManagementPolicy Parallel"},
		"a long wait":              {ordered("minReadySeconds: 600"), ""},
		"a negative wait":          {ordered("minReadySeconds: -1"), "greater than or equal to 0"},
		"two priority lists":       {priority(weight + ", orderPriority: [{orderedKey: a}]"), "only one of"},
		"a weight for every pod": {
			priority("weightPriority: [{weight: 1, matchSelector: {}}]"), "an empty selector",
		},
		"a claim without a name": {"volumeClaimTemplates: [{spec: {}}]", "needs metadata.name"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			verdict(t, api.Create(t.Context(), statefulSet(t, tc.patches), client.DryRunAll), tc.want)
		})
	}
}

func TestOnDeleteAllowsOnlyMinReadySeconds(t *testing.T) {
	values := map[string]string{"integer": "1", "": "1", "boolean": "true", "string": "ReCreate", "object": "{}"}
	strategy := validation.Schemas()["StatefulSet"].Properties["spec"].Properties["updateStrategy"]
	for name, field := range strategy.Properties["rollingUpdate"].Properties {
		t.Run(name, func(t *testing.T) {
			want := "OnDelete makes no rolling update"
			if name == "minReadySeconds" {
				want = ""
			}
			set := statefulSet(t, "updateStrategy: {type: OnDelete, rollingUpdate: {"+name+": "+values[field.Type]+"}}")
			verdict(t, api.Create(t.Context(), set, client.DryRunAll), want)
		})
	}
}

func TestStatefulSetEdits(t *testing.T) {
	const expanding = "volumeClaimUpdateStrategy: {type: OnPodRollingUpdate}\n"
	data := func(mode, size string) string {
		return "volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [" + mode +
			"], resources: {requests: {storage: " + size + "}}}}]"
	}
	cases := map[string]struct{ before, after, want string }{
		"a default is spelled out":            {"", "podManagementPolicy: OrderedReady, serviceName: ''", ""},
		"a claim grows":                       {expanding, expanding + data("ReadWriteOnce", "2Gi"), ""},
		"a claim changes as expansion ends":   {expanding, data("ReadWriteMany", "1Gi"), ""},
		"a claim changes as expansion begins": {"", expanding + data("ReadWriteMany", "1Gi"), "can only expand claims"},
		"the selector changes": {
			"", "selector: {matchExpressions: [{key: app, operator: Exists}]}", "cannot be changed",
		},
		"the service changes": {"", "serviceName: other", "cannot be changed"},
		"the policy changes":  {"", "podManagementPolicy: Parallel", "cannot be changed"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			set := statefulSet(t, tc.before)
			must(t, api.Create(t.Context(), set))
			set.Object["spec"] = statefulSet(t, tc.after).Object["spec"]
			verdict(t, api.Update(t.Context(), set), tc.want)
		})
	}
}

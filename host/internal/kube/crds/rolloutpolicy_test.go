package crds_test

import (
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kinds"
)

const validRolloutPolicy = `{apiVersion: apps.tack.dev/v1alpha1, kind: RolloutPolicy,
  metadata: {name: freeze}, spec: {plugins: [{name: maintenance-window}]}}`

func TestRolloutPolicyAdmission(t *testing.T) {
	type admission struct{ spec, want string }
	cases := map[string]admission{
		"the least that will do": {"", ""},
		"settings":               {"plugins: [{name: a, settings: {soak: 1m}}, {name: b.c}]", ""},

		"no plugins":               {"plugins: null", "spec.plugins: Required"},
		"an empty list of plugins": {"plugins: []", "at least 1 items"},
		"a plugin listed twice":    {"plugins: [{name: a}, {name: a}]", "Duplicate"},
		"a slash in a name":        {"plugins: [{name: a/b}]", "should match"},
		"a plugin that may fail":   {"plugins: [{name: a, onFailure: UseBuiltin}]", "unknown field"},
		"a kind of Kubernetes'":    {"kinds: [Deployment]", `supported values: "StatefulSet"`},
		"a kind listed twice":      {"kinds: [CloneSet, CloneSet]", "Duplicate"},
	}
	for _, kind := range kinds.All {
		cases["kind "+kind.Kind] = admission{"kinds: [" + kind.Kind + "]", ""}
	}
	for name, selector := range map[string]admission{
		"that is empty":             {"{}", ""},
		"with a prefixed key":       {"{matchLabels: {kubernetes.io/metadata.name: prod}}", ""},
		"with an expression":        {"{matchExpressions: [{key: tier, operator: NotIn, values: [dev]}]}", ""},
		"with a space in a key":     {"{matchLabels: {a b: c}}", "each key must be that of a label"},
		"with a space in a value":   {"{matchLabels: {a: b c}}", "should match"},
		"with a bad key to compare": {"{matchExpressions: [{key: a b, operator: Exists}]}", "should match"},
		"with an unknown operator":  {"{matchExpressions: [{key: a, operator: Is, values: [b]}]}", "Unsupported value"},
		"with In and no values":     {"{matchExpressions: [{key: a, operator: In}]}", "In and NotIn need values"},
	} {
		for _, field := range []string{"selector", "namespaceSelector"} {
			cases["a "+field+" "+name] = admission{field + ": " + selector.spec, selector.want}
		}
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			policy := object(t, validRolloutPolicy, "spec: {"+tc.spec+"}")
			verdict(t, api.Create(t.Context(), policy, client.DryRunAll), tc.want)
		})
	}
}

func TestARolloutPolicysNameIsShort(t *testing.T) {
	for length, want := range map[int]string{63: "", 64: "Too long"} {
		policy := object(t, validRolloutPolicy, "metadata: {name: "+strings.Repeat("a", length)+"}")
		verdict(t, api.Create(t.Context(), policy, client.DryRunAll), want)
	}
}

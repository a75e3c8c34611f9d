package crds_test

import (
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const validRolloutGroup = `{apiVersion: apps.tack.dev/v1alpha1, kind: RolloutGroup,
  metadata: {name: db, namespace: default}, spec: {selector: {matchLabels: {app: db}}}}`

func TestRolloutGroupAdmission(t *testing.T) {
	const badBudget = "or a whole percentage from 1% to 100%"
	const badValues = "In and NotIn need values"
	matching := func(expression string) string {
		return "selector: {matchLabels: null, matchExpressions: [{key: app, " + expression + "}]}"
	}
	cases := map[string]struct{ spec, want string }{
		"the least that will do":   {"", ""},
		"an expression alone":      {matching("operator: In, values: [a, b]"), ""},
		"a key that must exist":    {matching("operator: Exists"), ""},
		"budgets as numbers":       {"maxUnavailable: 3, maxUnavailableSets: 2", ""},
		"a budget as a percentage": {"maxUnavailable: 100%", ""},
		"a pause and no history":   {"paused: true, revisionHistoryLimit: 0", ""},
		"governed drains":          {"disruptionPolicy: {podDisruptionBudgets: Honor, drains: Govern}", ""},
		"plugins":                  {"plugins: [{name: waves, settings: {soak: 1m}}, {name: b, mode: Shadow}]", ""},

		"no selector":              {"selector: null", "spec.selector: Required"},
		"an empty selector":        {"selector: {matchLabels: null}", "an empty selector"},
		"a value with a space":     {"selector: {matchLabels: {app: a b}}", "should match"},
		"an unknown operator":      {matching("operator: Is, values: [a]"), "Unsupported value"},
		"In without values":        {matching("operator: In"), badValues},
		"Exists with values":       {matching("operator: Exists, values: [a]"), badValues},
		"a budget of no pods":      {"maxUnavailable: 0", badBudget},
		"a budget of 0%":           {"maxUnavailable: 0%", badBudget},
		"a budget over 100%":       {"maxUnavailable: 101%", badBudget},
		"a number in quotes":       {`maxUnavailable: "2"`, badBudget},
		"a budget of no sets":      {"maxUnavailableSets: 0", "greater than or equal to 1"},
		"a negative history":       {"revisionHistoryLimit: -1", "greater than or equal to 0"},
		"an unknown budget policy": {"disruptionPolicy: {podDisruptionBudgets: Honour}", `"Honor", "Ignore"`},
		"an unknown drain policy":  {"disruptionPolicy: {drains: govern}", `"Ignore", "Govern"`},
		"a plugin listed twice":    {"plugins: [{name: a}, {name: a}]", "Duplicate"},
		"a template":               {"template: {}", `unknown field "spec.template"`},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			group := object(t, validRolloutGroup, "spec: {"+tc.spec+"}")
			verdict(t, api.Create(t.Context(), group, client.DryRunAll), tc.want)
		})
	}
}

func TestARolloutGroupsNameFitsInALabel(t *testing.T) {
	for length, want := range map[int]string{63: "", 64: "Too long"} {
		group := object(t, validRolloutGroup, "metadata: {name: "+strings.Repeat("a", length)+"}")
		verdict(t, api.Create(t.Context(), group, client.DryRunAll), want)
	}
}

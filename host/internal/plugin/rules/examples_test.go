package rules_test

import (
	"maps"
	"slices"
	"testing"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/rules/rulestest"
)

func TestTheExamplesInTheDocs(t *testing.T) {
	type question struct {
		hook          abi.Hook
		request, want string
	}
	const (
		choose, judge = abi.HookSelect, abi.HookJudge
		zoneA, zoneB  = "nodeLabels: {topology.kubernetes.io/zone: a}", "nodeLabels: {topology.kubernetes.io/zone: b}"
		primary       = "{name: p, OLD, labels: {role: primary}}"
	)
	cases := map[string][]question{
		"Rules": {
			{choose, `items: [{name: p, OLD, labels: {role: primary}, nodeLabels: {rack: r1}},
				{name: q, OLD, annotations: {do-not-disturb: ""}, nodeLabels: {rack: r1}},
				{name: r, OLD, nodeLabels: {rack: r2}}, {name: s, OLD, nodeLabels: {rack: r1}}]`, "s p"},
			{judge, `items: [{name: a, DONE, restarts: 2}]`, "proceed +60s"},
			{judge, `{now: "2026-01-08T23:00:00Z"}`, "hold +60s"},
			{judge, `{now: "2026-01-08T23:00:00Z", items: [{name: a, DONE, restarts: 3}]}`, "abort +60s"},
		},
		"Primary last": {
			{choose, `items: [` + primary + `, {name: a, OLD}, {name: b, OLD, labels: {role: replica}}]`, "a b"},
			{choose, `items: [` + primary + `, {name: a, DONE}, {name: b, updated: true}]`, ""},
			{choose, `items: [` + primary + `, {name: a, DONE}, {name: without-a-pod}]`, ""},
			{choose, `items: [` + primary + `, {name: a, DONE}, {name: b, DONE}]`, "p"},
		},
		"Youngest first": {
			{choose, `items: [{name: a, OLD, created: "2025-06-01T00:00:00Z"},
				{name: b, OLD, created: "2024-01-01T00:00:00Z"},
				{name: c, OLD, created: "2026-01-01T00:00:00Z"}, {name: d}]`, "c a b"},
		},
		"Zone by zone": {
			{choose, `{budget: 2, items: [{name: b1, OLD, ` + zoneB + `}, {name: a1, OLD, ` + zoneA + `},
				{name: a2, OLD, ` + zoneA + `}]}`, "a1 a2"},
			{choose, `{budget: 1, items: [{name: b1, OLD, ` + zoneB + `},
				{name: a1, updated: true, node: n1, ` + zoneA + `}]}`, ""},
			{choose, `{budget: 2, items: [{name: b1, OLD, ` + zoneB + `}, {name: a1, DONE, ` + zoneA + `}]}`, "b1"},
		},
		"Maintenance hours": {
			{choose, `{now: "2026-01-09T22:59:30Z", items: [{name: a, OLD}]}`, "+30s"},
			{choose, `{now: "2026-01-09T23:00:00Z", items: [{name: a, OLD}]}`, "a +60s"},
			{choose, `{now: "2026-01-11T04:59:59Z", items: [{name: a, OLD}]}`, "a +1s"},
			{choose, `{now: "2026-01-11T05:00:00Z", items: [{name: a, OLD}]}`, "+60s"},
			{choose, `{workload: {rollback: true}, items: [{name: a, OLD}]}`, "a +60s"},
		},
		"A gap between restarts": {
			{judge, `items: [{name: a, OLD}]`, "proceed +60s"},
			{judge, `items: [{name: a, OLD}, {name: b, terminating: true}]`, "hold +60s"},
			{judge, `items: [{name: a, OLD}, {name: b, updated: true}]`, "hold +60s"},
			{judge, `items: [{name: a, OLD}, {name: b, DONE, availableSince: "2026-01-05T08:50:01Z"}]`, "hold +60s"},
			{judge, `items: [{name: a, OLD}, {name: b, DONE, availableSince: "2026-01-05T08:50:00Z"}]`, "proceed +60s"},
		},
		"Drained nodes only": {
			{choose, `items: [{name: a, OLD}, {name: b, OLD, draining: true},
				{name: c, OLD, nodeAnnotations: {example.com/may-update: ""}}]`, "b c"},
		},
		"Ignore requested restarts": {
			{judge, `items: [{name: a, OLD, restarts: 9}, {name: b, DONE, restarts: 5, requestedRestarts: 3}]`,
				"proceed"},
			{judge, `items: [{name: b, DONE, restarts: 5, requestedRestarts: 2}]`, "abort"},
		},
	}

	examples, err := rulestest.Examples()
	if err != nil {
		t.Fatal(err)
	}
	if got, want := slices.Sorted(maps.Keys(examples)), slices.Sorted(maps.Keys(cases)); !slices.Equal(got, want) {
		t.Fatalf("the docs have the examples %q, and this test has %q", got, want)
	}
	plugin, _ := load(t, guest.Options{Limits: patient})
	for title, questions := range cases {
		t.Run(title, func(t *testing.T) {
			configured := plugin.For(examples[title])
			for _, q := range questions {
				// The answer must not depend on a key that the description leaves out.
				req, err := guest.Trim(request(t, q.hook, examples[title], q.request), configured.Description())
				if err != nil || !configured.Serves(q.hook, "") {
					t.Fatalf("the manager would not ask %s: %v", q.hook, err)
				}
				if got := ask(t.Context(), configured, req); got != q.want {
					t.Errorf("%s\ngot %q, want %q", q.request, got, q.want)
				}
			}
		})
	}
}

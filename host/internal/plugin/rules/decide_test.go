package rules_test

import (
	"strings"
	"testing"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/guest"
)

func TestSelect(t *testing.T) {
	const byRack = `groupBy: "item.nodeLabels['rack']"`
	racks := strings.NewReplacer("R1", "nodeLabels: {rack: r1}", "R2", "nodeLabels: {rack: r2}")
	cases := map[string]struct{ settings, request, want string }{
		"only candidates are evaluated": {
			`where: "item.labels['k'] == 'v'"`, `items: [{name: a, OLD, labels: {k: v}}, {name: b}]`, "a",
		},
		"a missing key fails, and says what to write": {
			`where: "item.labels['k'] == 'v'"`, `items: [{name: a, OLD}]`,
			"PluginFailed: where: column 12 of `item.labels['k'] == 'v'`: for a, no such key: k; " +
				"if it may be missing, write [?'k'].orValue(...)",
		},
		"a rollback replaces what is not ready, whatever where says": {
			`where: "items.all(i, i.available)"`,
			`{workload: {rollback: true}, items: [{name: a, OLD}, {name: b, candidate: true}]}`, "b",
		},
		"a rollout does not": {
			`where: "items.all(i, i.available)"`, `items: [{name: a, OLD}, {name: b, candidate: true}]`, "",
		},
		"a loop over the item is not reused for the next": {
			`where: "items.exists(i, i.ordinal > item.ordinal)"`,
			`items: [{name: a, OLD, ordinal: 1}, {name: b, OLD, ordinal: 2}]`, "a",
		},
		"nor is an inner loop for the next iteration": {
			`where: "items.exists(i, !items.exists(j, j.ordinal > i.ordinal) && i == item)"`,
			`items: [{name: a, OLD, ordinal: 1}, {name: b, OLD, ordinal: 2}]`, "b",
		},
		"a loop's variable may hide the item": {
			`where: "items.exists(item, item.ordinal > .item.ordinal) && items.exists(item, item.ordinal == 2)"`,
			`items: [{name: a, OLD, ordinal: 1}, {name: b, OLD, ordinal: 2}]`, "a",
		},
		"lists can be built and indexed": {
			`where: "items.filter(i, i.ordinal > 1).map(i, i.name + '!')[0] == item.name + '!'"`,
			`items: [{name: a, OLD, ordinal: 1}, {name: b, OLD, ordinal: 2}]`, "b",
		},
		"labels can have computed keys": {
			`where: "item.labels[item.name + 'x'] == 'v' && item.labels.exists(k, k.matches('^.x$'))"`,
			`items: [{name: a, OLD, labels: {ax: v}}, {name: b, OLD, labels: {bx: w}}]`, "a",
		},
		"an unknown time is absent": {
			`where: "has(item.started) && item.?started.hasValue() && items[?0].name.hasValue()"`,
			`items: [{name: a, OLD}, {name: b, OLD, started: "2026-01-01T00:00:00Z"}]`, "b",
		},
		"a signal without a value is missing": {
			`where: "item.signals[?'lag'].orValue(99.0) < signals['most']"`,
			`{signals: {most: {value: 5}}, items: [{name: a, OLD, signals: {lag: {value: 1}}},
				{name: b, OLD, signals: {lag: {error: down}}}]}`, "a",
		},
		"the purpose defaults to update": {
			`where: "purpose == 'update' && budget == 3 && workload.name == 'db'"`,
			`{budget: 3, workload: {name: db}, items: [{name: a, OLD}]}`, "a",
		},
		"the time of a judge does not requeue select": {
			`{where: "true", holdIf: "now.getHours() == 1"}`, `items: [{name: a, OLD}]`, "a",
		},

		"ties keep their order": {
			`orderBy: item.cordoned`,
			`items: [{name: c, OLD, cordoned: true}, {name: b, OLD}, {name: a, OLD}]`, "b a c",
		},
		"order by string": {`orderBy: item.name`, `items: [{name: b, OLD}, {name: a, OLD}]`, "a b"},
		"order by a table": {
			`orderBy: "{'a': 2.5, 'b': 0.5}[item.name]"`, `items: [{name: a, OLD}, {name: b, OLD}]`, "b a",
		},
		"order by age": {
			`orderBy: now - item.created`, `items: [{name: a, OLD, created: "2025-01-01T00:00:00Z"},
				{name: b, OLD, created: "2026-01-01T00:00:00Z"}]`, "b a +60s",
		},

		"numbers as groups go in numeric order": {
			`groupBy: item.ordinal`,
			`{budget: 1, items: [{name: a, OLD, ordinal: 10}, {name: b, OLD, ordinal: 9}]}`, "b",
		},
		"a started group is finished first": {
			byRack, `{budget: 1, items: [{name: a, OLD, R1}, {name: b, OLD, R2}, {name: c, DONE, R2}]}`, "b",
		},
		"a replacement without a node holds up the next group": {
			byRack, `{budget: 1, items: [{name: b, OLD, R2}, {name: a, updated: true}, {name: c, DONE, R1}]}`, "",
		},
		"a member that is left out does not": {
			byRack + "\nwhere: item.name != 'a'",
			`{budget: 1, items: [{name: a, OLD, R1}, {name: b, OLD, R2}, {name: c, DONE, R1}]}`, "b",
		},
		"an old member that is down and uses up the budget goes out of turn": {
			byRack, `{budget: 0, items: [{name: a, OLD, R1}, {name: b, candidate: true, node: n1, R2}]}`, "b",
		},
		"members without the key go last": {byRack, `{budget: 1, items: [{name: a, OLD}, {name: b, OLD, R2}]}`, "b"},
		"but they do go":                  {byRack, `{budget: 1, items: [{name: a, OLD}, {name: b, DONE, R2}]}`, "a"},
		"a key that no member has is an error": {
			byRack, `items: [{name: a, OLD}]`,
			"PluginFailed: groupBy: column 16 of `item.nodeLabels['rack']`: for a, no such key: rack; " +
				"if it may be missing, write [?'rack'].orValue(...)",
		},
		"so is any other failure on a running member": {
			`groupBy: 1 / item.ordinal`, `items: [{name: a, OLD, ordinal: 1}, {name: b, DONE}]`,
			"PluginFailed: groupBy: column 3 of `1 / item.ordinal`: for b, division by zero",
		},
		"subsets can be grouped": {
			`groupBy: item.ordinal / 2`, `{budget: 2, workload: {kind: UnitedDeployment},
				items: [{name: a, OLD}, {name: b, OLD, ordinal: 1}, {name: c, OLD, ordinal: 2}]}`, "a b",
		},
		"drains take from the group that has a member down": {
			byRack + "\nwhere: item.name != 'd'", `{purpose: evict,
				items: [{name: a, OLD, R1}, {name: b, OLD, R2}, {name: d, OLD, R2}, {name: c, node: n1, R2}]}`, "b",
		},
		"a canary is only sorted by group": {
			byRack + "\norderBy: item.name", `{purpose: canary,
				items: [{name: a, OLD}, {name: b, OLD, R2}, {name: d, OLD, R1}, {name: c, OLD, R1}]}`, "c d b a",
		},
	}
	plugin, _ := load(t, guest.Options{Limits: patient})
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			req := request(t, abi.HookSelect, settingsOf(t, tc.settings), racks.Replace(tc.request))
			if got := ask(t.Context(), plugin, req); got != tc.want {
				t.Errorf("got  %q\nwant %q", got, tc.want)
			}
		})
	}
}

func TestJudge(t *testing.T) {
	cases := map[string]struct{ settings, request, want string }{
		"abort wins over hold":         {`{holdIf: "true", abortIf: "true"}`, `{}`, "abort"},
		"even if holdIf would fail":    {`{holdIf: "signals['x'] > 1", abortIf: "true"}`, `{}`, "abort"},
		"a rollback proceeds":          {`{holdIf: "true", abortIf: "true"}`, `workload: {rollback: true}`, "proceed"},
		"a loop's now is not the time": {`holdIf: "items.all(now, now.ready)"`, `{}`, "hold"},
		"a failed signal is no verdict": {
			`abortIf: "signals.errors > 1"`, `signals: {errors: {error: down}}`,
			"PluginFailed: abortIf: column 8 of `signals.errors > 1`: signal errors has no value: down",
		},
		"nor is a member's": {
			`holdIf: "items.all(i, i.signals.lag > 1)"`,
			`items: [{name: a, signals: {lag: {value: 2}}}, {name: b, signals: {lag: {error: down}}}]`,
			"PluginFailed: holdIf: column 23 of `items.all(i, i.signals.lag > 1)`: signal lag of b has no value: down",
		},
		"a time that is not known has no age": {
			`holdIf: "now - workload.rolloutStarted < duration('1h')"`, `{}`,
			"PluginFailed: holdIf: column 5 of `now - workload.rolloutStarted < duration('1h')`: " +
				"the times are too far apart, as one that is not known is the year 1; " +
				"test it with has() first, or compare as in TIME > now - duration('10m')",
		},
		"a zone may be an offset": {`holdIf: "now.getHours('-03:30') == 5"`, `{}`, "hold +60s"},
	}
	plugin, _ := load(t, guest.Options{Limits: patient})
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			req := request(t, abi.HookJudge, settingsOf(t, tc.settings), tc.request)
			if got := ask(t.Context(), plugin, req); got != tc.want {
				t.Errorf("got  %q\nwant %q", got, tc.want)
			}
		})
	}
}

func TestReasonsNameTheRule(t *testing.T) {
	plugin, _ := load(t, guest.Options{Limits: patient})
	settings := settingsOf(t, `{where: "item.ordinal\n  < 2", groupBy: item.ordinal, holdIf: "size(items) == 0"}`)
	for req, want := range map[abi.Request]string{
		fleet(settings, 6): "updating group 0; where is false for pod-2, pod-3, pod-4 and 1 more: item.ordinal < 2",

		request(t, abi.HookJudge, settings, `{}`): "holdIf is true: size(items) == 0",
	} {
		resp, err := plugin.Decide(t.Context(), req)
		if err != nil || resp.Remarks().Reason != want {
			t.Errorf("got %+v and %v, want the reason %q", resp, err, want)
		}
	}
}

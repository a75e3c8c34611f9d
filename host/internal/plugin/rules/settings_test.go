package rules_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/rules/rulestest"
)

var mistakes = []struct {
	settings json.RawMessage
	want     string
}{
	{nil, "the settings have no rule; give where, orderBy, groupBy, holdIf or abortIf"},
	{[]byte(`"item.ready"`), "the settings must be an object"},
	{[]byte(`{"holdIf": true}`), "holdIf must be a string"},
	{[]byte(`{"where": "true", "purposes": []}`), "purposes must be a list of at least one"},
	{[]byte(`{"where": "true", "purposes": ["drain"]}`), `purposes has "drain"; use update, `},
	{[]byte(`{"holdIf": "true", "purposes": ["update"]}`), "purposes has no effect"},
	{one("Where", "true"), `unknown setting "Where"; use where, `},
	{one("where", " "), "where is empty"},
	{one("where", "item.restarts > '2'"),
		"where: column 15 of `item.restarts > '2'`: found no matching overload for '_>_' applied to '(int, string)'"},
	{one("where", "item.ready &&\r\n  item.lables.a == ''\r\n"),
		"where: line 2, column 7 of `  item.lables.a == ''`: undefined field 'lables'; the fields of item are name, "},
	{one("where", "item.ready &&\n"), "where: column 14 of `item.ready &&`: Syntax error"},
	{one("where", "'é' = 'e'"), "where: column 5 of `'é' = 'e'`: Syntax error"},
	{one("where", strings.Repeat("item.ready && ", 50)+"nope"), "item.ready && nope`: undeclared reference to 'nope'"},
	{one("where", "item.name"), "the result is of type string, and must be bool"},
	{one("groupBy", "item.created"), "must be string, int or bool"},
	{one("abortIf", "item.restarts > 2"), "abortIf: column 1 of `item.restarts > 2`: undeclared reference to 'item'; " +
		"this rule is about all members"},
	{one("holdIf", "now.getHours('Berlin') > 1"), `column 14 of ` + "`now.getHours('Berlin') > 1`" +
		`: unknown time zone "Berlin"`},
	{one("holdIf", "now.getHours('UTC+02:00') > 1"), `unknown time zone "UTC+02:00"`},
	{one("holdIf", "now - duration('1d') > now"), "column 16 "},
	{one("where", "item.created == null"), "no field is ever null"},
	{one("orderBy", "int('x')"), "orderBy: column 4 of `int('x')`: type conversion error"},

	{one("where", "item.annotations[item.name] == ''"), "column 5 of `item.annotations[item.name] == ''`: each key of"},
	{one("where", "item.name in item.nodeAnnotations"), "each key of nodeAnnotations must be written out"},
	{one("where", "item.annotations.exists(k, true)"), "each key of annotations"},
	{one("where", "size(item.conditions) > 0"), "each key of conditions"},
	{one("where", "has(item.annotations)"), "each key of annotations"},
	{one("where", "(item.ready ? item.annotations : item.labels)['a'] == ''"), "each key of annotations"},
	{one("where", "item.?annotations['a'].hasValue()"), "rules have no values of type optional"},
	{one("where", "dyn(item).annotations.a == ''"), "rules have no values of type dyn"},

	{one("where", strings.Repeat(" ", 2045)+"true"), "where has 2049 bytes, over the limit of 2048"},
	{one("where", strings.Repeat("(", 500)+"true"+strings.Repeat(")", 500)), "recursion limit exceeded: 32"},
	{one("where", "[1]"+strings.Repeat(".map(a, a)", 9)+" == []"), "at most 8 loops"},
	{one("where", "[1].map(a, [a, a]).map(a, [a, a]) == []"), "rules have no values of type list(list("},
	{one("where", "[[[[1]]]] == []"), "cannot be nested"},
	{one("where", strings.Repeat("1 < 2 || ", 65)+"true"), "at most 128 operators"},
	{one("where", strings.Repeat("item.name.matches('a') || ", 5)+"true"), "at most 4 times"},
	{one("where", "item.name.matches('(?i)[a-é]')"), "all ASCII"},
	{one("where", "[1].map(a, {a: a}) == []"), "the keys of a map must be written out"},
	{one("where", "optional.of(1).optMap(a, a).hasValue()"), "undeclared reference"},
	{one("where", "tack.Item{} == item"), "rules cannot create objects"},
	{one("orderBy", "item.labels.map(k, k)[0]"), "a map has no order"},
	{one("where", "item.name.matches(item.node)"), "the pattern of matches must be written out"},
	{one("where", "item.name.matches('(')"), "missing closing )"},
	{one("where", "item.name.matches('a{999}b{999}')"), "over the limit of 1000"},
}

func TestValidateNamesTheMistake(t *testing.T) {
	plugin, _ := load(t, guest.Options{})
	for _, tc := range mistakes {
		err := plugin.Validate(t.Context(), abi.Common{Settings: tc.settings})
		failure, ok := errors.AsType[*guest.Error](err)
		if !ok || failure.Reason != guest.ReasonInvalidSettings || !strings.Contains(failure.Message, tc.want) {
			t.Errorf("%.100s\ngot  %v\nwant %s", tc.settings, err, tc.want)
		}
	}
}

func TestTheSettingsDescribeThePlugin(t *testing.T) {
	plugin, _ := load(t, guest.Options{})
	got := plugin.For(settingsOf(t, `
purposes: [evict, update]
where: >-
  'b' in item.annotations && item.annotations.a == item.nodeAnnotations[?'n'].orValue('') &&
  has(item.conditions.Synced) && item.labels['annotations'] == item.labels.conditions
orderBy: size(item.nodeLabels) + size(items.filter(i, i.annotations.?b.hasValue()))`)).Description()
	want := abi.Description{
		ABI: 1, Name: "rules", Version: got.Version,
		Hooks: []abi.Hook{abi.HookSelect}, Purposes: []abi.Purpose{abi.PurposeUpdate, abi.PurposeEvict},
		Labels: []string{"annotations", "conditions"}, NodeLabels: nil,
		Annotations: []string{"a", "b"}, NodeAnnotations: []string{"n"}, Conditions: []string{"Synced"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}

	for settings, want := range map[string][3]bool{ // judge, select/recreate and select/evict
		`holdIf: "true"`:                  {true, false, false},
		`where: "true"`:                   {false, true, false},
		`where: "("`:                      {true, true, false},
		`{where: "(", purposes: [evict]}`: {true, false, true},
	} {
		p := plugin.For(settingsOf(t, settings))
		got := [3]bool{
			p.Serves(abi.HookJudge, ""),
			p.Serves(abi.HookSelect, abi.PurposeRecreate), p.Serves(abi.HookSelect, abi.PurposeEvict),
		}
		if got != want {
			t.Errorf("with %s it serves %v, want %v", settings, got, want)
		}
	}
}

func TestOnlyAKeyThatIsReadChangesTheFingerprint(t *testing.T) {
	plugin, _ := load(t, guest.Options{})
	with := func(key string) [32]byte {
		req := fleet(one("where", "'read' in item.annotations"), 1)
		req.Items[0].Annotations, req.Items[0].Labels = map[string]string{key: ""}, map[string]string{key: ""}
		return plugin.Fingerprint(req)
	}
	if with("read") == with("other") || with("other") != with("another") {
		t.Error("the fingerprint does not follow the annotation that the rule reads")
	}
}

// FuzzSettings checks that any text is refused, or gives legal answers that depend on no key but those that
// the description lists. The text is tried as the settings, and as each expression.
func FuzzSettings(f *testing.F) {
	examples, err := rulestest.Examples()
	if err != nil {
		f.Fatal(err)
	}
	seed := func(settings json.RawMessage) {
		f.Add(string(settings))
		var fields map[string]any
		_ = json.Unmarshal(settings, &fields) // Some seeds are not objects.
		for _, value := range fields {
			if expression, ok := value.(string); ok {
				f.Add(expression)
			}
		}
	}
	for _, settings := range examples {
		seed(settings)
	}
	for _, tc := range mistakes {
		seed(tc.settings)
	}
	const items = `items: [{name: a, OLD, ordinal: 1, labels: {a: x, role: primary}, annotations: {a: z, b: ""},
		nodeLabels: {rack: r1}, conditions: {a: "True"}, signals: {a: {value: 1}}, created: "2026-01-01T00:00:00Z"},
		{name: b, OLD, nodeAnnotations: {a: x}}, {name: c, DONE, restarts: 3}, {name: d}]`

	plugin, _ := load(f, guest.Options{Limits: patient})
	f.Fuzz(func(t *testing.T, text string) {
		for _, settings := range []json.RawMessage{
			[]byte(text), one("where", text), one("orderBy", text), one("groupBy", text), one("abortIf", text),
		} {
			configured := plugin.For(settings)
			if configured.Validate(t.Context(), abi.Common{Settings: settings}) != nil {
				continue
			}
			for _, hook := range configured.Description().Hooks {
				full := request(t, hook, settings, items)
				trimmed, err := guest.Trim(full, configured.Description())
				if err != nil {
					t.Fatal(err)
				}
				got, other := ask(t.Context(), configured, full), ask(t.Context(), configured, trimmed)
				failed := strings.HasPrefix(got, "PluginFailed") && strings.HasPrefix(other, "PluginFailed")
				if got != other && !failed {
					t.Errorf("%s gives %q, but %q with only the keys that it asks for", settings, got, other)
				}
				if strings.HasPrefix(got, "Invalid") || strings.Contains(got, ", internal error: ") {
					t.Errorf("%s gives %q", settings, got)
				}
			}
		}
	})
}

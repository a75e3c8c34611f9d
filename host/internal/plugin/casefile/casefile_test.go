package casefile_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/casefile"
)

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestRead(t *testing.T) {
	for name, tc := range map[string]struct {
		hook          abi.Hook
		content, want string
	}{
		"a case":                        {"", "hook: select\nrequest: {budget: 1}", ""},
		"a bare request":                {"select", "budget: 1", ""},
		"a case that leaves out a hook": {"select", "request: {budget: 1}", ""},
		"no hook at all":                {"", "budget: 1", "no hook"},
		"a case without a hook":         {"", "request: {budget: 1}", "no hook"},
		"a misspelt hook": {
			"", "hok: select\nrequest: {}", `input:1: unknown field "hok"; did you mean "hook"?`,
		},
		"a misspelt request": {
			"select", "reqest: {}\nresponse: {}", `unknown field "reqest"; did you mean "request"?`,
		},
		"an unknown hook":        {"", "hook: pick\nrequest: {}", `unknown hook "pick"`},
		"another hook's case":    {"judge", "hook: select\nrequest: {}", "the case is for select, not judge"},
		"another hook's request": {"judge", "budget: 1", `unknown field "budget"`},
		"no request":             {"", "hook: select", "no request"},
		"a misspelt response": {
			"", "hook: select\nrequest: {}\nresponse: {name: [a]}",
			`input:3: response: unknown field "name"; did you mean "names"?`,
		},
		"two expectations": {"", "hook: select\nrequest: {}\nresponse: {}\nerror: x", "not both"},
		"a repeated item": {
			"judge", "items: [{name: a}, {name: a}]", `items[0] and items[1] are both named "a"`,
		},
		"a nameless subset":  {"allocate", "subsets: [{min: 1}]", "subsets[0] has no name"},
		"a negative count":   {"allocate", "subsets: [{name: a, max: -1}]", `subset "a" is -1`},
		"an unknown mode":    {"allocate", "mode: Adaptive", `unknown mode "Adaptive"`},
		"an unknown purpose": {"select", "purpose: delete", `unknown purpose "delete"`},
		"a later ABI":        {"select", "abi: 2", "ABI 2"},
		"an unknown phase": {
			"select", "items: [{name: a, actions: {move: {phase: Done}}}]",
			`item "a": action "move" has the phase "Done"`,
		},
		"a signal without a result": {
			"judge", "items: [{name: a, signals: {lag: {}}}]", `signal "lag" must have either a value or an error`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			cases, err := casefile.Read("-", strings.NewReader(tc.content), tc.hook)
			wantError(t, err, tc.want)
			if err == nil && cases[0].Request.(*abi.SelectRequest).Budget != 1 {
				t.Errorf("got %+v", cases[0].Request)
			}
		})
	}
}

func TestReadDir(t *testing.T) {
	dir := t.TempDir()
	_, err := casefile.ReadDir(dir)
	wantError(t, err, "has no .yaml")

	const one = `{"hook": "judge", "request": {}}`
	for path, content := range map[string]string{
		"a.yaml": "name: named\nhook: judge\nrequest: {}\n---\n" + one, "more/b.JSON": one,
		"README.md": "prose", "._a.yaml": "\x00\x05", ".git/c.yaml": "[",
	} {
		path = filepath.Join(dir, path)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
		if err != nil {
			t.Fatal(err)
		}
	}
	cases, err := casefile.ReadDir(dir)
	var names []string
	for _, c := range cases {
		names = append(names, c.Name)
	}
	if err != nil || !slices.Equal(names, []string{"named", "a", "b"}) {
		t.Errorf("got %q, %v", names, err)
	}
}

func TestVerify(t *testing.T) {
	type answer = abi.SelectResponse
	failure := errors.New("PluginFailed: oops")
	for name, tc := range map[string]struct {
		expects string
		got     answer
		failure error
		want    string
	}{
		"an unstated reason is free": {
			expects: "response: {names: [a]}", got: answer{Names: []string{"a"}, Reason: "why"},
		},
		"no names is none": {expects: "response: {}", got: answer{Names: []string{}}},
		"state compares by meaning": {
			expects: "response: {state: {a: 1, b: 2}}", got: answer{State: []byte(`{"b":2, "a":1}`)},
		},
		"an expected error": {expects: "error: oops", failure: failure},
		"a stated reason counts": {
			expects: "response: {reason: this}", got: answer{Reason: "that"}, want: `+  "reason": "that"`,
		},
		"order counts": {
			expects: "response: {names: [a, b]}", got: answer{Names: []string{"b", "a"}}, want: "differs",
		},
		"clearing is not keeping": {expects: "response: {state: null}", want: `-  "state": null`},
		"an unexpected error": {
			expects: "response: {}", failure: failure, want: "expected a response, but got PluginFailed: oops",
		},
		"another error":   {expects: "error: ouch", failure: failure, want: `expected an error with "ouch"`},
		"a missing error": {expects: "error: oops", want: `expected an error with "oops"`},
		"no expectation":  {want: "expects nothing"},
	} {
		t.Run(name, func(t *testing.T) {
			cases, err := casefile.Read("-", strings.NewReader("hook: select\nrequest: {}\n"+tc.expects), "")
			if err != nil {
				t.Fatal(err)
			}
			wantError(t, cases[0].Verify(&tc.got, tc.failure), tc.want)
		})
	}
}

package casefile

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"tack.dev/tack/abi"
)

// updated makes the file's first case expect the name b, or else a failure.
func updated(t *testing.T, content, failure string) (string, error) {
	path := filepath.Join(t.TempDir(), "case.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	cases, err := Read(path, nil, "")
	if err != nil {
		t.Fatal(err)
	}
	cases[0].Response, cases[0].Error = nil, failure
	if failure == "" {
		cases[0].Response = &abi.SelectResponse{Names: []string{"b"}, RequeueAfterSeconds: 5}
	}
	outcome := Update(cases[:1])
	after, err := os.ReadFile(path)
	if info, _ := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the file is now %v: %v", info, err)
	}
	return string(after), outcome
}

func TestUpdate(t *testing.T) {
	const (
		head  = "# Why.\nhook: select\nrequest: {budget: 0x1} # odd\n"
		fresh = "response:\n  names: [b]\n  requeueAfterSeconds: 5\n"
		next  = "\n# The end.\n---\nhook:  judge\nrequest: {}\n"
	)
	for name, tc := range map[string]struct{ before, failure, after, err string }{
		"adds a missing response":           {before: head + next, after: head + fresh + next},
		"adds to a file with no last break": {before: strings.TrimSpace(head), after: head + fresh},
		"replaces an error":                 {before: head + "error: 'a # b'\n" + next, after: head + fresh + next},
		"replaces a response": {
			before: head + fresh + next, failure: "a: b", after: head + "error: 'a: b'\n" + next,
		},
		"keeps a comment with its field": {
			before: head + "response:\n    requeueAfterSeconds: 5 # soon\n    state: 1\n\n    names: [a]\nname: x\n",
			after:  head + "response:\n  names: [b]\n  # soon\n  requeueAfterSeconds: 5\nname: x\n",
		},
		"keeps the comments of what it replaces": {
			before: head + "response:\n  names:\n  # first\n  - it's # a's\n  - \"x # y\"\n  # last\n",
			after:  head + "response:\n  # first\n  # a's\n  names: [b]\n  # last\n\n  requeueAfterSeconds: 5\n",
		},
		"keeps a response on one line": {
			before: head + "response: {names: []}\n", after: head + "response: {names: [b], requeueAfterSeconds: 5}\n",
		},
		"unfolds a document in braces": {
			before: "--- {hook: select, # which\n request: {}}\n" + next,
			after:  "---\nhook: select # which\nrequest: {}\n" + fresh + next,
		},
		"keeps JSON values in a row": {
			before: `{"hook":"select","error":"x","request":{ }}` + "\n" + `{"hook":"judge","request":{}}`,
			after: "{\n  \"hook\": \"select\",\n  \"response\": {\n    \"names\": [\n      \"b\"\n    ],\n" +
				"    \"requeueAfterSeconds\": 5\n  },\n  \"request\": {}\n}\n" +
				"{\n  \"hook\": \"judge\",\n  \"request\": {}\n}\n",
		},
		"keeps JSON as JSON": {
			before: "{\n\t\"hook\": \"select\",\n\t\"request\": {}\n}\n", failure: "x",
			after: "{\n  \"hook\": \"select\",\n  \"request\": {},\n  \"error\": \"x\"\n}\n",
		},
		"leaves a file whose alias would change too": {
			before: head + "response: &r\n  names: [a]\n---\nhook: select\nrequest: {}\nresponse: *r\n",
			err:    "edit it by hand",
		},
		"takes a Unicode line separator": {
			before: "name: \"a\u2028b\"\n" + head, after: "name: \"a\\Lb\"\n" + head + fresh,
		},
		"skips an empty document": {before: "# Top.\n---\n---\n" + head, after: "# Top.\n---\n---\n" + head + fresh},
		"keeps a merge key":       {before: head + "<<: {name: a}\n", after: head + "<<: {name: a}\n" + fresh},
	} {
		for form, save := range map[string]func(string) string{
			"plain":        func(s string) string { return s },
			"BOM and CRLF": func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") },
			"UTF-16": func(s string) string {
				wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).
					NewEncoder().String(strings.ReplaceAll(s, "\n", "\r\n"))
				return wide
			},
		} {
			t.Run(name+"/"+form, func(t *testing.T) {
				got, err := updated(t, save(tc.before), tc.failure)
				want := tc.after
				if tc.err != "" {
					want = save(tc.before)
				}
				if got != want || (err == nil) != (tc.err == "") ||
					err != nil && !strings.Contains(err.Error(), tc.err) {
					t.Errorf("got %v and\n%s\nwant %q and\n%s", err, got, tc.err, want)
				}
			})
		}
	}
}

func TestAWrittenCaseReadsBackTheSame(t *testing.T) {
	words := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"", "no", "null", "1.10", "<<", "~", "a: b", "2026-01-02", " x", "0x1", "#", "1e3", "-",
	}))
	rapid.Check(t, func(t *rapid.T) {
		word := func() string { return words.Draw(t, "word") }
		state, err := json.Marshal(map[string]any{word(): []any{word(), nil, rapid.Float64().Draw(t, "number"), true}})
		if err != nil {
			t.Fatal(err)
		}
		c := Case{
			Name: "a" + word(),
			Request: &abi.SelectRequest{
				Common: abi.Common{State: state},
				Items:  []abi.Item{{Name: "a", Labels: map[string]string{word(): word()}}},
			},
			Response: &abi.SelectResponse{Names: []string{word()}, Reason: word(), State: state},
		}
		data, err := c.YAML()
		if err != nil {
			t.Fatal(err)
		}
		if got, err := parse("case.yaml", data); err != nil || !same(got[0], c) {
			t.Fatalf("got %+v and %v from\n%s", got, err, data)
		}
	})
}

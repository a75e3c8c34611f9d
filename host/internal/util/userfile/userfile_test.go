package userfile_test

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"pgregory.net/rapid"

	"tack.dev/tack/host/internal/util/userfile"
)

type common struct {
	Name string `json:"name"`
}

type sample struct {
	common
	Count  int32             `json:"count"`
	On     bool              `json:"on"`
	When   time.Time         `json:"when"`
	Labels map[string]string `json:"labels"`
	Raw    json.RawMessage   `json:"raw"`
	Parts  []*sample         `json:"parts"`
}

func decode(content string) (sample, error) {
	var s sample
	documents, err := userfile.Parse("f", []byte(content))
	if err != nil {
		return s, err
	}
	if len(documents) != 1 {
		return s, fmt.Errorf("%d documents", len(documents))
	}
	return s, documents[0].Decode(&s)
}

func inUTF16(s string, order binary.AppendByteOrder) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		b = order.AppendUint16(b, unit)
	}
	return string(b)
}

func TestEveryWayOfSavingGivesTheSameResult(t *testing.T) {
	const asYAML = "name: é🙂\ncount: 30\non: true\nlabels:\n  v: \"1.10\"\n  w: \"no\"\n" +
		"raw: {b: 12345678901234567890, a: [x]}\n"
	const asJSON = "{\n\t\"name\": \"\\u00e9\\ud83d\\ude42\", \"count\": 30, \"on\": true,\n" +
		"\t\"labels\": {\"v\": \"1.10\", \"w\": \"no\"},\n" +
		"\t\"raw\": {\"b\": 12345678901234567890, \"a\": [\"x\"]}\n}"
	want := sample{
		common: common{"é🙂"}, Count: 30, On: true, Labels: map[string]string{"v": "1.10", "w": "no"},
		Raw: []byte(`{"b":12345678901234567890,"a":["x"]}`),
	}
	for name, content := range map[string]string{
		"YAML":              asYAML,
		"JSON":              asJSON,
		"a byte order mark": "\uFEFF" + asJSON,
		"CRLF":              strings.ReplaceAll(asYAML, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(asYAML, "\n", "\r"),
		"UTF-16":            inUTF16("\uFEFF"+asYAML, binary.LittleEndian),
		"big-endian UTF-16": inUTF16("\uFEFF"+asJSON, binary.BigEndian),
		"JSON after a tab":  "\t" + asJSON + "\n\t\n",
		"empty documents":   "---\n# nothing\n---\n" + asYAML + "---\n",
		"no quotes":         strings.ReplaceAll(asYAML, `"`, ""),
		"other spellings":   strings.NewReplacer("30", "3e1", "true", "yes").Replace(asYAML),
		"a merge key":       "<<: [{count: 1, name: é🙂}, {name: other}]\n" + strings.TrimPrefix(asYAML, "name: é🙂\n"),
		"flow style": "{name: é🙂, count: 30, on: true, " +
			"labels: {v: 1.10, w: no}, raw: {b: 12345678901234567890, a: [x]},}",
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := decode(content); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
}

func TestSpellingsOfOneTime(t *testing.T) {
	want := time.Date(2026, 1, 2, 15, 4, 5, 5e8, time.UTC)
	for _, spelt := range []string{
		"2026-01-02T15:04:05.5Z", "2026-01-02 16:04:05.5+01:00", "2026-01-02t16:04:05.5+0100",
	} {
		if got, err := decode("when: " + spelt); err != nil || !got.When.Equal(want) {
			t.Errorf("%s: got %v, %v", spelt, got.When, err)
		}
	}
}

func TestSeveralDocuments(t *testing.T) {
	for name, content := range map[string]string{
		"YAML":                   "name: a\n---\nname: b\n",
		"JSON values in a row":   "{\"name\": \"a\"}\n\n{\"name\": \"b\"}\n",
		"JSON between ---":       "{\"name\": \"a\"}\n---\n{\"name\": \"b\"}\n",
		"joined files with BOMs": "\uFEFFname: a\n---\n\uFEFFname: b\n",
	} {
		t.Run(name, func(t *testing.T) {
			documents, err := userfile.Read(userfile.Stdin, strings.NewReader(content))
			if err != nil || len(documents) != 2 {
				t.Fatalf("got %d documents, %v", len(documents), err)
			}
			value, _ := documents[1].Field("name")
			data, err := documents[1].JSON()
			at := documents[1].Position()
			if value != "b" || at != "standard input:3" || string(data) != `{"name":"b"}` || err != nil {
				t.Errorf("got %q at %s: %s, %v", value, at, data, err)
			}
		})
	}
}

// multiplying returns YAML in which each level refers ten times to the last.
func multiplying(format string) string {
	content := []byte("raw:\n- &l0 {a: " + strings.Repeat("x", 1000) + "}\n")
	for level := 1; level < 12; level++ {
		content = fmt.Appendf(content, "- &l%d "+format+"\n", level, strings.Repeat(fmt.Sprintf("*l%d,", level-1), 10))
	}
	return string(content)
}

func TestErrorsNameTheCause(t *testing.T) {
	for name, tc := range map[string]struct{ content, want string }{
		"nothing": {"# just a comment\n", "f is empty"},
		"a misspelt field": {
			"parts:\n- name: a\n- names: b\n",
			`f:3: parts[1]: unknown field "names"; did you mean "name"?`,
		},
		"a capital": {"{\n\"Count\": 1}", `f:2: unknown field "Count"; did you mean "count"?`},
		"a strange field": {
			"replicas: 1", `unknown field "replicas"; the fields are count, labels, name, on, parts, raw, when`,
		},
		"a repeated field":      {"name: a\nname: b", `f:2: field "name" is already set on line 1`},
		"text for a number":     {`count: "3"`, `f:1: count: expected a whole number, got the text "3"`},
		"a fraction":            {`count: 1.5`, `expected a whole number, got "1.5"`},
		"too large a number":    {`count: 3000000000`, `count: 3000000000 is out of range`},
		"infinity":              {`raw: .inf`, `expected a finite number`},
		"a list for text":       {`labels: {a: [b]}`, `labels.a: expected text, got a list`},
		"an ambiguous time":     {`when: 01/02/2026`, `when: expected an RFC 3339 time`},
		"broken JSON":           {"{\"name\": \"a\"\n\"count\": 1}", "f: not valid JSON: line 2: "},
		"truncated JSON":        {`{"name": "a`, "the file ends too early"},
		"tabs in YAML":          {"labels:\n\ta: b", "indented with spaces, not tabs"},
		"a time in no zone":     {`when: 2026-01-02 15:04:05`, `time with a zone`},
		"a pasted fence":        {"```yaml\nname: a\n```", "line 1: remove the Markdown code fence"},
		"a no-break space":      {"name:\u00a0a\ncount: 1", "line 1: replace the no-break space"},
		"Latin-1":               {"count: 1\nname: caf\xe9", "line 2 is not UTF-8"},
		"a module":              {"\x00asm\x01\x00\x00\x00", "this is not text"},
		"UTF-16 without a mark": {inUTF16("name: a", binary.LittleEndian), "UTF-16 with a byte order mark"},
		"Latin-1 after a mark":  {"\uFEFF{\n\"name\": \"caf\xe9\"}", "line 2 is not UTF-8"},
		"a later JSON value": {
			"{\"name\": \"a\"}\n{\n\"name\": \"b\"\n\"count\": 1}", "f: not valid JSON: line 4: ",
		},
		"an alias loop": {"raw: &a [*a]", "nested more than 200 deep"},
		"a merge loop":  {"raw: &a {<<: *a}", "merge keys form a loop"},
		"an alias bomb": {multiplying("[%s]"), "over the limit of 32 MiB"},
		"a merge bomb":  {multiplying("{<<: [%s]}"), "take over more than"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := decode(tc.content); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want %q", err, tc.want)
			}
		})
	}
}

func TestUnreadableFiles(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing.yaml")
	if _, err := userfile.Read(missing, nil); err == nil || strings.Count(err.Error(), missing) != 1 {
		t.Errorf("got %v", err)
	}
	_, err := userfile.Bytes(userfile.Stdin, strings.NewReader(strings.Repeat("x", 1<<20+1)), 1<<20)
	if err == nil || err.Error() != "standard input is over the limit of 1 MiB" {
		t.Errorf("got %v", err)
	}
}

func TestAnyJSONKeepsItsMeaning(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := func() string { return rapid.String().Draw(t, "word") }
		values := []any{word(), rapid.Float64().Draw(t, "number"), map[string]any{word(): nil}, `\":`}
		want := map[string]any{strings.Repeat("k", 2000) + word(): values}
		content, err := json.MarshalIndent(want, "\t", "\t")
		documents, parseErr := userfile.Parse("f", content)
		if err != nil || parseErr != nil {
			t.Fatal(err, parseErr)
		}
		var got map[string]any
		if err := documents[0].Decode(&got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func TestReplace(t *testing.T) {
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	err := errors.Join(userfile.Replace(file, nil), os.Symlink(file, link), userfile.Replace(link, []byte("new")))
	if got, _ := os.ReadFile(file); err != nil || string(got) != "new" {
		t.Errorf("through a link, got %q, %v", got, err)
	}
	if err := userfile.Replace(dir, nil); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("a folder gave %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("a: &x {b: [1, 0x1f, 2.5, ~]}\nc: {<<: *x}\n---\n{\"d\": true}")
	f.Add(`{"name": "a", "parts": [{"count": 1e2}]}`)
	f.Fuzz(func(t *testing.T, content string) {
		documents, _ := userfile.Parse("f", []byte(content))
		for _, document := range documents {
			if data, err := document.JSON(); err == nil && !json.Valid(data) {
				t.Fatalf("wrote %q", data)
			}
			_ = document.Decode(&sample{}) // must not panic
		}
	})
}

func TestAnUnrenderedTemplateIsNamed(t *testing.T) {
	for _, content := range []string{"replicas: {{ .Values.n }}", "a: 1\n{{- if .Values.b }}\nb: 2\n{{- end }}"} {
		documents, err := userfile.Parse("in.yaml", []byte(content))
		if err == nil {
			_, err = documents[0].JSON()
		}
		if err == nil || !strings.Contains(err.Error(), "render the file first") {
			t.Errorf("%q gave %v", content, err)
		}
	}
}

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tack.dev/tack/host/internal/kube/crds"
)

// An edit replaces some text. The check must then say want, or pass if that is empty.
type edit struct{ old, new, want string }

func (e edit) apply(t *testing.T, text string) string {
	if !strings.Contains(text, e.old) {
		t.Fatalf("there is no %q to replace", e.old)
	}
	return strings.Replace(text, e.old, e.new, 1)
}

// tryEdits records a baseline of the original, and checks each edit against it.
func tryEdits(t *testing.T, original string, surface func(*testing.T, string) api, edits map[string]edit) {
	file := filepath.Join(t.TempDir(), "baseline.txt")
	if err := replace(file, surface(t, original), t.Output()); err != nil {
		t.Fatal(err)
	}
	for name, e := range edits {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			err := check(file, surface(t, e.apply(t, original)))
			if (err == nil) != (e.want == "") || err != nil && !strings.Contains(err.Error(), e.want) {
				t.Errorf("got %v, want %q", err, e.want)
			}
		})
	}
}

const library = `package p

const Limit = 4

var Default Item

type Mode string

type Name = string

type inner struct{ Depth int }

type Base struct{ ID int }

type Item struct {
	inner
	Base
	Size   int ` + "`json:\"size\"`" + `
	secret int
}

func (Item) Ready() bool { return true }
func (*Item) Reset()     {}

type Open interface{ Ask() }

type Sealed interface{ seal() }

type Box[T any] struct{ Value T }

func Spread(replicas int, names ...string) []int { return nil }
`

func TestGoChanges(t *testing.T) {
	surface := func(t *testing.T, source string) api {
		dir := t.TempDir()
		for name, content := range map[string]string{"go.mod": "module p\ngo 1.26\n", "p.go": source} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		n, err := loadGo(dir, nil, ".")
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	tryEdits(t, library, surface, map[string]edit{
		"a new function":                     {"const Limit", "func New() {}\nconst Limit", ""},
		"a new field for a private one":      {"secret int", "Names []string", ""},
		"a renamed parameter":                {"replicas int", "count int", ""},
		"a field left out when empty":        {`"size"`, `"size,omitempty"`, ""},
		"a value gains its pointer's method": {"(*Item) Reset", "(Item) Reset", ""},
		"a sealed interface grows":           {"seal()", "seal(); More()", ""},

		"a removed function":        {"func Spread", "func spread", "p: Spread: removed"},
		"a new parameter":           {"replicas int", "a, b int", "to func(int, int, ...string) []int"},
		"no longer variadic":        {"...string", "[]string", "Spread: changed"},
		"a changed constant":        {"= 4", "= 5", "Limit: value changed from 4 to 5"},
		"a changed variable":        {"Default Item", "Default *Item", "Default: changed"},
		"a changed type":            {"Mode string", "Mode int", "Mode: changed"},
		"an alias becomes a type":   {"Name = string", "Name string", "Name: changed"},
		"a removed field":           {"Size ", "size ", "Item.Size: removed"},
		"a removed promoted field":  {"Depth", "depth", "Item.Depth: removed"},
		"no longer embedded":        {"\tBase\n", "\tBase Base\n", "Item.ID: removed"},
		"a field's type":            {"Size   int", "Size int32", "Item.Size: changed"},
		"a field's name in JSON":    {`"size"`, `"count"`, `Item.Size: JSON name changed from "size" to "count"`},
		"a method needs a pointer":  {"(Item) Ready", "(*Item) Ready", "Item.Ready: removed"},
		"a removed pointer method":  {"Reset", "reset", "(*Item).Reset: removed"},
		"an open interface grows":   {"Ask()", "Ask(); More()", "Open.More: added"},
		"a narrower type parameter": {"T any", "T comparable", "Box: changed"},
	})
}

const resource = `
spec:
  group: example.com
  scope: Namespaced
  names: {kind: App, plural: apps, shortNames: [a]}
  versions:
  - name: v1
    served: true
    subresources: {status: {}}
    selectableFields: [{jsonPath: .mode}]
    schema:
      openAPIV3Schema:
        type: object
        required: [mode]
        properties:
          mode: {type: string, enum: [fast, safe], description: How.}
          size: {type: integer, minimum: 1, maximum: 9, default: 3}
          name: {type: string, pattern: '^a'}
          ports: {type: array, items: {type: object, properties: {port: {type: number}}}}
          labels: {type: object, additionalProperties: {type: string, maxLength: 63}}
          settings: {x-kubernetes-preserve-unknown-fields: true}
`

func readCRDs(t *testing.T, stream string) api {
	n, err := crdSurface([]byte(stream))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestCRDChanges(t *testing.T) {
	tryEdits(t, resource, readCRDs, map[string]edit{
		"a new field with required ones": {
			"size: {",
			"more: {type: object, required: [a], properties: {a: {type: string}}}\n          size: {", "",
		},
		"a new kind":         {"spec:", "spec: {names: {kind: Other}}\n---\nspec:", ""},
		"a new short name":   {"shortNames: [a]", "shortNames: [ap, a]", ""},
		"a new description":  {"How.", "Which way.", ""},
		"a wider enum":       {"[fast, safe]", "[safe, slow, fast]", ""},
		"no enum":            {"enum: [fast, safe],", "", ""},
		"wider bounds":       {"minimum: 1, maximum: 9", "minimum: 0, maximum: 10", ""},
		"no bounds":          {"minimum: 1, maximum: 9,", "", ""},
		"no pattern":         {", pattern: '^a'", "", ""},
		"no longer required": {"required: [mode]", "", ""},

		"a removed field":         {"size:", "count:", "App.v1.size is gone"},
		"a removed field in list": {"{port:", "{number:", "App.v1.ports.[].port is gone"},
		"a changed type":          {"type: integer", "type: string", `App.v1.size: type was "integer" and is "string"`},
		"a newly required field":  {"[mode]", "[mode, size]", `App.v1: required was ["mode"] and is ["mode","size"]`},
		"a first required field":  {"items: {", "items: {required: [port], ", "App.v1.ports.[]: required was unset"},
		"a narrower enum":         {"[fast, safe]", "[fast, slow]", "App.v1.mode: enum was"},
		"a first enum":            {"pattern: '^a'", "enum: [a]", "App.v1.name: enum was unset"},
		"a higher minimum":        {"minimum: 1", "minimum: 2", "minimum was 1 and is 2"},
		"a lower maximum":         {"maximum: 9", "maximum: 8", "maximum was 9 and is 8"},
		"an exclusive maximum":    {"maximum: 9", "maximum: 9, exclusiveMaximum: true", "exclusiveMaximum was unset"},
		"a first limit on a list": {"type: array", "type: array, maxItems: 5", "App.v1.ports: maxItems was unset"},
		"shorter values in a map": {"63", "62", "App.v1.labels.*: maxLength was 63"},
		"another pattern":         {"^a", "^b", "App.v1.name: pattern was"},
		"another default":         {"default: 3", "default: 4", "App.v1.size: default was"},
		"another way to merge": {
			"type: array", "type: array, x-kubernetes-list-type: set", "x-kubernetes-list-type was unset",
		},
		"unknown fields pruned": {
			"x-kubernetes-preserve-unknown-fields: true", "", "App.v1.settings: x-kubernetes-preserve",
		},
		"a version not served":  {"served: true", "served: false", "App.v1 is gone"},
		"a removed subresource": {"{status: {}}", "{}", "App.v1./status is gone"},
		"a removed selector":    {"[{jsonPath: .mode}]", "[]", "App.v1: selectableFields was"},
		"a removed short name":  {"shortNames: [a]", "shortNames: [ap]", "App: shortNames was"},
		"another scope":         {"Namespaced", "Cluster", "App: scope was"},
	})
}

func TestTacksOwnCRDsAreRead(t *testing.T) {
	tryEdits(t, string(crds.YAML()), readCRDs, map[string]edit{
		"as they are":     {},
		"a renamed field": {" bundled:\n", " shipped:\n", "Plugin.v1alpha1.spec.source.bundled is gone"},
	})
}

func TestANewBaselineSaysWhatItGivesUp(t *testing.T) {
	file := filepath.Join(t.TempDir(), "baseline.txt")
	next := readCRDs(t, edit{old: "size:", new: "count:"}.apply(t, resource))
	var said strings.Builder
	for _, surface := range []api{readCRDs(t, resource), next} {
		if err := replace(file, surface, &said); err != nil {
			t.Fatal(err)
		}
	}
	if err := check(file, next); err != nil || said.String() != "Accepted a breaking change: App.v1.size is gone\n" {
		t.Errorf("got %q and %v", &said, err)
	}
}

func TestARemovedPackageIsABreak(t *testing.T) {
	if broken, err := (goAPI{}).breaks([]byte("-- p --\npackage p\n")); err != nil || len(broken) != 1 {
		t.Errorf("got %q, %v", broken, err)
	}
}

func TestADamagedBaselineLetsNothingPass(t *testing.T) {
	for text, want := range map[string]string{header: "is empty", "-- p --\npackage p\n<<<<<<< HEAD\n": "damaged"} {
		if _, err := (goAPI{}).breaks([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
	for text, want := range map[string]string{
		header: "is empty", "a\n\t\tb\n": "line 2 is damaged", "a\n<<<<<<< HEAD\n": "line 2 is damaged",
	} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

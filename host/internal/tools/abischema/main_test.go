package main

import (
	"context"
	"encoding/json"
	"fmt"
	"go/types"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/jsonschema-go/jsonschema"
	"golang.org/x/tools/go/packages"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/devkit/random"
	"tack.dev/tack/host/internal/devkit/runner"
	"tack.dev/tack/host/internal/plugin/guest"
)

func TestTheSchema(t *testing.T) {
	data, err := generate("../../../../abi")
	if err != nil {
		t.Fatal(err)
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(data, &schema); err != nil {
		t.Fatal(err)
	}
	// Guests must allow unknown fields, but the host may send none that is missing here.
	for _, definition := range schema.Defs {
		if definition.Type == "object" {
			definition.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
		}
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	validate := func(hook abi.Hook, request []byte, response string) error {
		var document any
		encoded := fmt.Appendf(nil, `{"hook": %q, "request": %s, "response": %s}`, hook, request, response)
		if err := json.Unmarshal(encoded, &document); err != nil {
			t.Fatal(err)
		}
		return resolved.Validate(document)
	}

	for hook, response := range map[abi.Hook]string{
		abi.HookAllocate: `{"sizes": {"a": 1}, "state": [1]}`,
		abi.HookSelect:   `{"names": null, "actions": [{"name": "a", "item": "b"}], "requeueAfterSeconds": 1}`,
		abi.HookJudge:    `{"verdict": "proceed", "target": 0, "reason": "x"}`,
	} {
		t.Run("allows what the host sends to "+string(hook), func(t *testing.T) {
			description := abi.Description{
				Purposes:   []abi.Purpose{abi.PurposeUpdate, abi.PurposeCreate, abi.PurposeEvict},
				Conditions: []string{"Synced"},
			}
			search := random.Search{
				Hook: hook, Description: description, Count: 50,
				Ask: func(_ context.Context, req abi.Request) runner.Outcome {
					sent, err := guest.Marshal(req, description)
					if err == nil {
						err = validate(hook, sent, response)
					}
					return runner.Outcome{Response: hook.NewResponse(), Err: err}
				},
			}
			if _, err := search.Run(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	for response, hook := range map[string]abi.Hook{
		`{}`: abi.HookJudge, `{"verdict": "maybe"}`: abi.HookJudge, `{"verdict": "hold", "target": -1}`: abi.HookJudge,
		`{"names": "a"}`: abi.HookSelect, `{"sizes": {"a": 1.5}}`: abi.HookAllocate,
		`{"sizes": {"a": null}}`: abi.HookAllocate, `{"actions": [{"name": "a"}]}`: abi.HookSelect,
	} {
		if validate(hook, []byte("{}"), response) == nil {
			t.Errorf("%s is allowed as an answer to %s", response, hook)
		}
	}
}

func TestEnumsListEveryConstant(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedTypes}, "tack.dev/tack/abi")
	if err != nil {
		t.Fatal(err)
	}
	want, got := map[string][]string{}, map[string][]string{}
	scope := loaded[0].Types.Scope()
	for _, name := range scope.Names() {
		value, isConstant := scope.Lookup(name).(*types.Const)
		if named, isNamed := scope.Lookup(name).Type().(*types.Named); isConstant && isNamed {
			want[named.Obj().Name()] = append(want[named.Obj().Name()], value.Val().ExactString())
		}
	}
	for name, values := range enums {
		for _, value := range values {
			got[name] = append(got[name], fmt.Sprintf("%q", value))
		}
	}
	if diff := cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare)); diff != "" {
		t.Errorf("enums differs from package abi (-abi +enums):\n%s", diff)
	}
}

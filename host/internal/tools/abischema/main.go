// Abischema writes the JSON Schema of package abi, from its types and comments.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"path"
	"reflect"
	"strings"

	"github.com/invopop/jsonschema"

	"tack.dev/tack/abi"
)

//go:generate go run . ../../../../abi ../../../../docs/abi.schema.json

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: abischema ABI-FOLDER OUTPUT-FILE")
	}
	schema, err := generate(os.Args[1])
	if err == nil {
		err = os.WriteFile(os.Args[2], schema, 0o644) //nolint:gosec // It is documentation.
	}
	if err != nil {
		log.Fatal(err)
	}
}

type object = map[string]any

// required lists the fields that cannot be left out. Any other is zero if absent.
var required = map[string][]string{
	"Item": {"name"}, "Subset": {"name"}, "AllocateResponse": {"sizes"}, "JudgeResponse": {"verdict"},
	"Action": {"name", "item"}, "ActionState": {"phase"},
}

// enums lists the constants of each type, which reflection cannot see.
var enums = map[string][]any{
	"Hook": {abi.HookAllocate, abi.HookSelect, abi.HookJudge},
	"Mode": {abi.ModeEven, abi.ModeBounded, abi.ModeAdaptive, abi.ModeReserve},
	"Purpose": {
		abi.PurposeUpdate, abi.PurposeCanary, abi.PurposeCreate, abi.PurposeRecreate, abi.PurposeEvict,
		abi.PurposeRemove,
	},
	"Verdict": {abi.VerdictProceed, abi.VerdictHold, abi.VerdictPause, abi.VerdictAbort},

	"ActionPhase": {abi.ActionRunning, abi.ActionSucceeded, abi.ActionFailed},
}

func generate(dir string) ([]byte, error) {
	var source jsonschema.Reflector
	if err := source.AddGoComments("", dir, jsonschema.WithFullComment()); err != nil {
		return nil, err
	}
	comment := func(name string) string {
		return strings.Join(strings.Fields(source.CommentMap[path.Clean(dir)+"."+name]), " ")
	}
	reflector := jsonschema.Reflector{
		Anonymous: true, AllowAdditionalProperties: true, RequiredFromJSONSchemaTags: true, Mapper: special,
		LookupComment: func(t reflect.Type, field string) string {
			if remark := comment("Remarks." + field); remark != "" && strings.HasSuffix(t.Name(), "Response") {
				return remark
			}
			return comment(strings.TrimSuffix(t.Name()+"."+field, "."))
		},
	}
	definitions := jsonschema.Definitions{}
	define := func(value any) object {
		schema := reflector.Reflect(value)
		maps.Copy(definitions, schema.Definitions)
		return object{"$ref": schema.Ref}
	}
	define(abi.Common{})
	define(abi.Description{})
	var byHook []object
	for _, value := range enums["Hook"] {
		hook := value.(abi.Hook)
		messages := object{"request": define(hook.NewRequest()), "response": define(hook.NewResponse())}
		byHook = append(byHook, object{
			"if":   object{"properties": object{"hook": object{"const": hook}}},
			"then": object{"properties": messages},
		})
	}
	for name, definition := range definitions {
		definition.Required = required[name]
		for property := range definition.Properties.ValuesFromOldest() {
			if property.Type == "array" { // Go writes an empty list as [] or null.
				property.Type, property.Extras = "", object{"type": []string{"array", "null"}}
			}
		}
	}
	for name, values := range enums {
		definitions[name] = &jsonschema.Schema{Type: "string", Enum: values, Description: comment(name)}
	}
	data, err := json.MarshalIndent(object{
		"$schema":  jsonschema.Version,
		"$comment": "Generated from package abi by 'make generate'. DO NOT EDIT.",
		"title":    fmt.Sprintf("Tack plugin ABI, version %d", abi.Version),
		"description": "A case: a request and what it should get. The messages of the ABI are under $defs. " +
			"Ignore unknown fields in them, as later releases add some.",
		"type":     "object",
		"required": []string{"hook", "request"},
		"properties": object{
			"name":     object{"type": "string"},
			"hook":     object{"$ref": "#/$defs/Hook"},
			"request":  object{"type": "object"},
			"response": object{"type": "object", "description": "The expected answer."},
			"error": object{
				"type": "string", "description": "Part of the expected failure's text, in place of a response.",
			},
		},
		"additionalProperties": false,
		"allOf":                byHook,
		"$defs":                definitions,
	}, "", "  ")
	return append(data, '\n'), err
}

// special returns the schema of a count or an enum, and nil for any other type.
func special(t reflect.Type) *jsonschema.Schema {
	switch {
	case t.Kind() == reflect.Int:
		return &jsonschema.Schema{Type: "integer", Minimum: "0"}
	case t.Kind() == reflect.String && t.Name() != "string":
		return &jsonschema.Schema{Ref: "#/$defs/" + t.Name()}
	}
	return nil
}

package userfile

import (
	"encoding/json"
	"fmt"
	"reflect"

	"go.yaml.in/yaml/v3"
)

// Document is one YAML document or JSON value of a file.
type Document struct {
	file string
	root *yaml.Node
}

// Position is where the document starts, as "file:line".
func (d Document) Position() string { return fmt.Sprintf("%s:%d", d.file, d.root.Line) }

// Field looks up a top-level field, for deciding what to decode the document
// into. The value is empty for a field that holds a list or an object.
func (d Document) Field(name string) (value string, found bool) {
	entries, _ := (&converter{}).entries(d.root, nil, 0) // Decode reports the error
	for _, entry := range entries {
		if entry.key.Value == name {
			if entry.value.ShortTag() != nullTag {
				value = entry.value.Value
			}
			return value, true
		}
	}
	return "", false
}

// JSON returns the document as compact JSON, with its fields in their order.
func (d Document) JSON() ([]byte, error) { return d.convert(anyType, false) }

// KubectlJSON is JSON as kubectl would send it, with a bare yes or no as a boolean.
func (d Document) KubectlJSON() ([]byte, error) { return d.convert(anyType, true) }

// JSONFor is JSON with the checks and the spelling that Decode gives it for v.
func (d Document) JSONFor(v any) ([]byte, error) { return d.convert(reflect.TypeOf(v), false) }

// Decode fills what v points to by the rules of encoding/json, except that
//
//   - an unknown, miscapitalised or repeated field is an error;
//   - a string keeps its spelling even without quotes, so 1.10 is not "1.1" and
//     no is not "false";
//   - a whole number may be written 3.0, and a boolean yes or no.
func (d Document) Decode(v any) error {
	data, err := d.JSONFor(v)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s: %w", d.Position(), err)
	}
	return nil
}

func (d Document) convert(t reflect.Type, oldBooleans bool) ([]byte, error) {
	c := &converter{file: d.file, oldBooleans: oldBooleans}
	err := c.value(d.root, t, nil)
	return c.out, err
}

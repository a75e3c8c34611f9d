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
	if d.root.Kind != yaml.MappingNode {
		return "", false
	}
	entries, _ := (&converter{}).entries(d.root, 0) // Decode reports the error
	for _, entry := range entries {
		if entry.key.Value == name {
			if node := resolve(entry.value); node.ShortTag() != nullTag {
				value = node.Value
			}
			return value, true
		}
	}
	return "", false
}

// JSON returns the document as compact JSON, with its fields in their order.
func (d Document) JSON() ([]byte, error) { return d.convert(nil) }

// KubectlJSON is JSON as kubectl would send it, with a bare yes or no as a boolean.
func (d Document) KubectlJSON() ([]byte, error) {
	c := &converter{file: d.file, oldBooleans: true}
	err := c.value(d.root, nil, 0)
	return c.out, err
}

// JSONFor is JSON with the checks and the spelling that Decode gives it for v.
func (d Document) JSONFor(v any) ([]byte, error) { return d.convert(reflect.TypeOf(v)) }

// Decode fills what v points to by the rules of encoding/json, except that
//
//   - an unknown, miscapitalised or repeated field is an error;
//   - a string keeps its spelling even without quotes, so 1.10 is not "1.1" and
//     no is not "false";
//   - a whole number may be written 3.0, and a boolean yes or no.
func (d Document) Decode(v any) error {
	data, err := d.convert(reflect.TypeOf(v))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s: %w", d.Position(), err)
	}
	return nil
}

func (d Document) convert(t reflect.Type) ([]byte, error) {
	c := &converter{file: d.file}
	if err := c.value(d.root, t, 0); err != nil {
		return nil, err
	}
	return c.out, nil
}

package sdk

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Duration is a setting that is written like "90s", "10m" or "1h30m". It cannot
// be negative.
type Duration struct{ time.Duration }

// UnmarshalJSON implements json.Unmarshaler. It refuses a number other than 0,
// whose unit would be a guess.
func (d *Duration) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	parsed, err := time.ParseDuration(strings.Trim(string(data), `"`))
	if err != nil || parsed < 0 {
		// The decoder adds the field's name to an error of this type.
		return &json.UnmarshalTypeError{Value: string(data), Type: reflect.TypeFor[Duration]()}
	}
	d.Duration = parsed
	return nil
}

// MarshalJSON implements json.Marshaler.
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(d.String()) }

// decodeSettings decodes raw on top of the defaults in settings. Its errors are written for the
// workload's owner, who has read the plugin's manual but not its Go types.
func decodeSettings(raw json.RawMessage, settings any) error {
	if len(raw) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(settings)
	if err == nil {
		return nil
	}
	if mismatch := (*json.UnmarshalTypeError)(nil); errors.As(err, &mismatch) {
		subject := "settings"
		if mismatch.Field != "" {
			subject = fmt.Sprintf("setting %q", mismatch.Field)
		}
		return fmt.Errorf("%s: expected %s, got %s", subject, expected(mismatch.Type), mismatch.Value)
	}
	if name, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		known := fieldNames(reflect.TypeOf(settings).Elem())
		if len(known) == 0 {
			return fmt.Errorf("unknown setting %s; this plugin has no settings", name)
		}
		return fmt.Errorf("unknown setting %s; this plugin has %s", name, strings.Join(known, ", "))
	}
	return fmt.Errorf("settings: %w", err)
}

func expected(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[Duration]():
		return `a duration such as "90s" or "10m"`
	case zero.CanInt():
		return "a whole number"
	case zero.CanUint():
		return "a whole number from 0"
	case zero.CanFloat():
		return "a number"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.String:
		return "a string"
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		return "a list"
	default:
		return "an object"
	}
}

// fieldNames lists a struct's settings, each with those inside it, as in
// "windows (days, from, to)". The decoder does not say how deep an unknown one is.
func fieldNames(t reflect.Type, outer ...reflect.Type) []string {
	if slices.Contains(outer, t) || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return nil
	}
	outer = append(outer, t)
	if slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map}, t.Kind()) {
		return fieldNames(t.Elem(), outer...)
	} else if t.Kind() != reflect.Struct {
		return nil
	}
	var names []string
	for field := range t.Fields() {
		inner := fieldNames(field.Type, outer...)
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			names = append(names, inner...)
		case name == "-" || !field.IsExported():
		case len(inner) > 0:
			names = append(names, cmp.Or(name, field.Name)+" ("+strings.Join(inner, ", ")+")")
		default:
			names = append(names, cmp.Or(name, field.Name))
		}
	}
	return names
}

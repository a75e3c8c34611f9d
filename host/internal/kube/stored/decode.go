package stored

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Decode replaces the contents of into with the contents of u, whether or not u
// has been through Transform. The two share no memory afterwards.
//
// An error names the first field that cannot be decoded. The part that holds
// it (metadata, status or spec) is left empty and the others are filled, so the
// caller can still report a bad spec in a condition.
func Decode(u *unstructured.Unstructured, into client.Object) error {
	target := reflect.ValueOf(into).Elem()
	target.SetZero()
	into.GetObjectKind().SetGroupVersionKind(u.GroupVersionKind())

	var first error
	for _, part := range []string{"metadata", "status", "spec"} {
		if value, ok := u.Object[part]; ok {
			first = cmp.Or(first, decodePart(part, value, target))
		}
	}
	return first
}

// decodePart fills one top-level field of target, or leaves target as it was.
func decodePart(part string, value any, target reflect.Value) error {
	document, err := enclose(part, value)
	if err != nil {
		return fmt.Errorf("%s: %w", part, err)
	}

	before := reflect.New(target.Type()).Elem()
	before.Set(target)
	err = kjson.Unmarshal(document, target.Addr().Interface())
	if err == nil {
		return nil
	}
	target.Set(before)

	var tree map[string]any
	if kjson.Unmarshal(document, &tree) != nil {
		return fmt.Errorf("%s: %w", part, err)
	}
	return locateError(part, tree[part], func(value any) error {
		document, err := json.Marshal(map[string]any{part: value})
		if err != nil {
			return err
		}
		return kjson.Unmarshal(document, reflect.New(target.Type()).Interface())
	})
}

// enclose returns the JSON of an object that has only one part.
func enclose(part string, value any) ([]byte, error) {
	if packed, ok := value.(string); ok {
		return fmt.Appendf(nil, `{"%s":%s}`, part, packed), nil
	}
	return json.Marshal(map[string]any{part: value})
}

// locateError finds the innermost field of value that fails to decode, and
// returns its error with its path. It returns nil if value is valid. The
// decoder's own errors are not enough: they leave out list indexes, and errors
// in quantities and times have no path at all.
//
// try decodes an object that has its argument at path and nothing else.
func locateError(path string, value any, try func(any) error) error {
	err := try(value)
	if err == nil {
		return nil
	}
	// If even an empty map or list fails, the error is not in its contents.
	switch value := value.(type) {
	case map[string]any:
		if try(map[string]any{}) != nil {
			break
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			inner := func(v any) error { return try(map[string]any{key: v}) }
			if err := locateError(path+"."+key, value[key], inner); err != nil {
				return err
			}
		}
	case []any:
		if try([]any{}) != nil {
			break
		}
		for i, item := range value {
			inner := func(v any) error { return try([]any{v}) }
			if err := locateError(fmt.Sprintf("%s[%d]", path, i), item, inner); err != nil {
				return err
			}
		}
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s: %s is not a valid %s", path, mismatch.Value, mismatch.Type)
	}
	return fmt.Errorf("%s: %w", path, err)
}

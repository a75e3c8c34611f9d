package apiserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Patched returns a typed object with a patch applied. To keep writes cheap, it
// decodes only the patch and copies only the parts that the patch changes.
//
// For strategic merge patches it supports merge keys and "$patch: delete". For
// JSON patches it supports add, replace and remove on struct fields.
func Patched(object client.Object, kind types.PatchType, data []byte) (client.Object, error) {
	object = ShallowCopy(object)
	root := reflect.ValueOf(object).Elem()
	switch kind {
	case types.MergePatchType, types.StrategicMergePatchType:
		return object, merger{strategic: kind == types.StrategicMergePatchType}.merge(root, "", data)
	case types.JSONPatchType:
		return object, applyOperations(root, data)
	default:
		return nil, fmt.Errorf("the simulation does not know patches of type %s", kind)
	}
}

func applyOperations(root reflect.Value, data []byte) error {
	var operations []struct {
		Op, Path string
		Value    json.RawMessage
	}
	if err := json.Unmarshal(data, &operations); err != nil {
		return err
	}
	for _, operation := range operations {
		target := root
		for name := range strings.SplitSeq(strings.TrimPrefix(operation.Path, "/"), "/") {
			target = unshare(target)
			field, ok := fieldsOf(target.Type())[name]
			if !ok {
				return fmt.Errorf("the simulation cannot follow the path %s", operation.Path)
			}
			target = target.FieldByIndex(field.Index)
		}
		switch operation.Op {
		case "remove":
			target.SetZero()
		case "add", "replace":
			if err := replace(target, operation.Value); err != nil {
				return err
			}
		default:
			return fmt.Errorf("the simulation does not know the operation %q", operation.Op)
		}
	}
	return nil
}

// unshare points a pointer at a copy of its target, and returns the copy. It
// returns any other value unchanged.
func unshare(v reflect.Value) reflect.Value {
	if v.Kind() != reflect.Pointer {
		return v
	}
	copied := reflect.New(v.Type().Elem())
	if !v.IsNil() {
		copied.Elem().Set(v.Elem())
	}
	v.Set(copied)
	return copied.Elem()
}

func replace(target reflect.Value, data []byte) error {
	target.SetZero()
	return json.Unmarshal(data, target.Addr().Interface())
}

type merger struct{ strategic bool }

var unmarshaler = reflect.TypeFor[json.Unmarshaler]()

// merge patches target, whose struct field has the given tag. Memory that
// target shares with the original object is copied before it is changed.
func (m merger) merge(target reflect.Value, tag reflect.StructTag, patch json.RawMessage) error {
	if string(patch) == "null" {
		target.SetZero()
		return nil
	}
	target = unshare(target)
	switch kind := target.Kind(); {
	case target.Addr().Type().Implements(unmarshaler):
	case kind == reflect.Struct, kind == reflect.Map:
		var parts map[string]json.RawMessage
		if err := json.Unmarshal(patch, &parts); err != nil {
			return err
		}
		if kind == reflect.Map {
			return m.mergeMap(target, parts)
		}
		return m.mergeStruct(target, parts)
	case kind == reflect.Slice && m.strategic && strings.Contains(tag.Get("patchStrategy"), "merge"):
		return m.mergeList(target, tag.Get("patchMergeKey"), patch)
	}
	return replace(target, patch)
}

func (m merger) mergeStruct(target reflect.Value, parts map[string]json.RawMessage) error {
	for name, part := range parts {
		field, ok := fieldsOf(target.Type())[name]
		if !ok {
			return fmt.Errorf("%s has no field %q", target.Type(), name)
		}
		if err := m.merge(target.FieldByIndex(field.Index), field.Tag, part); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (m merger) mergeMap(target reflect.Value, parts map[string]json.RawMessage) error {
	merged := reflect.MakeMapWithSize(target.Type(), target.Len()+len(parts))
	for key, value := range target.Seq2() {
		merged.SetMapIndex(key, value)
	}
	for name, part := range parts {
		key, value := reflect.ValueOf(name).Convert(target.Type().Key()), reflect.New(target.Type().Elem()).Elem()
		if string(part) == "null" {
			merged.SetMapIndex(key, reflect.Value{})
			continue
		}
		if old := merged.MapIndex(key); old.IsValid() {
			value.Set(old)
		}
		if err := m.merge(value, "", part); err != nil {
			return err
		}
		merged.SetMapIndex(key, value)
	}
	target.Set(merged)
	if merged.Len() == 0 {
		target.SetZero()
	}
	return nil
}

// mergeList merges items by their key or, with no key, by their value.
func (m merger) mergeList(target reflect.Value, key string, patch json.RawMessage) error {
	var items []json.RawMessage
	if err := json.Unmarshal(patch, &items); err != nil {
		return err
	}
	identify := func(item reflect.Value) reflect.Value {
		if key == "" {
			return item
		}
		return item.FieldByIndex(fieldsOf(item.Type())[key].Index)
	}
	list := reflect.AppendSlice(reflect.Zero(target.Type()), target)
	for _, item := range items {
		var parts map[string]json.RawMessage
		identity, blank := item, reflect.New(list.Type().Elem()).Elem()
		if key != "" {
			if err := json.Unmarshal(item, &parts); err != nil {
				return err
			}
			identity = parts[key]
		}
		if err := replace(identify(blank), identity); err != nil {
			return fmt.Errorf("an item lacks its %s: %w", key, err)
		}
		i := 0
		for i < list.Len() && !identify(list.Index(i)).Equal(identify(blank)) {
			i++
		}
		if i == list.Len() {
			list = reflect.Append(list, blank)
		}
		if string(parts["$patch"]) == `"delete"` {
			list = reflect.AppendSlice(list.Slice(0, i), list.Slice(i+1, list.Len()))
		} else if key != "" {
			if err := m.mergeStruct(list.Index(i), parts); err != nil {
				return err
			}
		}
	}
	target.Set(list)
	return nil
}

var fieldCache sync.Map // reflect.Type → map[string]reflect.StructField

// fieldsOf returns the fields of a struct by their names in JSON.
func fieldsOf(t reflect.Type) map[string]reflect.StructField {
	if t.Kind() != reflect.Struct {
		return nil
	}
	if cached, ok := fieldCache.Load(t); ok {
		return cached.(map[string]reflect.StructField)
	}
	byName := map[string]reflect.StructField{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" || !field.Anonymous {
			byName[cmp.Or(name, field.Name)] = field
			continue
		}
		for name, inner := range fieldsOf(field.Type) {
			inner.Index = slices.Concat(field.Index, inner.Index)
			byName[name] = inner
		}
	}
	fieldCache.Store(t, byName)
	return byName
}

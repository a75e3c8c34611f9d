package rules

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"tack.dev/tack/abi"
)

// This file shows the structs of package abi to expressions, under the names that their fields have in
// JSON. Nothing is converted until an expression reads it.

// class is a struct's type in CEL.
type class struct {
	celType *types.Type
	names   []string
	fields  map[string]*types.FieldType
}

var (
	itemClass     = sync.OnceValue(newClass[abi.Item])
	workloadClass = sync.OnceValue(newClass[abi.Workload])

	signalsType = types.NewMapType(types.StringType, types.DoubleType)
)

func newClass[T any]() *class {
	t := reflect.TypeFor[T]()
	c := &class{celType: types.NewObjectType("tack." + t.Name()), fields: map[string]*types.FieldType{}}
	for i := range t.NumField() {
		celType, convert := conversion(t.Field(i).Type)
		if celType == nil {
			continue
		}
		field := func(target any) reflect.Value { return reflect.ValueOf(target).Elem().Field(i) }
		name, _, _ := strings.Cut(t.Field(i).Tag.Get("json"), ",")
		c.names = append(c.names, name)
		c.fields[name] = &types.FieldType{
			Type:    celType,
			IsSet:   func(target any) bool { return isSet(field(target)) },
			GetFrom: func(target any) (any, error) { return convert(field(target)), nil },
		}
	}
	return c
}

// isSet is the macro has. An empty map counts as none, as it does on the wire.
func isSet(v reflect.Value) bool {
	if v.Kind() == reflect.Map {
		return v.Len() > 0
	}
	if t, ok := v.Addr().Interface().(*time.Time); ok {
		return !t.IsZero()
	}
	return !v.IsZero()
}

// conversion returns a field's type in CEL, and how to read the field. It returns nil for a type that
// expressions have no use for, such as the state of actions.
func conversion(t reflect.Type) (*types.Type, func(reflect.Value) any) {
	switch t {
	case reflect.TypeFor[string]():
		return types.StringType, func(v reflect.Value) any { return types.String(v.String()) }
	case reflect.TypeFor[int]():
		return types.IntType, func(v reflect.Value) any { return types.Int(v.Int()) }
	case reflect.TypeFor[bool]():
		return types.BoolType, func(v reflect.Value) any { return types.Bool(v.Bool()) }
	case reflect.TypeFor[time.Time]():
		return types.TimestampType, func(v reflect.Value) any {
			return types.Timestamp{Time: v.Addr().Interface().(*time.Time).UTC()}
		}
	case reflect.TypeFor[map[string]string]():
		return types.NewMapType(types.StringType, types.StringType), reflect.Value.Interface
	case reflect.TypeFor[map[string]abi.Signal]():
		return signalsType, func(v reflect.Value) any { return signalValues(v.Interface().(map[string]abi.Signal)) }
	}
	return nil, nil
}

// signalValues returns the signals that have a value. Reading any other is an error, as it should be.
func signalValues(signals map[string]abi.Signal) ref.Val {
	values := make(map[ref.Val]ref.Val, len(signals))
	for name, signal := range signals {
		if signal.Value != nil && signal.Error == "" {
			values[types.String(name)] = types.Double(*signal.Value)
		}
	}
	return types.NewRefValMap(types.DefaultTypeAdapter, values)
}

// provider adds the classes to the types that CEL knows.
type provider struct{ types.Provider }

func withObjects(env *cel.Env) (*cel.Env, error) {
	return cel.CustomTypeProvider(provider{env.CELTypeProvider()})(env)
}

func classNamed(name string) *class {
	for _, c := range []*class{itemClass(), workloadClass()} {
		if c.celType.TypeName() == name {
			return c
		}
	}
	return nil
}

func (p provider) FindStructType(name string) (*types.Type, bool) {
	if c := classNamed(name); c != nil {
		return types.NewTypeTypeWithParam(c.celType), true
	}
	return p.Provider.FindStructType(name)
}

func (p provider) FindStructFieldType(name, field string) (*types.FieldType, bool) {
	if c := classNamed(name); c != nil {
		return c.fields[field], c.fields[field] != nil
	}
	return p.Provider.FindStructFieldType(name, field)
}

// object is an item or a workload as a value of CEL. It is no more than a pointer, so that it needs no
// allocation.
type object[T abi.Item | abi.Workload] struct{ pointer *T }

func (o object[T]) class() *class {
	if _, isItem := any(o.pointer).(*abi.Item); isItem {
		return itemClass()
	}
	return workloadClass()
}

func (o object[T]) Type() ref.Type { return o.class().celType }

func (o object[T]) Value() any { return o.pointer }

func (o object[T]) Equal(other ref.Val) ref.Val { return types.Bool(other == ref.Val(o)) }

func (object[T]) ConvertToNative(t reflect.Type) (any, error) {
	return nil, fmt.Errorf("an object cannot be converted to %v", t)
}

func (object[T]) ConvertToType(t ref.Type) ref.Val {
	return types.NewErr("an object cannot be converted to %s", t.TypeName())
}

// Get and IsSet serve optional selections, such as item.?created. The checker has seen the field's name.
func (o object[T]) Get(field ref.Val) ref.Val {
	value, _ := o.class().fields[field.Value().(string)].GetFrom(o.pointer) // It never fails.
	return types.DefaultTypeAdapter.NativeToValue(value)
}

func (o object[T]) IsSet(field ref.Val) ref.Val {
	return types.Bool(o.class().fields[field.Value().(string)].IsSet(o.pointer))
}

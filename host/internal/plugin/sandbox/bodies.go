package sandbox

import (
	"reflect"

	"github.com/tetratelabs/wazero"
)

// functionBodies returns wazero's copies of a module's WebAssembly code. They take megabytes, and
// nothing reads them once the module is compiled, but wazero has no way to let go of them. The
// result is empty if a later version of wazero keeps them elsewhere.
func functionBodies(compiled wazero.CompiledModule) (bodies []*[]byte) {
	functions := field(field(reflect.ValueOf(compiled), "module"), "CodeSection")
	if functions.Kind() != reflect.Slice {
		return nil
	}
	for i := range functions.Len() {
		if body := field(functions.Index(i), "Body"); body.IsValid() && body.Type() == reflect.TypeFor[[]byte]() {
			bodies = append(bodies, (*[]byte)(body.Addr().UnsafePointer()))
		}
	}
	return bodies
}

// field returns a field of the struct that v is or points to, or else the zero Value.
func field(v reflect.Value, name string) reflect.Value {
	if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
		return reflect.Value{}
	}
	return v.FieldByName(name)
}

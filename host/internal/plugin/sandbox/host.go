package sandbox

import (
	"context"
	"fmt"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"tack.dev/tack/host/internal/plugin/sandbox/meter"
)

const (
	i32 = meter.I32
	i64 = meter.I64
)

// hostFunction is a function that a guest can import. It finds its arguments on
// the stack and leaves its result in stack[0]. The upper half of an i32
// argument is undefined.
//
// The meter's fuel covers a function that takes constant time. Any other function must call
// checkDeadline.
type hostFunction struct {
	params, results string
	run             func(inst *instance, stack []uint64)
}

// Call implements api.GoFunction.
func (f *hostFunction) Call(ctx context.Context, stack []uint64) {
	f.run(ctx.(*guestContext).instance, stack)
}

// guestContext lets a host function find its instance. A type assertion is several times quicker
// than Context.Value, which matters because reading the input takes one call for every 8 bytes.
type guestContext struct {
	context.Context
	instance *instance
}

// offered has every function that a guest may import, by module and name.
var offered = map[string]map[string]*hostFunction{
	"extism:host/env":        extismFunctions,
	"wasi_snapshot_preview1": wasiFunctions,
}

// meterFunctions are for the code that the meter adds.
var meterFunctions = map[string]*hostFunction{
	meter.Refuel: {"", i32, func(inst *instance, stack []uint64) {
		inst.checkDeadline()
		inst.checkStack()
		stack[0] = fuelPerVisit
	}},
	meter.GrowTable: {i32, i32, func(inst *instance, stack []uint64) {
		inst.checkDeadline()
		inst.charge(int64(uint32(stack[0]))*tableEntryBytes, "a table")
	}},
}

func checkImports(imports []meter.Import) error {
	for _, imp := range imports {
		f := offered[imp.Module][imp.Name]
		if f == nil {
			return fmt.Errorf("the module imports %q from %q, which the sandbox does not offer; "+
				"a plugin can import only Extism's own functions and WASI preview 1", imp.Name, imp.Module)
		}
		if want := (meter.Signature{Params: f.params, Results: f.results}); imp.Signature != want {
			return fmt.Errorf("the module imports %q from %q with type %s; it must have type %s",
				imp.Name, imp.Module, imp.Signature, want)
		}
	}
	return nil
}

// linkHost gives a runtime the meter's functions and the given imports, which
// have been checked.
func linkHost(ctx context.Context, runtime wazero.Runtime, imports []meter.Import) error {
	modules := map[string]map[string]*hostFunction{meter.HostModule: meterFunctions}
	for _, imp := range imports {
		if modules[imp.Module] == nil {
			modules[imp.Module] = map[string]*hostFunction{}
		}
		modules[imp.Module][imp.Name] = offered[imp.Module][imp.Name]
	}
	for module, functions := range modules {
		builder := runtime.NewHostModuleBuilder(module)
		for name, f := range functions {
			builder.NewFunctionBuilder().
				WithGoFunction(f, []api.ValueType(f.params), []api.ValueType(f.results)).
				Export(name)
		}
		if _, err := builder.Instantiate(ctx); err != nil {
			return fmt.Errorf("link %s: %w", module, err)
		}
	}
	return nil
}

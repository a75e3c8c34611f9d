// Package meter checks an untrusted WebAssembly module and rewrites it so that
// a host can interrupt it and reset it.
//
// The rewritten module counts its work down in a global and calls the host when
// the count runs out. The count is an upper bound and limits nothing itself: it
// only makes sure that the host regains control often.
//
// The package reads WebAssembly 2.0 and refuses anything else. It checks
// structure, sizes and indices, and leaves type checking to the runtime.
package meter

import (
	"bytes"
	"strings"
)

// The rewritten module imports these functions from HostModule.
const (
	HostModule = "tack:meter"
	// Refuel, () -> i32, is called when the count runs out and returns the next
	// one, in instructions.
	Refuel = "refuel"
	// GrowTable, (i32) -> i32, is told how many entries a table is about to
	// gain, and returns that number.
	GrowTable = "grow_table"
)

// The rewritten module has these exports beside its own functions.
const (
	// Start is the start function, if there was one. It no longer runs by itself.
	Start = reservedPrefix + "start"
	// Fuel is the i32 global that holds the count.
	Fuel = reservedPrefix + "fuel"
	// Tainted is an i32 global that turns 1 when the module changes state that a
	// host cannot put back: a table, a segment, or a vector or reference global.
	Tainted = reservedPrefix + "tainted"

	reservedPrefix = "tack:"
)

// Module is a rewritten module and what is known about the original.
type Module struct {
	// Wasm is the rewritten binary.
	Wasm []byte
	// Imports lists the original imports, which are all functions.
	Imports []Import
	// Exports holds the original exported functions.
	Exports map[string]Signature
	// Globals names the exports under which a host finds every mutable global
	// of a number type.
	Globals []string
	// MemoryBytes is the initial size of linear memory.
	MemoryBytes int64
	// TableEntries counts the initial entries of tables and element segments.
	TableEntries int64
}

// Import is an imported function.
type Import struct {
	Module, Name string
	Signature    Signature
}

// Signature is the type of a function, with one byte for each value.
type Signature struct{ Params, Results string }

// The integer types, as a Signature spells them.
const (
	I32 = "\x7f"
	I64 = "\x7e"
)

// String returns the signature in the form "(i32, i64) -> (i32)".
func (s Signature) String() string {
	list := func(types string) string {
		names := make([]string, len(types))
		for i := range names {
			names[i] = typeNames[types[i]]
		}
		return "(" + strings.Join(names, ", ") + ")"
	}
	return list(s.Params) + " -> " + list(s.Results)
}

// Rewrite checks and meters a module. Its time and memory are linear in the
// size of wasm, which the result does not refer to.
func Rewrite(wasm []byte) (result *Module, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case refusal:
			err = r.error
		default:
			panic(r)
		}
	}()
	switch {
	case !bytes.HasPrefix(wasm, []byte(header[:4])):
		refuse("the file is not a WebAssembly module: it does not begin with \\0asm")
	case len(wasm) >= len(header) && !bytes.HasPrefix(wasm, []byte(header)):
		refuse("the file is a WebAssembly component or of an unknown version; build a core module, such as for wasip1")
	}
	r := &reader{file: wasm, end: len(wasm)}
	r.bytes(len(header))
	m := newRewriter()
	m.readSections(r)
	m.Wasm = m.encode()
	// A copy, so that the rewriter's buffers can be collected.
	module := m.Module
	return &module, nil
}

// Package wasmtest assembles small WebAssembly modules for tests, so that they
// need neither committed binaries nor tools beyond Go.
//
// Code is the flat text format, cut down: instructions and their operands are
// separated by spaces, a function is $name, a load or store takes only its
// offset, and #hex stands for raw bytes. A mistake panics.
package wasmtest

import (
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
)

// Module describes a module.
type Module struct {
	// Types come first among the module's types, for blocks and indirect calls to
	// name. A type reads "i32 i64 -> i32".
	Types []string
	// Imports are functions, each "module name type".
	Imports []string
	// Funcs are all exported.
	Funcs []Func
	// Memory is the initial number of pages, then optionally the maximum.
	Memory []int
	// Tables holds the size of each table of functions.
	Tables []int
	// Globals are mutable, each "type constant-instruction".
	Globals []string
	// Start names the start function.
	Start string
	// Elements are element segments, written like code with their own counts.
	Elements []string
	// Data is placed at address 0. Passive segments come before it.
	Data    string
	Passive []string
}

// Func describes a function. Its Code leaves out the last end.
type Func struct{ Name, Type, Locals, Code string }

// Bytes returns the module's binary form.
func (m Module) Bytes() []byte {
	a := assembler{functions: map[string]int{}}
	var types, imports, functions, tables, memories, globals, exports, elements, code, data [][]byte
	typeIndex := map[string]int{}
	addType := func(t string) []byte {
		if _, ok := typeIndex[t]; !ok {
			params, results, _ := strings.Cut(t, "->")
			typeIndex[t] = len(types)
			types = append(types, slices.Concat([]byte{0x60}, sized(a.assemble(params)), sized(a.assemble(results))))
		}
		return unsigned(typeIndex[t])
	}
	for _, t := range m.Types {
		addType(t)
	}
	for i, imp := range m.Imports {
		f := strings.SplitN(imp, " ", 3)
		a.functions[f[1]] = i
		imports = append(imports, slices.Concat(sized(f[0]), sized(f[1]), []byte{0}, addType(f[2])))
	}
	for i, f := range m.Funcs {
		a.functions[f.Name] = len(m.Imports) + i
	}
	for _, f := range m.Funcs {
		functions = append(functions, addType(f.Type))
		exports = append(exports, slices.Concat(sized(f.Name), []byte{0}, unsigned(a.functions[f.Name])))
		var locals [][]byte
		for _, t := range a.assemble(f.Locals) {
			locals = append(locals, []byte{1, t})
		}
		code = append(code, sized(append(vector(locals), a.assemble(f.Code+" end")...)))
	}
	for _, n := range m.Tables {
		tables = append(tables, append([]byte{0x70, 0}, unsigned(n)...))
	}
	if len(m.Memory) > 0 {
		memories = [][]byte{{byte(len(m.Memory) - 1)}}
		for _, n := range m.Memory {
			memories[0] = append(memories[0], unsigned(n)...)
		}
	}
	for _, g := range m.Globals {
		globals = append(globals, slices.Insert(a.assemble(g+" end"), 1, 1))
	}
	for _, e := range m.Elements {
		elements = append(elements, a.assemble(e))
	}
	for _, d := range m.Passive {
		data = append(data, append([]byte{1}, sized(d)...))
	}
	if m.Data != "" {
		data = append(data, append(a.assemble("0 i32.const 0 end"), sized(m.Data)...))
	}

	out := []byte("\x00asm\x01\x00\x00\x00")
	section := func(id byte, content []byte) { out = append(append(out, id), sized(content)...) }
	for i, items := range [][][]byte{types, imports, functions, tables, memories, globals, exports} {
		section(byte(i+1), vector(items))
	}
	if m.Start != "" {
		section(8, a.assemble("$"+m.Start))
	}
	section(9, vector(elements))
	section(12, unsigned(len(data)))
	section(10, vector(code))
	section(11, vector(data))
	return out
}

func unsigned(n int) []byte { return binary.AppendUvarint(nil, uint64(n)) }

func sized[T string | []byte](content T) []byte { return append(unsigned(len(content)), content...) }

func vector(items [][]byte) []byte { return append(unsigned(len(items)), slices.Concat(items...)...) }

type assembler struct{ functions map[string]int }

func (a assembler) assemble(text string) []byte {
	var out []byte
	previous := ""
	for word := range strings.FieldsSeq(text) {
		switch {
		case words[word] != "":
			out = append(out, words[word]...)
		case word[0] == '#':
			out = append(out, must(hex.DecodeString(word[1:]))...)
		case word[0] == '$':
			index, ok := a.functions[word[1:]]
			if !ok {
				panic("no function " + word)
			}
			out = append(out, unsigned(index)...)
		case strings.HasSuffix(previous, ".const"):
			n := must(strconv.ParseInt(word, 0, 64))
			for ; n < -64 || n > 63; n >>= 7 {
				out = append(out, byte(n)|0x80)
			}
			out = append(out, byte(n)&0x7f)
		default:
			out = append(out, unsigned(must(strconv.Atoi(word)))...)
		}
		previous = word
	}
	return out
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// words holds the types and instructions that tests use. The forms of block,
// loop and if that end in a colon take a type.
var words = map[string]string{
	"i32": "\x7f", "i64": "\x7e", "f32": "\x7d", "f64": "\x7c", "v128": "\x7b", "funcref": "\x70",

	"unreachable": "\x00", "nop": "\x01", "block": "\x02\x40", "loop": "\x03\x40", "if": "\x04\x40",
	"block:": "\x02", "loop:": "\x03", "if:": "\x04", "else": "\x05", "end": "\x0b",
	"br": "\x0c", "br_if": "\x0d", "br_table": "\x0e", "return": "\x0f", "call": "\x10", "call_indirect": "\x11",
	"drop": "\x1a", "select": "\x1b", "select:": "\x1c\x01",
	"local.get": "\x20", "local.set": "\x21", "local.tee": "\x22", "global.get": "\x23", "global.set": "\x24",

	"i32.load": "\x28\x00", "i64.load": "\x29\x00", "i32.load8_u": "\x2d\x00",
	"i32.store": "\x36\x00", "i64.store": "\x37\x00", "i32.store8": "\x3a\x00",
	"memory.size": "\x3f\x00", "memory.grow": "\x40\x00",
	"memory.init": "\xfc\x08", "data.drop": "\xfc\x09", "memory.copy": "\xfc\x0a\x00\x00",
	"memory.fill": "\xfc\x0b\x00",

	"table.get": "\x25", "table.set": "\x26", "table.init": "\xfc\x0c", "elem.drop": "\xfc\x0d",
	"table.copy": "\xfc\x0e", "table.grow": "\xfc\x0f", "table.size": "\xfc\x10", "table.fill": "\xfc\x11",
	"ref.null": "\xd0\x70", "ref.is_null": "\xd1", "ref.func": "\xd2",

	"i32.const": "\x41", "i64.const": "\x42", "f32.const": "\x43", "f64.const": "\x44",
	"i32.eqz": "\x45", "i32.eq": "\x46", "i32.lt_u": "\x49",
	"i32.add": "\x6a", "i32.sub": "\x6b", "i32.mul": "\x6c", "i32.div_u": "\x6e", "i32.and": "\x71",
	"i64.add": "\x7c", "i64.mul": "\x7e", "i32.wrap_i64": "\xa7", "i64.extend_i32_u": "\xad",
	"i32.extend8_s": "\xc0", "i32.trunc_sat_f32_s": "\xfc\x00", "i64.trunc_sat_f64_u": "\xfc\x07",

	"v128.load": "\xfd\x00\x00", "v128.store": "\xfd\x0b\x00", "v128.const": "\xfd\x0c", "i8x16.shuffle": "\xfd\x0d",
	"i32x4.splat": "\xfd\x11", "i32x4.extract_lane": "\xfd\x1b", "i64x2.extract_lane": "\xfd\x1d",
	"v128.load8_lane": "\xfd\x54\x00", "v128.store32_lane": "\xfd\x5a\x00", "v128.load64_zero": "\xfd\x5d\x00",
	"i32x4.add": "\xfd\xae\x01", "i32x4.mul": "\xfd\xb5\x01",
}

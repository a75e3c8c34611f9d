package meter

import (
	"slices"
	"strconv"
	"strings"
)

// The rewriter adds two imports, which moves every function that the module
// defines up by two. Everything else it adds goes at the end of its list.
const addedImports = 2

// rewriter holds a module as it is being read, already in its new form.
type rewriter struct {
	Module

	// What the original declares.
	types          []Signature
	functions      []uint32 // the type of each, imports first
	globals        []global
	mutableGlobals int
	segments       int // of data

	sections   [sectionDataCount + 1]vector
	dataCount  int  // as declared, or -1
	namesData  bool // whether code refers to a data segment
	addedTypes map[Signature]uint32
	references map[uint32]uint32 // function → added global that refers to it
	unwinders  map[uint32]bool   // by new index
	elements   int
	total      effort

	// Scratch space, shared by all functions.
	code   []instruction
	body   buffer
	tracer tracer
}

type global struct {
	valueType byte
	mutable   bool
}

func (g global) isNumber() bool { return g.valueType >= typeF64 }

func newRewriter() *rewriter {
	return &rewriter{
		Module:     Module{Exports: map[string]Signature{}},
		dataCount:  -1,
		addedTypes: map[Signature]uint32{},
		references: map[uint32]uint32{},
		unwinders:  map[uint32]bool{},
	}
}

func (m *rewriter) refuelImport() uint32    { return uint32(len(m.Imports)) }
func (m *rewriter) growTableImport() uint32 { return uint32(len(m.Imports)) + 1 }
func (m *rewriter) refuelFunction() uint32  { return uint32(len(m.functions)) + addedImports }
func (m *rewriter) fuelGlobal() uint32      { return uint32(len(m.globals)) }
func (m *rewriter) taintedGlobal() uint32   { return uint32(len(m.globals)) + 1 }

// function reads a function's index and returns its new one.
func (m *rewriter) function(r *reader) (uint32, Signature) {
	i := r.index(len(m.functions), "function")
	signature := m.types[m.functions[i]]
	if int(i) >= len(m.Imports) {
		i += addedImports
	}
	return i, signature
}

var sectionOrder = []byte{
	sectionType, sectionImport, sectionFunction, sectionTable, sectionMemory, sectionGlobal,
	sectionExport, sectionStart, sectionElement, sectionDataCount, sectionCode, sectionData,
}

func (m *rewriter) readSections(file *reader) {
	last := -1
	for file.left() > 0 {
		id := file.byte()
		r := file.part()
		if id == sectionCustom {
			// Names and debug data are dropped unread: they describe the
			// original, and the runtime would have to parse them.
			continue
		}
		place := slices.Index(sectionOrder, id)
		if place < 0 {
			r.unsupported("section %d", id)
		}
		if place <= last {
			r.damaged("section %d is repeated or out of order", id)
		}
		last = place
		m.readSection(id, r)
		r.finish("a section")
	}
	if bodies, declared := m.sections[sectionCode].count, len(m.functions)-len(m.Imports); bodies != declared {
		file.damaged("it declares %d functions but holds %d", declared, bodies)
	}
	if m.dataCount >= 0 && m.dataCount != m.segments {
		file.damaged("it declares %d data segments but holds %d", m.dataCount, m.segments)
	}
}

func (m *rewriter) readSection(id byte, r *reader) {
	each := func(limit int, what string, rewrite func(*reader, *buffer)) {
		for range r.count(limit, what) {
			rewrite(r, m.sections[id].add())
		}
	}
	unchanged := func(read func(*reader)) func(*reader, *buffer) {
		return func(r *reader, out *buffer) {
			start := r.pos
			read(r)
			out.put(r.since(start)...)
		}
	}
	switch id {
	case sectionType:
		each(maxTypes, "types", unchanged(m.readType))
	case sectionImport:
		each(maxImports, "imports", unchanged(m.readImport))
	case sectionFunction:
		each(maxFunctions, "functions", unchanged(m.readFunctionType))
	case sectionTable:
		each(maxTables, "tables", unchanged(m.readTable))
	case sectionMemory:
		each(1, "memories", unchanged(func(r *reader) { m.MemoryBytes = r.limits() << 16 }))
	case sectionGlobal:
		each(maxGlobals, "globals", m.rewriteGlobal)
	case sectionExport:
		for range r.count(maxExports, "exports") {
			m.readExport(r)
		}
	case sectionStart:
		index, signature := m.function(r)
		if signature != (Signature{}) {
			r.damaged("the start function has type %s", signature)
		}
		m.export(Start, kindFunction, index)
	case sectionElement:
		each(maxSegments, "element segments", m.rewriteElements)
	case sectionDataCount:
		m.dataCount = int(r.index(maxSegments+1, "data segment"))
	case sectionCode:
		atMost(r.left(), maxCodeBytes, "bytes of code")
		m.sections[id].items = make(buffer, 0, r.left()+r.left()/4)
		m.findUnwinders(*r)
		each(maxFunctions, "functions", m.rewriteFunction)
	case sectionData:
		m.rewriteData(r)
	}
}

func (m *rewriter) readType(r *reader) {
	if form := r.byte(); form != typeFunction {
		r.unsupported("a type of form %#x", form)
	}
	signature := Signature{r.valueTypes("parameters in a function"), r.valueTypes("results in a function")}
	m.types = append(m.types, signature)
	// The runtime compiles an entry point for each type.
	m.spend(effort{4 * arity(signature), 4 * arity(signature)})
}

func (m *rewriter) readFunctionType(r *reader) {
	m.functions = append(m.functions, r.index(len(m.types), "type"))
}

func (m *rewriter) readImport(r *reader) {
	module, name := r.name(), r.name()
	if r.byte() != kindFunction {
		refuse("the module imports %q from %q, which is not a function; "+
			"it must define its own memory, tables and globals",
			name, module)
	}
	m.readFunctionType(r)
	m.Imports = append(m.Imports, Import{module, name, m.types[m.functions[len(m.Imports)]]})
}

func (m *rewriter) readTable(r *reader) {
	r.valueType()
	m.TableEntries += r.limits()
}

func (m *rewriter) rewriteGlobal(r *reader, out *buffer) {
	start := r.pos
	g := global{valueType: r.valueType(), mutable: r.index(2, "kind of global") == 1}
	out.put(r.since(start)...)
	m.rewriteConstant(r, out)
	if g.mutable {
		m.mutableGlobals++
	}
	if g.mutable && g.isNumber() {
		name := reservedPrefix + strconv.Itoa(len(m.globals))
		m.Globals = append(m.Globals, name)
		m.export(name, kindGlobal, uint32(len(m.globals)))
	}
	m.globals = append(m.globals, g)
}

// rewriteConstant copies a constant expression, which is one instruction, and returns that.
func (m *rewriter) rewriteConstant(r *reader, out *buffer) instruction {
	start := r.pos
	in := m.readInstruction(r, 0, 0)
	switch in.op {
	case opI32Const, opI64Const, opF32Const, opF64Const, opVectorConst, opRefNull:
		out.put(r.since(start)...)
	case opRefFunc:
		out.op(opRefFunc, in.operand)
	default:
		r.unsupported("a computed constant")
	}
	if r.byte() != opEnd {
		r.unsupported("a computed constant")
	}
	out.put(opEnd)
	return in
}

// readExport keeps exported functions and drops the rest, which no host needs.
func (m *rewriter) readExport(r *reader) {
	name := r.name()
	if strings.HasPrefix(name, reservedPrefix) {
		refuse("the module exports %q, but names that begin with %q are reserved", name, reservedPrefix)
	}
	if r.byte() != kindFunction {
		r.u32()
		return
	}
	index, signature := m.function(r)
	m.Exports[name] = signature
	m.export(name, kindFunction, index)
}

func (m *rewriter) export(name string, kind byte, index uint32) {
	out := m.sections[sectionExport].add()
	out.sized([]byte(name))
	out.op(kind, index)
}

func (m *rewriter) rewriteElements(r *reader, out *buffer) {
	const inactive, hasTable, hasExpressions = 1, 2, 4
	flags := r.index(8, "kind of element segment")
	out.u32(flags)
	if flags&inactive == 0 {
		if flags&hasTable != 0 {
			out.u32(r.index(m.sections[sectionTable].count, "table"))
		}
		m.rewriteConstant(r, out)
	}
	switch {
	case flags&(inactive|hasTable) == 0:
	case flags&hasExpressions != 0:
		out.put(r.valueType())
	default:
		out.u32(r.index(1, "kind of element"))
	}
	n := r.length("elements")
	m.elements += n
	m.TableEntries += int64(n)
	atMost(m.elements, maxElements, "elements")
	out.u32(uint32(n))
	for range n {
		if flags&hasExpressions != 0 {
			m.rewriteConstant(r, out)
		} else {
			index, _ := m.function(r)
			out.u32(index)
		}
	}
}

// addType returns the index of a type that only added code uses.
func (m *rewriter) addType(s Signature) uint32 {
	index, ok := m.addedTypes[s]
	if !ok {
		index = uint32(m.sections[sectionType].count)
		m.addedTypes[s] = index
		out := m.sections[sectionType].add()
		out.put(typeFunction)
		out.sized([]byte(s.Params))
		out.sized([]byte(s.Results))
	}
	return index
}

func (m *rewriter) addImport(name string, s Signature) {
	out := m.sections[sectionImport].add()
	out.sized([]byte(HostModule))
	out.sized([]byte(name))
	out.op(kindFunction, m.addType(s))
}

// reference returns an added global that refers to a function. wazero allocates
// each time it runs ref.func and keeps the result for the instance's life, so
// code reads this global instead.
func (m *rewriter) reference(function uint32) uint32 {
	index, ok := m.references[function]
	if !ok {
		index = m.taintedGlobal() + 1 + uint32(len(m.references))
		m.references[function] = index
		atMost(len(m.references), maxGlobals, "functions named by ref.func")
	}
	return index
}

// encode adds what the metered code relies on and returns the whole module.
func (m *rewriter) encode() []byte {
	m.addImport(Refuel, Signature{Results: I32})
	m.addImport(GrowTable, Signature{I32, I32})

	// Checks call this wrapper, as a call to an import takes far more code.
	refuel := buffer{0}
	refuel.op(opCall, m.refuelImport())
	refuel.op(opGlobalSet, m.fuelGlobal())
	refuel.put(opEnd)
	m.sections[sectionFunction].add().u32(m.addType(Signature{}))
	m.sections[sectionCode].add().sized(refuel)

	globals := &m.sections[sectionGlobal]
	for _, name := range []string{Fuel, Tainted} {
		m.export(name, kindGlobal, uint32(globals.count))
		globals.add().put(typeI32, 1, opI32Const, 0, opEnd)
	}
	referred := make([]uint32, len(m.references))
	for function, index := range m.references {
		referred[int(index)-globals.count] = function
	}
	for _, function := range referred {
		out := globals.add()
		out.put(typeFuncref, 0)
		out.op(opRefFunc, function)
		out.put(opEnd)
	}

	size := len(header)
	for _, section := range m.sections {
		size += len(section.items) + 16
	}
	out := append(make(buffer, 0, size), header...)
	for _, id := range sectionOrder {
		if id == sectionDataCount && m.dataCount >= 0 {
			// This section is a count without items.
			var count buffer
			count.u32(uint32(m.sections[sectionData].count))
			out.put(id)
			out.sized(count)
		}
		out.section(id, m.sections[id])
	}
	return out
}

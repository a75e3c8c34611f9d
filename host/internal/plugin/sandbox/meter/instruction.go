package meter

// instruction is a decoded instruction.
type instruction struct {
	op uint16
	// takes and gives count the values of a call or a block.
	takes, gives uint8
	// operand is the index, label, offset or the low 32 bits of the integer constant, if there is
	// one. A function has its new index, and a br_table the number of its labels.
	operand uint32
	// start and end are its place in the file.
	start, end uint32
	// fuel is what a check at this instruction charges.
	fuel int32
}

func (in *instruction) setType(s Signature) {
	in.takes, in.gives = uint8(len(s.Params)), uint8(len(s.Results))
}

// readInstruction reads one instruction in a function that has the given
// numbers of locals and open labels.
//
// If the runtime split the bytes into instructions differently, a loop could
// hide in an operand. Opcodes and reserved bytes must therefore have their
// shortest encoding, on which all decoders agree.
func (m *rewriter) readInstruction(r *reader, locals, labels int) instruction {
	in := instruction{start: uint32(r.pos)}
	in.op = readOpcode(r)
	switch op := in.op; op {
	case opUnreachable, opNop, opElse, opEnd, opReturn, opDrop, opSelect, opRefIsNull:
	case opBlock, opLoop, opIf:
		m.readBlockType(r, &in)
	case opBr, opBrIf:
		in.operand = r.index(labels, "label")
	case opBrTable:
		in.operand = uint32(r.length("labels")) + 1
		for range in.operand {
			r.index(labels, "label")
		}
	case opCall, opRefFunc:
		var signature Signature
		in.operand, signature = m.function(r)
		in.setType(signature)
	case opCallIndirect:
		in.setType(m.types[r.index(len(m.types), "type")])
		r.u32()
	case opTypedSelect:
		if r.byte() != 1 {
			r.damaged("a select does not have one type")
		}
		r.valueType()
	case opRefNull:
		r.valueType()
	case opLocalGet, opLocalSet, opLocalTee:
		in.operand = r.index(locals, "local")
	case opGlobalGet, opGlobalSet:
		in.operand = r.index(len(m.globals), "global")
	case opTableGet, opTableSet, opTableGrow, opTableSize, opTableFill, opElemDrop:
		r.u32()
	case opDataDrop:
		r.u32()
		m.namesData = true
	case opTableInit, opTableCopy:
		r.u32()
		r.u32()
	case opMemorySize, opMemoryGrow, opMemoryFill:
		readMemoryIndex(r)
	case opMemoryCopy:
		readMemoryIndex(r)
		readMemoryIndex(r)
	case opMemoryInit:
		r.u32()
		readMemoryIndex(r)
		m.namesData = true
	case opI32Const:
		in.operand = uint32(r.signed(32))
	case opI64Const:
		in.operand = uint32(r.signed(64))
	case opF32Const:
		r.bytes(4)
	case opF64Const:
		r.bytes(8)
	case opVectorConst, opVectorShuffle:
		r.bytes(16)
	default:
		in.operand = readOperands(r, op)
	}
	in.end = uint32(r.pos)
	return in
}

func readOpcode(r *reader) uint16 {
	op := uint16(r.byte())
	if op != prefixMisc && op != prefixVector {
		return op
	}
	second := r.byte()
	if second >= 0x80 && (op == prefixMisc || r.byte() != 1) {
		r.unsupported("an unknown instruction with prefix %#x", op)
	}
	return op<<8 | uint16(second)
}

// readOperands covers the opcodes that come in ranges. It returns the offset of a load or a store.
func readOperands(r *reader, op uint16) (offset uint32) {
	switch {
	case accessesMemory(op):
		if alignment := r.u32(); alignment > 4 {
			r.unsupported("a second memory or an impossible alignment")
		}
		offset = r.u32()
		if opFirstLaneAccess <= op && op <= opLastLaneAccess {
			r.byte()
		}
	case opFirstLane <= op && op <= opLastLane:
		r.byte()
	case opFirstNumeric <= op && op <= opLastNumeric, opFirstTruncSat <= op && op <= opLastTruncSat,
		op >= opFirstVector:
	default:
		r.unsupported("instruction %#x (exceptions, tail calls, threads and GC are not offered)", op)
	}
	return offset
}

func readMemoryIndex(r *reader) {
	if r.byte() != 0 {
		r.unsupported("a second memory")
	}
}

func (m *rewriter) readBlockType(r *reader, in *instruction) {
	start := r.pos
	switch index := r.signed(33); {
	case index >= int64(len(m.types)):
		r.damaged("type %d does not exist", index)
	case index >= 0:
		in.setType(m.types[index])
	case r.pos > start+1:
		r.damaged("a block's type is malformed")
	case r.file[start] != typeEmpty:
		r.pos = start
		r.valueType()
		in.gives = 1
	}
}

// labels returns the labels of a br_table, the default one last.
func (in *instruction) labels(file []byte) []uint32 {
	r := reader{file: file, pos: int(in.start) + 1, end: int(in.end)}
	labels := make([]uint32, r.u32()+1)
	for i := range labels {
		labels[i] = r.u32()
	}
	return labels
}

func (in *instruction) opensBlock() bool {
	return in.op == opBlock || in.op == opLoop || in.op == opIf || in.op == opIfElse
}

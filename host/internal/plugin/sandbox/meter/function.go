package meter

// Fuel is counted in simple instructions. A check pays in advance for all the
// code that can run before the next one, whichever branches are taken: a loop's
// header for its whole body, a function's entry for the whole function.
const (
	// frameFuel is added at a function's entry, so that the call stack cannot
	// grow by much between two visits to the host.
	frameFuel = 32
	// callFuel also covers a host function that takes constant time.
	callFuel = 16
	// A function that calls nothing, has no loop and costs no more than
	// leafFuel needs no check: its caller has paid about that much.
	leafFuel = 64
	// A function that costs more than tailFuel is checked again as it returns.
	// It paid on entry, but a deep recursion runs every frame's tail in one go.
	tailFuel = 256
	// Bulk operations cost one unit for 1<<bulkShift bytes or table entries.
	bulkShift = 3
	// One with a constant length up to smallBulk is paid for in advance.
	smallBulk = 1024
)

// function is a decoded function body.
type function struct {
	file      []byte
	signature Signature
	// declarations holds the groups of locals, and locals counts them and the
	// parameters.
	declarations vector
	locals       int
	code         []instruction
	dispatches   map[int]*dispatch // by their place in code
	rebases      map[int]rebase    // likewise
	bases        uint32            // how many locals the rebases need

	// What is charged on entry and on return; zero means no check.
	entryFuel, exitFuel int
}

func (m *rewriter) rewriteFunction(r *reader, out *buffer) {
	index := len(m.Imports) + m.sections[sectionCode].count - 1
	if index >= len(m.functions) {
		r.damaged("it holds more functions than it declares")
	}
	f := m.readFunction(r.part(), m.types[m.functions[index]])
	f.shortenJumps()
	f.placeChecks()
	m.checkEffort(f, index)
	m.tracer.shareBases(f)
	m.settleBranches(f)
	f.simplifyConditions()
	m.body = m.body[:0]
	m.writeFunction(f, &m.body)
	out.sized(m.body)
}

func (m *rewriter) readFunction(r *reader, signature Signature) *function {
	atMost(r.left(), maxFunctionBytes, "bytes in one function")
	f := &function{file: r.file, signature: signature, locals: len(signature.Params), code: m.code[:0]}
	for range r.count(maxLocals, "groups of locals in one function") {
		start := r.pos
		f.locals += int(min(r.u32(), 1<<30))
		atMost(f.locals, maxLocals, "locals in one function")
		r.valueType()
		f.declarations.add().put(r.since(start)...)
	}
	for labels := 1; labels > 0; {
		in := m.readInstruction(r, f.locals, labels)
		if in.opensBlock() {
			atMost(labels, maxNesting, "nested blocks")
			labels++
		} else if in.op == opEnd {
			labels--
		}
		f.code = append(f.code, in)
	}
	r.finish("a function")
	m.code = f.code
	return f
}

// prepaid reports whether the bulk operation at i is small enough to count as
// ordinary instructions, and as how many.
func (f *function) prepaid(i int) (fuel int32, ok bool) {
	if i == 0 || f.code[i-1].op != opI32Const || f.code[i-1].operand > smallBulk {
		return 0, false
	}
	return int32(f.code[i-1].operand >> bulkShift), true
}

// placeChecks decides where fuel is charged, and how much.
func (f *function) placeChecks() {
	var (
		fuel         int32
		open         []*instruction
		calls, loops bool
	)
	for i := range f.code {
		in := &f.code[i]
		fuel++
		switch {
		case in.opensBlock():
			in.fuel = -fuel
			open = append(open, in)
			loops = loops || in.op == opLoop
		case in.op == opEnd && len(open) > 0:
			open[len(open)-1].fuel += fuel
			open = open[:len(open)-1]
		case in.op == opCall || in.op == opCallIndirect:
			fuel += callFuel + int32(in.takes) + int32(in.gives)
			calls = true
		case in.op == opMemoryGrow:
			fuel += callFuel
		case isBulk(in.op):
			length, _ := f.prepaid(i)
			fuel += callFuel + length
		}
	}
	if calls && fuel > tailFuel {
		f.exitFuel = int(fuel)
	}
	if !calls && !loops && fuel <= leafFuel {
		return
	}
	f.entryFuel = int(fuel) + f.locals + frameFuel
	if loop := f.leadingLoop(); loop != nil {
		loop.fuel, f.entryFuel = int32(f.entryFuel), 0
	}
}

// leadingLoop returns the loop that every run of the function reaches at once,
// if there is one. Its check can stand in for the one at the entry.
func (f *function) leadingLoop() *instruction {
	for i := range f.code {
		if in := &f.code[i]; in.op == opLoop {
			return in
		} else if !in.isPreamble() {
			break
		}
	}
	return nil
}

func (m *rewriter) writeFunction(f *function, out *buffer) {
	// One more local holds the length of a bulk operation, and the shared bases follow it.
	scratch := uint32(f.locals)
	f.declarations.add().put(byte(1+f.bases), typeI32)
	out.u32(uint32(f.declarations.count))
	out.put(f.declarations.items...)

	if f.entryFuel > 0 {
		m.writeCharge(out, f.entryFuel)
	}
	if f.exitFuel > 0 {
		// This block takes over the function's label, so all exits meet at its end.
		out.put(opBlock)
		out.signed(int64(m.addType(Signature{Results: f.signature.Results})))
	}
	var depth uint32
	for i := range f.code {
		in := &f.code[i]
		if in.op == opLocalGet {
			f.writeLikely(i, out)
		}
		if m.taints(in) {
			out.constant(1)
			out.op(opGlobalSet, m.taintedGlobal())
		}
		if isBulk(in.op) {
			if _, ok := f.prepaid(i); !ok {
				m.writeBulkCharge(out, scratch)
			}
		}
		switch {
		case in.op == opCall || in.op == opBr:
			out.op(byte(in.op), in.operand)
		case in.op == opDropBr:
			out.put(opDrop)
			out.op(opBr, in.operand)
		case in.op == opIfElse:
			out.put(opIf, typeEmpty, opElse)
		case in.op == opI64NotZero:
			out.put(opI64Const, 0, opI64Ne)
		case in.op == opNop:
		case opFirstNumeric <= in.op && in.op <= opLastNumeric:
			out.put(byte(in.op))
		case accessesNumber(in.op):
			out.access(byte(in.op), in.operand)
		case in.op == opRefFunc:
			out.op(opGlobalGet, m.reference(in.operand))
		case in.op == opReturn && f.exitFuel > 0:
			out.op(opBr, depth)
		case in.op == opTableGrow:
			out.op(opCall, m.growTableImport())
			fallthrough
		default:
			out.put(f.file[in.start:in.end]...)
		}
		if r, ok := f.rebases[i]; ok {
			r.write(out, scratch+1)
		}
		if in.opensBlock() {
			depth++
		} else if in.op == opEnd {
			depth--
		}
		if in.op == opLoop {
			m.writeCharge(out, int(in.fuel))
		}
	}
	if f.exitFuel > 0 {
		m.writeCharge(out, f.exitFuel)
		out.put(opEnd)
	}
}

// taints reports whether in changes state that the host cannot put back.
func (m *rewriter) taints(in *instruction) bool {
	switch in.op {
	case opTableSet, opTableGrow, opTableFill, opTableCopy, opTableInit, opElemDrop, opDataDrop:
		return true
	case opGlobalSet:
		return !m.globals[in.operand].isNumber()
	}
	return false
}

func (m *rewriter) writeCharge(out *buffer, fuel int) {
	out.op(opGlobalGet, m.fuelGlobal())
	out.constant(fuel)
	m.writeCheck(out)
}

// writeBulkCharge charges for the length on top of the stack, and leaves it there.
func (m *rewriter) writeBulkCharge(out *buffer, scratch uint32) {
	out.op(opLocalTee, scratch)
	out.op(opGlobalGet, m.fuelGlobal())
	out.op(opLocalGet, scratch)
	out.constant(bulkShift)
	out.put(opI32ShrU)
	m.writeCheck(out)
}

// writeCheck takes the fuel and a charge from the stack, stores the difference
// and refuels if that is negative.
func (m *rewriter) writeCheck(out *buffer) {
	out.put(opI32Sub)
	out.op(opGlobalSet, m.fuelGlobal())
	out.op(opGlobalGet, m.fuelGlobal())
	out.constant(0)
	// wazero lays out the first arm in line, so the rare call goes in the second.
	out.put(opI32GeS, opIf, typeEmpty, opElse)
	out.op(opCall, m.refuelFunction())
	out.put(opEnd)
}

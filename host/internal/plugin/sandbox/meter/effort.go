package meter

import "math"

// Code within the plain limits can still be ruinous to compile, because the cost
// grows with products such as blocks times live values. So it is estimated. The
// weights are fitted to wazero 1.12, on real modules and on code that repeats one
// construct; check them when that version changes.
const (
	// A function takes up to some 700 bytes for each unit of space while it is
	// being compiled, and a module keeps about 10 for each.
	maxFunctionSpace = 400_000
	maxModuleSpace   = 32_000_000
	// A step takes about 0.3 µs.
	maxFunctionSteps = 8_000_000
	maxModuleSteps   = 60_000_000
)

// effort is an estimate of the compiler's memory and time.
type effort struct{ space, steps int64 }

// What one instruction adds to an estimator's size, beyond 1.
const (
	blockSize   = 6
	accessSize  = 12 // with its bounds check
	callSize    = 8
	checkedSize = 40 // several checks: bulk operations and indirect calls
)

func arity(s Signature) int64 { return int64(len(s.Params) + len(s.Results)) }

func (m *rewriter) checkEffort(f *function, index int) {
	e := estimator{variables: int64(f.locals), reloads: int64(m.mutableGlobals)}
	e.function(f)
	space := e.size + e.pressure/4
	steps := e.size + e.pressure + e.blockCount*e.blockCount/64 + 4*e.nestedValues
	if space > maxFunctionSpace || steps > maxFunctionSteps {
		refuse("the module is too large: function %d is too complex to compile in bounded time and memory; "+
			"split it, or build with optimisation on", index)
	}
	// Every function also declares every global.
	m.spend(effort{e.size, steps + int64(len(m.globals)+len(m.references))/8})
}

func (m *rewriter) spend(e effort) {
	m.total.space += e.space
	m.total.steps += e.steps
	if m.total.space > maxModuleSpace || m.total.steps > maxModuleSteps {
		refuse("the module is too large: its code is too complex to compile in bounded time and memory; " +
			"drop dependencies, or build with optimisation on")
	}
}

// estimator walks a function and follows, roughly and from above, the values
// that the compiler tracks for each basic block: locals, operands on the stack,
// and addresses whose bounds have been checked.
type estimator struct {
	// size is the number of instructions after lowering, and pressure the sum,
	// over basic blocks, of the values tracked in each.
	size, pressure int64
	blockCount     int64
	// nestedValues sums, over loops, their depth times the locals.
	loopDepth, nestedValues int64

	variables, reloads int64
	operands, checked  int64
	open               []scope
}

type scope struct {
	opener            *instruction
	operands, checked int64 // at its start
	checkedAtEnd      int64 // the fewest on any branch to its end
}

func (e *estimator) function(f *function) {
	e.size = e.variables + arity(f.signature) + 3*blockSize + 2*callSize
	e.enter(&instruction{op: opBlock, gives: uint8(len(f.signature.Results))})
	for i := range f.code {
		in := &f.code[i]
		e.size++
		if d := f.dispatches[i]; d != nil {
			e.blocks(2 * int64(len(d.likely)))
		}
		if !e.control(in, f.file) {
			e.plain(in)
		}
	}
}

func (e *estimator) blocks(n int64) {
	e.blockCount += n
	e.size += n * blockSize
	e.pressure += n * (e.variables + max(0, e.operands) + e.checked)
}

func (e *estimator) call() { e.size += callSize + e.reloads }

func (e *estimator) enter(in *instruction) {
	e.size += int64(in.takes) + int64(in.gives)
	e.open = append(e.open, scope{in, e.operands - int64(in.takes), e.checked, math.MaxInt64})
}

func (e *estimator) branch(label uint32) {
	s := &e.open[len(e.open)-1-int(label)]
	s.checkedAtEnd = min(s.checkedAtEnd, e.checked)
	e.size += int64(s.opener.takes) + int64(s.opener.gives)
}

// control accounts for in if it shapes the flow of control.
func (e *estimator) control(in *instruction, file []byte) bool {
	switch in.op {
	case opBlock:
		e.enter(in)
	case opLoop:
		e.enter(in)
		e.loopDepth++
		e.nestedValues += e.loopDepth * e.variables
		e.blocks(4)
		e.call()
	case opIf:
		e.operands--
		e.enter(in)
		e.branch(0)
		e.blocks(2)
	case opElse:
		s := e.open[len(e.open)-1]
		e.operands, e.checked = s.operands+int64(s.opener.takes), s.checked
	case opEnd:
		s := e.open[len(e.open)-1]
		e.open = e.open[:len(e.open)-1]
		e.operands = s.operands + int64(s.opener.gives)
		if s.opener.op == opLoop {
			e.loopDepth--
		} else {
			e.checked = min(e.checked, s.checkedAtEnd)
		}
		e.blocks(1)
	case opBr:
		e.branch(in.operand)
	case opReturn:
		e.branch(uint32(len(e.open) - 1))
	case opBrIf:
		e.operands--
		e.branch(in.operand)
		e.blocks(2)
	case opBrTable:
		for _, label := range in.labels(file) {
			e.branch(label)
		}
		e.blocks(int64(in.operand))
	default:
		return false
	}
	return true
}

func (e *estimator) plain(in *instruction) {
	switch op := in.op; {
	case op == opCall, op == opCallIndirect:
		e.call()
		e.size += int64(in.takes) + int64(in.gives)
		e.operands += int64(in.gives) - int64(in.takes)
		if op == opCallIndirect {
			e.size += checkedSize
			e.operands--
		}
	case accessesMemory(op):
		e.size += accessSize
		e.checked++
		if opFirstStore <= op && op <= opLastStore || op == opVectorStore {
			e.operands -= 2
		}
	case isBulk(op):
		e.size += checkedSize
		e.operands -= 3
		e.blocks(6)
		e.call()
	case op == opTableGet, op == opTableSet, op == opTableGrow, op == opMemoryGrow, isChecked(op):
		e.size += checkedSize / 2
		if isBinary(op) {
			e.operands--
		}
	case op == opLocalGet, op == opGlobalGet, opI32Const <= op && op <= opF64Const,
		op == opVectorConst, op == opRefNull, op == opRefFunc, op == opMemorySize, op == opTableSize:
		e.operands++
	case op == opLocalSet, op == opGlobalSet, op == opDrop, isBinary(op):
		e.operands--
	case op == opSelect, op == opTypedSelect:
		e.operands -= 2
	case op >= opFirstVector:
		e.size += 4
	}
}

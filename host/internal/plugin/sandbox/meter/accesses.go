package meter

import (
	"cmp"
	"slices"
)

// wazero checks the bounds of each load and store, unless it has checked the same base address with
// a higher offset. The checks make up most of the machine code. So where a run of straight code
// accesses several addresses that differ by constants, the rewriter gives them one base, the lowest
// of them, and first loads the highest byte:
//
//	store [x+8]   store [x+16]   load [x-8]
//	base = x-8    load [base+31]   store [base+16]   store [base+24]   load [base]
//
// wazero still answers for every access, so a mistake here cannot let a guest out of its memory.
// The meaning is kept too: the added load traps only if one of the accesses would, and a run holds
// nothing else that can trap or branch. A trap may come a few stores earlier, which no host sees,
// as it discards the instance.

const (
	// maxBases bounds the shared bases in one run. Each takes a local.
	maxBases = 8
	// maxSpread bounds an offset, and the distance between addresses with one base. As a host's
	// memories are far smaller than 4 GiB, no address near a base that is in bounds wraps around.
	maxSpread = 1 << 24
)

// accessBytes is the width of each load and store of a number, from opFirstLoad.
var accessBytes = [...]uint32{4, 8, 4, 8, 1, 1, 2, 2, 1, 1, 2, 2, 4, 4, 4, 8, 4, 8, 1, 2, 1, 2, 4}

func accessesNumber(op uint16) bool { return opFirstLoad <= op && op <= opLastStore }

// sum describes the low 32 bits of a value, as an unknown plus a constant. Unknown 0 is zero.
type sum struct{ unknown, constant uint32 }

// operand is a value on the stack, and the instruction that put it there.
type operand struct {
	sum
	from int
}

// access is a load or a store.
type access struct {
	address operand
	at      int
}

// rebase replaces the address that an instruction leaves on the stack with a shared base.
type rebase struct {
	base uint32 // counted from 0
	// The first address of each base sets it, by adding shift, and loads the byte at offset last.
	first bool
	shift int32
	last  uint32
}

// tracer follows the values in one run of straight code at a time.
type tracer struct {
	unknowns uint32
	run      int
	stack    []operand
	accesses []access
	locals   [maxLocals]struct {
		sum
		run int // in which sum holds
	}
}

// shareBases fills in f.rebases, and changes the offsets of the accesses to match.
func (t *tracer) shareBases(f *function) {
	t.run++
	f.rebases = map[int]rebase{}
	// The last instruction is an end, so no run is left open.
	for i := range f.code {
		if !t.step(&f.code[i], i) {
			t.endRun(f)
		}
	}
}

func (t *tracer) unknown() sum {
	t.unknowns++
	return sum{unknown: t.unknowns}
}

// pop returns an operand from instruction -1 if the value is older than the run.
func (t *tracer) pop() operand {
	if len(t.stack) == 0 {
		return operand{t.unknown(), -1}
	}
	top := t.stack[len(t.stack)-1]
	t.stack = t.stack[:len(t.stack)-1]
	return top
}

// step follows instruction i, or returns false if it cannot be part of a run.
func (t *tracer) step(in *instruction, i int) bool {
	push := func(s sum) { t.stack = append(t.stack, operand{s, i}) }
	switch op := in.op; {
	case op == opNop:
	case op == opI32Const, op == opI64Const:
		push(sum{constant: in.operand})
	case op == opF32Const, op == opF64Const, op == opGlobalGet:
		push(t.unknown())
	case op == opDrop, op == opGlobalSet:
		t.pop()
	case op == opLocalGet:
		local := &t.locals[in.operand]
		if local.run != t.run {
			local.sum, local.run = t.unknown(), t.run
		}
		push(local.sum)
	case op == opLocalSet, op == opLocalTee:
		local := &t.locals[in.operand]
		local.sum, local.run = t.pop().sum, t.run
		if op == opLocalTee {
			push(local.sum)
		}
	case accessesNumber(op):
		if op >= opFirstStore {
			t.pop()
		}
		if address := t.pop(); address.from >= 0 && in.operand < maxSpread {
			t.accesses = append(t.accesses, access{address, i})
		}
		if op < opFirstStore {
			push(t.unknown())
		}
	case op == opI32WrapI64, op == opI64ExtendI32U:
		push(t.pop().sum)
	case op == opSelect:
		t.pop()
		t.pop()
		t.pop()
		push(t.unknown())
	case op < opFirstNumeric || op > opLastNumeric || isChecked(op):
		return false
	case isBinary(op):
		right, left := t.pop(), t.pop()
		push(t.binary(op, left.sum, right.sum))
	default:
		t.pop()
		push(t.unknown())
	}
	return true
}

func (t *tracer) binary(op uint16, left, right sum) sum {
	switch {
	case (op == opI32Add || op == opI64Add) && (left.unknown == 0 || right.unknown == 0):
		return sum{left.unknown + right.unknown, left.constant + right.constant}
	case (op == opI32Sub || op == opI64Sub) && right.unknown == 0:
		return sum{left.unknown, left.constant - right.constant}
	}
	return t.unknown()
}

func (t *tracer) endRun(f *function) {
	slices.SortFunc(t.accesses, func(a, b access) int {
		return cmp.Or(cmp.Compare(a.address.unknown, b.address.unknown), cmp.Compare(a.address.from, b.address.from))
	})
	for rest, base := t.accesses, uint32(0); len(rest) > 0 && base < maxBases; {
		n := 1
		for n < len(rest) && rest[n].address.near(rest[0].address.sum) {
			n++
		}
		if n > 1 {
			f.share(rest[:n], base)
			base++
		}
		rest = rest[n:]
	}
	t.run, t.stack, t.accesses = t.run+1, t.stack[:0], t.accesses[:0]
}

func (s sum) near(other sum) bool {
	return s.unknown == other.unknown && s.constant-other.constant+maxSpread < 2*maxSpread
}

// share gives one base to accesses, which are in the order in which their addresses are computed.
func (f *function) share(accesses []access, base uint32) {
	distance := func(a access) int32 { return int32(a.address.constant - accesses[0].address.constant) }
	first := rebase{base: base, first: true}
	for _, a := range accesses {
		first.shift = min(first.shift, distance(a))
	}
	for _, a := range accesses {
		in := &f.code[a.at]
		in.operand += uint32(distance(a) - first.shift)
		first.last = max(first.last, in.operand+accessBytes[in.op-opFirstLoad]-1)
		f.rebases[a.address.from] = rebase{base: base}
	}
	f.rebases[accesses[0].address.from] = first
	f.bases = max(f.bases, base+1)
}

// write replaces the address on top of the stack. Bases take the locals from firstLocal on.
func (r rebase) write(out *buffer, firstLocal uint32) {
	if r.first {
		if r.shift != 0 {
			out.constant(int(r.shift))
			out.put(opI32Add)
		}
		out.op(opLocalTee, firstLocal+r.base)
		out.access(opI32Load8U, r.last)
	}
	out.put(opDrop)
	out.op(opLocalGet, firstLocal+r.base)
}

package meter

import "slices"

// Go has goto and WebAssembly has not, so Go compiles a function to a loop around
// a switch, and every jump, forward too, goes through the loop's header:
//
//	loop  block … block  local.get $pc  br_table …  end  <case 0>  end  <case 1> …
//	i32.const N  local.set $pc  br <loop>
//
// Each if statement would pay for a fuel check and an indirect jump. The two
// rewrites in this file avoid most of both, which more than pays for metering.
// They keep the meaning of any code of this shape, whoever compiled it.

// maxLikely bounds the values that are tested for ahead of one switch.
const maxLikely = 8

// dispatch is a br_table on a local.
type dispatch struct {
	at     int // its local.get
	labels []uint32
	// likely holds values to test for first, as a compare is cheaper than the table.
	likely []uint32
}

func (d *dispatch) label(value uint32) uint32 { return d.labels[min(value, uint32(len(d.labels)-1))] }

// dispatchAt returns the dispatch that starts at instruction i, or nil.
func (f *function) dispatchAt(i int) *dispatch {
	// The last instruction is an end, so a local.get has a successor.
	if f.code[i].op != opLocalGet || f.code[i+1].op != opBrTable {
		return nil
	}
	if f.dispatches == nil {
		f.dispatches = map[int]*dispatch{}
	}
	if f.dispatches[i] == nil {
		f.dispatches[i] = &dispatch{at: i, labels: f.code[i+1].labels(f.file)}
	}
	return f.dispatches[i]
}

// loopDispatch returns the dispatch that a loop begins with, or nil.
func (f *function) loopDispatch(loop int) *dispatch {
	plain := func(i int, op uint16) bool {
		return f.code[i].op == op && f.code[i].takes == 0 && f.code[i].gives == 0
	}
	if !plain(loop, opLoop) {
		return nil
	}
	i := loop + 1
	for plain(i, opBlock) {
		i++
	}
	return f.dispatchAt(i)
}

// shortenJumps sends a jump to a later case straight there, as that case's block
// is still open. The targets of the other jumps become likely values.
func (f *function) shortenJumps() {
	// A function is nearly always entered at case 0; the others resume goroutines.
	if i := slices.IndexFunc(f.code, func(in instruction) bool { return !in.isPreamble() }); i > 0 {
		if d := f.dispatchAt(i - 1); d != nil {
			d.likely = []uint32{0}
		}
	}

	type label struct {
		at       int // the instruction that opened it
		dispatch *dispatch
	}
	open := []label{{at: -1}}
	for i := range f.code {
		switch in := &f.code[i]; {
		case in.opensBlock():
			open = append(open, label{i, f.loopDispatch(i)})
		case in.op == opEnd:
			open = open[:len(open)-1]
		case in.op == opBr && i >= 2:
			loop := len(open) - 1 - int(in.operand)
			d, value, set := open[loop].dispatch, f.code[i-2], f.code[i-1]
			if d == nil || value.op != opI32Const || set.op != opLocalSet || set.operand != f.code[d.at].operand {
				continue
			}
			// The case's block is the nth after the loop in the code and, while it
			// is open, among the labels.
			nth := d.at - open[loop].at - 1 - int(d.label(value.operand))
			if nth > 0 && loop+nth < len(open) && open[loop+nth].at == open[loop].at+nth {
				in.operand -= uint32(nth)
			} else if len(d.likely) < maxLikely && !slices.Contains(d.likely, value.operand) {
				d.likely = append(d.likely, value.operand)
			}
		}
	}
}

// isPreamble reports whether in can neither branch, call nor take long.
func (in *instruction) isPreamble() bool {
	switch in.op {
	case opBlock, opLoop, opLocalGet, opLocalSet, opGlobalGet:
		return true
	}
	return false
}

// writeLikely writes the tests that go ahead of instruction i, if there are any.
func (f *function) writeLikely(i int, out *buffer) {
	d := f.dispatches[i]
	if d == nil {
		return
	}
	for _, value := range d.likely {
		out.op(opLocalGet, f.code[i].operand)
		out.constant(int(int32(value)))
		out.put(opI32Eq)
		out.op(opBrIf, d.label(value))
	}
}

package meter

import "slices"

// A Go function returns 1 to unwind the stack and 0 to go on, and each call is followed by a br_if
// on that result. A function that panics or grows the stack never returns 0, but wazero cannot know
// that. It keeps every value alive across the call in each nil check, and forgets the bounds that it
// has checked. So the rewriter finds the functions that cannot return 0, and makes those branches
// unconditional. That keeps the meaning of any code of this shape, whoever compiled it.

// findUnwinders reads the code section ahead of the rewriting, and fills in m.unwinders.
func (m *rewriter) findUnwinders(r reader) {
	bodies := r.count(maxFunctions, "functions")
	for i := range min(bodies, len(m.functions)-len(m.Imports)) {
		index := len(m.Imports) + i
		f := m.readFunction(r.part(), m.types[m.functions[index]])
		if f.signature.Results == I32 && m.neverReturnsZero(f) {
			m.unwinders[uint32(index)+addedImports] = true
		}
	}
}

// neverReturnsZero may say false when in doubt. It knows only of the unwinders that come before f.
func (m *rewriter) neverReturnsZero(f *function) bool {
	var depth uint32
	for i := range f.code {
		switch in := &f.code[i]; {
		case in.opensBlock():
			depth++
		case in.op == opEnd && depth > 0:
			depth--
		case in.op == opEnd, in.op == opReturn:
			if !m.topIsNotZero(f.code[:i]) {
				return false
			}
		case (in.op == opBr || in.op == opBrIf) && in.operand == depth,
			in.op == opBrTable && slices.Contains(in.labels(f.file), depth):
			return false
		}
	}
	return true
}

// topIsNotZero reports whether code cannot end with 0 on top of the stack.
func (m *rewriter) topIsNotZero(code []instruction) bool {
	// After a call, Go reads its stack pointer again.
	if n := len(code); n > 2 && code[n-2].op == opGlobalGet && code[n-1].op == opLocalSet {
		code = code[:n-2]
	}
	if len(code) == 0 {
		return false
	}
	switch last := &code[len(code)-1]; last.op {
	case opUnreachable, opReturn:
		return true
	case opI32Const:
		return last.operand != 0
	case opCall:
		return m.unwinders[last.operand]
	}
	return false
}

// settleBranches marks each br_if that is always taken.
func (m *rewriter) settleBranches(f *function) {
	for i := range f.code {
		if in := &f.code[i]; in.op == opBrIf && m.topIsNotZero(f.code[:i]) {
			in.op = opDropBr
		}
	}
}

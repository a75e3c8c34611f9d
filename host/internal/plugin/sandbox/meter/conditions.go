package meter

// wazero turns a comparison and an if into one branch only if nothing lies between them, whereas Go
// negates and widens its conditions step by step. wazero also lays out an if's first arm in line,
// and a second arm that does not come back at the end of the function, which suits code that panics.

// opposites pairs each comparison of integers with its negation.
var opposites = func() map[uint16]uint16 {
	pairs := map[uint16]uint16{opI64Eqz: opI64NotZero, opI32Eqz: opNop}
	for _, eq := range []uint16{opI32Eq, opI64Eq} {
		// The order is eq, ne, lt_s, lt_u, gt_s, gt_u, le_s, le_u, ge_s, ge_u.
		for i, opposite := range []uint16{1, 0, 8, 9, 6, 7, 4, 5, 2, 3} {
			pairs[eq+uint16(i)] = eq + opposite
		}
	}
	return pairs
}()

// simplifyConditions shortens the condition of each if, and moves arms that unwind out of line.
func (f *function) simplifyConditions() {
	for i := range f.code {
		if f.code[i].op != opIf {
			continue
		}
		start, negated := f.conditionSteps(i)
		if start == 0 {
			continue
		}
		opposite, ok := opposites[f.code[start-1].op]
		if !ok {
			continue
		}
		if f.onlyUnwinds(i) {
			f.code[i].op, negated = opIfElse, !negated
		}
		if negated {
			f.code[start-1].op = opposite
		}
		for j := start; j < i; j++ {
			f.code[j].op = opNop
		}
	}
}

// conditionSteps finds the instructions before the if at i that at most negate its condition, of
// which only matters whether it is zero. They begin at start.
func (f *function) conditionSteps(i int) (start int, negated bool) {
	for start = i; start > 1; {
		before, last := f.code[start-2].op, f.code[start-1].op
		_, compares := opposites[before]
		switch {
		case before == opI64ExtendI32U && (last == opI64Eqz || last == opI32WrapI64):
			start, negated = start-2, negated != (last == opI64Eqz)
		case compares && last == opI32Eqz:
			start, negated = start-1, !negated
		default:
			return start, negated
		}
	}
	return start, negated
}

// onlyUnwinds reports whether the if at i has one arm, of straight code that ends by unwinding.
func (f *function) onlyUnwinds(i int) bool {
	if f.code[i].takes != 0 || f.code[i].gives != 0 {
		return false
	}
	for i++; !f.code[i].opensBlock() && f.code[i].op != opElse; i++ {
		if f.code[i].op == opEnd {
			return f.code[i-1].op == opDropBr
		}
	}
	return false
}

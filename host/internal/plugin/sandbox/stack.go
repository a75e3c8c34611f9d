package sandbox

import (
	"reflect"

	"github.com/tetratelabs/wazero/api"
)

// freeStackBytes is the largest call stack that is not charged to the memory budget, and that is
// kept for the next call.
const freeStackBytes = 256 << 10

// function is an export with the native stack that it runs on.
type function struct {
	api.Function
	stack reflect.Value
}

// newFunction finds the stack, which wazero doubles on the Go heap, up to some
// 80 MiB, without asking. Reading its length is exact and costs a guest nothing,
// whereas counting frames in the guest would slow every call and have to guess
// their sizes. The interpreter has no such stack, and a low limit of its own.
func newFunction(f api.Function) *function {
	result := &function{Function: f}
	if stack := field(reflect.ValueOf(f), "stack"); stack.IsValid() && stack.Type() == reflect.TypeFor[[]byte]() {
		result.stack = stack
	}
	return result
}

func (f *function) stackBytes() int64 {
	if !f.stack.IsValid() {
		return 0
	}
	return int64(f.stack.Len())
}

// checkStack charges for the call stack and the smaller ones that it outgrew.
func (inst *instance) checkStack() {
	stack := inst.function.stackBytes()
	if stack > maxStackBytes {
		inst.stop(stackTooDeep())
	}
	if more := 2*stack - inst.stackCharged; stack > freeStackBytes && more > 0 {
		inst.charge(more, "a deeper call stack")
		inst.stackCharged += more
	}
}

func stackTooDeep() error {
	return failure(KindLimit, "the plugin overflowed its call stack, whose limit is %s; look for endless recursion",
		size(maxStackBytes))
}

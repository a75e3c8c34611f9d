package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// call runs one export, in the convention that the call names. See allowance for extend.
func (inst *instance) call(ctx context.Context, call Call, extend func() bool) (Result, error) {
	inst.begin(ctx, call.Now)
	defer inst.end()
	inst.allowance = newAllowance(len(call.Input), inst.used, time.Now(), extend)
	convention := inst.callExtism
	if call.Buffer != "" {
		convention = inst.callDirect
	}
	output, err := convention(call)
	if errors.Is(err, ErrBusy) {
		return Result{}, err // Drop the log: the repeated call will log the same lines.
	}
	if inst.used >= inst.resident()/2 {
		inst.lastFilled = time.Now()
	}
	// No memory returns to the budget during a call, so inst.used is the peak.
	return Result{Output: bytes.Clone(output), Log: inst.console.finish(), Memory: inst.used}, err
}

func (inst *instance) callExtism(call Call) ([]byte, error) {
	inst.input = call.Input
	code, err := inst.invoke(call.Export, 0)
	if err != nil {
		return nil, err
	}
	if int32(code) != 0 || inst.refusal != "" {
		return nil, inst.refused(int64(int32(code)))
	}
	return inst.output, nil
}

func (inst *instance) callDirect(call Call) ([]byte, error) {
	if int64(len(call.Input)) > inst.module.limits.Memory {
		return nil, inst.overBudget("its input")
	}
	address, err := inst.invoke(call.Buffer, uint64(len(call.Input)))
	if err != nil {
		return nil, err
	}
	room, ok := inst.memory.slice(uint32(address), uint32(len(call.Input)))
	if !ok {
		return nil, failure(KindTrap, "the plugin offered an input buffer outside its memory")
	}
	copy(room, call.Input)

	answer, err := inst.invoke(call.Export, 0)
	if err != nil {
		return nil, err
	}
	if int64(answer) < 0 || inst.refusal != "" {
		return nil, inst.refused(int64(answer))
	}
	if uint32(answer) > MaxOutputBytes {
		return nil, outputTooLarge()
	}
	output, ok := inst.memory.slice(uint32(answer>>32), uint32(answer))
	if !ok {
		return nil, failure(KindTrap, "the plugin returned an answer outside its memory")
	}
	return output, nil
}

func (inst *instance) refused(code int64) error {
	if inst.refusal == "" {
		return failure(KindRefused, "the plugin returned %d and gave no error text", code)
	}
	return failure(KindRefused, "%s", inst.refusal)
}

func outputTooLarge() error {
	return failure(KindLimit, "the plugin's answer is larger than the limit of %s", size(MaxOutputBytes))
}

// invoke runs an export with arg as its first argument, if it takes one, and
// returns its result, if it has one.
func (inst *instance) invoke(name string, arg uint64) (result uint64, err error) {
	f := inst.functions[name]
	if f == nil {
		f = newFunction(inst.guest.ExportedFunction(name))
		inst.functions[name] = f
	}
	inst.function = f
	defer func() {
		// wazero recovers from panics itself, unless the export is a re-exported host function.
		if r := recover(); r != nil {
			err = inst.explain(fmt.Errorf("%v", r))
		}
		if f.stackBytes() > freeStackBytes {
			delete(inst.functions, name)
		}
	}()
	stack := [2]uint64{arg}
	if err := f.CallWithStack(&guestContext{context.Background(), inst}, stack[:]); err != nil {
		return 0, inst.explain(err)
	}
	if inst.module.program.exports[name].Results == "" {
		return 0, nil
	}
	return stack[0], nil
}

// stop ends the call from within a host function.
func (inst *instance) stop(err error) {
	inst.stopped = err
	panic(err)
}

func (inst *instance) checkDeadline() {
	if err := inst.ctx.Err(); err != nil {
		inst.stop(err)
	}
	now := time.Now()
	if !now.Before(inst.deadline) {
		inst.stop(failure(KindTimeout, "the call timed out after %s", inst.module.limits.Timeout))
	}
	permitted := inst.allowance.permits(now, inst.used)
	if !permitted {
		inst.stop(ErrBusy)
	}
}

// explain turns wazero's error, which includes a stack trace, into an error whose text is the same
// each time.
func (inst *instance) explain(err error) error {
	if inst.stopped != nil {
		return inst.stopped
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	cause, _, _ := strings.Cut(err.Error(), "\n")
	if cause == "stack overflow" {
		return stackTooDeep()
	}
	return inst.crashed("trapped: " + cause)
}

// crashed describes a trap or an exit. It quotes the guest's own crash report, if there is one.
func (inst *instance) crashed(how string) error {
	switch report := inst.console.crashReport(); {
	case report == "":
		return failure(KindTrap, "the plugin %s", how)
	case strings.HasPrefix(report, goOutOfMemory):
		// The guest asked for more than WebAssembly can address, so the host never saw the request.
		return inst.overBudget("linear memory")
	case strings.HasPrefix(report, goNotInitialised):
		return failure(KindTrap, "the plugin is a Go program, not a library; build it with -buildmode=c-shared")
	default:
		return failure(KindTrap, "the plugin crashed: %s", report)
	}
}

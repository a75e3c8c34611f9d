package sandbox

import (
	"context"
	"sync"
	"time"
)

// Module is a loaded module. It is safe for concurrent use.
type Module struct {
	sandbox  *Sandbox
	program  *program
	limits   Limits
	snapshot *snapshot
	// calls counts the module's permits at the gate, whose lock guards this field.
	calls int

	mu     sync.Mutex
	closed bool
	users  int // calls under way, plus one until it is closed
}

// Call is one call of an exported function.
type Call struct {
	// Export names the function.
	Export string
	// Input is not changed or kept.
	Input []byte
	// Now is what the guest's clocks show throughout the call.
	Now time.Time
	// Buffer is empty for an ordinary Extism call. Otherwise it names an export
	// (size i32) -> (address i32) that gives room for Input in linear memory.
	// Export is then () -> i64 and returns address<<32 | length of its output,
	// or a negative number for failure.
	Buffer string
}

// Result is what a call produced.
type Result struct {
	// Output belongs to the caller. It is nil after a failure.
	Output []byte
	// Log holds what the guest logged and printed, after a failure too.
	Log []LogLine
	// Memory is the most that the call used of Limits.Memory, in bytes.
	Memory int64
}

// Exports reports whether the module exports a function of that name.
func (m *Module) Exports(name string) bool {
	_, ok := m.program.exports[name]
	return ok
}

// Limits returns the module's limits, with the defaults filled in.
func (m *Module) Limits() Limits { return m.limits }

// Call runs an export from clean state. A failure of the guest is an *Error; the
// call can also end in ErrClosed, the context's error or, for a Caller, ErrBusy.
func (m *Module) Call(ctx context.Context, call Call) (result Result, err error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	if !m.retain() {
		return Result{}, ErrClosed
	}
	defer m.release()
	if err := m.program.checkCall(call); err != nil {
		return Result{}, err
	}
	err = m.admit(ctx, func(extend func() bool) (err error) {
		result, err = m.run(ctx, call, extend)
		return err
	})
	return result, err
}

// run makes a call that has been admitted.
func (m *Module) run(ctx context.Context, call Call, extend func() bool) (Result, error) {
	inst, err := m.cleanInstance(ctx)
	if err != nil {
		return Result{}, err
	}
	result, err := inst.call(ctx, call, extend)
	reusable := answered(err) && inst.rewind()
	if reusable {
		m.sandbox.idle.put(inst)
	} else {
		inst.close()
	}
	return result, err
}

// answered reports whether the guest returned normally from a call that ended with err.
func answered(err error) bool { return err == nil || kindOf(err) == KindRefused }

// cleanInstance returns an instance in the state of the snapshot.
func (m *Module) cleanInstance(ctx context.Context) (inst *instance, err error) {
	inst = m.sandbox.idle.take(m)
	if inst == nil {
		inst, err = newInstance(m)
		if err != nil {
			return nil, err
		}
		if err := m.snapshot.prepare(ctx, inst); err != nil {
			inst.close()
			return nil, err
		}
	}
	m.snapshot.restore(inst)
	return inst, nil
}

// Close makes later calls return ErrClosed. It does not wait for calls in
// flight: they finish, and the last one frees the module's memory and code.
func (m *Module) Close() {
	m.mu.Lock()
	already := m.closed
	m.closed = true
	m.mu.Unlock()
	if !already {
		m.sandbox.forget(m)
		m.release()
	}
}

func (m *Module) retain() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.closed {
		m.users++
	}
	return !m.closed
}

func (m *Module) release() {
	m.mu.Lock()
	m.users--
	last := m.users == 0
	m.mu.Unlock()
	if !last {
		return
	}
	m.sandbox.idle.drop(m)
	if m.snapshot != nil {
		m.snapshot.image.free()
		m.snapshot = nil
	}
	m.sandbox.programs.release(m.program)
}

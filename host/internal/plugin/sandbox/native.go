package sandbox

import (
	"context"
	"time"
)

// Native runs the host's own code under the limits of a module, and shares the sandbox's calls and
// turns with the modules. It holds nothing that must be freed, and is safe for concurrent use.
type Native struct {
	// module has no program. It is what the gate and the scheduler know the Native by.
	module *Module
}

// Checkpoint is what native code must call every millisecond or so, with the bytes that it has
// allocated so far. After an error the code must stop, and return that error.
type Checkpoint func(memory int64) error

// NewNative returns a Native with those limits.
func (s *Sandbox) NewNative(limits Limits) (*Native, error) {
	limits, err := limits.resolve()
	if err != nil {
		return nil, err
	}
	return &Native{&Module{sandbox: s, limits: limits}}, nil
}

// Limits returns the limits, with the defaults filled in.
func (n *Native) Limits() Limits { return n.module.limits }

// Run makes one call, and returns the memory that it reported last. The call may take as long to
// count as short as a module's call with inputBytes of input. It can end like Module.Call.
func (n *Native) Run(ctx context.Context, inputBytes int, work func(Checkpoint) error) (used int64, err error) {
	limits := n.module.limits
	err = n.module.admit(ctx, func(extend func() bool) error {
		began := time.Now()
		allowed := newAllowance(inputBytes, 0, began, extend)
		return work(func(memory int64) error {
			used = memory
			switch now := time.Now(); {
			case ctx.Err() != nil:
				return ctx.Err()
			case now.Sub(began) >= limits.Timeout:
				return failure(KindTimeout, "the call timed out after %s", limits.Timeout)
			case memory > limits.Memory:
				return failure(KindLimit, "the plugin needs more than its memory limit of %s", size(limits.Memory))
			case !allowed.permits(now, memory):
				return ErrBusy
			}
			return nil
		})
	})
	return used, err
}

package sandbox

import "context"

// admit runs a call of m once the gate lets it in. Run gets the function that asks for a turn when
// the call turns out to be long, or nil if the call needs none: see allowance.
func (m *Module) admit(ctx context.Context, run func(extend func() bool) error) (err error) {
	permit, err := m.sandbox.gate.enter(ctx, m)
	if err != nil {
		return err
	}
	defer m.sandbox.gate.leave(permit)

	caller, ok := ctx.Value(callerKey{}).(*Caller)
	if !ok {
		return run(nil)
	}
	var long *turn
	defer func() {
		if long != nil {
			caller.scheduler.end(long, err)
		}
	}()
	return run(func() bool {
		long = caller.scheduler.begin(caller, m)
		if long != nil {
			m.sandbox.gate.leave(permit)
		}
		return long != nil
	})
}

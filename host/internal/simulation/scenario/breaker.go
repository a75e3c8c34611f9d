package scenario

import (
	"context"
	"encoding/json"
	"errors"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// maxTimeouts is how many calls in a row may run into their time limit.
const maxTimeouts = 3

// circuitBreaker wraps a plugin, and stops calling a hook that keeps timing
// out, because each timeout costs real time.
type circuitBreaker struct {
	strategy.Plugin
	timeouts map[abi.Hook]int
	timeout  error
}

// Description passes on what the plugin says about itself, such as the pod conditions that it wants.
func (f *circuitBreaker) Description() abi.Description {
	if described, ok := f.Plugin.(interface{ Description() abi.Description }); ok {
		return described.Description()
	}
	return abi.Description{}
}

// For passes a workload's settings on, to a plugin whose description depends on them.
func (f *circuitBreaker) For(settings json.RawMessage) strategy.Plugin {
	if configured := strategy.Configure(f.Plugin, settings); configured != f.Plugin {
		return &circuitBreaker{Plugin: configured, timeouts: map[abi.Hook]int{}}
	}
	return f
}

func (f *circuitBreaker) Validate(ctx context.Context, header abi.Common) error {
	return f.call(abi.ExportValidate, func() error { return f.Plugin.Validate(ctx, header) })
}

func (f *circuitBreaker) Decide(ctx context.Context, request abi.Request) (response abi.Response, err error) {
	err = f.call(request.Hook(), func() (err error) {
		response, err = f.Plugin.Decide(ctx, request)
		return err
	})
	return response, err
}

func (f *circuitBreaker) call(hook abi.Hook, call func() error) error {
	if f.timeouts[hook] == maxTimeouts {
		return f.timeout
	}
	err := call()
	if failure, ok := errors.AsType[*guest.Error](err); ok && failure.Reason == guest.ReasonTimedOut {
		f.timeouts[hook]++
		f.timeout = err
	} else {
		delete(f.timeouts, hook)
	}
	return err
}

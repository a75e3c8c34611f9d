package scenario

import (
	"context"
	"errors"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/guest"
	"tack.dev/tack/host/internal/strategy"
)

// maxTimeouts is how many calls in a row may run into their time limit.
const maxTimeouts = 3

// fused is a plugin that is not called again once it keeps timing out, as each
// timeout costs real time.
type fused struct {
	strategy.Plugin
	timeouts map[abi.Hook]int
	timeout  error
}

func (f *fused) Validate(ctx context.Context, header abi.Common) error {
	return f.call(abi.ExportValidate, func() error { return f.Plugin.Validate(ctx, header) })
}

func (f *fused) Decide(ctx context.Context, request abi.Request) (response abi.Response, err error) {
	err = f.call(request.Hook(), func() (err error) {
		response, err = f.Plugin.Decide(ctx, request)
		return err
	})
	return response, err
}

func (f *fused) call(hook abi.Hook, call func() error) error {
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

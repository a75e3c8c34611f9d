package strategy

import (
	"fmt"
	"maps"
	"slices"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/guest"
)

// Decision is one strategy's answer to one request. It is read-only, and lasts
// only as long as the call of Observe, unless it is detached.
type Decision struct {
	// Plugin is empty for the built-in strategy.
	Plugin string
	Digest string
	// Description is the module's, if it has one.
	Description abi.Description
	// Shadow marks an answer that nothing acts on.
	Shadow bool
	// Remembered marks an earlier answer that still stands, so no call was made.
	Remembered bool
	// Request is whole: a plugin saw only the keys that it asked for.
	Request abi.Request
	// Either Response or Failure is set. Settings that are refused show as the
	// failure of a request with nothing to decide.
	Response abi.Response
	Failure  *guest.Error
}

// Detach returns a copy that may be kept.
func (d Decision) Detach() Decision {
	d.Request, d.Response = detach(d.Request), detachResponse(d.Response)
	return d
}

// observeBuiltin reports an answer of the built-in strategy.
func (e *Engine) observeBuiltin(request abi.Request, response abi.Response) {
	if e.services.Observe != nil {
		e.services.Observe(Decision{Request: request, Response: response})
	}
}

// observe completes a decision from a plugin's answer, and reports it. Without
// a request the answer is that of validate, for the header.
func (e *Engine) observe(d Decision, plugin Plugin, header *abi.Common, result *answer) {
	// Accepted settings are no decision, nor is the host's own trouble.
	if e.services.Observe == nil || (result.response == nil && result.failure == nil) {
		return
	}
	d.Digest, d.Description = plugin.Digest(), descriptionOf(plugin)
	d.Response, d.Failure = result.response, result.failure
	if d.Request == nil {
		// Any hook will do, since running a case validates its settings first.
		hook := abi.HookSelect
		if len(d.Description.Hooks) > 0 {
			hook = d.Description.Hooks[0]
		}
		d.Request = hook.NewRequest()
		*d.Request.Header() = *header
	}
	e.services.Observe(d)
}

func descriptionOf(plugin Plugin) abi.Description {
	if described, ok := plugin.(interface{ Description() abi.Description }); ok {
		return described.Description()
	}
	return abi.Description{}
}

// detach returns a copy of a request that outlives the pass. The items' maps
// are shared, as they are read-only.
func detach(request abi.Request) abi.Request {
	switch r := request.(type) {
	case *abi.AllocateRequest:
		r = new(*r)
		r.Subsets = slices.Clone(r.Subsets)
		return r
	case *abi.SelectRequest:
		r = new(*r)
		r.Items = slices.Clone(r.Items)
		return r
	case *abi.JudgeRequest:
		r = new(*r)
		r.Items = slices.Clone(r.Items)
		return r
	}
	panic(fmt.Sprintf("%T is not a request of package abi", request))
}

// detachResponse copies the one kind of response that controllers get to edit.
func detachResponse(response abi.Response) abi.Response {
	if r, ok := response.(*abi.AllocateResponse); ok {
		r = new(*r)
		r.Sizes = maps.Clone(r.Sizes)
		return r
	}
	return response
}

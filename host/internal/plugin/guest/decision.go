package guest

import (
	"maps"
	"slices"

	"tack.dev/tack/abi"
)

// Decision is one strategy's answer to one request. A Decision is read-only, and it shares memory
// with the reconcile that produced it: call Detach before keeping one.
type Decision struct {
	// Plugin is empty for the built-in strategy.
	Plugin string
	Digest string
	// Description is what the module says about itself. It is empty for the built-in strategy.
	Description abi.Description
	// Shadow is true for the answer of a plugin in mode Shadow, which Tack does not act on.
	Shadow bool
	// Remembered is true if the answer came from the cache, so the plugin was not called.
	Remembered bool
	// Request has every label, annotation and condition. The plugin saw only the keys that it asked for.
	Request abi.Request
	// Exactly one of Response and Failure is set. If the plugin rejects its settings, Failure says
	// so and Request has only a header.
	Response abi.Response
	Failure  *Error
}

// Detach returns a copy that stays valid after the reconcile ends.
func (d Decision) Detach() Decision {
	d.Request = CopyRequest(d.Request)
	d.Response = CopyResponse(d.Response)
	return d
}

// CopyRequest returns a copy of a request that stays valid after the reconcile ends. The copy
// shares the items' maps, which are read-only.
func CopyRequest(req abi.Request) abi.Request {
	req = shallowCopy(req)
	switch r := req.(type) {
	case *abi.AllocateRequest:
		r.Subsets = slices.Clone(r.Subsets)
	case *abi.SelectRequest:
		r.Items = slices.Clone(r.Items)
	case *abi.JudgeRequest:
		r.Items = slices.Clone(r.Items)
	}
	return req
}

// CopyResponse returns a response that stays valid after the reconcile ends. Only the sizes of an
// allocation need copying, because controllers modify no other response.
func CopyResponse(resp abi.Response) abi.Response {
	if r, ok := resp.(*abi.AllocateResponse); ok {
		r = new(*r)
		r.Sizes = maps.Clone(r.Sizes)
		return r
	}
	return resp
}

package strategy

import (
	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/guest"
)

// Decision is one strategy's answer to one request, as Services.Observe gets it.
type Decision = guest.Decision

// observeBuiltin passes an answer of the built-in strategy to Services.Observe.
func (e *Engine) observeBuiltin(request abi.Request, response abi.Response) {
	if e.services.Observe != nil {
		e.services.Observe(Decision{Request: request, Response: response})
	}
}

// observe fills in a decision from a plugin's answer, and passes it to Services.Observe. If the
// decision has no request, the answer came from validating the settings in the header.
func (e *Engine) observe(d Decision, plugin Plugin, header *abi.Common, result *answer) {
	// Accepted settings are not a decision, and neither is an error that is the host's fault.
	if e.services.Observe == nil || (result.response == nil && result.failure == nil) {
		return
	}
	d.Digest = plugin.Digest()
	d.Description = describePlugin(plugin)
	d.Response, d.Failure = result.response, result.failure
	if d.Request == nil {
		// A recorded case needs a hook. Any hook will do, because running a case validates the
		// settings first.
		hook := abi.HookSelect
		if len(d.Description.Hooks) > 0 {
			hook = d.Description.Hooks[0]
		}
		d.Request = hook.NewRequest()
		*d.Request.Header() = *header
	}
	e.services.Observe(d)
}

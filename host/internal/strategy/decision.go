package strategy

import (
	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/guest"
)

// Decision is one strategy's answer to one request, as Services.Observe gets it.
type Decision = guest.Decision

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

package strategy

import (
	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/guest"
)

// understudy is a plugin in mode Shadow for the length of one pass. The pass
// only leaves requests for it: see shadow for the rest.
type understudy struct {
	listed v1alpha1.PluginReference
	// place is its index in the workload's list.
	place  int
	memory *pluginMemory
	// plugin is nil if the lookup failed.
	plugin Plugin
	asked  []question
}

// connectShadows finds the shadows and has them validate their settings.
func (p *Pass) connectShadows() {
	if p.engine.services.NoShadows {
		return
	}
	for _, u := range p.shadows {
		plugin, err := p.engine.source.Lookup(u.listed.Name)
		u.memory.shadow.connect(plugin, settingsOf(u.listed), err)
		if err == nil {
			u.plugin = plugin
			// Only the header is used.
			u.leave(&trial{question: validation, request: &abi.JudgeRequest{Common: p.header()}})
		}
	}
}

// offerToShadows leaves a request for each shadow whose counterpart has just answered
// it. A nil adviser is the built-in.
func (p *Pass) offerToShadows(a *adviser, purpose abi.Purpose, request abi.Request, enforced abi.Response) {
	// A plugin that is missing might be the counterpart.
	if len(p.shadows) == 0 || p.blocker() != nil {
		return
	}
	q := question{request.Hook(), purpose}
	for _, u := range p.shadows {
		if u.plugin == nil || !u.plugin.Serves(q.hook, purpose) || p.counterpart(u, q) != a {
			continue
		}
		signals, ready := p.signals(u.memory)
		if !ready {
			continue
		}
		t := &trial{question: q, request: guest.CopyRequest(request), enforced: guest.CopyResponse(enforced)}
		if a != nil {
			t.counterpart = a.name()
		}
		*t.request.Header() = p.header()
		t.request.Header().Signals = signals
		u.leave(t)
	}
}

// counterpart returns the plugin that a shadow stands in for: the nearest before
// it that enforces its answers to the question, or else the nearest after it.
// Nil means the built-in.
func (p *Pass) counterpart(u *understudy, q question) (nearest *adviser) {
	for _, a := range p.advisers {
		if a.fault == nil && a.serves(q.hook, q.purpose) && (nearest == nil || a.place < u.place) {
			nearest = a
		}
	}
	return nearest
}

func (u *understudy) leave(t *trial) {
	u.asked = append(u.asked, t.question)
	u.memory.shadow.leave(t)
}

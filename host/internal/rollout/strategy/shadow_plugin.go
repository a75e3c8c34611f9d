package strategy

import (
	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/guest"
)

// shadowPlugin is a plugin in mode Shadow, for the length of one reconcile. The reconcile only
// enqueues requests. Type shadow makes the calls and keeps the findings.
type shadowPlugin struct {
	listed v1alpha1.PluginReference
	// index is the plugin's position in the workload's list.
	index  int
	memory *pluginMemory
	// plugin is nil if the lookup failed.
	plugin Plugin
	asked  []question
}

// connectShadows looks up the shadows, and enqueues the validation of their settings.
func (p *Decider) connectShadows() {
	if p.engine.services.NoShadows {
		return
	}
	for _, u := range p.shadows {
		plugin, err := p.engine.source.Lookup(u.listed.Name)
		plugin = u.memory.configured.of(plugin, settingsOf(u.listed))
		u.memory.shadow.connect(plugin, settingsOf(u.listed), err)
		if err == nil {
			u.plugin = plugin
			// Only the header is used.
			u.enqueue(&shadowCall{question: validation, request: &abi.JudgeRequest{Common: p.header()}})
		}
	}
}

// offerToShadows enqueues a request for each shadow whose counterpart is a, the plugin that has
// just answered the request. A nil a means the built-in strategy.
func (p *Decider) offerToShadows(a *enforcingPlugin, purpose abi.Purpose, request abi.Request, enforced abi.Response) {
	// While a plugin is missing, the counterparts are not known.
	if len(p.shadows) == 0 || p.blocker() != nil {
		return
	}
	q := question{request.Hook(), purpose}
	for _, u := range p.shadows {
		if u.plugin == nil || !u.plugin.Serves(q.hook, purpose) || p.counterpart(u, q) != a {
			continue
		}
		// Like an enforcing plugin, a shadow costs a settled workload no samples. See idleSampler.
		if selection, ok := request.(*abi.SelectRequest); ok && purpose == abi.PurposeEvict &&
			len(itemSignals(u.memory)) > 0 && !p.mayNeedEvictions(selection.Items) {
			continue
		}
		signals, ready := p.signals(u.memory)
		own, sampled := p.furnish(u.listed.Name, u.plugin, u.memory, request)
		if !ready || !sampled {
			continue
		}
		t := &shadowCall{question: q, request: guest.CopyRequest(own), enforced: guest.CopyResponse(enforced)}
		if a != nil {
			t.counterpart = a.name()
		}
		*t.request.Header() = p.header()
		t.request.Header().Signals = signals
		u.enqueue(t)
	}
}

// counterpart returns the plugin that a shadow is compared with. That is the nearest enforcing
// plugin before the shadow in the list that answers the question, or failing that the nearest after
// the shadow, but never a policy's. Nil means the built-in strategy.
func (p *Decider) counterpart(u *shadowPlugin, q question) (nearest *enforcingPlugin) {
	for _, a := range p.enforcing {
		if a.policy == "" && a.fault == nil && a.serves(q.hook, q.purpose) && (nearest == nil || a.index < u.index) {
			nearest = a
		}
	}
	return nearest
}

func (u *shadowPlugin) enqueue(t *shadowCall) {
	u.asked = append(u.asked, t.question)
	u.memory.shadow.enqueue(t)
}

package strategy

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/text"
)

// adviser is one enforcing plugin for the length of one pass.
type adviser struct {
	listed v1alpha1.PluginReference
	// place is its index in the workload's list.
	place  int
	memory *pluginMemory
	// use starts as the stored entry, which exists if known is set.
	use   v1alpha1.PluginUse
	known bool
	// plugin is nil if the lookup failed.
	plugin  Plugin
	fault   *fault
	reasons []string
	// queued says that a question of this pass waits for a turn in the sandbox.
	queued bool
}

func newAdviser(listed v1alpha1.PluginReference, place int, stored []v1alpha1.PluginUse, memory *pluginMemory) *adviser {
	a := &adviser{listed: listed, place: place, memory: memory}
	a.use, a.known = storedUse(listed.Name, stored)
	if a.use.Shadow != nil {
		// A shadow's state rests on answers that nothing acted on.
		a.use, a.known = v1alpha1.PluginUse{Name: listed.Name}, false
	}
	return a
}

// storedUse returns a copy of a plugin's entry in status, or else a new one.
func storedUse(name string, stored []v1alpha1.PluginUse) (_ v1alpha1.PluginUse, known bool) {
	if i := slices.IndexFunc(stored, func(u v1alpha1.PluginUse) bool { return u.Name == name }); i >= 0 {
		return *stored[i].DeepCopy(), true
	}
	return v1alpha1.PluginUse{Name: name}, false
}

func (a *adviser) name() string { return a.listed.Name }

func (a *adviser) settings() json.RawMessage { return settingsOf(a.listed) }

func settingsOf(listed v1alpha1.PluginReference) json.RawMessage {
	if listed.Settings == nil {
		return nil
	}
	return listed.Settings.Raw
}

// connect looks the plugin up. Another module or other settings void all that
// was remembered, a back-off included.
func (a *adviser) connect(source Source) {
	plugin, err := source.Lookup(a.name())
	if a.memory.plugin != plugin || !bytes.Equal(a.memory.settings, a.settings()) {
		a.memory.plugin, a.memory.settings, a.memory.answers = plugin, a.settings(), nil
		a.memory.timeouts = nil
	}
	if err != nil {
		a.fault = lookupFault(err)
		if !a.fault.passing {
			a.use.SHA256 = ""
		}
		return
	}
	a.plugin, a.use.SHA256 = plugin, plugin.Digest()
}

// serves reports whether the plugin is known to answer the question.
func (a *adviser) serves(hook abi.Hook, purpose abi.Purpose) bool {
	return a.plugin != nil && a.plugin.Serves(hook, purpose)
}

// guards reports whether the plugin has a say in a rollout's steps, or may have.
func (a *adviser) guards() bool {
	return a.holds() || a.serves(abi.HookJudge, "") || a.serves(abi.HookSelect, abi.PurposeUpdate)
}

// holds reports whether the workload must wait for this plugin.
func (a *adviser) holds() bool {
	return a.fault != nil && (a.fault.passing || a.listed.OnFailure != v1alpha1.FailureUseBuiltin)
}

func stateOf(use *v1alpha1.PluginUse, hook abi.Hook) json.RawMessage {
	if state, ok := use.State[string(hook)]; ok {
		return json.RawMessage(state)
	}
	return nil
}

// keep stores a hook's state: nil leaves it and null clears it.
func keep(use *v1alpha1.PluginUse, hook abi.Hook, state json.RawMessage) {
	switch state := string(bytes.TrimSpace(state)); state {
	case "":
	case "null":
		set(&use.State, string(hook), "")
	default:
		set(&use.State, string(hook), strings.ToValidUTF8(state, "\uFFFD"))
	}
}

// set edits a map of status, which holds no empty value and is nil if empty.
func set(m *map[string]string, key, value string) {
	if *m == nil {
		*m = map[string]string{}
	}
	if (*m)[key] = value; value == "" {
		delete(*m, key)
	}
	if len(*m) == 0 {
		*m = nil
	}
}

// forget drops the state and the remembered answers of the hooks.
func (a *adviser) forget(hooks ...abi.Hook) {
	for _, hook := range hooks {
		delete(a.use.State, string(hook))
	}
	for q := range a.memory.answers {
		if slices.Contains(hooks, q.hook) {
			delete(a.memory.answers, q)
		}
	}
}

// quote attributes a plugin's reason to it, or else says what it did.
func (a *adviser) quote(reason, otherwise string) string {
	if reason = text.Clean(reason, abi.MaxReasonBytes); reason == "" {
		reason = otherwise
	}
	return a.name() + ": " + reason
}

// report returns the plugin's entry in status.
func (a *adviser) report() v1alpha1.PluginUse {
	use := *a.use.DeepCopy()
	switch {
	case a.fault == nil:
		use.Reason = text.Clean(strings.Join(a.reasons, "; "), abi.MaxReasonBytes)
	case !a.fault.quiet() || !a.known:
		use.Reason = text.Clean(a.fault.cause, abi.MaxReasonBytes)
	}
	if len(use.State) == 0 {
		use.State = nil
	}
	return use
}

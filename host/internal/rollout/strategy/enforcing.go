package strategy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/util/text"
)

// enforcingPlugin is a plugin whose answers Tack acts on, as opposed to a shadowPlugin. A value
// lasts for one reconcile.
type enforcingPlugin struct {
	listed v1alpha1.PluginReference
	// index is the plugin's position in the workload's list.
	index int
	// policy names the RolloutPolicy that adds the plugin, if one does. excused says that it is then not asked.
	policy  string
	excused bool

	memory *pluginMemory
	// use is the plugin's entry in status. inStatus is true if the stored status had the entry.
	use      v1alpha1.PluginUse
	inStatus bool
	// plugin is nil if the lookup failed.
	plugin  Plugin
	fault   *fault
	reasons []string
	// queued is true if a call in this reconcile is waiting for a turn in the sandbox.
	queued bool
}

func newEnforcingPlugin(
	listed v1alpha1.PluginReference, index int, stored []v1alpha1.PluginUse, memory *pluginMemory,
) *enforcingPlugin {
	a := &enforcingPlugin{listed: listed, index: index, memory: memory}
	a.use, a.inStatus = storedUse(listed.Name, stored)
	if a.use.Shadow != nil {
		// The plugin was a shadow until now. Discard its state, which assumes that its earlier
		// answers were acted on.
		a.use, a.inStatus = v1alpha1.PluginUse{Name: listed.Name}, false
	}
	return a
}

// storedUse returns a copy of a plugin's entry in status, or a new entry if status has none.
func storedUse(name string, stored []v1alpha1.PluginUse) (_ v1alpha1.PluginUse, inStatus bool) {
	if i := slices.IndexFunc(stored, func(u v1alpha1.PluginUse) bool { return u.Name == name }); i >= 0 {
		return *stored[i].DeepCopy(), true
	}
	return v1alpha1.PluginUse{Name: name}, false
}

func (a *enforcingPlugin) name() string { return a.listed.Name }

func (a *enforcingPlugin) settings() json.RawMessage { return settingsOf(a.listed) }

func settingsOf(listed v1alpha1.PluginReference) json.RawMessage {
	if listed.Settings == nil {
		return nil
	}
	return listed.Settings.Raw
}

// connect looks the plugin up. If the module or the settings have changed, connect discards the
// cached answers, which also ends any backoff.
func (a *enforcingPlugin) connect(source Source) {
	name := a.name()
	if a.policy != "" {
		name = objectName(name)
	}
	plugin, err := source.Lookup(name)
	plugin = a.memory.configured.of(plugin, a.settings())
	if a.memory.plugin != plugin || !bytes.Equal(a.memory.settings, a.settings()) {
		a.memory.plugin, a.memory.settings = plugin, a.settings()
		a.memory.answers = map[question]*answer{}
		a.memory.timeouts = map[question]*fault{}
	}
	if err != nil {
		a.fault = lookupFault(err)
		if !a.fault.transient {
			a.use.SHA256 = ""
		}
		return
	}
	a.plugin, a.use.SHA256 = plugin, plugin.Digest()
}

// serves reports whether the plugin is loaded, implements the hook for the purpose, and may be asked.
func (a *enforcingPlugin) serves(hook abi.Hook, purpose abi.Purpose) bool {
	return a.plugin != nil && a.isAsked(hook, purpose) && a.plugin.Serves(hook, purpose)
}

// gatesRollout reports whether the plugin can hold members back from an update. A plugin that
// blocks the workload counts, because its hooks may not be known.
func (a *enforcingPlugin) gatesRollout() bool {
	return a.blocks() || a.serves(abi.HookJudge, "") || a.serves(abi.HookSelect, abi.PurposeUpdate)
}

// blocks reports whether the workload must wait for this plugin. A transient fault always blocks.
// Any other fault blocks unless onFailure is UseBuiltin.
func (a *enforcingPlugin) blocks() bool {
	return a.fault != nil && (a.fault.transient || a.listed.OnFailure != v1alpha1.FailureUseBuiltin)
}

func stateOf(use *v1alpha1.PluginUse, q question) json.RawMessage {
	if state, ok := use.State[q.stateKey()]; ok {
		return json.RawMessage(state)
	}
	return nil
}

// storeState saves the state that a hook returned. No state leaves the stored value as it is, and
// JSON null clears the stored value.
func storeState(use *v1alpha1.PluginUse, q question, state json.RawMessage) {
	switch state := string(bytes.TrimSpace(state)); state {
	case "":
	case "null":
		setOrDelete(&use.State, q.stateKey(), "")
	default:
		setOrDelete(&use.State, q.stateKey(), strings.ToValidUTF8(state, "\uFFFD"))
	}
}

// setOrDelete sets a key in one of status's maps. An empty value deletes the key, and a map with no
// keys becomes nil, so that the map equals what the API server returns.
func setOrDelete(m *map[string]string, key, value string) {
	if *m == nil {
		*m = map[string]string{}
	}
	(*m)[key] = value
	if value == "" {
		delete(*m, key)
	}
	if len(*m) == 0 {
		*m = nil
	}
}

// forget discards the stored state and the cached answers of the given hooks. The state of purposes
// evict and remove stays, as it does not belong to a rollout.
func (a *enforcingPlugin) forget(hooks ...abi.Hook) {
	for _, hook := range hooks {
		delete(a.use.State, string(hook))
	}
	maps.DeleteFunc(a.memory.answers, func(q question, _ *answer) bool { return slices.Contains(hooks, q.hook) })
}

// quote prefixes a plugin's reason with the plugin's name. If the plugin gave no reason, quote uses
// the fallback.
func (a *enforcingPlugin) quote(reason, fallback string) string {
	return a.name() + ": " + cmp.Or(text.Clean(reason, abi.MaxReasonBytes), fallback)
}

// report returns the plugin's entry in status.
func (a *enforcingPlugin) report() v1alpha1.PluginUse {
	use := *a.use.DeepCopy()
	switch {
	case a.fault == nil:
		use.Reason = text.Clean(strings.Join(a.reasons, "; "), abi.MaxReasonBytes)
	case !a.fault.quiet() || !a.inStatus:
		use.Reason = text.Clean(a.fault.cause, abi.MaxReasonBytes)
	}
	if len(use.State) == 0 {
		use.State = nil
	}
	return use
}

package strategy

import (
	"bytes"
	"encoding/json"

	"tack.dev/tack/host/internal/plugin/guest"
)

// Configure returns a plugin as a workload with those settings sees it: see guest.Plugin.For. A type
// that wraps a Plugin passes the question on with a method For.
func Configure(plugin Plugin, settings json.RawMessage) Plugin {
	switch plugin := plugin.(type) {
	case *guest.Plugin:
		return plugin.For(settings)
	case interface{ For(json.RawMessage) Plugin }:
		return plugin.For(settings)
	}
	return plugin
}

// configured caches the result of Configure, which then stays equal from one reconcile to the next.
type configured struct {
	found, plugin Plugin
	settings      json.RawMessage
}

// of returns what a lookup has found, configured with the settings. It returns nil for nil.
func (c *configured) of(found Plugin, settings json.RawMessage) Plugin {
	if c.found != found || !bytes.Equal(c.settings, settings) {
		*c = configured{found: found, plugin: Configure(found, settings), settings: settings}
	}
	return c.plugin
}

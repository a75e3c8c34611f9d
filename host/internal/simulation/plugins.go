package simulation

import (
	"tack.dev/tack/host/internal/rollout/strategy"
)

// Plugins is a strategy.Source whose plugins never change.
type Plugins map[string]strategy.Plugin

// Lookup implements strategy.Source.
func (p Plugins) Lookup(name string) (strategy.Plugin, error) {
	if plugin, ok := p[name]; ok {
		return plugin, nil
	}
	return nil, strategy.ErrPluginNotFound
}

// Subscribe implements strategy.Source. It does nothing, because the plugins
// never change.
func (Plugins) Subscribe(func(string)) {}

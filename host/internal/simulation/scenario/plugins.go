package scenario

import (
	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/simulation"
)

// pluginSource is the strategy.Source of a scenario.
type pluginSource struct {
	// Plugins has the scenario's modules, and the built-in plugin under each name that it was asked by.
	simulation.Plugins
	rules    strategy.Plugin
	declared map[string]*v1alpha1.PluginSpec
}

func newPluginSource(s *Scenario, declared map[string]*v1alpha1.PluginSpec) *pluginSource {
	source := &pluginSource{Plugins: simulation.Plugins{}, rules: s.Rules, declared: declared}
	for name, plugin := range s.Plugins {
		source.add(name, plugin)
	}
	return source
}

func (s *pluginSource) add(name string, plugin strategy.Plugin) {
	s.Plugins[name] = &circuitBreaker{Plugin: plugin, timeouts: map[abi.Hook]int{}}
}

// Lookup implements strategy.Source.
func (s *pluginSource) Lookup(name string) (strategy.Plugin, error) {
	builtin := name
	if spec := s.declared[name]; spec != nil {
		builtin = spec.Source.Builtin
	}
	if builtin == v1alpha1.BuiltinRules && s.rules != nil && s.Plugins[name] == nil {
		s.add(name, s.rules)
	}
	return s.Plugins.Lookup(name)
}

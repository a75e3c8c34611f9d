// Metric-gate is a Tack plugin that lets a rollout go on while the Plugin
// object's signals are within bounds. It holds without data, and aborts when a
// signal is out of bounds.
package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"tack.dev/tack/abi/sdk"
)

type settings struct {
	// Signals maps the name of a signal to the values that it may have.
	Signals map[string]bounds `json:"signals"`
	// For is how long a signal may be out of bounds before the plugin aborts the rollout. The
	// rollout is held meanwhile. The default is to abort at once.
	For sdk.Duration `json:"for"`
	// Canary is how many members are updated first, whatever the signals say. A query about the new
	// revision has no data until then.
	Canary int `json:"canary"`
}

// bounds are inclusive.
type bounds struct {
	Min *float64 `json:"min"`
	Max *float64 `json:"max"`
}

var plugin = sdk.Plugin[settings]{
	Name:       "metric-gate",
	Version:    "1.0.0",
	Labels:     sdk.None,
	NodeLabels: sdk.None,
	Validate:   validate,
	Judge:      judge,
}

func init() { sdk.Register(plugin) }

func main() {}

func validate(s settings) error {
	if len(s.Signals) == 0 {
		return errors.New("signals is empty; give a signal of the Plugin object a bound, such as {errors: {max: 0.01}}")
	}
	if s.Canary < 0 {
		return fmt.Errorf("canary is %d; it must be 0 or more", s.Canary)
	}
	for _, name := range s.names() {
		switch b := s.Signals[name]; {
		case b.Min == nil && b.Max == nil:
			return fmt.Errorf("signal %q has no bound; give it a min, a max or both", name)
		case b.Min != nil && b.Max != nil && *b.Min > *b.Max:
			return fmt.Errorf("signal %q has a min of %g, above its max of %g; swap them", name, *b.Min, *b.Max)
		}
	}
	return nil
}

func (s settings) names() []string { return slices.Sorted(maps.Keys(s.Signals)) }

// breach says how a value is out of bounds, or returns "".
func (b bounds) breach(value float64) string {
	switch {
	case b.Max != nil && value > *b.Max:
		return fmt.Sprintf("above its max of %g", *b.Max)
	case b.Min != nil && value < *b.Min:
		return fmt.Sprintf("below its min of %g", *b.Min)
	}
	return ""
}

// Metric-gate is a Tack plugin that lets a rollout go on while the Plugin
// object's signals are within bounds. It holds without data, and aborts when a
// signal is out of bounds. With a signal for each pod, it can also compare the
// updated pods with the stable ones.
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
	// revision has no data until then. With a signal for each pod, it is at least 1.
	Canary int `json:"canary"`
}

// bounds are inclusive.
type bounds struct {
	// Min and Max limit the workload's value, or that of each updated pod.
	Min *float64 `json:"min"`
	Max *float64 `json:"max"`
	// MinRatio and MaxRatio limit the updated pods' mean, as a multiple of the stable pods' mean.
	MinRatio *float64 `json:"minRatio"`
	MaxRatio *float64 `json:"maxRatio"`
	// Tolerance widens those two limits by a fixed amount, for a signal that is normally near 0.
	Tolerance float64 `json:"tolerance"`
}

var plugin = sdk.Plugin[settings]{
	Name:       "metric-gate",
	Version:    "1.1.0",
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
		if err := s.Signals[name].validate(); err != nil {
			return fmt.Errorf("signal %q %w", name, err)
		}
	}
	return nil
}

func (b bounds) validate() error {
	negative := func(v *float64) bool { return v != nil && *v < 0 }
	switch {
	case b.Min == nil && b.Max == nil && !b.compares():
		return errors.New("has no bound; give it a min, a max or both, or a minRatio or maxRatio")
	case b.Min != nil && b.Max != nil && *b.Min > *b.Max:
		return fmt.Errorf("has a min of %g, above its max of %g; swap them", *b.Min, *b.Max)
	case negative(b.MinRatio) || negative(b.MaxRatio) || b.Tolerance < 0:
		return errors.New("has a negative ratio or tolerance; each must be 0 or more")
	case b.MinRatio != nil && b.MaxRatio != nil && *b.MinRatio > *b.MaxRatio:
		return fmt.Errorf("has a minRatio of %g, above its maxRatio of %g; swap them", *b.MinRatio, *b.MaxRatio)
	case b.Tolerance != 0 && !b.compares():
		return errors.New("has a tolerance but no minRatio or maxRatio for it to widen")
	}
	return nil
}

func (b bounds) compares() bool { return b.MinRatio != nil || b.MaxRatio != nil }

func (s settings) names() []string { return slices.Sorted(maps.Keys(s.Signals)) }

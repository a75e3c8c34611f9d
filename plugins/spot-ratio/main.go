// Spot-ratio is a Tack plugin that keeps a share of a UnitedDeployment's
// replicas on spot capacity. The rest run on demand, as does any part of the
// share that the spot subsets cannot take.
package main

import (
	"fmt"
	"slices"
	"strings"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

type settings struct {
	// SpotPercent is the share of the replicas to run on spot, rounded down.
	SpotPercent int `json:"spotPercent"`
	// SpotSubsets names the spot subsets. The default is those with the word
	// "spot" in their names, such as "spot" or "zone-a-spot".
	SpotSubsets []string `json:"spotSubsets"`
}

var plugin = sdk.Plugin[settings]{
	Name:     "spot-ratio",
	Version:  "1.0.0",
	Defaults: func() settings { return settings{SpotPercent: 50} },
	Validate: func(s settings) error {
		if s.SpotPercent < 0 || s.SpotPercent > 100 {
			return fmt.Errorf("spotPercent is %d; it must be from 0 to 100", s.SpotPercent)
		}
		return nil
	},
	Allocate: allocate,
}

func init() { sdk.Register(plugin) }

func main() {}

// sides tells the spot subsets from the others.
func (s settings) sides(subsets []abi.Subset) (spot, onDemand side, err error) {
	names := make([]string, len(subsets))
	for i, subset := range subsets {
		names[i] = subset.Name
		if s.isSpot(subset.Name) {
			spot = append(spot, i)
		} else {
			onDemand = append(onDemand, i)
		}
	}
	for _, name := range s.SpotSubsets {
		if !slices.Contains(names, name) {
			return nil, nil, fmt.Errorf("spotSubsets lists %q, but the subsets are %q", name, names)
		}
	}
	if len(spot) == 0 {
		return nil, nil, fmt.Errorf(`none of the subsets %q has the word "spot" in its name; `+
			"list the spot subsets in the setting spotSubsets", names)
	}
	return spot, onDemand, nil
}

func (s settings) isSpot(name string) bool {
	if len(s.SpotSubsets) > 0 {
		return slices.Contains(s.SpotSubsets, name)
	}
	return slices.Contains(strings.Split(name, "-"), "spot")
}

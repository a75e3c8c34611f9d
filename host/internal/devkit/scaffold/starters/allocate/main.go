// Plugin my-plugin gives one subset of a UnitedDeployment a share of the
// replicas, as far as the subsets' bounds allow.
package main

import (
	"fmt"
	"slices"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

type settings struct {
	// Percent is the least share of the first subset.
	Percent int `json:"percent"`
}

var plugin = sdk.Plugin[settings]{
	Name:     "my-plugin",
	Version:  "0.1.0",
	Defaults: func() settings { return settings{Percent: 75} },
	Validate: func(s settings) error {
		if s.Percent < 0 || s.Percent > 100 {
			return fmt.Errorf("percent is %d; it must be from 0 to 100", s.Percent)
		}
		return nil
	},
	Allocate: allocate,
}

// allocate starts from Tack's own sizes, which are legal, and moves replicas to
// the first subset from the last ones.
func allocate(req *abi.AllocateRequest, s settings) (abi.AllocateResponse, error) {
	first := req.Subsets[0]
	want := req.Replicas * s.Percent / 100
	if first.Max != nil {
		want = min(want, *first.Max)
	}
	sizes := map[string]int{first.Name: first.Default}
	for _, other := range slices.Backward(req.Subsets[1:]) {
		moved := 0
		if movable(first) && movable(other) {
			moved = max(0, min(want-sizes[first.Name], other.Default-other.Min))
		}
		sizes[first.Name] += moved
		sizes[other.Name] = other.Default - moved
	}
	reason := fmt.Sprintf("%s has %d of %d", first.Name, sizes[first.Name], req.Replicas)
	return abi.AllocateResponse{Sizes: sizes, Reason: reason}, nil
}

func movable(subset abi.Subset) bool { return subset.Exact == nil && !subset.Blocked }

// A module's main never runs, so register in init.
func init() { sdk.Register(plugin) }

func main() {}

// Weighted is a Tack plugin that divides a UnitedDeployment's replicas in a
// ratio such as 7:3. Adding a replica never moves another.
package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sort"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
	"tack.dev/tack/builtin"
)

// maxWeight keeps two weights times any replica count within 64 bits.
const maxWeight = 10_000

type settings struct {
	// Weights has an entry for each subset without an exact size. A subset of
	// weight 0 takes only what the others cannot. The default is equal weights.
	Weights map[string]int `json:"weights"`
}

var plugin = sdk.Plugin[settings]{
	Name:     "weighted",
	Version:  "1.0.0",
	Validate: validate,
	Allocate: allocate,
}

func init() { sdk.Register(plugin) }

func main() {}

func validate(s settings) error {
	total := 0
	for _, name := range slices.Sorted(maps.Keys(s.Weights)) {
		weight := s.Weights[name]
		if weight < 0 || weight > maxWeight {
			return fmt.Errorf("the weight of %q is %d; it must be from 0 to %d", name, weight, maxWeight)
		}
		total += weight
	}
	if len(s.Weights) > 0 && total == 0 {
		return errors.New("every weight is 0; raise at least one")
	}
	return nil
}

func allocate(req *abi.AllocateRequest, s settings) (abi.AllocateResponse, error) {
	weights, err := s.inOrder(req.Subsets)
	if err != nil {
		return abi.AllocateResponse{}, err
	}
	even := slices.Repeat([]int{1}, len(weights))
	return builtin.AllocateWith(req, func(shares []builtin.Share, amount int) {
		// The second round finds room only in subsets of weight 0.
		grow(shares, even, amount-grow(shares, weights, amount))
	})
}

func (s settings) inOrder(subsets []abi.Subset) ([]int, error) {
	names, weights := make([]string, len(subsets)), make([]int, len(subsets))
	for i, subset := range subsets {
		names[i], weights[i] = subset.Name, s.Weights[subset.Name]
	}
	for _, name := range slices.Sorted(maps.Keys(s.Weights)) {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("weights lists %q, but the subsets are %q", name, names)
		}
	}
	for _, subset := range subsets {
		if _, listed := s.Weights[subset.Name]; !listed && len(s.Weights) > 0 && subset.Exact == nil {
			return nil, fmt.Errorf(
				"subset %q has no weight; add it to weights, with 0 if it should take only overflow", subset.Name)
		}
	}
	return weights, nil
}

// grow adds up to amount replicas and returns how many it added.
//
// This is Webster's method. At a common level, each subset is due its weight's share of that level,
// rounded to the nearest replica. The level rises until the amount is used, and ties go to earlier
// subsets. No subset's share falls as the level rises, which is why no replica moves and why the
// level can be found by bisection.
func grow(shares []builtin.Share, weights []int, amount int) (added int) {
	if amount == 0 {
		return 0
	}
	heaviest, largest := max(slices.Max(weights), 1), 0
	for _, share := range shares {
		largest = max(largest, share.Size)
	}
	owed := func(i, level int) int {
		due := (level*weights[i]/heaviest + 1) / 2
		return max(min(due, shares[i].Limit)-shares[i].Size, 0)
	}
	level := sort.Search(2*heaviest*(largest+amount), func(level int) bool {
		total := 0
		for i := range shares {
			total += owed(i, level)
		}
		return total >= amount
	})
	for _, level := range []int{level - 1, level} {
		for i := range shares {
			more := min(owed(i, level), amount-added)
			shares[i].Size += more
			added += more
		}
	}
	return added
}

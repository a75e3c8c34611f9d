package main

import (
	"fmt"
	"sort"
	"strings"

	"tack.dev/tack/abi"
	"tack.dev/tack/builtin"
)

// side lists the spot subsets, or the on-demand subsets, by their index in the request.
type side []int

func allocate(req *abi.AllocateRequest, s settings) (abi.AllocateResponse, error) {
	spot, onDemand, err := s.sides(req.Subsets)
	if err != nil {
		return abi.AllocateResponse{}, err
	}
	due := req.Replicas * s.SpotPercent / 100
	// Fill spot up to its share, then on demand, and then spot again if on demand is full.
	resp, err := builtin.AllocateWith(req, func(shares []builtin.Share, amount int) {
		amount -= spot.fill(shares, min(amount, due-spot.total(shares)))
		amount -= onDemand.fill(shares, amount)
		spot.fill(shares, amount)
	})
	if err != nil || resp.Reason != "" {
		return resp, err
	}

	sizes := make([]builtin.Share, len(req.Subsets))
	var blocked []string
	for i, subset := range req.Subsets {
		sizes[i].Size = resp.Sizes[subset.Name]
		if subset.Blocked {
			blocked = append(blocked, subset.Name)
		}
	}
	resp.Reason = fmt.Sprintf("%d on spot and %d on demand, for a share of %d%%",
		spot.total(sizes), onDemand.total(sizes), s.SpotPercent)
	if len(blocked) > 0 {
		resp.Reason += "; blocked: " + strings.Join(blocked, ", ")
	}
	return resp, nil
}

// fill adds up to amount replicas to a side, the smallest subsets first and
// earlier ones before later, and returns how many it added.
func (s side) fill(shares []builtin.Share, amount int) (added int) {
	if amount <= 0 {
		return 0
	}
	room := func(i, level int) int { return max(min(level, shares[i].Limit)-shares[i].Size, 0) }
	// Find, by bisection, the lowest size to which the subsets must rise to take the whole amount.
	level := sort.Search(s.total(shares)+amount, func(level int) bool {
		needed := 0
		for _, i := range s {
			needed += room(i, level)
		}
		return needed >= amount
	})
	for _, level := range []int{level - 1, level} {
		for _, i := range s {
			step := min(room(i, level), amount-added)
			shares[i].Size += step
			added += step
		}
	}
	return added
}

func (s side) total(shares []builtin.Share) (total int) {
	for _, i := range s {
		total += shares[i].Size
	}
	return total
}

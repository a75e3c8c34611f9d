package strategy

import (
	"context"
	"fmt"
	"slices"
	"sort"

	"tack.dev/tack/abi"
	"tack.dev/tack/builtin"
	"tack.dev/tack/host/api/v1alpha1"
)

// Allocate returns a size for each subset of the request, whose header and
// defaults it fills in.
//
// While the plugin that allocates is failing, the sizes stay as in held, the
// last ones decided, and only a change in their total is placed. If held is nil
// there is nothing to keep and so is the result: the workload waits.
func (p *Pass) Allocate(ctx context.Context, request abi.AllocateRequest, held map[string]int) (map[string]int, error) {
	if len(request.Subsets) == 0 {
		return map[string]int{}, nil
	}
	request.Common = p.header()
	request.Subsets = slices.Clone(request.Subsets)
	standard, err := builtin.Allocate(&request)
	if err != nil {
		return nil, fmt.Errorf("built-in allocate: %w", err)
	}
	for i := range request.Subsets {
		request.Subsets[i].Default = standard.Sizes[request.Subsets[i].Name]
	}
	p.engine.observeBuiltin(&request, &standard)

	allocator, wait := p.allocator()
	if allocator != nil && !wait {
		if response, ok := p.ask(ctx, allocator, "", &request).(*abi.AllocateResponse); ok {
			p.offerToShadows(allocator, "", &request, response)
			return response.Sizes, nil
		}
		wait = allocator.holds()
	}
	switch {
	case !wait:
		p.offerToShadows(nil, "", &request, &standard)
		return standard.Sizes, nil
	case held == nil:
		return nil, nil
	}
	return placeDifference(&request, held), nil
}

// allocator returns the plugin that allocates, if any, and whether to wait
// instead: for one of two that allocate, or for one that is missing and might.
func (p *Pass) allocator() (allocator *adviser, wait bool) {
	missing := false
	for _, a := range p.advisers {
		switch {
		case !a.serves(abi.HookAllocate, ""):
			missing = missing || (a.plugin == nil && a.holds())
		case allocator == nil:
			allocator = a
		default:
			a.fault = &fault{
				reason: v1alpha1.ReasonInvalidSettings,
				cause:  fmt.Sprintf("it allocates and so does %q, but only one plugin may", allocator.name()),
			}
			wait = wait || a.holds()
		}
	}
	return allocator, wait || (allocator == nil && missing)
}

// placeDifference changes the held sizes by just enough to meet the request's
// total. Replicas go to the subsets furthest below the built-in's sizes, or
// come from those furthest above.
func placeDifference(request *abi.AllocateRequest, held map[string]int) map[string]int {
	sizes := make(map[string]int, len(request.Subsets))
	difference := request.Replicas
	for _, s := range request.Subsets {
		sizes[s.Name] = held[s.Name]
		if request.Mode == abi.ModeReserve && s.Blocked {
			difference -= min(held[s.Name], max(s.Size-s.Reserved, 0))
		} else {
			difference -= held[s.Name]
		}
	}
	sign := 1
	if difference < 0 {
		sign = -1
	}
	gaps := make([]int, len(request.Subsets))
	for i, s := range request.Subsets {
		gaps[i] = max(sign*(s.Default-held[s.Name]), 0)
	}
	for i, share := range skim(gaps, sign*difference) {
		sizes[request.Subsets[i].Name] += sign * share
	}
	return sizes
}

// skim takes up to total from the piles, always from the highest and from the
// earlier of two equal ones, and returns how much it took from each.
func skim(piles []int, total int) []int {
	above := func(level int) (sum int) {
		for _, pile := range piles {
			sum += max(pile-level, 0)
		}
		return sum
	}
	level := sort.Search(slices.Max(piles), func(level int) bool { return above(level) <= total })
	rest := total - above(level)
	taken := make([]int, len(piles))
	for i, pile := range piles {
		taken[i] = max(pile-level, 0)
		if rest > 0 && level > 0 && pile >= level {
			taken[i]++
			rest--
		}
	}
	return taken
}

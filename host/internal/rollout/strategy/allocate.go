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

// Allocate returns a size for each subset in the request. The caller need not fill in the request's
// header or the subsets' defaults.
//
// Previous has the sizes that were last decided. While the plugin that allocates is failing,
// Allocate keeps those sizes and changes them only as much as a new total requires. If previous is
// nil in that case, the result is nil and the workload must wait.
func (p *Decider) Allocate(
	ctx context.Context, request abi.AllocateRequest, previous map[string]int,
) (map[string]int, error) {
	if len(request.Subsets) == 0 {
		return map[string]int{}, nil
	}
	request.Common = p.header()
	request.Subsets = slices.Clone(request.Subsets)
	builtIn, err := builtin.Allocate(&request)
	if err != nil {
		return nil, fmt.Errorf("built-in allocate: %w", err)
	}
	for i := range request.Subsets {
		request.Subsets[i].Default = builtIn.Sizes[request.Subsets[i].Name]
	}
	p.engine.observeBuiltin(&request, &builtIn)

	allocator, wait := p.allocator()
	if allocator != nil && !wait {
		if response, ok := p.ask(ctx, allocator, "", &request).(*abi.AllocateResponse); ok {
			p.offerToShadows(allocator, "", &request, response)
			return response.Sizes, nil
		}
		wait = allocator.blocks()
	}
	switch {
	case !wait:
		p.offerToShadows(nil, "", &request, &builtIn)
		return builtIn.Sizes, nil
	case previous == nil:
		return nil, nil
	}
	return placeDifference(&request, previous), nil
}

// allocator returns the plugin that allocates, or nil if there is none. Wait is true if the
// workload must keep its sizes instead: either two plugins allocate, or a plugin that might
// allocate is not loaded.
func (p *Decider) allocator() (allocator *enforcingPlugin, wait bool) {
	missing := false
	for _, a := range p.enforcing {
		switch {
		case !a.serves(abi.HookAllocate, ""):
			missing = missing || (a.mayServe(abi.HookAllocate, "") && a.blocks())
		case allocator == nil:
			allocator = a
		default:
			a.fault = &fault{
				reason: v1alpha1.ReasonInvalidSettings,
				cause:  fmt.Sprintf("it allocates and so does %q, but only one plugin may", allocator.name()),
			}
			wait = wait || a.blocks()
		}
	}
	return allocator, wait || (allocator == nil && missing)
}

// placeDifference changes the previous sizes by just enough to reach the request's total. New
// replicas go to the subsets that are furthest below the built-in strategy's sizes, and surplus
// replicas come from the subsets that are furthest above.
func placeDifference(request *abi.AllocateRequest, previous map[string]int) map[string]int {
	sizes := make(map[string]int, len(request.Subsets))
	difference := request.Replicas
	for _, s := range request.Subsets {
		sizes[s.Name] = previous[s.Name]
		if request.Mode == abi.ModeReserve && s.Blocked {
			difference -= min(previous[s.Name], max(s.Size-s.Reserved, 0))
		} else {
			difference -= previous[s.Name]
		}
	}
	sign := 1
	if difference < 0 {
		sign = -1
	}
	gaps := make([]int, len(request.Subsets))
	for i, s := range request.Subsets {
		gaps[i] = max(sign*(s.Default-previous[s.Name]), 0)
	}
	for i, share := range takeFromLargest(gaps, sign*difference) {
		sizes[request.Subsets[i].Name] += sign * share
	}
	return sizes
}

// takeFromLargest takes up to total units from the piles, and returns how many it took from each
// pile. Every unit comes from the pile that is largest at that point; the earlier pile wins a tie.
func takeFromLargest(piles []int, total int) []int {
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

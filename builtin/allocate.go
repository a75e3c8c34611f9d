package builtin

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"tack.dev/tack/abi"
)

// Allocate divides replicas among subsets, in time that depends only on the
// number of subsets. Exact sizes come first. Then:
//
//   - Without bounds, the other subsets share the rest evenly.
//   - With bounds, and in the adaptive modes, subsets are raised in list order,
//     first to their minimums and then to their maximums.
//
// It fails if the exact sizes or the maximums contradict the total.
func Allocate(req *abi.AllocateRequest) (abi.AllocateResponse, error) {
	if req.Replicas < 0 {
		return abi.AllocateResponse{}, fmt.Errorf("replicas is %d and cannot be negative", req.Replicas)
	}
	a := allocation{sizes: make(map[string]int, len(req.Subsets)), rest: req.Replicas}
	for i := range req.Subsets {
		subset := &req.Subsets[i]
		if subset.Exact == nil {
			a.sizes[subset.Name] = 0
			a.free = append(a.free, subset)
			continue
		}
		a.sizes[subset.Name] = *subset.Exact
		a.rest -= *subset.Exact
	}
	if a.rest < 0 {
		return abi.AllocateResponse{}, fmt.Errorf(
			"the subsets' exact sizes add up to %d, more than the %d replicas; lower them or raise replicas",
			req.Replicas-a.rest, req.Replicas)
	}

	switch req.Mode {
	case "", abi.ModeEven, abi.ModeBounded:
		if req.Mode == abi.ModeBounded || slices.ContainsFunc(a.free, hasBounds) {
			a.fillInOrder(false)
		} else {
			a.spreadEvenly()
		}
		if a.rest > 0 {
			return abi.AllocateResponse{}, fmt.Errorf(
				"the subsets hold only %d of the %d replicas; leave one subset without an exact size or a maximum",
				req.Replicas-a.rest, req.Replicas)
		}
	case abi.ModeAdaptive, abi.ModeReserve:
		a.fillInOrder(req.Mode == abi.ModeReserve)
	default:
		return abi.AllocateResponse{}, fmt.Errorf("unknown mode %q", req.Mode)
	}
	return abi.AllocateResponse{Sizes: a.sizes}, nil
}

func hasBounds(s *abi.Subset) bool { return s.Min > 0 || s.Max != nil }

// allocation is an answer that is being computed.
type allocation struct {
	sizes map[string]int
	free  []*abi.Subset // those without an exact size
	rest  int           // replicas that have no place yet
}

// spreadEvenly gives every free subset the same share. The remainder goes one
// each to:
//
//  1. the largest subsets, so that a settled workload moves no pod;
//  2. the later names.
func (a *allocation) spreadEvenly() {
	if len(a.free) == 0 {
		return
	}
	slices.SortFunc(a.free, func(x, y *abi.Subset) int {
		return cmp.Or(cmp.Compare(y.Size, x.Size), cmp.Compare(y.Name, x.Name))
	})
	share, remainder := a.rest/len(a.free), a.rest%len(a.free)
	for i, subset := range a.free {
		a.sizes[subset.Name] = share
		if i < remainder {
			a.sizes[subset.Name]++
		}
	}
	a.rest = 0
}

// fillInOrder grants the minimums and then the maximums, until no replica is left. If reserve is
// true, a blocked subset is sized as usual but only its healthy pods count towards the total, so
// later subsets get extra replicas.
func (a *allocation) fillInOrder(reserve bool) {
	for _, subset := range a.free {
		a.move(subset, subset.Min, reserve)
	}
	for _, subset := range a.free {
		goal := math.MaxInt
		switch {
		case reserve && subset.Blocked && subset.Reserved > 0:
			// More pods would only join those that cannot run.
			goal = subset.Size
		case subset.Max != nil:
			goal = max(*subset.Max, subset.Min)
		}
		a.move(subset, goal, reserve)
	}
}

// move brings a subset's size as close to goal as the remaining replicas allow.
func (a *allocation) move(subset *abi.Subset, goal int, reserve bool) {
	if a.rest == 0 {
		return
	}
	capacity := math.MaxInt
	if reserve && subset.Blocked {
		capacity = max(subset.Size-subset.Reserved, 0)
	}
	from := a.sizes[subset.Name]
	to := from + min(goal-from, a.rest)
	a.sizes[subset.Name] = to
	a.rest -= min(to, capacity) - min(from, capacity)
}

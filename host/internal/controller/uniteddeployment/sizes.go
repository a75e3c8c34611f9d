package uniteddeployment

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
)

// maxReplicas is also the most that a StatefulSet can have.
const maxReplicas = 100_000

// resolveSizes returns the part of the allocation request that the spec determines, or why no allocation
// can meet the spec.
func resolveSizes(spec *v1alpha1.UnitedDeploymentSpec) (abi.AllocateRequest, error) {
	request := abi.AllocateRequest{Replicas: int(ptr.Deref(spec.Replicas, 1)), Mode: abi.ModeEven}
	if request.Replicas < 0 || request.Replicas > maxReplicas {
		return request, fmt.Errorf("spec.replicas must be at least 0 and at most %d", maxReplicas)
	}
	var exactSum, exact, bounded, capped int
	for _, listed := range spec.Topology.Subsets {
		subset, err := resolveSubset(&listed, request.Replicas)
		if err != nil {
			return request, fmt.Errorf("subset %q: %w", listed.Name, err)
		}
		request.Subsets = append(request.Subsets, subset)
		if subset.Exact != nil {
			exact++
			exactSum += *subset.Exact
		}
		if listed.MinReplicas != nil || subset.Max != nil {
			bounded++
		}
		if subset.Max != nil {
			capped++
		}
	}
	switch {
	case reserving(spec):
		request.Mode = abi.ModeReserve
	case adapting(spec):
		request.Mode = abi.ModeAdaptive
	case bounded > 0:
		request.Mode = abi.ModeBounded
	}

	switch all := len(request.Subsets); {
	case all == 0 && request.Replicas > 0:
		return request, errors.New("there is nowhere to put the replicas; list a subset in spec.topology.subsets")
	case exact > 0 && request.Mode != abi.ModeEven:
		return request, errors.New(
			"a subset's replicas cannot be mixed with minReplicas, maxReplicas or Adaptive scheduling")
	case exactSum > request.Replicas || (exact == all && exactSum != request.Replicas):
		return request, fmt.Errorf("the subsets' replicas add up to %d but spec.replicas is %d; "+
			"percentages round half up, so leave one subset without replicas to take the rest",
			exactSum, request.Replicas)
	case all > 0 && capped == all:
		return request, errors.New("every subset has a maxReplicas; leave one without to take the rest")
	}
	return request, nil
}

func resolveSubset(listed *v1alpha1.Subset, total int) (abi.Subset, error) {
	subset := abi.Subset{Name: listed.Name}
	var floor *int
	var errs [3]error
	subset.Exact, errs[0] = resolveSize("replicas", listed.Replicas, total)
	floor, errs[1] = resolveSize("minReplicas", listed.MinReplicas, total)
	subset.Max, errs[2] = resolveSize("maxReplicas", listed.MaxReplicas, total)
	if err := errors.Join(errs[:]...); err != nil {
		return subset, err
	}
	subset.Min = ptr.Deref(floor, 0)
	if subset.Max == nil || subset.Min <= *subset.Max {
		return subset, nil
	}
	if listed.MinReplicas.Type == listed.MaxReplicas.Type {
		return subset, fmt.Errorf("minReplicas %s is above maxReplicas %s", listed.MinReplicas, listed.MaxReplicas)
	}
	// If one bound is a number and the other a percentage, they cross at some total, which an autoscaler
	// may well reach. The minimum wins.
	subset.Max = floor
	return subset, nil
}

// resolveSize returns nil for an absent size. Percentages round half up.
func resolveSize(field string, size *intstr.IntOrString, total int) (*int, error) {
	if size == nil {
		return nil, nil
	}
	if size.Type == intstr.Int && size.IntVal >= 0 {
		return new(int(size.IntVal)), nil
	}
	digits, isPercent := strings.CutSuffix(size.StrVal, "%")
	percent, err := strconv.ParseUint(digits, 10, 8)
	if !isPercent || err != nil || percent > 100 {
		return nil, fmt.Errorf("%s is %q, but must be a number from 0 or a whole percentage from 0%% to 100%%",
			field, size)
	}
	return new((total*int(percent) + 50) / 100), nil
}

// allocateRequest finds the blocked subsets, and adds what was observed to the spec's sizes.
func (p *planner) allocateRequest() abi.AllocateRequest {
	request := p.sizes
	request.Subsets = slices.Clone(request.Subsets)
	kept := make([]int, len(p.members))
	for i, m := range p.members {
		p.checkScheduling(m)
		subset := &request.Subsets[i]
		subset.Blocked, subset.Reserved = m.blocked, m.reserved+m.uncreated
		subset.Size = m.leftoverSize
		if m.live != nil {
			// The extra pods of a surge must not count as capacity.
			subset.Size, subset.Ready = m.live.size(), min(m.status.ready, m.live.size())
		}
		subset.Reserved = min(subset.Reserved, subset.Size)
		kept[i] = m.placed()
	}
	if request.Mode == abi.ModeAdaptive {
		adaptBounds(&request, kept)
	}
	return request
}

// adaptBounds narrows the bounds, so that the replicas that have a node stay where they are, and a blocked
// subset does not grow. kept has the number of such replicas in each subset.
func adaptBounds(request *abi.AllocateRequest, kept []int) {
	total := 0
	for i, s := range request.Subsets {
		if !s.Blocked && s.Max != nil {
			kept[i] = min(kept[i], *s.Max)
		}
		kept[i] = max(kept[i], s.Min)
		total += kept[i]
	}
	// If there are too many replicas for all to stay, no subset may grow, and only the spec's own minimums
	// limit how far a subset shrinks.
	shrinking := total > request.Replicas
	for i := range request.Subsets {
		s := &request.Subsets[i]
		if s.Blocked || shrinking {
			s.Max = &kept[i]
		}
		if !shrinking {
			s.Min = kept[i]
		}
	}
}

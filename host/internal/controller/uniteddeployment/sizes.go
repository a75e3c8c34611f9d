package uniteddeployment

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
)

// maxReplicas is also the most that a StatefulSet can have.
const maxReplicas = 100_000

// resolveSizes returns the allocation request as far as the spec determines it,
// or why the sizes cannot be met.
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
			exact, exactSum = exact+1, exactSum+*subset.Exact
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
		return request, errors.New("a subset's replicas cannot be mixed with minReplicas, maxReplicas or Adaptive scheduling")
	case exactSum > request.Replicas || (exact == all && exactSum != request.Replicas):
		return request, fmt.Errorf("the subsets' replicas add up to %d but spec.replicas is %d; "+
			"percentages round half up, so leave one subset without replicas to take the rest", exactSum, request.Replicas)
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
	// A number and a percentage cross at some total, and an autoscaler may well
	// go there. The minimum wins.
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
		return nil, fmt.Errorf("%s is %q, but must be a number from 0 or a whole percentage from 0%% to 100%%", field, size)
	}
	return new((total*int(percent) + 50) / 100), nil
}

// allocateRequest adds what was observed to the spec's sizes.
func allocateRequest(spec *v1alpha1.UnitedDeploymentSpec, members []*member) (abi.AllocateRequest, error) {
	request, err := resolveSizes(spec)
	if err != nil {
		return request, err
	}
	kept := make([]int, len(members))
	for i, m := range members {
		subset := &request.Subsets[i]
		subset.Blocked, subset.Reserved = m.blocked, m.reserved+m.unproven
		subset.Size = m.leftoverSize
		if m.live != nil {
			// A surge must not pass for capacity.
			subset.Size, subset.Ready = m.live.size(), min(m.tally.ready, m.live.size())
		}
		subset.Reserved = min(subset.Reserved, subset.Size)
		kept[i] = m.placed()
	}
	if request.Mode == abi.ModeAdaptive {
		adaptBounds(&request, kept)
	}
	return request, nil
}

// adaptBounds keeps the replicas that have a place where they are, and a blocked
// subset from growing.
func adaptBounds(request *abi.AllocateRequest, kept []int) {
	total := 0
	for i, s := range request.Subsets {
		if !s.Blocked && s.Max != nil {
			kept[i] = min(kept[i], *s.Max)
		}
		kept[i] = max(kept[i], s.Min)
		total += kept[i]
	}
	// If they cannot all stay, none may grow, and the spec's own minimums are left
	// to say how far each may shrink.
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

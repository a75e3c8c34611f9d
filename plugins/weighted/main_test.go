package main

import (
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"tack.dev/tack/abi"
	"tack.dev/tack/builtin"
	"tack.dev/tack/host/plugintest"
)

func TestCases(t *testing.T) {
	t.Run("native", func(t *testing.T) { plugintest.RunCasesNatively(t, "cases", plugin.Decide) })
	t.Run("sandbox", func(t *testing.T) { plugintest.Load(t, plugintest.Build(t, ".")).RunCases(t, "cases") })
}

func anyWorkload(t *rapid.T, modes ...abi.Mode) (*abi.AllocateRequest, settings) {
	small, s := rapid.IntRange(0, 9), settings{Weights: map[string]int{}}
	req := &abi.AllocateRequest{
		Mode:     rapid.SampledFrom(modes).Draw(t, "mode"),
		Replicas: rapid.OneOf(rapid.IntRange(0, 40), rapid.IntRange(0, math.MaxInt32-1)).Draw(t, "replicas"),
	}
	for i := range rapid.IntRange(1, 5).Draw(t, "subsets") {
		subset := abi.Subset{
			Name: fmt.Sprint(i), Min: small.Draw(t, "min"), Size: small.Draw(t, "size"),
			Blocked: rapid.Bool().Draw(t, "blocked"),
		}
		if bound := small.Draw(t, "bound"); bound == 9 {
			subset.Exact, subset.Min = new(subset.Min), 0
		} else if bound > 4 {
			subset.Max = new(subset.Min + small.Draw(t, "room"))
		}
		if subset.Blocked {
			subset.Reserved = min(subset.Size, small.Draw(t, "reserved"))
		}
		req.Subsets = append(req.Subsets, subset)
		s.Weights[subset.Name] = rapid.OneOf(small, rapid.IntRange(0, maxWeight)).Draw(t, "weight")
	}
	return req, s
}

func TestItAnswersLegallyWheneverTheBuiltInDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			req, s := anyWorkload(t, abi.ModeEven, abi.ModeBounded, abi.ModeAdaptive, abi.ModeReserve)
			if _, impossible := builtin.Allocate(req); impossible != nil {
				continue
			}
			resp, err := allocate(req, s)
			if err == nil {
				err = plugintest.Check(req, &resp)
			}
			if err != nil {
				t.Fatalf("%v: %v", resp.Sizes, err)
			}
		}
	})
}

func TestAddingAReplicaMovesNoOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			req, s := anyWorkload(t, abi.ModeEven, abi.ModeBounded, abi.ModeAdaptive)
			before, _ := allocate(req, s)
			req.Replicas++
			after, err := allocate(req, s)
			for name, size := range before.Sizes {
				if err == nil && after.Sizes[name] < size {
					t.Fatalf("%s shrank: %v, then %v", name, before.Sizes, after.Sizes)
				}
			}
		}
	})
}

func TestAWholeMultipleIsDividedExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times, req, s := rapid.IntRange(0, 40_000).Draw(t,
			"times"), &abi.AllocateRequest{}, settings{Weights: map[string]int{}}
		for i, weight := range rapid.SliceOfN(rapid.IntRange(0, maxWeight), 1, 5).Draw(t, "weights") {
			req.Subsets, s.Weights[fmt.Sprint(i)] = append(req.Subsets, abi.Subset{Name: fmt.Sprint(i)}), weight
			req.Replicas += times * weight
		}
		resp, err := allocate(req, s)
		for name, weight := range s.Weights {
			if err != nil || resp.Sizes[name] != times*weight {
				t.Fatalf("got %v and error %v, want %d times %v", resp.Sizes, err, times, s.Weights)
			}
		}
	})
}

package strategy_test

import (
	"maps"
	"testing"

	"pgregory.net/rapid"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
)

type sizes = map[string]int

func give(s sizes) *plugin {
	return &plugin{Allocate: func(*abi.AllocateRequest) abi.AllocateResponse { return abi.AllocateResponse{Sizes: s} }}
}

func threeWays(replicas int) abi.AllocateRequest {
	return abi.AllocateRequest{Replicas: replicas, Subsets: []abi.Subset{{Name: "a"}, {Name: "b"}, {Name: "c"}}}
}

func TestAllocate(t *testing.T) {
	lopsided, even := sizes{"a": 7, "b": 2, "c": 0}, sizes{"a": 3, "b": 3, "c": 3}
	cases := map[string]struct {
		plugins    []*plugin
		policy     v1alpha1.FailurePolicy
		replicas   int
		held, want sizes
		reason     string
	}{
		"the built-in decides alone": {nil, "", 9, lopsided, even, v1alpha1.ReasonStrategyServing},
		"a plugin overrules it": {
			[]*plugin{give(lopsided)}, "", 9, even, lopsided, v1alpha1.ReasonStrategyServing,
		},
		"a wrong sum moves nothing": {
			[]*plugin{give(sizes{"a": 1, "b": 1, "c": 1})}, "", 9, lopsided, lopsided, v1alpha1.ReasonInvalidDecision,
		},
		"growth fills the emptiest": {
			[]*plugin{nil}, "", 12, lopsided, sizes{"a": 7, "b": 3, "c": 2}, v1alpha1.ReasonPluginNotFound,
		},
		"shrinking takes from the fullest": {
			[]*plugin{nil}, "", 6, lopsided, sizes{"a": 4, "b": 2, "c": 0}, v1alpha1.ReasonPluginNotFound,
		},
		"with nothing to hold it waits": {[]*plugin{nil}, "", 9, nil, nil, v1alpha1.ReasonPluginNotFound},
		"UseBuiltin does not wait": {
			[]*plugin{nil}, v1alpha1.FailureUseBuiltin, 9, nil, even, v1alpha1.ReasonPluginNotFound,
		},
		"two allocators are one too many": {
			[]*plugin{give(even), give(even)}, "", 9, lopsided, lopsided, v1alpha1.ReasonInvalidSettings,
		},
		"a missing plugin does not stop the one that allocates": {
			[]*plugin{nil, give(lopsided)}, "", 9, even, lopsided, v1alpha1.ReasonPluginNotFound,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 0)
			for i, p := range tc.plugins {
				f.use(string(rune('p'+i)), p, tc.policy)
			}
			pass := f.begin()
			got, err := pass.Allocate(t.Context(), threeWays(tc.replicas), tc.held)
			if err != nil || !maps.Equal(got, tc.want) {
				t.Errorf("got %v, %v; want %v", got, err, tc.want)
			}
			f.outcome = pass.Outcome(nil)
			f.expectStrategy(tc.reason)
		})
	}
}

func TestAHoldPlacesOnlyTheDifference(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		count := rapid.OneOf(rapid.IntRange(0, 12), rapid.IntRange(0, 1<<31-1))
		held := sizes{"a": count.Draw(rt, "a"), "b": count.Draw(rt, "b"), "c": count.Draw(rt, "c")}
		replicas := count.Draw(rt, "replicas")
		f := newFleet(t, 0)
		f.use("missing", nil, "")
		got, err := f.begin().Allocate(t.Context(), threeWays(replicas), held)
		if err != nil {
			rt.Fatal(err)
		}
		grown, shrunk, total := 0, 0, 0
		for name, size := range got {
			grown, shrunk, total = grown+max(size-held[name], 0), shrunk+max(held[name]-size, 0), total+size
			if size < 0 {
				rt.Fatalf("got %v", got)
			}
		}
		if total != replicas || min(grown, shrunk) != 0 {
			rt.Fatalf("from %v to %v", held, got)
		}
	})
}

package main

import (
	"fmt"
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

// anyRequest also draws mixtures of bounds and modes that the host never sends.
func anyRequest(t *rapid.T) *abi.AllocateRequest {
	count := rapid.IntRange(0, 12)
	req := &abi.AllocateRequest{
		Replicas: rapid.IntRange(0, 40).Draw(t, "replicas"),
		Mode: rapid.SampledFrom([]abi.Mode{abi.ModeEven, abi.ModeBounded, abi.ModeAdaptive,
			abi.ModeReserve}).Draw(t, "mode"),
	}
	for i := range rapid.IntRange(1, 5).Draw(t, "subsets") {
		s := abi.Subset{Name: fmt.Sprint("pool-", i), Min: count.Draw(t, "min"), Size: count.Draw(t, "size")}
		if i == 0 || rapid.Bool().Draw(t, "spot") {
			s.Name += "-spot"
		}
		switch rapid.IntRange(0, 5).Draw(t, "bound") {
		case 1, 2:
			s.Max = new(s.Min + count.Draw(t, "room"))
		case 3:
			s.Exact, s.Min = new(s.Min), 0
		}
		s.Ready = rapid.IntRange(0, s.Size).Draw(t, "ready")
		if s.Blocked = rapid.Bool().Draw(t, "blocked"); s.Blocked {
			s.Reserved = rapid.IntRange(0, s.Size).Draw(t, "reserved")
		}
		req.Subsets = append(req.Subsets, s)
	}
	req.Subsets = rapid.Permutation(req.Subsets).Draw(t, "order")
	return req
}

func TestEveryAnswerIsLegal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			req := anyRequest(t)
			resp, err := allocate(req, settings{SpotPercent: rapid.IntRange(0, 100).Draw(t, "percent")})
			if _, impossible := builtin.Allocate(req); (err != nil) != (impossible != nil) {
				t.Fatalf("the plugin says %v where the built-in says %v", err, impossible)
			}
			if err == nil {
				if err := plugintest.Check(req, &resp); err != nil {
					t.Fatalf("%v: %v", resp.Sizes, err)
				}
			}
		}
	})
}

func TestAddingAReplicaMovesNoOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := settings{SpotPercent: rapid.IntRange(0, 100).Draw(t, "percent")}
		req := &abi.AllocateRequest{
			Replicas: rapid.IntRange(0, 1000).Draw(t, "replicas"),
			Subsets:  []abi.Subset{{Name: "a"}, {Name: "a-spot"}, {Name: "b"}, {Name: "b-spot"}, {Name: "c"}},
		}
		before, err := allocate(req, s)
		if got, want := before.Sizes["a-spot"]+before.Sizes["b-spot"], req.Replicas*s.SpotPercent/100; err != nil ||
			got != want {
			t.Fatalf("got %d on spot and error %v, want %d", got, err, want)
		}
		req.Replicas++
		after, _ := allocate(req, s)
		for name, size := range before.Sizes {
			if after.Sizes[name] < size {
				t.Fatalf("%s shrank: %v, then %v", name, before.Sizes, after.Sizes)
			}
		}
	})
}

package builtin_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
	"tack.dev/tack/builtin"
	"tack.dev/tack/host/plugintest"
)

var native = sdk.Plugin[json.RawMessage]{
	Allocate: func(req *abi.AllocateRequest, _ json.RawMessage) (abi.AllocateResponse, error) {
		return builtin.Allocate(req)
	},
	Select: func(req *abi.SelectRequest, _ json.RawMessage) (abi.SelectResponse, error) {
		return builtin.Select(req)
	},
	Judge: func(req *abi.JudgeRequest, _ json.RawMessage) (abi.JudgeResponse, error) { return builtin.Judge(req) },
}

// TestCases runs every file under testdata/cases natively, as packed
// WebAssembly and as JSON WebAssembly.
func TestCases(t *testing.T) {
	const cases = "testdata/cases"
	t.Run("native", func(t *testing.T) { plugintest.RunCasesNatively(t, cases, native.Decide) })
	t.Run("sandbox", func(t *testing.T) {
		plugintest.Load(t, plugintest.Build(t, "testdata/plugin")).RunCases(t, cases)
	})
}

// anyRequest draws a request that has an answer, as its last subset is open.
func anyRequest(t *rapid.T, mode abi.Mode) *abi.AllocateRequest {
	count := rapid.IntRange(0, 10)
	req := &abi.AllocateRequest{Mode: mode, Replicas: rapid.IntRange(0, 40).Draw(t, "replicas")}
	last := rapid.IntRange(0, 4).Draw(t, "last")
	for i := range last + 1 {
		s := abi.Subset{Name: fmt.Sprint("s", i), Size: count.Draw(t, "size")}
		bound := i < last && rapid.Bool().Draw(t, "bound")
		if mode != abi.ModeEven {
			s.Min = count.Draw(t, "min")
		}
		switch {
		case bound && mode == abi.ModeEven:
			s.Exact = new(count.Draw(t, "exact"))
			req.Replicas += *s.Exact
		case bound:
			s.Max = new(s.Min + count.Draw(t, "room"))
		}
		s.Blocked = (mode == abi.ModeAdaptive || mode == abi.ModeReserve) && rapid.Bool().Draw(t, "blocked")
		switch {
		case s.Blocked && mode == abi.ModeAdaptive:
			s.Max = new(s.Min)
		case s.Blocked:
			s.Reserved = rapid.IntRange(0, s.Size).Draw(t, "reserved")
		}
		req.Subsets = append(req.Subsets, s)
	}
	return req
}

func TestAllocateIsLegalAndLeavesTheRequestAlone(t *testing.T) {
	for _, mode := range []abi.Mode{abi.ModeEven, abi.ModeBounded, abi.ModeAdaptive, abi.ModeReserve} {
		t.Run(string(mode), rapid.MakeCheck(func(t *rapid.T) {
			req := anyRequest(t, mode)
			before := slices.Clone(req.Subsets)
			resp, err := builtin.Allocate(req)
			if err == nil {
				err = plugintest.Check(req, &resp)
			}
			if err != nil {
				t.Fatalf("%v: %v", resp.Sizes, err)
			}
			if !reflect.DeepEqual(before, req.Subsets) {
				t.Fatal("the request changed")
			}
		}))
	}
}

func TestAllocateWithIsLegalWhereverReplicasGo(t *testing.T) {
	for _, mode := range []abi.Mode{abi.ModeEven, abi.ModeBounded, abi.ModeAdaptive, abi.ModeReserve} {
		t.Run(string(mode), rapid.MakeCheck(func(t *rapid.T) {
			req := anyRequest(t, mode)
			start := rapid.IntRange(0, len(req.Subsets)).Draw(t, "start")
			resp, err := builtin.AllocateWith(req, func(shares []builtin.Share, amount int) {
				for i := range shares {
					share := &shares[(start+i)%len(shares)]
					more := min(amount, share.Limit-share.Size)
					share.Size, amount = share.Size+more, amount-more
				}
			})
			if err == nil {
				err = plugintest.Check(req, &resp)
			}
			if err != nil {
				t.Fatalf("%v: %v", resp.Sizes, err)
			}
		}))
	}
}

func TestAnEvenSpreadStaysPut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		req := anyRequest(t, abi.ModeEven)
		first, _ := builtin.Allocate(req)
		for i, subset := range req.Subsets {
			req.Subsets[i].Size = first.Sizes[subset.Name]
		}
		if second, err := builtin.Allocate(req); err != nil || !reflect.DeepEqual(first, second) {
			t.Fatalf("got %v, then %v and error %v", first.Sizes, second.Sizes, err)
		}
	})
}

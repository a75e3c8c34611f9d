package guest_test

import (
	"math"
	"strings"
	"testing"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/guest"
)

func wantVerdict(t *testing.T, err error, message string) {
	t.Helper()
	if message != "" {
		wantFailure(t, err, guest.ReasonInvalidDecision, message)
	} else if err != nil {
		t.Errorf("a legal answer was refused: %v", err)
	}
}

func TestCheckSizes(t *testing.T) {
	type sizes = map[string]int
	type subset = abi.Subset
	reserving := subset{Min: 3, Max: new(3), Size: 5, Reserved: 2, Blocked: true}
	// Every case divides 10 replicas between subsets a and b.
	for name, tc := range map[string]struct {
		mode  abi.Mode
		a, b  subset
		sizes sizes
		want  string
	}{
		"any split of the total": {sizes: sizes{"a": 0, "b": 10}},
		"a missing subset":       {sizes: sizes{"a": 10}, want: `no size to subset "b"`},
		"an unknown subset":      {sizes: sizes{"a": 5, "b": 5, "z": 0, "y": 0}, want: `unknown subset "y"`},
		"a negative size":        {sizes: sizes{"a": -1, "b": 11}, want: `"a" gets -1, and a size cannot be negative`},
		"too few":                {sizes: sizes{"a": 4, "b": 5}, want: "sum to 9, not to the 10 replicas"},
		"too many":               {sizes: sizes{"a": 6, "b": 5}, want: "sum to 11, not to the 10 replicas"},
		"a sum that overflows":   {sizes: sizes{"a": math.MaxInt, "b": math.MaxInt}, want: "more than the 10 replicas"},
		"not the exact size": {
			a: subset{Exact: new(3)}, sizes: sizes{"a": 4, "b": 6}, want: "gets 4, not its exact size of 3",
		},
		"above the maximum": {
			a: subset{Max: new(3)}, sizes: sizes{"a": 4, "b": 6}, want: "gets 4, above its maximum of 3",
		},

		"below a minimum that fits": {
			a: subset{Min: 4}, b: subset{Min: 6}, sizes: sizes{"a": 3, "b": 7}, want: "gets 3, below its minimum of 4",
		},
		"below minimums that do not fit": {a: subset{Min: 5}, b: subset{Min: 6}, sizes: sizes{"a": 0, "b": 10}},

		"adaptive and full": {
			mode: abi.ModeAdaptive, a: subset{Max: new(3)}, b: subset{Blocked: true}, sizes: sizes{"a": 3, "b": 1},
		},
		"adaptive with room": {
			mode: abi.ModeAdaptive, a: subset{Max: new(3)}, b: subset{Blocked: true},
			sizes: sizes{"a": 2, "b": 1}, want: `sum to 3 of the 10 replicas, though subset "a" has room`,
		},
		"adaptive with too many": {mode: abi.ModeAdaptive, sizes: sizes{"a": 6, "b": 5}, want: "sum to 11"},

		"reserve with stand-ins": {mode: abi.ModeReserve, a: reserving, sizes: sizes{"a": 5, "b": 7}},
		"reserve growing past its maximum": {
			mode: abi.ModeReserve, a: reserving, sizes: sizes{"a": 6, "b": 7}, want: "above its maximum of 3",
		},
		"reserve staying below its minimum": {
			mode: abi.ModeReserve, a: subset{Min: 4, Size: 2, Reserved: 2, Blocked: true},
			sizes: sizes{"a": 2, "b": 10},
		},
		"reserve shrinking below a minimum": {
			mode: abi.ModeReserve, a: reserving, sizes: sizes{"a": 2, "b": 10}, want: "below its minimum of 3",
		},
		"reserve with too few": {
			mode: abi.ModeReserve, a: reserving, sizes: sizes{"a": 5, "b": 4}, want: `subset "b" has room`,
		},
		"reserve with an unbounded stand-in": {
			mode: abi.ModeReserve, a: reserving, b: subset{Min: 1}, sizes: sizes{"a": 5, "b": 12},
			want: "gets 12, more than the 10 replicas plus its minimum of 1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			tc.a.Name, tc.b.Name = "a", "b"
			req := &abi.AllocateRequest{Replicas: 10, Mode: tc.mode, Subsets: []abi.Subset{tc.a, tc.b}}
			wantVerdict(t, guest.Check(req, &abi.AllocateResponse{Sizes: tc.sizes}), tc.want)
		})
	}
}

func TestCheckOtherAnswers(t *testing.T) {
	sel := &abi.SelectRequest{
		Budget: 1, Items: []abi.Item{{Name: "a", Candidate: true}, {Name: "b", Candidate: true}, {Name: "c"}},
	}
	judge := &abi.JudgeRequest{Total: 3}
	names := func(names ...string) abi.Response { return &abi.SelectResponse{Names: names} }
	state := func(size int) abi.Response {
		return &abi.SelectResponse{State: []byte(`"` + strings.Repeat("x", size-2) + `"`)}
	}
	for name, tc := range map[string]struct {
		req  abi.Request
		resp abi.Response
		want string
	}{
		"no names":                 {sel, names(), ""},
		"more than the budget":     {sel, names("a", "b"), ""},
		"another order":            {sel, names("b", "a"), ""},
		"an unknown name":          {sel, names("a", "\x1b[2J"), `unknown item "\x1b[2J"`},
		"a repeated name":          {sel, names("a", "a"), `"a" twice`},
		"no candidate":             {sel, names("c"), `"c", which is not a candidate`},
		"state at the limit":       {sel, state(abi.MaxStateBytes), ""},
		"state over the limit":     {sel, state(abi.MaxStateBytes + 1), "4097 bytes, over the limit of 4096"},
		"state that is not JSON":   {sel, &abi.SelectResponse{State: []byte("{")}, "not valid JSON"},
		"a negative delay":         {sel, &abi.SelectResponse{RequeueAfterSeconds: -5}, "requeueAfterSeconds is -5"},
		"no answer":                {sel, nil, "no answer to select"},
		"another hook's answer":    {judge, names(), "no answer to judge"},
		"a target above the total": {judge, &abi.JudgeResponse{Verdict: abi.VerdictProceed, Target: new(99)}, ""},
		"a negative target": {
			judge, &abi.JudgeResponse{Verdict: abi.VerdictProceed, Target: new(-1)}, "target is -1",
		},
		"no verdict":         {judge, &abi.JudgeResponse{}, "no verdict"},
		"an unknown verdict": {judge, &abi.JudgeResponse{Verdict: "Proceed"}, `unknown verdict "Proceed"`},
	} {
		t.Run(name, func(t *testing.T) { wantVerdict(t, guest.Check(tc.req, tc.resp), tc.want) })
	}
}

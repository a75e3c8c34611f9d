// Scripted is a plugin for tests. Without settings it agrees with the built-in.
package main

import (
	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

type settings struct {
	// Fault is "spin", "trap" or "nonsense", in the hook named by In or in all.
	Fault string   `json:"fault"`
	In    abi.Hook `json:"in"`
	// Only, if set, lists all that select may choose, in order.
	Only *[]string `json:"only"`
	// Verdict and Target are the judge's answer.
	Verdict abi.Verdict `json:"verdict"`
	Target  *int        `json:"target"`
}

// misbehave reports whether to answer nonsense, if it returns at all.
func (s settings) misbehave(hook abi.Hook) bool {
	if s.In != "" && s.In != hook {
		return false
	}
	for s.Fault == "spin" { //nolint:revive // Never returning is the point.
	}
	if s.Fault == "trap" {
		panic("scripted to fail")
	}
	return s.Fault == "nonsense"
}

func allocate(req *abi.AllocateRequest, s settings) (abi.AllocateResponse, error) {
	sizes := map[string]int{}
	for _, subset := range req.Subsets {
		sizes[subset.Name] = subset.Default
	}
	if s.misbehave(abi.HookAllocate) {
		sizes["stranger"] = -1
	}
	return abi.AllocateResponse{Sizes: sizes}, nil
}

func choose(req *abi.SelectRequest, s settings) (abi.SelectResponse, error) {
	if s.misbehave(abi.HookSelect) {
		return abi.SelectResponse{Names: []string{req.Items[0].Name, "stranger"}}, nil
	}
	var order, names []string
	candidates := map[string]bool{}
	for _, item := range req.Items {
		order, candidates[item.Name] = append(order, item.Name), item.Candidate
	}
	if s.Only != nil {
		order = *s.Only
	}
	for _, name := range order {
		if candidates[name] {
			names = append(names, name)
		}
	}
	return abi.SelectResponse{Names: names}, nil
}

func judge(_ *abi.JudgeRequest, s settings) (abi.JudgeResponse, error) {
	if s.misbehave(abi.HookJudge) {
		return abi.JudgeResponse{Verdict: "maybe"}, nil
	}
	return abi.JudgeResponse{Verdict: s.Verdict, Target: s.Target}, nil
}

func init() {
	sdk.Register(sdk.Plugin[settings]{
		Name:     "scripted",
		Defaults: func() settings { return settings{Verdict: abi.VerdictProceed} },
		Allocate: allocate, Select: choose, Judge: judge,
	})
}

func main() {}

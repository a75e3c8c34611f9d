package strategy_test

import (
	"testing"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/rollout/strategy"
)

func TestAJudgeLearnsHowManyMembersItDoesNotSee(t *testing.T) {
	var seen abi.JudgeRequest
	f := newFleet(t, 1)
	f.use("gate", &plugin{Judge: func(req *abi.JudgeRequest) abi.JudgeResponse {
		seen = *req
		return abi.JudgeResponse{Verdict: abi.VerdictProceed}
	}}, "")
	f.workload.Revision = "B"
	step := strategy.Step{Items: []abi.Item{{Name: "a"}}, Bystanders: []abi.Item{{Name: "b"}, {Name: "c"}}}
	if _, err := f.begin().Judge(t.Context(), step); err != nil || seen.Total != 1 || seen.Omitted != 2 {
		t.Errorf("the judge saw a total of %d and %d omitted, with error %v", seen.Total, seen.Omitted, err)
	}
}

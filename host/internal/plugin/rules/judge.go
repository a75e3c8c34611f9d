package rules

import (
	"fmt"

	"github.com/google/cel-go/common/types"

	"tack.dev/tack/abi"
)

// judge aborts if abortIf is true, and otherwise holds if holdIf is. A rollback always proceeds, as the
// trouble that the rules look for is what it is there to end.
func (r *Rules) judge(e *evaluation, req *abi.JudgeRequest, resp *abi.JudgeResponse) error {
	resp.Verdict = abi.VerdictProceed
	if req.Workload.Rollback {
		return nil
	}
	resp.RequeueAfterSeconds = requeueAfter(req.Now, r.abortIf, r.holdIf)
	for _, rule := range []struct {
		condition *expression
		verdict   abi.Verdict
	}{{r.abortIf, abi.VerdictAbort}, {r.holdIf, abi.VerdictHold}} {
		x := rule.condition
		if x == nil {
			continue
		}
		value, err := x.eval(e, nil)
		if err != nil {
			return e.blame(x, err)
		}
		if value == types.True {
			resp.Verdict, resp.Reason = rule.verdict, fmt.Sprintf("%s is true: %s", x.setting, x)
			break
		}
	}
	return nil
}

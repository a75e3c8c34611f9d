package faults

import (
	"time"

	"tack.dev/tack/abi"
)

// soak is how long the honest judge watches the first updated member.
const soak = 10 * time.Second

// judgeHonestly allows one member to update first, and the rest once that
// member has been available for the soak time. While faults are injected, it
// aborts if an updated member crashes or loses its node.
//
// Like many real judges, it does not object to a rollout that has no members.
func (p *plugin) judgeHonestly(request *abi.JudgeRequest) *abi.JudgeResponse {
	response := &abi.JudgeResponse{Verdict: abi.VerdictProceed}
	soaked := len(request.Items) == 0
	for i := range request.Items {
		switch item := &request.Items[i]; {
		case p.injecting && (item.NodeLost || (item.Updated && !item.Ready && item.Restarts > 1)):
			return &abi.JudgeResponse{Verdict: abi.VerdictAbort, Reason: item.Name + " has failed"}
		case !item.Updated || !item.Available:
		case request.Now.Sub(item.AvailableSince) >= soak:
			soaked = true
		default:
			response.RequeueAfterSeconds = int(item.AvailableSince.Add(soak).Sub(request.Now)/time.Second) + 1
		}
	}
	if soaked {
		return &abi.JudgeResponse{Verdict: abi.VerdictProceed}
	}
	response.Target, response.Reason = new(1), "the first member soaks"
	return response
}

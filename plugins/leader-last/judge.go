package main

import (
	"encoding/json"
	"fmt"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

// outage is the state of judge.
type outage struct {
	// Leaderless is since when no leader has been known.
	Leaderless time.Time `json:"leaderless"`
}

// judge pauses a rollout that has had no known leader for as long as a failover may take. It does
// nothing else, and nothing at all without the signal. Select is what keeps the pods meanwhile.
func judge(req *abi.JudgeRequest, s settings) (abi.JudgeResponse, error) {
	resp := abi.JudgeResponse{Verdict: abi.VerdictProceed}
	if len(req.State) > 0 {
		resp.State = json.RawMessage("null")
	}
	// The leader may be among the members that a judge does not see.
	if !declared(req.Items, signalLeader) || req.Omitted > 0 {
		return resp, nil
	}
	g := newGroup(req.Items, req.Now, s)
	waiting := g.members(func(item *abi.Item) bool { return item.Candidate && serving(item) })
	if !g.leaderUnknown() || len(waiting) == 0 {
		return resp, nil
	}

	// Treat unreadable state as no state.
	o, _ := sdk.DecodeState[outage](req)
	if resumed := req.Workload.ResumedAt; o.Leaderless.IsZero() || resumed != nil && resumed.After(o.Leaderless) {
		o.Leaderless = req.Now
	}
	resp.State = sdk.EncodeState(o)
	// The time is measured by the samples, as they are void for a while after every disruption.
	end := o.Leaderless.Add(s.Failover.Duration)
	if len(filter(waiting, func(item *abi.Item) bool { return !g.sampledSince(item, end) })) > 0 {
		resp.RequeueAfterSeconds = g.secondsUntilSampled(end)
		return resp, nil
	}
	resp.Verdict = abi.VerdictPause
	resp.Reason = fmt.Sprintf("after %s, %s", s.Failover.Duration, g.noLeader(req.Workload.Kind))
	return resp, nil
}

package abi

import "encoding/json"

// JudgeRequest asks how far a rollout may go.
type JudgeRequest struct {
	Common
	// Total is the number of members: ordinals, eligible nodes or subsets.
	Total int `json:"total"`
	// Omitted counts the members that the rollout leaves alone, and that Total and Items leave out:
	// the pods of a RolloutGroup's unchanged sets.
	Omitted int `json:"omitted,omitempty"`
	// Items is every member, candidates first.
	Items []Item `json:"items"`
}

// Hook implements Request.
func (*JudgeRequest) Hook() Hook { return HookJudge }

// Verdict is a judge's ruling. Of several judges, the strictest wins.
type Verdict string

// The verdicts, from the mildest to the strictest.
const (
	// VerdictProceed lets the rollout go on, up to the target if there is one.
	VerdictProceed Verdict = "proceed"
	// VerdictHold starts no new update until the judge gives another verdict.
	VerdictHold Verdict = "hold"
	// VerdictPause starts no new update until a user resumes the rollout.
	VerdictPause Verdict = "pause"
	// VerdictAbort returns every member to the stable revision.
	VerdictAbort Verdict = "abort"
)

// JudgeResponse rules on a rollout.
type JudgeResponse struct {
	// Verdict is required.
	Verdict Verdict `json:"verdict"`
	// Target caps how many members are updated. Lowering the target reverts no member. A rollout
	// does not complete until every judge proceeds without a target.
	Target *int `json:"target,omitempty"`

	// See Remarks for these three.
	Reason              string          `json:"reason,omitempty"`
	State               json.RawMessage `json:"state,omitempty"`
	RequeueAfterSeconds int             `json:"requeueAfterSeconds,omitempty"`
}

// Remarks implements Response.
func (r *JudgeResponse) Remarks() Remarks {
	return Remarks{Reason: r.Reason, State: r.State, RequeueAfterSeconds: r.RequeueAfterSeconds}
}

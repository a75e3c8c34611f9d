package abi

import "encoding/json"

// SelectRequest asks which candidates to act on now, and in what order.
type SelectRequest struct {
	Common
	// Purpose is what the selected items are for. Empty means PurposeUpdate.
	Purpose Purpose `json:"purpose,omitempty"`
	// Budget is how many ready candidates the host will act on. An unready candidate is unavailable
	// already, so the host may act on one even when Budget is 0.
	Budget int `json:"budget"`
	// Actions names the actions that the Plugin object declares.
	Actions []string `json:"actions,omitempty"`
	// Items is every member, candidates first, in the order of the previous
	// strategy's answer.
	Items []Item `json:"items"`
}

// Hook implements Request.
func (*SelectRequest) Hook() Hook { return HookSelect }

// SelectResponse names the selected candidates.
type SelectResponse struct {
	// Names lists distinct candidates, in the order to act on them. The list may be empty, and may
	// be longer than the budget.
	Names []string `json:"names"`
	// Actions lists what must be done before an item may go. An item that later answers name in
	// neither list is no longer wanted, and the host undoes its actions.
	Actions []Action `json:"actions,omitempty"`

	// See Remarks for these three.
	Reason              string          `json:"reason,omitempty"`
	State               json.RawMessage `json:"state,omitempty"`
	RequeueAfterSeconds int             `json:"requeueAfterSeconds,omitempty"`
}

// Remarks implements Response.
func (r *SelectResponse) Remarks() Remarks {
	return Remarks{Reason: r.Reason, State: r.State, RequeueAfterSeconds: r.RequeueAfterSeconds}
}

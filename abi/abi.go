// Package abi is the contract between Tack and a strategy: the questions that
// the host asks and the answers that it accepts.
//
// The types are plain data and the package imports only the standard library,
// so it compiles to WebAssembly. On the wire, unknown fields are ignored and
// absent ones are zero, except that a pointer field is nil when absent.
package abi

import (
	"encoding/json"
	"time"
)

// Version is the ABI version that this package speaks.
const Version = 1

// Request is an *AllocateRequest, a *SelectRequest or a *JudgeRequest.
type Request interface {
	// Hook names the question.
	Hook() Hook
	// Header returns the part that every request has, for reading or writing.
	Header() *Common
}

// Response is an *AllocateResponse, a *SelectResponse or a *JudgeResponse.
type Response interface {
	// Remarks returns the part that every response has.
	Remarks() Remarks
}

// Common is what every hook gets, and all that validate gets.
type Common struct {
	// ABI is the version of this contract.
	ABI int `json:"abi"`
	// Now is the time of the decision. A guest's clock reads the same.
	Now time.Time `json:"now,omitzero"`
	// Workload identifies the object that the decision is for.
	Workload Workload `json:"workload"`
	// Settings is the JSON that the workload lists beside the plugin's name.
	Settings json.RawMessage `json:"settings,omitempty"`
	// State is what this hook last asked the host to keep, or nil.
	State json.RawMessage `json:"state,omitempty"`
	// Signals holds the latest result of each query of the Plugin object.
	Signals map[string]Signal `json:"signals,omitempty"`
}

// Header implements Request for the types that embed Common.
func (c *Common) Header() *Common { return c }

// Workload identifies the object that a decision is for.
type Workload struct {
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	// Revision is the revision that members are being moved to. During a
	// rollback that is the stable one.
	Revision string `json:"revision,omitempty"`
	// RolloutStarted is when the latest rollout began, or zero if none has.
	RolloutStarted time.Time `json:"rolloutStarted,omitzero"`
	// Rollback is true on the way back to the stable revision, whether by an
	// edit or an abort.
	Rollback bool `json:"rollback,omitempty"`
	// ResumedAt is when a user last resumed this rollout. A judge that paused the rollout reads
	// ResumedAt to learn that it may continue.
	ResumedAt *time.Time `json:"resumedAt,omitempty"`
}

// Signal is the result of one query or request: a value, or why there is none.
type Signal struct {
	Value *float64 `json:"value,omitempty"`
	Error string   `json:"error,omitempty"`
	// SampledAt is the earliest time that an item's signal may describe. It is zero if the item has
	// no pod, or no sample since the workload's last disruption or action.
	SampledAt time.Time `json:"sampledAt,omitzero"`
}

// Remarks is what any hook may add to its answer. Each response declares these
// fields itself, so that a strategy can write its answer as one flat literal.
type Remarks struct {
	// Reason explains the answer to users, in the workload's status. The host keeps the first
	// MaxReasonBytes.
	Reason string
	// State is any JSON of up to MaxStateBytes, handed back in the hook's next
	// request. Nil keeps the stored state and the JSON value null clears it.
	State json.RawMessage
	// RequeueAfterSeconds asks to be called again after that long, even if
	// nothing changes. Zero means only when the request changes.
	RequeueAfterSeconds int
}

// Limits on Remarks.
const (
	MaxReasonBytes = 1 << 10
	MaxStateBytes  = 4 << 10
)

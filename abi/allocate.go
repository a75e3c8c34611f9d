package abi

import "encoding/json"

// AllocateRequest asks how to divide a UnitedDeployment's replicas.
type AllocateRequest struct {
	Common
	// Replicas is the number to divide.
	Replicas int `json:"replicas"`
	// Mode says which rules the sizes must follow. Empty means ModeEven.
	Mode Mode `json:"mode,omitempty"`
	// Subsets are in the order that the user listed them.
	Subsets []Subset `json:"subsets"`
}

// Hook implements Request.
func (*AllocateRequest) Hook() Hook { return HookAllocate }

// Mode is the part of a UnitedDeployment's scheduling strategy that affects the subsets' sizes.
type Mode string

// The modes.
const (
	// ModeEven is Fixed scheduling without bounds. Sizes sum to Replicas.
	ModeEven Mode = "even"
	// ModeBounded is Fixed scheduling with bounds. Sizes sum to Replicas.
	ModeBounded Mode = "bounded"
	// ModeAdaptive moves replicas away from blocked subsets. Sizes sum to
	// Replicas, or to less once no unblocked subset has room.
	ModeAdaptive Mode = "adaptive"
	// ModeReserve is like ModeAdaptive, but pods that cannot run stay in their subset while extra
	// pods run elsewhere. Sizes may therefore sum to more than Replicas.
	ModeReserve Mode = "reserve"
)

// Subset is one place that replicas can go. Percentages are already resolved.
type Subset struct {
	Name string `json:"name"`
	// Exact is the size that the user demands, if any.
	Exact *int `json:"exact,omitempty"`
	// Min must be met whenever all the minimums fit in Replicas. In ModeAdaptive
	// it is raised to cover the pods that have a place, unless the total is
	// shrinking. In ModeReserve a subset with reserved pods may stay at Size instead.
	Min int `json:"min"`
	// Max is the largest size allowed, never below Min; nil is unbounded. In
	// ModeAdaptive it is lowered to the pods that have a place, for a blocked
	// subset and for all while the total is shrinking. In ModeReserve a subset
	// with reserved pods may stay at Size instead.
	Max *int `json:"max,omitempty"`
	// Size is the present size, 0 for a subset with no workload yet.
	Size int `json:"size"`
	// Ready counts the pods that are ready.
	Ready int `json:"ready"`
	// Reserved counts the pods that stay in the subset but cannot be relied on to run.
	Reserved int `json:"reserved"`
	// Blocked is true while the subset cannot be trusted to run more pods. In
	// ModeReserve only Size - Reserved of its pods count toward Replicas.
	Blocked bool `json:"blocked"`
	// Default is the size that the built-in strategy chose.
	Default int `json:"default"`
}

// AllocateResponse gives every subset a size.
type AllocateResponse struct {
	// Sizes has exactly one entry for each subset.
	Sizes map[string]int `json:"sizes"`

	// See Remarks for these three.
	Reason              string          `json:"reason,omitempty"`
	State               json.RawMessage `json:"state,omitempty"`
	RequeueAfterSeconds int             `json:"requeueAfterSeconds,omitempty"`
}

// Remarks implements Response.
func (r *AllocateResponse) Remarks() Remarks {
	return Remarks{Reason: r.Reason, State: r.State, RequeueAfterSeconds: r.RequeueAfterSeconds}
}

package abi

import "time"

// Action asks the host to prepare an item. It holds only names, and the Plugin object says what
// they mean. The host runs an action once, and again only if the action has failed and is still
// asked for.
type Action struct {
	// Name is one of SelectRequest.Actions.
	Name string `json:"name"`
	// Item names a candidate. For PurposeEvict, it must be draining.
	Item string `json:"item"`
	// Peer, if set, names another item that has a pod, such as the next leader.
	Peer string `json:"peer,omitempty"`
}

// MaxActions is the most actions that one answer may ask for.
const MaxActions = 64

// ActionPhase is where an action stands.
type ActionPhase string

// The phases of an action. One that has failed may have taken effect all the same.
const (
	ActionRunning   ActionPhase = "Running"
	ActionSucceeded ActionPhase = "Succeeded"
	ActionFailed    ActionPhase = "Failed"
)

// ActionState is what has become of an Action.
type ActionState struct {
	Phase ActionPhase `json:"phase"`
	// Since is when the action entered the phase.
	Since time.Time `json:"since,omitzero"`
	// Message says why the action has failed.
	Message string `json:"message,omitempty"`
}

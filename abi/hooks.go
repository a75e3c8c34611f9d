package abi

// This file is the one list of the hooks and of the purposes of select. The host, the commands and
// the generators all read it.

// Hook names a question, and the export of a module that answers it.
type Hook string

// The three hooks.
const (
	// HookAllocate asks how many replicas each subset gets.
	HookAllocate Hook = "allocate"
	// HookSelect asks which candidates to act on now, and in what order.
	HookSelect Hook = "select"
	// HookJudge asks how far a rollout may go.
	HookJudge Hook = "judge"
)

// Hooks returns every hook. The packed wire form identifies a hook by its index in this list, so
// new hooks are only ever added at the end.
func Hooks() []Hook { return []Hook{HookAllocate, HookSelect, HookJudge} }

// NewRequest returns an empty request for the hook, or nil if the hook is unknown.
func (h Hook) NewRequest() Request {
	request, _ := h.messages()
	return request
}

// NewResponse returns an empty response for the hook, or nil if the hook is unknown.
func (h Hook) NewResponse() Response {
	_, response := h.messages()
	return response
}

func (h Hook) messages() (Request, Response) {
	switch h {
	case HookAllocate:
		return &AllocateRequest{}, &AllocateResponse{}
	case HookSelect:
		return &SelectRequest{}, &SelectResponse{}
	case HookJudge:
		return &JudgeRequest{}, &JudgeResponse{}
	}
	return nil, nil
}

// Purpose says what will happen to the items that a strategy selects.
type Purpose string

// The purposes. Each has an entry in Purposes.
const (
	// PurposeUpdate moves pods or subsets to Workload.Revision.
	PurposeUpdate Purpose = "update"
	// PurposeCanary makes nodes the canary nodes of a daemon.
	PurposeCanary Purpose = "canary"
	// PurposeCreate starts a daemon's pods on empty nodes.
	PurposeCreate Purpose = "create"
	// PurposeRecreate restarts containers.
	PurposeRecreate Purpose = "recreate"
	// PurposeEvict lets node drains evict pods. The order of the answer does not matter.
	PurposeEvict Purpose = "evict"
	// PurposeRemove deletes pods in a scale-down. The budget is how many must go. A plugin may name
	// fewer, to wait for pods that are busy.
	PurposeRemove Purpose = "remove"
)

// PurposeInfo says when the host calls select for a purpose.
type PurposeInfo struct {
	Purpose Purpose
	// Default is true if the host also asks plugins whose Description lists no purposes. It is
	// false for every new purpose, so that an existing plugin never gets a new kind of question.
	Default bool
	// Kinds lists the values of Workload.Kind for which the host asks.
	Kinds []string
}

// Purposes returns every purpose of select. Later versions may add more.
func Purposes() []PurposeInfo {
	return []PurposeInfo{
		{PurposeUpdate, true, []string{
			"StatefulSet", "UnitedDeployment", "ExtendedDaemonSet", "DaemonSet", "RolloutGroup", "CloneSet",
		}},
		{PurposeRecreate, true, []string{"ContainerRecreateRequest"}},
		{PurposeCanary, false, []string{"ExtendedDaemonSet"}},
		{PurposeCreate, false, []string{"ExtendedDaemonSet"}},
		{PurposeEvict, false, []string{"StatefulSet", "RolloutGroup", "CloneSet"}},
		{PurposeRemove, false, []string{"CloneSet"}},
	}
}

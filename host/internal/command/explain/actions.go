package explain

import (
	"slices"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/podclient"
)

// recordingRunner adds HTTP actions to the report, and makes no request. An action that is a Job goes through
// the recordingClient instead.
type recordingRunner struct {
	report *Report
	// stored are the preparations in the workload's status.
	stored []v1alpha1.Preparation
}

// Start never calls done, as the report ends before any action could. It leaves out an attempt that the manager
// has already begun.
func (r recordingRunner) Start(action podclient.Action, _ func(error)) {
	if slices.ContainsFunc(r.stored, func(p v1alpha1.Preparation) bool { return p.Key == action.Key }) {
		return
	}
	verb := "send action " + action.Name + " to"
	if action.Undo {
		verb = "send the undo of action " + action.Name + " to"
	}
	r.report.addWrite(Write{Verb: verb, Kind: "Pod", Name: action.Pod.Name})
}

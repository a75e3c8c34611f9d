package status

import "tack.dev/tack/host/api/v1alpha1"

// The methods in this file set the conditions of an object that does one job and has no rollout.

// Working reports that the job is in progress.
func (e Editor) Working(reason, message string) {
	e.declare(v1alpha1.ConditionReconciling, reason, message)
}

// Succeeded says that the job is done.
func (e Editor) Succeeded(message string) {
	e.declare(v1alpha1.ConditionReady, v1alpha1.ReasonSucceeded, message)
}

// Failed says that the job has ended without being done.
func (e Editor) Failed(reason, message string) {
	e.declare(v1alpha1.ConditionStalled, reason, message)
}

package controller

import (
	"cmp"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// WriteFailures is how every kind with rollouts reports a failed write. Apply records the failure
// and returns the error, so the workload is reconciled again. That reconcile copies the failures
// into its snapshot, and its plan shows them in status for as long as it retries such writes.
//
// If the failure keeps a plan's status from being stored at all, use Reporter.ReportError.
type WriteFailures struct {
	// Create is for a kind that has a condition of its own for creating. Update has all the rest.
	Create, Update WriteFailure
}

// WriteFailure is why some writes failed in a workload's last reconcile. The zero value is none.
type WriteFailure struct {
	causes []string
	// Since is when those writes began to fail.
	Since time.Time
}

// WriteFailures returns those of a workload.
func (b *Base) WriteFailures(workload client.Object) *WriteFailures {
	return &b.stateOf(workload).failures
}

// Record replaces the failure with the outcome of this reconcile's writes, which may be nil.
func (f *WriteFailure) Record(err error, now time.Time) {
	since := cmp.Or(f.Since, now)
	*f = WriteFailure{causes: causes(err)}
	if len(f.causes) > 0 {
		f.Since = since
	}
}

// String returns all the causes on one line.
func (f WriteFailure) String() string { return strings.Join(f.causes, "; ") }

// First returns one cause, for a kind whose many pods would all fail alike.
func (f WriteFailure) First() string { return cmp.Or(f.causes...) }

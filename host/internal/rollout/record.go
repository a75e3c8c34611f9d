package rollout

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/text"
)

// A backup does not restore status, and "kubectl replace" drops the annotation that
// stands for it on a native DaemonSet. So what decides a pod's revision is kept a
// second time, as a record on the revision that is being rolled out.
//
// The record is written first, and the serial tells which copy is the later. A
// revision keeps its last record when the rollout moves on, which saves a write.

// maxRecordBytes keeps a record well within the 256 KiB of an object's annotations.
const maxRecordBytes = 64 << 10

// Stored is what is known of a workload's rollout before a reconcile. The zero value
// is nothing.
type Stored struct {
	// Last is the later copy, or nil if there is none. It must not be modified.
	Last *v1alpha1.Rollout
	// Migrated says that Last was stored in format version 1.
	Migrated bool

	// status and record are the two copies.
	status, record *v1alpha1.Rollout
	// observed is the generation that status describes.
	observed int64
}

// Load finds the rollout in a workload's status and on its revisions.
func Load[R metav1.Object](status *v1alpha1.WorkloadStatus, revisions []R) Stored {
	s := Stored{observed: status.ObservedGeneration}
	s.status, s.Migrated = Migrate(status)
	for _, revision := range revisions {
		r := recordOn(revision)
		if r != nil && (s.record == nil || r.Serial > s.record.Serial ||
			(r.Serial == s.record.Serial && r.Revision > s.record.Revision)) {
			s.record = r
		}
	}
	switch s.Last = s.status; {
	case s.record == nil:
	case s.status == nil, s.status.Provisional:
		s.Last = s.record
	case s.status.Serial == 0:
		// A release that keeps no record has had the workload since.
	case s.record.Serial > s.status.Serial:
		s.Last = s.record.DeepCopy()
		if s.Last.Members == nil {
			s.Last.Members = s.status.Members
		}
	}
	return s
}

// Restored reports whether the rollout is known only from its record.
func (s Stored) Restored() bool { return s.Last != nil && s.Last == s.record }

// Recorded reports whether any revision has a record.
func (s Stored) Recorded() bool { return s.record != nil }

// NeedsDryRun reports whether the API server has yet to accept the pods of the
// spec's template. Match is that template's revision, if it has one.
func (s Stored) NeedsDryRun(match string) bool {
	return s.Last == nil || s.Last.Revision != match || s.Last.DryRunPending
}

var recordedPhases = []v1alpha1.RolloutPhase{
	v1alpha1.RolloutProgressing, v1alpha1.RolloutPaused, v1alpha1.RolloutAborted, v1alpha1.RolloutComplete,
}

// recordOn returns nil for a record that is damaged, or was copied from elsewhere.
func recordOn(revision metav1.Object) *v1alpha1.Rollout {
	value, found := revision.GetAnnotations()[v1alpha1.AnnotationRolloutRecord]
	if !found {
		return nil
	}
	r := &v1alpha1.Rollout{}
	if json.Unmarshal([]byte(value), r) != nil || r.Revision != revision.GetName() || r.StableRevision == "" ||
		r.Serial <= 0 || !slices.Contains(recordedPhases, r.Phase) {
		return nil
	}
	r.Reason, r.LastRequestError = text.Clean(r.Reason, maxErrorBytes), text.Clean(r.LastRequestError, maxErrorBytes)
	return r
}

// seal gives the next rollout its serial, and returns its record.
func (s Stored) seal(next *v1alpha1.Rollout, keepMembers bool) string {
	if next.Provisional {
		return ""
	}
	var latest int64
	if s.record != nil {
		latest = s.record.Serial
	}
	if s.Last != nil {
		next.Serial = s.Last.Serial
	}
	// Status has no serial if the CRD is an earlier release's, which drops it.
	if next.Serial == 0 && s.record != nil {
		next.Serial = latest
		if record := encode(next, keepMembers); record == encode(s.record, keepMembers) {
			return record
		}
		next.Serial = 0
	}
	// A record must outrank every other, also one that was left with the same serial.
	outranks := next.Serial > latest || (s.record != nil && next.Serial == latest && s.record.Revision == next.Revision)
	record := encode(next, keepMembers)
	if !outranks || record != encode(s.Last, keepMembers) {
		next.Serial = max(next.Serial, latest) + 1
		record = encode(next, keepMembers)
	}
	return record
}

// encode returns a rollout's record. That leaves out what every reconcile works out
// anew, so a running rollout rewrites it only when it passes a milestone.
func encode(rollout *v1alpha1.Rollout, keepMembers bool) string {
	r := *rollout
	if r.Phase == v1alpha1.RolloutProgressing || r.Phase == v1alpha1.RolloutHolding || Control(r.Cause).pauses() {
		r.Phase, r.Cause, r.Reason = v1alpha1.RolloutProgressing, v1alpha1.CauseUpdating, ""
	}
	if !keepMembers {
		r.Members = nil
	}
	for {
		data, _ := json.Marshal(&r) // The type holds nothing that cannot be encoded.
		switch {
		case len(data) <= maxRecordBytes:
			return string(data)
		case r.Members != nil:
			// Without them, members return on the stable revision.
			r.Members = nil
		case len(r.LostNodes) > 0:
			// Those that still exist are found again.
			r.LostNodes = r.LostNodes[:len(r.LostNodes)/2]
		default:
			return string(data)
		}
	}
}

// IsMarked reports whether a revision has the record, or there is none to keep.
func IsMarked(revision metav1.Object, record string) bool {
	return record == "" || revision.GetAnnotations()[v1alpha1.AnnotationRolloutRecord] == record
}

// Mark puts a record on a revision.
func Mark(revision metav1.Object, record string) {
	mark := labels.Set{v1alpha1.AnnotationRolloutRecord: record}
	revision.SetAnnotations(labels.Merge(revision.GetAnnotations(), mark))
}

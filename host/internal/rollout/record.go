package rollout

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/util/text"
)

// A backup does not restore status, and "kubectl replace" drops the annotation that holds a native
// DaemonSet's status. So the facts that decide a pod's revision are stored twice: in status, and as
// a "record" in an annotation on the ControllerRevision that is being rolled out.
//
// The record is written first, and the serial number tells which copy is newer. A revision keeps
// its last record when another rollout starts, which saves a write.

// Record is what a revision stores about rollouts. Each part is the value of an annotation.
type Record struct {
	// Rollout is the copy of status.rollout. If it is empty, there is nothing to store.
	Rollout string
	// Timeline never causes a write, but goes along when Rollout changes. If it is empty, the revision keeps
	// the one that it has.
	Timeline string
}

// RecordOf returns what a revision stores.
func RecordOf(revision metav1.Object) Record {
	annotations := revision.GetAnnotations()
	return Record{annotations[v1alpha1.AnnotationRolloutRecord], annotations[v1alpha1.AnnotationRolloutTimeline]}
}

// maxRecordBytes keeps a record well within the 256 KiB of an object's annotations.
const maxRecordBytes = 64 << 10

// Stored is a workload's rollout as it was last written. The zero value means that nothing is
// stored.
type Stored struct {
	// Last is the newer of the two copies, or nil if there is neither. It must not be modified.
	Last *v1alpha1.Rollout
	// Migrated is true if Last was stored in format version 1.
	Migrated bool

	// status and record are the two copies.
	status, record *v1alpha1.Rollout
	// observed is the generation that status describes.
	observed int64
	// marks has what each revision stores, by name. The timelines are decoded only when they are needed.
	marks map[string]Record
}

// Load finds the rollout in a workload's status and on its revisions.
func Load[R metav1.Object](status *v1alpha1.WorkloadStatus, revisions []R) Stored {
	s := Stored{observed: status.ObservedGeneration, marks: make(map[string]Record, len(revisions))}
	s.status, s.Migrated = Migrate(status)
	for _, revision := range revisions {
		s.marks[revision.GetName()] = RecordOf(revision)
		r := recordOn(revision)
		if r != nil && (s.record == nil || newer(r, s.record)) {
			s.record = r
		}
	}
	s.Last = s.status
	switch {
	case s.record == nil:
	case s.status == nil, s.status.Provisional:
		s.Last = s.record
	case s.status.Serial == 0:
		// Status was last written by a version of Tack that keeps no record, so the record is
		// stale.
	case s.record.Serial > s.status.Serial:
		s.Last = s.record.DeepCopy()
		if s.Last.Members == nil {
			s.Last.Members = s.status.Members
		}
		// The timeline was written with the record, so its waits are newer than those in status too.
		if t := latestOf(s.storedTimelines(), s.Last.Revision); t != nil && t.Outcome == Running {
			s.Last.Waits = t.Waits
		}
	}
	return s
}

// newer orders two records by serial, and then by name so that the result is deterministic.
func newer(a, b *v1alpha1.Rollout) bool {
	return a.Serial > b.Serial || (a.Serial == b.Serial && a.Revision > b.Revision)
}

// Restored reports whether the rollout is known only from its record.
func (s Stored) Restored() bool { return s.Last != nil && s.Last == s.record }

func (s Stored) serial() int64 {
	if s.Last == nil {
		return 0
	}
	return s.Last.Serial
}

// Recorded reports whether any revision has a record.
func (s Stored) Recorded() bool { return s.record != nil }

// NeedsDryRun reports whether the API server has yet to accept a pod of the spec's template. Match
// names the existing revision of that template, or is empty.
func (s Stored) NeedsDryRun(match string) bool {
	return s.Last == nil || s.Last.Revision != match || s.Last.DryRunPending
}

var recordedPhases = []v1alpha1.RolloutPhase{
	v1alpha1.RolloutProgressing, v1alpha1.RolloutPaused, v1alpha1.RolloutAborted, v1alpha1.RolloutComplete,
}

// recordOn returns the record on a revision. It returns nil if there is none, or if the record is
// damaged or was copied from another revision.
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
	r.Waits = nil
	r.Reason, r.LastRequestError = text.Clean(r.Reason, maxErrorBytes), text.Clean(r.LastRequestError, maxErrorBytes)
	return r
}

// seal sets the serial of the next rollout, and returns its record. The serial increases only when
// the record changes.
func (s Stored) seal(next *v1alpha1.Rollout, keepMembers bool) string {
	if next.Provisional {
		return ""
	}
	var latest int64
	if s.record != nil {
		latest = s.record.Serial
	}
	if s.Last != nil {
		next.Serial = s.serial()
	}
	// Status has no serial if the installed CRD is from an earlier version of Tack, because the API
	// server then prunes the field.
	if next.Serial == 0 && s.record != nil {
		next.Serial = latest
		if record := encode(next, keepMembers); record == encode(s.record, keepMembers) {
			return record
		}
		next.Serial = 0
	}
	// The record must win in Load, even against another revision's record with the same serial.
	isLatest := s.record != nil && next.Serial == latest && s.record.Revision == next.Revision
	outranks := next.Serial > latest || isLatest
	record := encode(next, keepMembers)
	if !outranks || record != encode(s.Last, keepMembers) {
		next.Serial = max(next.Serial, latest) + 1
		record = encode(next, keepMembers)
	}
	return record
}

// encode returns a rollout's record. The record leaves out what every reconcile computes anew, so a
// running rollout rewrites it only for events such as a pause, an abort or completion.
func encode(rollout *v1alpha1.Rollout, keepMembers bool) string {
	r := *rollout
	r.Waits = nil
	if r.Phase == v1alpha1.RolloutProgressing || r.Phase == v1alpha1.RolloutHolding || Control(r.Cause).pauses() {
		r.Phase, r.Cause, r.Reason = v1alpha1.RolloutProgressing, v1alpha1.CauseUpdating, ""
	}
	r.PolicyCleared = false // Without it, the policies are only asked once more.
	if !keepMembers {
		r.Members = nil
	}
	for {
		data, _ := json.Marshal(&r) // The type holds nothing that cannot be encoded.
		switch {
		case len(data) <= maxRecordBytes:
			return string(data)
		case r.Members != nil:
			// After a restore without this list, members are recreated on the stable revision.
			r.Members = nil
		case len(r.LostNodes) > 0:
			// After a restore, the lost nodes that still exist are detected again.
			r.LostNodes = r.LostNodes[:len(r.LostNodes)/2]
		default:
			return string(data)
		}
	}
}

// RecordWithoutPreparations returns a revision's record without its preparations, and whether it had any.
func RecordWithoutPreparations(revision metav1.Object) (_ Record, had bool) {
	r := recordOn(revision)
	if r == nil || len(r.Preparations) == 0 {
		return Record{}, false
	}
	r.Preparations, r.Definitions = nil, nil
	return Record{Rollout: encode(r, true)}, true
}

// IsMarked reports whether a revision already has the record, or the record is empty.
func IsMarked(revision metav1.Object, record Record) bool {
	return record.Rollout == "" || RecordOf(revision).Rollout == record.Rollout
}

// Mark puts a record on a revision.
func Mark(revision metav1.Object, record Record) {
	mark := labels.Set{v1alpha1.AnnotationRolloutRecord: record.Rollout}
	if record.Timeline != "" {
		mark[v1alpha1.AnnotationRolloutTimeline] = record.Timeline
	}
	revision.SetAnnotations(labels.Merge(revision.GetAnnotations(), mark))
}

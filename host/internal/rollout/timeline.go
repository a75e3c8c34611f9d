package rollout

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/util/text"
)

// A revision has the timelines of its own rollouts in an annotation, which is written together with the record.
// Every start, request and end changes the record, so a timeline needs no write of its own, and no crash can
// lose or repeat one of those.
//
// Only the revision that is being rolled out is ever written. So it also keeps the final timeline of a rollout
// that it has cut short. Of two copies of a timeline, the one that was written later wins.

const (
	// maxTimelines and maxTimelineBytes bound the annotation. The oldest timelines are dropped first.
	maxTimelines     = 10
	maxTimelineBytes = 32 << 10
	// maxRequests bounds the requests in one timeline.
	maxRequests = 32

	maxChangeCauseBytes = 512
	maxNameBytes        = 256
)

// Outcome is how a rollout has ended.
type Outcome string

// The outcomes.
const (
	Running   Outcome = "Running"
	Completed Outcome = "Completed"
	Aborted   Outcome = "Aborted"
	// Superseded means that the template changed again before the rollout ended.
	Superseded Outcome = "Superseded"
	// Initial marks the template that the workload was created or adopted with, which needed no rollout.
	Initial Outcome = "Initial"
)

// Timeline is what happened in one rollout. This is a stored format: later releases must read it.
type Timeline struct {
	// Number counts the workload's rollouts. A retry is a new rollout.
	Number   int64  `json:"number"`
	Revision string `json:"revision"`
	// Rollback is true if the rollout went back to the stable revision.
	Rollback    bool        `json:"rollback,omitempty"`
	ChangeCause string      `json:"changeCause,omitempty"`
	Started     metav1.Time `json:"started,omitzero"`
	// Ended is zero while the rollout runs, and if the time is not known.
	Ended   metav1.Time `json:"ended,omitzero"`
	Outcome Outcome     `json:"outcome"`
	// Reason says why the rollout was aborted.
	Reason string                 `json:"reason,omitempty"`
	Waits  []v1alpha1.RolloutWait `json:"waits,omitempty"`
	// Requests are those that were carried out, oldest first, and OmittedRequests counts any that did not fit.
	Requests        []Request `json:"requests,omitempty"`
	OmittedRequests int       `json:"omittedRequests,omitempty"`
}

// Request is something that a user has asked of a rollout.
type Request struct {
	Time  metav1.Time          `json:"time"`
	Verb  v1alpha1.RolloutVerb `json:"verb"`
	Force bool                 `json:"force,omitempty"`
	// By is empty if the request gave no name.
	By string `json:"by,omitempty"`
}

// timelineAnnotation is the value of v1alpha1.AnnotationRolloutTimeline.
type timelineAnnotation struct {
	// Serial is that of the record that it was written with.
	Serial   int64      `json:"serial"`
	Rollouts []Timeline `json:"rollouts"`
}

// outcomeOf returns where a rollout stands. Replacing pods that have strayed from the stable revision is no
// rollout, whatever the phase says.
func outcomeOf(r *v1alpha1.Rollout) Outcome {
	switch {
	case r.Phase == v1alpha1.RolloutAborted:
		return Aborted
	case r.Phase != v1alpha1.RolloutComplete && (r.Revision != r.StableRevision || r.Reverting):
		return Running
	}
	return Completed
}

// storedTimelines returns the latest copy of each timeline on the revisions, oldest rollout first. It skips an
// annotation that is damaged, or that was copied from another revision.
func (s Stored) storedTimelines() []Timeline {
	var annotations []timelineAnnotation
	for _, name := range slices.Sorted(maps.Keys(s.marks)) {
		var a timelineAnnotation
		if json.Unmarshal([]byte(s.marks[name].Timeline), &a) == nil && latestOf(a.Rollouts, name) != nil {
			annotations = append(annotations, a)
		}
	}
	slices.SortStableFunc(annotations, func(a, b timelineAnnotation) int { return cmp.Compare(a.Serial, b.Serial) })
	byNumber := map[int64]Timeline{}
	for _, a := range annotations {
		for _, t := range a.Rollouts {
			byNumber[t.Number] = t
		}
	}
	return slices.SortedFunc(maps.Values(byNumber), func(a, b Timeline) int { return cmp.Compare(a.Number, b.Number) })
}

// latestOf returns the last of the timelines if it is of that revision, and otherwise nil.
func latestOf(all []Timeline, revision string) *Timeline {
	if len(all) == 0 || all[len(all)-1].Revision != revision {
		return nil
	}
	return &all[len(all)-1]
}

// appendTimeline gives a timeline the next number, and adds it.
func appendTimeline(all []Timeline, t Timeline) []Timeline {
	t.Number = 1
	if len(all) > 0 {
		t.Number += all[len(all)-1].Number
	}
	return append(all, t)
}

// Timelines returns the rollouts that are still known, oldest first. A running rollout has the waits that are in
// status.
func (s Stored) Timelines() []Timeline {
	all, last := s.storedTimelines(), s.Last
	if last == nil {
		return all
	}
	outcome := outcomeOf(last)
	if latestOf(all, last.Revision) == nil && outcome != Completed {
		// The rollout began under a version of Tack that kept no timeline, or its revision was deleted.
		t := Timeline{Revision: last.Revision, Rollback: last.Reverting, Outcome: outcome}
		if last.Started != nil {
			t.Started = *last.Started
		}
		if outcome == Aborted {
			t.Reason = text.Clean(last.Reason, maxWaitReasonBytes)
		}
		all = appendTimeline(all, t)
	}
	current := latestOf(all, last.Revision)
	for i := range all {
		switch t := &all[i]; {
		case t.Outcome != Running:
		case t != current:
			// The copy that told how it ended was deleted with its revision.
			t.Outcome, t.Waits = Superseded, withoutOngoing(t.Waits)
		case len(last.Waits) > 0:
			t.Waits = slices.Clone(last.Waits)
		case last.Phase != v1alpha1.RolloutPaused:
			// Only the end of a pause rewrites the record, so any other wait may have ended long ago.
			t.Waits = withoutOngoing(t.Waits)
		}
	}
	return all
}

func withoutOngoing(list []v1alpha1.RolloutWait) []v1alpha1.RolloutWait {
	if ongoing(list) != nil {
		return list[:len(list)-1]
	}
	return list
}

// encodeTimelines returns the annotation for the revision of r, which is the rollout at the end of this
// reconcile. It returns "" if the annotation has nothing to gain.
func (m *Machine) encodeTimelines(r *v1alpha1.Rollout, waits []v1alpha1.RolloutWait) string {
	all := m.timelinesWithCurrent(r)
	t := latestOf(all, r.Revision)
	if t == nil {
		return ""
	}
	if outcome := outcomeOf(r); t.Outcome == Running || outcome == Running {
		t.Outcome, t.Waits, t.Ended = outcome, waits, metav1.Time{}
		if outcome != Running {
			t.Ended = *m.timestamp()
		}
		if outcome == Aborted {
			t.Reason = text.Clean(r.Reason, maxWaitReasonBytes)
		}
		// Users often set the annotation just after they have changed the template.
		t.ChangeCause = cmp.Or(m.changeCause(), t.ChangeCause)
	}
	if request := m.obeyed; request != nil {
		t.add(Request{*m.timestamp(), request.Verb, request.Force, text.Clean(request.By, maxNameBytes)})
	}

	var kept []Timeline
	for i := range all {
		cutShort := (all[i].Outcome == Superseded || all[i].Outcome == Aborted) && i+1 < len(all) &&
			all[i+1].Revision == r.Revision
		if all[i].Revision == r.Revision || cutShort || m.spec.DropsRevisions {
			kept = append(kept, all[i])
		}
	}
	return timelineAnnotation{r.Serial, kept[max(len(kept)-maxTimelines, 0):]}.encode()
}

// timelinesWithCurrent returns the timelines, with one begun for r if r is a new rollout.
func (m *Machine) timelinesWithCurrent(r *v1alpha1.Rollout) []Timeline {
	all, now := m.stored.Timelines(), *m.timestamp()
	var previous *Timeline
	if last := m.stored.Last; last != nil {
		previous = latestOf(all, last.Revision)
	}
	switch {
	case m.restarted:
		if previous != nil && previous.Outcome == Running {
			previous.Outcome, previous.Ended, previous.Waits = Superseded, now, endWait(previous.Waits, m.now)
		}
		return appendTimeline(all, Timeline{Revision: r.Revision, Rollback: m.reverted, Started: now, Outcome: Running})
	case previous != nil && (previous.Outcome == Running || previous.Outcome == Aborted):
		// See Spec.Amends.
		previous.Revision = r.Revision
	case previous == nil && outcomeOf(r) == Running:
		return appendTimeline(all, Timeline{Revision: r.Revision, Started: *cmp.Or(r.Started, &now), Outcome: Running})
	case len(all) == 0 && (m.stored.Last == nil || m.stored.Last.Provisional):
		return appendTimeline(nil,
			Timeline{Revision: r.Revision, ChangeCause: m.changeCause(), Started: now, Outcome: Initial})
	}
	return all
}

// changeCause returns why the rollout's template was applied, or "" if the spec does not say.
func (m *Machine) changeCause() string {
	if m.spec.Superseded {
		return ""
	}
	return text.Clean(m.spec.ChangeCause, maxChangeCauseBytes)
}

// add notes a request. If there are too many, it omits the middle one of the pauses and resumes, or else of all.
func (t *Timeline) add(request Request) {
	t.Requests = append(t.Requests, request)
	if len(t.Requests) <= maxRequests {
		return
	}
	var minor []int
	for i, r := range t.Requests {
		if r.Verb == v1alpha1.VerbPause || r.Verb == v1alpha1.VerbResume {
			minor = append(minor, i)
		}
	}
	omit := len(t.Requests) / 2
	if len(minor) > 0 {
		omit = minor[len(minor)/2]
	}
	t.Requests = slices.Delete(t.Requests, omit, omit+1)
	t.OmittedRequests++
}

// encode drops the oldest timelines until the annotation fits, and at last the reasons of the newest one's waits.
func (a timelineAnnotation) encode() string {
	for {
		var data strings.Builder
		encoder := json.NewEncoder(&data)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(a) // The type holds nothing that cannot be encoded.
		waits := a.Rollouts[0].Waits
		switch {
		case data.Len() <= maxTimelineBytes:
			return strings.TrimSpace(data.String())
		case len(a.Rollouts) > 1:
			a.Rollouts = a.Rollouts[1:]
		case slices.ContainsFunc(waits, func(w v1alpha1.RolloutWait) bool { return w.Reason != "" }):
			a.Rollouts[0].Waits = slices.Clone(waits) // Status shares the list.
			for i := range waits {
				a.Rollouts[0].Waits[i].Reason = ""
			}
		default:
			// Only a timeline that someone has edited can be this large.
			return ""
		}
	}
}

// Package rollout is the state machine of a rollout, for every kind of workload.
// Nothing else changes a v1alpha1.Rollout.
//
// One reconcile takes a Machine through these steps:
//
//  1. Load finds the rollout in status, or in the record on a revision.
//  2. Open applies the spec, and any request from a person.
//  3. Hear applies the ruling of the judges.
//  4. Allow says how many members may move, and Settle names the phase.
//  5. Close returns the rollout and its record, which are stored in that order:
//     the record, then status, and only then what they allow.
//
// The package has no client, no clock and no plugins. Package strategy asks those.
package rollout

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/alarm"
)

// Spec is what a workload asks of its rollout.
type Spec struct {
	// Revision names the spec's template.
	Revision string
	// Superseded says that Revision is the last rollout's instead. See Stored.CarriesOn.
	Superseded bool
	// Amends says that Revision differs from the last rollout's in nothing that any
	// member runs. The rollout then goes on under the new name.
	Amends bool
	// DryRun is the result of creating one of the template's pods in a dry run. Nil means that the
	// dry run succeeded or was not needed.
	DryRun DryRunResult
	// Control is the setting that keeps Tack from replacing pods, if one is on.
	Control Control
	// Canary says that a new revision starts with a canary.
	Canary bool
	// Daemon says that the members are nodes, which a revision can take down.
	Daemon bool
	// Request is the value of the rollout-request annotation.
	Request string

	// Baseline is the stable revision to assume if none is on record, as after
	// adopting older members. Empty means Revision.
	Baseline string
	// Left, if set, reports whether there are members and none runs a revision.
	Left func(revision string) bool
	// Provisional says that there is no pod. If there has never been one either, no
	// revision deserves to be stable more than the spec's does.
	Provisional bool
}

// DryRunResult says why a dry run did not succeed. After a success, both methods return "".
type DryRunResult interface {
	// Invalid returns the API server's reason for rejecting the object.
	Invalid() string
	// Failure returns why the API server gave no verdict, as when a webhook is down.
	Failure() string
}

// Wait is a cause and the text that explains it. The zero value is none.
type Wait struct {
	Cause  v1alpha1.RolloutCause
	Reason string
}

// Ruling is the strictest answer of all the judges.
type Ruling struct {
	Verdict abi.Verdict
	// Target is the smallest that any judge gave.
	Target *int
	// Wait is that of the judge who prevailed.
	Wait
}

// Machine is a rollout for the length of one reconcile.
type Machine struct {
	state  v1alpha1.Rollout
	stored Stored
	spec   Spec
	now    time.Time
	alarm  alarm.Alarm

	// dryRunHold is why the template's dry run holds the rollout. It has no cause after a success.
	dryRunHold Wait
	// restarted is true once this reconcile has begun the rollout anew.
	restarted bool
	// promotion is a request to promote that has yet to be decided.
	promotion *v1alpha1.RolloutRequest
	// watching is true if waiting can outweigh the losses that count.
	watching bool
}

// Open brings the stored rollout up to date with the spec and its request.
func Open(stored Stored, spec Spec, now time.Time) *Machine {
	m := &Machine{stored: stored, spec: spec, now: now, dryRunHold: holdForDryRun(spec.DryRun)}
	m.carryOver()
	switch r := &m.state; {
	case r.Revision == spec.Revision:
	case spec.Amends && spec.Revision != r.StableRevision:
		if r.StableRevision == r.Revision {
			r.StableRevision = spec.Revision
		}
		r.Revision = spec.Revision
	default:
		m.restart()
	}
	if !spec.Superseded {
		m.state.DryRunPending = m.dryRunHold.Cause != ""
	}
	m.liftLapsedPause()
	m.obeyRequest()
	return m
}

// carryOver starts from the stored rollout, or else from what the members run.
func (m *Machine) carryOver() {
	last := m.stored.Last
	if last != nil && !last.Provisional && !m.recordIsOutdated() {
		m.state = *last.DeepCopy()
		m.state.Members = nil
		return
	}
	stable := cmp.Or(m.spec.Baseline, m.spec.Revision)
	m.state = v1alpha1.Rollout{
		Revision: stable, StableRevision: stable, Phase: v1alpha1.RolloutComplete, Provisional: m.spec.Provisional,
	}
	if last != nil {
		m.state.LastRequest, m.state.LastRequestError = last.LastRequest, last.LastRequestError
	}
}

// recordIsOutdated reports whether every member has left the revision that the record
// calls complete, for one that is not the spec's either. Another controller must have
// had the workload since.
func (m *Machine) recordIsOutdated() bool {
	last := m.stored.Last
	return m.stored.Restored() && last.Phase == v1alpha1.RolloutComplete &&
		cmp.Or(m.spec.Baseline, m.spec.Revision) != m.spec.Revision &&
		m.spec.Left != nil && m.spec.Left(last.StableRevision)
}

// restart begins the rollout of the spec's revision with a clean slate.
func (m *Machine) restart() {
	last := m.state
	reverting := m.spec.Revision == last.StableRevision
	suspects := m.suspectsAfter(m.spec.Revision)
	m.state = v1alpha1.Rollout{
		Revision: m.spec.Revision, StableRevision: last.StableRevision, Started: m.timestamp(),
		Reverting: reverting, Canary: m.spec.Canary && !reverting, SuspectRevisions: suspects,
		LastRequest: last.LastRequest, LastRequestError: last.LastRequestError,
	}
	if last.Revision == m.spec.Revision {
		m.state.DryRunPending, m.state.LostNodes = last.DryRunPending, last.LostNodes
		m.waiveLosses()
	}
	m.proceed()
	m.restarted = true
}

// liftLapsedPause ends a pause whose cause is in the spec. Allow pauses the rollout
// again if a control is still on.
func (m *Machine) liftLapsedPause() {
	r := &m.state
	if Control(r.Cause).pauses() {
		m.proceed()
	}
	if r.Canary && !m.spec.Canary {
		// The canary's own pause goes with it, as no switch could end that any more.
		r.Canary = false
		if m.Paused() && r.Cause == v1alpha1.CauseCanary {
			m.Resume()
		}
	}
}

func (m *Machine) set(phase v1alpha1.RolloutPhase, why Wait) {
	m.state.Phase, m.state.Cause, m.state.Reason = phase, why.Cause, why.Reason
}

func (m *Machine) proceed() { m.set(v1alpha1.RolloutProgressing, Wait{Cause: v1alpha1.CauseUpdating}) }

func (m *Machine) abort(why Wait) {
	m.state.Canary = false
	m.set(v1alpha1.RolloutAborted, why)
}

func (m *Machine) complete() {
	r := &m.state
	if m.spec.Daemon && r.Phase != v1alpha1.RolloutComplete && !r.Reverting {
		r.WatchNodesUntil = &metav1.Time{Time: m.timestamp().Add(LossWindow)}
		if m.Unproven() {
			r.PreviousRevision = r.StableRevision
		}
	}
	// The suspects stay, as a node that is down may have a pod that the cache has yet to show.
	r.StableRevision = r.Revision
	r.Promoted, r.Reverting, r.Canary = false, false, false
	m.set(v1alpha1.RolloutComplete, Wait{})
}

// Resume records that a person wants a running rollout to go on, whether or not
// it is paused yet.
func (m *Machine) Resume() {
	m.state.ResumedAt = m.timestamp()
	m.waiveLosses()
	if m.Paused() {
		m.proceed()
	}
}

// NoteReplicas stops the rollout's clock while the workload has no replicas, and
// starts it again from zero when it has. It reports whether it did either, as the
// judges must then start again too.
func (m *Machine) NoteReplicas(present bool) (changed bool) {
	r := &m.state
	if !m.Unproven() || m.Aborted() || present == (r.Started != nil) {
		return false
	}
	r.Started = nil
	if present {
		r.Started = m.timestamp()
	}
	return true
}

// Hear pauses or aborts the rollout if the judges say so, and ends a canary of that
// size if they all let it grow. Heard is false if one of them gave no answer.
func (m *Machine) Hear(ruling Ruling, canarySize int, heard bool) {
	switch {
	case ruling.Verdict == abi.VerdictAbort:
		m.abort(ruling.Wait)
	case m.Paused():
	case ruling.Verdict == abi.VerdictPause:
		m.set(v1alpha1.RolloutPaused, ruling.Wait)
	case ruling.Verdict == abi.VerdictProceed && heard && m.dryRunHold.Cause == "":
		allowsMore := ruling.Target == nil || *ruling.Target > canarySize
		if m.state.Promoted || (allowsMore && len(m.CountedLosses()) == 0) {
			m.state.Canary = false
		}
	}
}

// timestamp is now as status will store it, so that storing changes no request.
func (m *Machine) timestamp() *metav1.Time { return &metav1.Time{Time: m.now.Truncate(time.Second)} }

// Target is the revision that members are being moved to: the stable one after an
// abort, and else the spec's.
func (m *Machine) Target() string {
	if m.Aborted() {
		return m.state.StableRevision
	}
	return m.state.Revision
}

// Stable is the last revision that was rolled out in full.
func (m *Machine) Stable() string { return m.state.StableRevision }

// Unproven reports whether the spec's revision has yet to become the stable one.
func (m *Machine) Unproven() bool { return m.state.Revision != m.state.StableRevision }

// Judged reports whether the judges have a say.
func (m *Machine) Judged() bool {
	return m.Unproven() && !m.state.Promoted && !m.Aborted() && !m.Control().manual()
}

// Aborted reports whether the rollout is aborted.
func (m *Machine) Aborted() bool { return m.state.Phase == v1alpha1.RolloutAborted }

// Paused reports whether the rollout waits for a person to resume it.
func (m *Machine) Paused() bool {
	return m.state.Phase == v1alpha1.RolloutPaused && !Control(m.state.Cause).pauses()
}

// InCanary reports whether the revision has yet to pass its canary.
func (m *Machine) InCanary() bool { return m.state.Canary }

// RollingBack reports whether members are on their way to the stable revision.
func (m *Machine) RollingBack() bool { return m.Aborted() || m.state.Reverting }

// Control returns the control that is in effect. None stops a canary.
func (m *Machine) Control() Control {
	if m.state.Canary {
		return ""
	}
	return m.spec.Control
}

// Stopped reports whether the rollout may not give its revision to another member,
// not even to a new one, whatever the strategies say.
func (m *Machine) Stopped() bool {
	return m.Aborted() || m.Paused() || m.Control().pauses() || m.Distrusted()
}

// Distrusted reports whether even a member that was released is better off with the
// stable revision, as the new one may be refused or may take its node down.
func (m *Machine) Distrusted() bool { return m.state.DryRunPending || StoppedByLosses(&m.state) }

// Restarted reports whether this is another rollout than the one in status, so that
// what the plugins have stored there is void.
func (m *Machine) Restarted() bool {
	was, is := m.stored.status, &m.state
	if m.restarted || was == nil {
		return m.restarted || m.stored.Restored()
	}
	return !was.Started.Equal(is.Started) || (was.Revision != is.Revision && !m.spec.Amends)
}

// NewlyAborted reports whether the rollout is aborted and status does not say so.
func (m *Machine) NewlyAborted() bool {
	was := m.stored.status
	return m.Aborted() && (was == nil || was.Phase != v1alpha1.RolloutAborted)
}

// Describe fills in what a strategy is told of the rollout.
func (m *Machine) Describe(w *abi.Workload) {
	w.Revision, w.Rollback = m.Target(), m.RollingBack()
	if t := m.state.Started; t != nil {
		w.RolloutStarted = t.UTC()
	}
	if t := m.state.ResumedAt; t != nil {
		w.ResumedAt = new(t.UTC())
	}
}

// Result is what a reconcile leaves of a rollout.
type Result struct {
	Rollout *v1alpha1.Rollout
	// Record is for the revision that Rollout names, unless it is empty. See Mark.
	Record string
	// Alarm is when the rollout changes even if no object does.
	Alarm alarm.Alarm
}

// Close returns the rollout with its members. With keep set, the record has those too.
func (m *Machine) Close(members map[string][]string, keep bool) Result {
	r := m.state.DeepCopy()
	r.Members = members
	slices.SortFunc(r.LostNodes, func(a, b v1alpha1.LostNode) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.UID, b.UID))
	})
	return Result{Rollout: r, Record: m.stored.seal(r, keep && m.Unproven() && !m.Aborted()), Alarm: m.alarm}
}

// Package rollout is the state machine of a rollout, for every kind of workload. No other package
// changes a v1alpha1.Rollout.
//
// One reconcile takes a Machine through these steps:
//
//  1. Load finds the rollout in status, or in the record on a ControllerRevision.
//  2. Open applies the spec, and any request that a user has made.
//  3. ApplyRuling applies the ruling of the judges.
//  4. Allow says how many members may be updated, and SetPhase sets the phase.
//  5. Close returns the rollout and its record. The controller writes the record first, then
//     status, and only then acts on them.
//
// The package has no client, no clock and no plugins. Package strategy calls the plugins.
package rollout

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/util/requeue"
)

// Spec is what a workload asks of its rollout.
type Spec struct {
	// Revision names the revision of the spec's template.
	Revision string
	// Superseded is true if the API server rejects the spec's template, so that Revision names the
	// last rollout's revision instead. See Stored.KeepsLastRollout.
	Superseded bool
	// Amends is true if Revision differs from the last rollout's revision only in ways that change
	// no member. The same rollout then continues under the new name.
	Amends bool
	// StableAlias, if set, is a new name for the stable revision, as when a RolloutGroup adds a set to
	// its revisions.
	StableAlias string
	// DryRun is the result of creating one of the template's pods in a dry run. Nil means that the
	// dry run succeeded or was not needed.
	DryRun DryRunResult
	// Control is the setting that keeps Tack from replacing pods, if one is on.
	Control Control
	// Canary is true if a new revision starts with a canary.
	Canary bool
	// Daemon is true if the members are nodes, which a bad revision can take down.
	Daemon bool
	// Request is the value of the rollout-request annotation.
	Request string
	// ChangeCause is the value of the change-cause annotation.
	ChangeCause string
	// DropsRevisions is true if a revision is deleted with its last pod, so that the newest revision has to
	// keep the timelines of the earlier ones.
	DropsRevisions bool
	// LastingName is set if a template that returns gets a revision with a new name. It returns a name for a
	// revision that depends only on the template.
	LastingName func(revision string) string
	// Exempt is true if the controller knows that Revision is no news to RolloutPolicies, although it has never
	// been stable under that name.
	Exempt bool
	// Results are those of the stored preparations' attempts.
	Results Results

	// Baseline is the stable revision to assume if none is stored, as after adopting older pods.
	// Empty means Revision.
	Baseline string
	// Left, if set, reports whether the workload has members and none of them runs the revision.
	Left func(revision string) bool
	// Provisional is true if the workload has no pod. Until it has had one, no revision has been
	// tried, so the spec's revision is always treated as the stable one.
	Provisional bool
}

// DryRunResult says why a dry run did not succeed. After a success, both methods return "".
type DryRunResult interface {
	// Invalid returns the API server's reason for rejecting the object.
	Invalid() string
	// Failure returns why the API server gave no verdict, as when a webhook is down.
	Failure() string
}

// Wait is a cause in status.rollout and the text that explains it. The zero value is no cause.
type Wait struct {
	Cause  v1alpha1.RolloutCause
	Reason string
}

// Ruling is the combined answer of all the judges. It has the strictest of their verdicts.
type Ruling struct {
	Verdict abi.Verdict
	// Target is the smallest target that any judge gave, or nil.
	Target *int
	// Wait has the reason of the judge whose answer won.
	Wait
}

// Machine is a rollout for the length of one reconcile.
type Machine struct {
	state   v1alpha1.Rollout
	stored  Stored
	spec    Spec
	now     time.Time
	requeue requeue.Time

	// dryRunHold is why the template's dry run holds the rollout. It has no cause after a success.
	dryRunHold Wait
	// restarted is true if this reconcile has started a new rollout, and reverted if that is a rollback.
	restarted, reverted bool
	// assessed is true once the phase has been worked out anew, rather than carried over.
	assessed bool
	// obeyed is the request that this reconcile has carried out, if any.
	obeyed *v1alpha1.RolloutRequest
	// promotion is a request to promote that is waiting for DecidePromotion.
	promotion *v1alpha1.RolloutRequest
	// watching is true if enough nodes are about to pass to outweigh the counted losses.
	watching bool
	// preparations and definitions are kept apart from state, as no change of rollout affects them.
	preparations []*v1alpha1.Preparation
	definitions  map[string]string
}

// Open returns the Machine for one reconcile, updated from the spec and the user's request.
func Open(stored Stored, spec Spec, now time.Time) *Machine {
	m := &Machine{stored: stored, spec: spec, now: now, dryRunHold: holdForDryRun(spec.DryRun)}
	m.carryOver()
	m.loadPreparations()
	if spec.StableAlias != "" {
		if !m.Unproven() {
			m.state.Revision = spec.StableAlias
		}
		m.state.StableRevision = spec.StableAlias
	}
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

// carryOver starts from the stored rollout. If there is no usable one, it starts from a complete
// rollout of the revision that the members run.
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

// recordIsOutdated reports whether a restored record no longer describes the members: the record
// says that a revision is complete, but the members all run another revision, which is not the
// spec's either. Another controller must have managed the workload since the record was written.
func (m *Machine) recordIsOutdated() bool {
	last := m.stored.Last
	return m.stored.Restored() && last.Phase == v1alpha1.RolloutComplete &&
		cmp.Or(m.spec.Baseline, m.spec.Revision) != m.spec.Revision &&
		m.spec.Left != nil && m.spec.Left(last.StableRevision)
}

// restart begins a new rollout of the spec's revision.
func (m *Machine) restart() {
	last := m.state
	reverting := m.spec.Revision == last.StableRevision
	suspects := m.suspectsAfter(m.spec.Revision)
	m.state = v1alpha1.Rollout{
		Revision: m.spec.Revision, StableRevision: last.StableRevision, Started: m.timestamp(),
		Reverting: reverting, Canary: m.spec.Canary && !reverting, SuspectRevisions: suspects,
		EarlierRevisions: last.EarlierRevisions,
		LastRequest:      last.LastRequest, LastRequestError: last.LastRequestError,
	}
	if last.Revision == m.spec.Revision {
		m.state.DryRunPending, m.state.LostNodes = last.DryRunPending, last.LostNodes
		m.waiveLosses()
	}
	m.proceed()
	m.restarted, m.reverted = true, reverting
}

// liftLapsedPause ends a pause that a setting in the spec caused. Allow pauses the rollout again if
// the setting is still on.
func (m *Machine) liftLapsedPause() {
	r := &m.state
	if Control(r.Cause).pauses() {
		m.proceed()
	}
	if r.Canary && !m.spec.Canary {
		// The canary was removed from the spec. End its pause too, because no setting is left that
		// could end the pause.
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

// complete makes the spec's revision the stable one, and ends the rollout.
func (m *Machine) complete() Allowance {
	r := &m.state
	if m.spec.Daemon && r.Phase != v1alpha1.RolloutComplete && !r.Reverting {
		r.WatchNodesUntil = &metav1.Time{Time: m.timestamp().Add(LossWindow)}
		if m.Unproven() {
			r.PreviousRevision = r.StableRevision
		}
	}
	// Keep the suspects: a node that is down may have a suspect pod that is not in the cache yet.
	r.EarlierRevisions, r.PolicyCleared = m.earlierRevisions(), false
	r.StableRevision = r.Revision
	r.Promoted, r.Reverting, r.Canary = false, false, false
	m.set(v1alpha1.RolloutComplete, Wait{})
	return Allowance{Open: true, Limit: "no rollout is running", settled: true}
}

// Resume records that a user wants the rollout to continue, whether or not it is paused yet.
func (m *Machine) Resume() {
	m.state.ResumedAt = m.timestamp()
	m.waiveLosses()
	if m.Paused() {
		m.proceed()
	}
}

// NoteReplicas stops the rollout's clock while the workload has no replicas, and restarts the clock
// from zero when there are replicas again. It reports whether it did either, because the judges'
// state is then out of date.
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

// ApplyRuling pauses or aborts the rollout if the judges say so. It ends the canary if all judges
// allow more than canarySize members. AllAnswered is false if a judge gave no answer.
func (m *Machine) ApplyRuling(ruling Ruling, canarySize int, allAnswered bool) {
	switch {
	case ruling.Verdict == abi.VerdictAbort:
		m.abort(ruling.Wait)
	case m.Paused():
	case ruling.Verdict == abi.VerdictPause:
		m.set(v1alpha1.RolloutPaused, ruling.Wait)
	case ruling.Verdict == abi.VerdictProceed && allAnswered && m.dryRunHold.Cause == "":
		allowsMore := ruling.Target == nil || *ruling.Target > canarySize
		if m.state.Promoted || (allowsMore && len(m.CountedLosses()) == 0) {
			m.state.Canary = false
		}
	}
}

// timestamp returns the present time with the precision that status stores. Otherwise writing
// status would change the next request to a plugin, and defeat the cache of answers.
func (m *Machine) timestamp() *metav1.Time { return &metav1.Time{Time: m.now.Truncate(time.Second)} }

// Target returns the revision that members are being moved to. That is the spec's revision, or the
// stable revision after an abort.
func (m *Machine) Target() string {
	if m.Aborted() {
		return m.state.StableRevision
	}
	return m.state.Revision
}

// Stable returns the last revision that passed its checks.
func (m *Machine) Stable() string { return m.state.StableRevision }

// Unproven reports whether the spec's revision has yet to become the stable one.
func (m *Machine) Unproven() bool { return m.state.Revision != m.state.StableRevision }

// Judged reports whether the judges must be asked about this rollout.
func (m *Machine) Judged() bool {
	return m.Unproven() && !m.state.Promoted && !m.Aborted() && !m.Control().manual()
}

// Aborted reports whether the rollout is aborted.
func (m *Machine) Aborted() bool { return m.state.Phase == v1alpha1.RolloutAborted }

// Paused reports whether the rollout is waiting for a user to resume it. A pause that a Control
// causes does not count.
func (m *Machine) Paused() bool {
	return m.state.Phase == v1alpha1.RolloutPaused && !Control(m.state.Cause).pauses()
}

// Running reports whether the rollout is under way, and can go on without a user.
func (m *Machine) Running() bool {
	atRest := m.state.Cause == v1alpha1.CausePartition || m.state.Cause == v1alpha1.CauseNoReplicas ||
		m.Control().manual()
	return !atRest && (m.state.Phase == v1alpha1.RolloutProgressing || m.state.Phase == v1alpha1.RolloutHolding)
}

// InCanary reports whether the revision has yet to pass its canary.
func (m *Machine) InCanary() bool { return m.state.Canary }

// RollingBack reports whether members are being returned to the stable revision.
func (m *Machine) RollingBack() bool { return m.Aborted() || m.state.Reverting }

// Control returns the control that is in effect. Controls do not apply during a canary.
func (m *Machine) Control() Control {
	if m.state.Canary {
		return ""
	}
	return m.spec.Control
}

// Stopped reports whether no further member, not even a new one, may get the spec's revision,
// whatever the strategies say.
func (m *Machine) Stopped() bool {
	return m.Aborted() || m.Paused() || m.Control().pauses() || m.Distrusted()
}

// Distrusted reports whether even an approved member should get the stable revision, because the
// API server may reject the new pod or the pod may take its node down.
func (m *Machine) Distrusted() bool { return m.state.DryRunPending || StoppedByLosses(&m.state) }

// Restarted reports whether this is a different rollout from the one in status. The state that
// plugins have stored in status is then out of date.
func (m *Machine) Restarted() bool {
	was, is := m.stored.status, &m.state
	if m.restarted || was == nil {
		return m.restarted || m.stored.Restored()
	}
	return !was.Started.Equal(is.Started) || (was.Revision != is.Revision && !m.spec.Amends)
}

// NewlyAborted reports whether the rollout is aborted and status does not say so yet.
func (m *Machine) NewlyAborted() bool {
	was := m.stored.status
	return m.Aborted() && (was == nil || was.Phase != v1alpha1.RolloutAborted)
}

// Describe fills in the fields of a request that describe the rollout.
func (m *Machine) Describe(w *abi.Workload) {
	w.Revision, w.Rollback = m.Target(), m.RollingBack()
	if t := m.state.Started; t != nil {
		w.RolloutStarted = t.UTC()
	}
	if t := m.state.ResumedAt; t != nil {
		w.ResumedAt = new(t.UTC())
	}
}

// Result is the rollout at the end of a reconcile.
type Result struct {
	Rollout *v1alpha1.Rollout
	// Record must be stored on the revision that Rollout names. See Mark.
	Record Record
	// Requeue is when to requeue the workload, because the rollout may change with no object
	// changing.
	Requeue requeue.Time
}

// Close returns the result, with the members of each revision filled in. If recordMembers is true,
// the record includes the members too.
func (m *Machine) Close(members map[string][]string, recordMembers bool) Result {
	m.refuseInheritedPromotion()
	r := m.state.DeepCopy()
	r.Members = members
	m.storePreparations(r)
	slices.SortFunc(r.LostNodes, func(a, b v1alpha1.LostNode) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.UID, b.UID))
	})
	waits := m.waits()
	r.Waits = nil
	if outcomeOf(r) == Running {
		r.Waits = waits
	}
	record := Record{Rollout: m.stored.seal(r, recordMembers && m.Unproven() && !m.Aborted())}
	if record.Rollout != "" && record.Rollout != m.stored.marks[r.Revision].Rollout {
		record.Timeline = m.encodeTimelines(r, waits)
	}
	return Result{Rollout: r, Record: record, Requeue: m.requeue}
}

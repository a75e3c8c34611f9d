package rollout

import (
	"cmp"
	"fmt"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
)

// Members counts a workload's members.
type Members struct {
	Total int
	// Candidates counts the members that could be updated now.
	Candidates int
	// Begun counts the members that are updated or being updated. Of those, Done counts the
	// available members, and Busy the unavailable members that are not Away.
	Begun, Done, Busy int
	// Away counts a daemon's members whose nodes are not ready. Unavailable leaves those out.
	Away, Unavailable int
}

// Facts is what a controller knows about its members.
type Facts struct {
	Members
	// Empty is true if the workload has no replicas. A UnitedDeployment then still has members, but
	// they have no pods.
	Empty bool
	// Partition is how many members stay on an old revision. An abort ignores it.
	Partition int
	// Partial is true if members keep some old pods because of partitions of their own.
	Partial bool
	// Guarded is true if a plugin or a partition could keep members from being updated.
	Guarded bool
	// UnderPolicy is true if a RolloutPolicy could, whether or not the rollout is promoted.
	UnderPolicy bool
	// Unfinished is true if a member has remaining work that its item does not show.
	Unfinished bool
	// NoWayBack is true if Tack cannot return members to the stable revision.
	NoWayBack bool
	// MaxUnavailable is the budget that lost nodes count against.
	MaxUnavailable int
	// CanarySize is how many members a canary may have.
	CanarySize int
	// Outside counts the nodes that received the revision but are no longer members. They count
	// towards a judge's target.
	Outside int
	// Outgoing counts the old pods that are no longer members, as their successors exist already.
	Outgoing int
	// Stranded counts the pods of suspect revisions on nodes that are not ready.
	Stranded int

	// Delay says what the busy members are waiting for. Shortage says why the other members cannot
	// start, as when there are too few nodes for a canary.
	Delay, Shortage Wait
}

// FewAway reports whether so few of a daemon's nodes are down that the updated nodes are enough to
// show that a revision works.
func FewAway(away, done int) bool { return away*nodesPerLoss <= done }

// finished reports whether no member is left to wait for.
func (m *Machine) finished(f Facts) bool {
	proof := FewAway(f.Away, f.Done) || m.state.Promoted
	return f.Done+f.Away == f.Total && proof && !f.Partial && !f.Unfinished && f.Stranded+f.Outgoing == 0
}

// Allowance is how far a rollout may go in this reconcile.
type Allowance struct {
	// Open is false while the rollout is paused or held as a whole.
	Open bool
	// Room is how many more members the judges, the canary and the partition allow to be updated.
	Room int
	// Rescue is true if stranded pods may be replaced, regardless of the budget and the strategies.
	Rescue bool
	// Limit tells users what keeps Room from being larger.
	Limit string
	// Target is how many members the judges and the canary allow in total, or nil for no limit.
	Target *int

	// settled is true if Allow has already set the phase, so that SetPhase must not.
	settled bool
	// reached is the cause to report once the room is used up.
	reached Wait
}

// Allow applies every limit except the budget, and completes a rollout that is finished. Blocker,
// if set, describes a plugin that blocks the workload. A blocker without a cause is about to
// answer, so the phase stays as it is.
func (m *Machine) Allow(f Facts, ruling Ruling, blocker *Wait) Allowance {
	m.assessed = true
	control := m.Control()
	switch {
	case m.Aborted():
		return m.allowAbort(f, ruling)
	case m.Paused():
		return Allowance{Limit: "the rollout is paused", settled: true}
	case m.lossesStop(f):
		m.revokeStability()
		return m.stop(v1alpha1.RolloutHolding, m.lossWait(f))
	case !m.Unproven() && (m.finished(f) || m.idle(f)):
		return m.complete()
	case control.pauses() && m.withholds(f):
		return m.stop(v1alpha1.RolloutPaused, control.wait())
	case f.Empty && m.needsEvidence(f):
		return m.stop(m.state.Phase, Wait{v1alpha1.CauseNoReplicas,
			"there are no replicas, so the new revision is tried when there are some again"})
	}

	a := m.allowStep(f, ruling, blocker)
	// A rollback replaces stranded pods even while a plugin or a webhook blocks it. The nodes may
	// need the good pod in order to recover, and the plugin or the webhook may need the nodes.
	a.Rescue = !control.pauses() && !control.manual() && (m.state.Reverting || (a.Open && a.Target == nil))
	return a
}

// allowStep is Allow for a rollout that is running.
func (m *Machine) allowStep(f Facts, ruling Ruling, blocker *Wait) Allowance {
	target := m.target(f, ruling)
	control := m.Control()
	switch {
	case blocker != nil:
		return m.Block(*blocker)
	case m.dryRunHold.Cause != "":
		return m.stop(v1alpha1.RolloutHolding, m.dryRunHold)
	case ruling.Verdict == abi.VerdictHold:
		m.set(v1alpha1.RolloutHolding, ruling.Wait)
		return Allowance{Limit: "a judge holds the rollout", settled: true}
	case m.finished(f) && target == nil && f.Done == 0 && m.needsEvidence(f):
		reason := "no node is eligible for the new template, so nothing can show that it works; change the template"
		if !f.UnderPolicy {
			reason += ", or promote it"
		}
		return m.stop(v1alpha1.RolloutHolding, Wait{v1alpha1.CauseUnproven, reason})
	case m.finished(f) && target == nil:
		return m.complete()
	case control.manual():
		return m.followManual(f, control)
	}

	a := Allowance{Open: true, Target: target, Limit: "every member is updated or being updated"}
	limit := max(f.Total-f.Partition, 0)
	// A target can also hold a rollout whose members are all updated, as during a last soak.
	allUpdated := f.Done+f.Away == f.Total && f.Partition == 0 && !f.Partial
	switch {
	case target != nil && (*target < limit || allUpdated):
		limit = min(limit, *target)
		a.Limit = "the judges' target is reached"
		a.reached = ruling.Wait
		if a.reached.Cause == "" {
			a.reached = Wait{v1alpha1.CauseCanary, "the canary has not passed yet"}
		}
	case f.Partition > 0 || f.Partial:
		a.Limit = "the partition is reached"
		a.reached = Wait{v1alpha1.CausePartition, "the partition is reached; lower it to go on"}
	}
	a.Room = limit - f.Begun
	if control.pauses() && a.Room > 0 {
		a = Allowance{Open: true, Target: target, Limit: control.wait().Reason}
	}
	return a
}

// target returns how many members the judges and the canary allow, or nil for no limit.
func (m *Machine) target(f Facts, ruling Ruling) *int {
	switch {
	case m.state.Canary:
		return new(min(*cmp.Or(ruling.Target, &f.CanarySize), f.CanarySize))
	case ruling.Target != nil:
		return new(max(*ruling.Target-f.Outside, 0))
	}
	return nil
}

// allowAbort is Allow for a rollout that is aborted.
func (m *Machine) allowAbort(f Facts, ruling Ruling) Allowance {
	a := Allowance{settled: true}
	switch control := m.Control(); {
	case f.NoWayBack:
		a.Limit = "the rollout is aborted, and only restoring the template can take it back"
	case ruling.Verdict == abi.VerdictAbort:
		// The judges aborted in this reconcile, so the facts still describe the old target. The
		// rollback starts in the next reconcile.
		a.Limit = "the rollback starts once the abort is stored in status"
	case control != "":
		a.Limit = control.wait().Reason
	default:
		return Allowance{
			Open: true, Rescue: true, Room: f.Total, Limit: "every member is being rolled back", settled: true,
		}
	}
	return a
}

// idle reports whether a rollout that is complete has no reason to start again.
func (m *Machine) idle(f Facts) bool {
	return m.state.Phase == v1alpha1.RolloutComplete && f.Candidates == 0 && !f.Unfinished &&
		f.Stranded+f.Outgoing == 0
}

// withholds reports whether a pausing control is keeping any work from being done.
func (m *Machine) withholds(f Facts) bool {
	waiting := (f.Candidates > 0 && f.Begun < f.Total-f.Partition) || f.Stranded+f.Outgoing > 0
	return waiting || (f.Total == 0 && m.Unproven()) || (m.Control() == Frozen && !m.finished(f))
}

// needsEvidence reports whether the revision may become stable only once one of
// its pods has been available.
func (m *Machine) needsEvidence(f Facts) bool {
	return (m.Judged() && (f.Guarded || m.state.Canary || f.Outside > 0)) || (f.UnderPolicy && m.Unproven())
}

// followManual sets the phase of a rollout whose pods users replace themselves.
func (m *Machine) followManual(f Facts, control Control) Allowance {
	why := control.wait()
	why.Reason = fmt.Sprintf("%s; %s", why.Reason, controls[control].remedy)
	switch {
	case f.Shortage.Cause != "":
		m.set(v1alpha1.RolloutHolding, f.Shortage)
	case f.Begun == f.Total || (control == OnDelete && f.Busy > 0):
		m.set(v1alpha1.RolloutProgressing, Wait{why.Cause, f.summary()})
	default:
		m.set(v1alpha1.RolloutHolding, why)
	}
	return Allowance{Limit: control.wait().Reason, settled: true}
}

func (m *Machine) stop(phase v1alpha1.RolloutPhase, why Wait) Allowance {
	m.set(phase, why)
	return Allowance{Limit: why.Reason, settled: true}
}

// Block holds the rollout for a plugin that fails after Allow was called.
func (m *Machine) Block(blocker Wait) Allowance {
	if blocker.Cause != "" && !m.Aborted() {
		m.set(v1alpha1.RolloutHolding, blocker)
	}
	return Allowance{Limit: "a plugin holds the workload: " + blocker.Reason, settled: true}
}

// Await gives a new reason to a rollout that is updating members. Block alone keeps the reason of the last
// step, which misleads if the wait follows every step and takes seconds.
func (m *Machine) Await(reason string) {
	if m.state.Phase == v1alpha1.RolloutProgressing && m.state.Cause == v1alpha1.CauseUpdating {
		m.state.Reason = reason
	}
}

// holdForDryRun returns why a dry run holds the rollout, or the zero Wait if it does not.
func holdForDryRun(result DryRunResult) Wait {
	switch {
	case result == nil:
	case result.Failure() != "":
		return Wait{v1alpha1.CauseDryRunFailed, "no pod is updated until a dry run succeeds: " + result.Failure()}
	case result.Invalid() != "":
		return Wait{v1alpha1.CauseDryRunRefused, "no pod is updated until the spec is corrected: " + result.Invalid()}
	}
	return Wait{}
}

func (f *Facts) summary() string {
	return fmt.Sprintf("%d of %d updated and available", f.Done, f.Total)
}

// SetPhase sets the phase once the number of approved members is known. Selection is a plugin's
// reason for its answer, and refusal is why admission held a member back. Either may be empty.
func (m *Machine) SetPhase(f Facts, a Allowance, approved int, selection string, refusal Wait) {
	progressing := func(reason string) {
		why := Wait{v1alpha1.CauseUpdating, reason}
		if approved == 0 && f.Delay.Cause != "" {
			why = Wait{f.Delay.Cause, reason + "; " + f.Delay.Reason}
		}
		m.set(v1alpha1.RolloutProgressing, why)
	}
	switch {
	case a.settled:
	case approved > 0 || f.Busy > 0:
		progressing(cmp.Or(selection, f.summary()))
	case refusal.Cause == v1alpha1.CauseUpdating:
		// The wait is an ordinary part of a rollout, and ends by itself.
		progressing(refusal.Reason)
	case refusal.Cause != "":
		m.set(v1alpha1.RolloutHolding, refusal)
	case f.Shortage.Cause != "" && f.Candidates == 0:
		m.set(v1alpha1.RolloutHolding, f.Shortage)
	case a.Room <= 0 && a.reached.Cause != "":
		m.set(v1alpha1.RolloutHolding, a.reached)
	case selection != "":
		m.set(v1alpha1.RolloutHolding, Wait{v1alpha1.CauseNothingSelected, selection})
	case f.Away > 0 && f.Done+f.Away == f.Total:
		reason := fmt.Sprintf("waiting for the %d of %d nodes that are not ready", f.Away, f.Total)
		if f.Stranded > 0 && !a.Rescue {
			reason += "; promote the rollout to replace the pods that may have taken them down"
		}
		m.set(v1alpha1.RolloutProgressing, Wait{v1alpha1.CauseNodesNotReady, reason})
	case f.Unavailable == 0:
		progressing(f.summary())
	default:
		progressing(fmt.Sprintf("waiting for %d of %d to become available", f.Unavailable, f.Total))
	}
}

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
	// Candidates could be updated now.
	Candidates int
	// Taken are updated or on their way. Done are those that are also available, and
	// Busy those that are not, unless they are away.
	Taken, Done, Busy int
	// Away are a daemon's members on nodes that are not ready. Unavailable leaves them out.
	Away, Unavailable int
}

// Facts is what a controller knows of its members.
type Facts struct {
	Members
	// Empty says that the workload has no replicas. A UnitedDeployment has members
	// even so, but they have no pods.
	Empty bool
	// Partition is how many members stay on an old revision. An abort ignores it.
	Partition int
	// Partial says that members keep old pods behind partitions of their own.
	Partial bool
	// Guarded says that a plugin or a partition could keep members back.
	Guarded bool
	// Unfinished says that a member has work to do that its item does not show.
	Unfinished bool
	// NoWayBack says that members cannot be returned to the stable revision.
	NoWayBack bool
	// MaxUnavailable is the budget that lost nodes count against.
	MaxUnavailable int
	// CanarySize is how many members a canary may have.
	CanarySize int
	// Outside counts the nodes that have the revision but are no members any more.
	// They count towards a judge's target.
	Outside int
	// Stranded counts the pods of suspect revisions on nodes that are not ready.
	Stranded int

	// Delay says what keeps the busy members. Shortage says why the others cannot start,
	// as when a canary lacks nodes.
	Delay, Shortage Wait
}

// FewAway reports whether so few of a daemon's nodes are down that the others are
// proof enough of a revision.
func FewAway(away, done int) bool { return away*nodesPerLoss <= done }

// finished reports whether no member is left to wait for.
func (m *Machine) finished(f Facts) bool {
	proof := FewAway(f.Away, f.Done) || m.state.Promoted
	return f.Done+f.Away == f.Total && proof && !f.Partial && !f.Unfinished && f.Stranded == 0
}

// Allowance is how far a rollout may go now.
type Allowance struct {
	// Open is false while the rollout is paused or held as a whole.
	Open bool
	// Room is how many more members may be released.
	Room int
	// Rescue says that stranded pods may be replaced, beside the budget and select.
	Rescue bool
	// Limit says, for people, what keeps Room from being larger.
	Limit string
	// Target is how many members the judges and the canary allow in all.
	Target *int

	// settled says that Allow has named the phase.
	settled bool
	// reached is why the rollout holds once the room is used up.
	reached Wait
}

// Allow applies every limit but the budget, and ends a rollout that is finished.
// Blocker, if set, is a plugin that holds the workload. If it has no cause it is
// about to answer, and the phase stays as it is.
func (m *Machine) Allow(f Facts, ruling Ruling, blocker *Wait) Allowance {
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
		m.complete()
		return Allowance{Open: true, Limit: "no rollout is running", settled: true}
	case control.pauses() && m.withholds(f):
		return m.stop(v1alpha1.RolloutPaused, control.wait())
	case f.Empty && m.needsEvidence(f):
		return m.stop(m.state.Phase, Wait{v1alpha1.CauseNoReplicas,
			"there are no replicas, so the new revision is tried when there are some again"})
	}

	a := m.allowStep(f, ruling, blocker)
	// The nodes may need the good pod in order to return, and so may whatever a
	// plugin or a webhook is waiting for.
	a.Rescue = !control.pauses() && !control.manual() && (m.state.Reverting || (a.Open && a.Target == nil))
	return a
}

// allowStep is Allow for a rollout that is running.
func (m *Machine) allowStep(f Facts, ruling Ruling, blocker *Wait) Allowance {
	target := m.target(f, ruling)
	switch control := m.Control(); {
	case blocker != nil:
		return m.Block(*blocker)
	case m.dryRunHold.Cause != "":
		return m.stop(v1alpha1.RolloutHolding, m.dryRunHold)
	case ruling.Verdict == abi.VerdictHold:
		m.set(v1alpha1.RolloutHolding, ruling.Wait)
		return Allowance{Limit: "a judge holds the rollout", settled: true}
	case m.finished(f) && target == nil && f.Done == 0 && m.needsEvidence(f):
		return m.stop(v1alpha1.RolloutHolding, Wait{v1alpha1.CauseUnproven,
			"no node is eligible for the new template, so nothing can show that it works; " +
				"change the template, or promote it"})
	case m.finished(f) && target == nil:
		m.complete()
		return Allowance{Open: true, Limit: "no rollout is running", settled: true}
	case control.manual():
		return m.follow(f, control)
	}

	a := Allowance{Open: true, Target: target, Limit: "every member is updated or on its way"}
	limit := max(f.Total-f.Partition, 0)
	switch {
	case target != nil && (*target < limit || (f.Done+f.Away == f.Total && f.Partition == 0 && !f.Partial)):
		limit = min(limit, *target)
		a.Limit, a.reached = "the judges' target is reached", ruling.Wait
		if a.reached.Cause == "" {
			a.reached = Wait{v1alpha1.CauseCanary, "the canary has not passed yet"}
		}
	case f.Partition > 0 || f.Partial:
		a.Limit = "the partition is reached"
		a.reached = Wait{v1alpha1.CausePartition, "the partition is reached; lower it to go on"}
	}
	a.Room = limit - f.Taken
	if control := m.Control(); control.pauses() && a.Room > 0 {
		a.Room, a.Limit, a.reached = 0, control.wait().Reason, Wait{}
	}
	return a
}

// target returns how many members the judges and the canary allow, if they limit that.
func (m *Machine) target(f Facts, ruling Ruling) *int {
	switch {
	case m.state.Canary:
		return new(min(*cmp.Or(ruling.Target, &f.CanarySize), f.CanarySize))
	case ruling.Target != nil:
		return new(max(*ruling.Target-f.Outside, 0))
	}
	return nil
}

func (m *Machine) allowAbort(f Facts, ruling Ruling) Allowance {
	a := Allowance{settled: true}
	switch control := m.Control(); {
	case f.NoWayBack:
		a.Limit = "the rollout is aborted, and only restoring the template can take it back"
	case ruling.Verdict == abi.VerdictAbort:
		// The facts describe the way forward. The next reconcile has those of the way back.
		a.Limit = "the way back starts once the abort is on record"
	case control != "":
		a.Limit = control.wait().Reason
	default:
		a.Open, a.Rescue, a.Room, a.Limit = true, true, f.Total, "every member is on its way back"
	}
	return a
}

// idle reports whether a rollout that is complete has no reason to start again.
func (m *Machine) idle(f Facts) bool {
	return m.state.Phase == v1alpha1.RolloutComplete && f.Candidates == 0 && !f.Unfinished && f.Stranded == 0
}

// withholds reports whether a control that pauses makes a difference.
func (m *Machine) withholds(f Facts) bool {
	waiting := (f.Candidates > 0 && f.Taken < f.Total-f.Partition) || f.Stranded > 0
	return waiting || (f.Total == 0 && m.Unproven()) || (m.Control() == Frozen && !m.finished(f))
}

// needsEvidence reports whether the revision may become stable only once one of
// its pods has been available.
func (m *Machine) needsEvidence(f Facts) bool {
	return m.Judged() && (f.Guarded || m.state.Canary || f.Outside > 0)
}

// follow names the phase of a rollout whose pods people replace.
func (m *Machine) follow(f Facts, control Control) Allowance {
	why := control.wait()
	why.Reason = fmt.Sprintf("%s; %s", why.Reason, controls[control].remedy)
	switch {
	case f.Shortage.Cause != "":
		m.set(v1alpha1.RolloutHolding, f.Shortage)
	case f.Taken == f.Total || (control == OnDelete && f.Busy > 0):
		m.set(v1alpha1.RolloutProgressing, Wait{why.Cause, f.tally()})
	default:
		m.set(v1alpha1.RolloutHolding, why)
	}
	return Allowance{Limit: control.wait().Reason, settled: true}
}

func (m *Machine) stop(phase v1alpha1.RolloutPhase, why Wait) Allowance {
	m.set(phase, why)
	return Allowance{Limit: why.Reason, settled: true}
}

// Block holds the rollout for a plugin, as Allow does for its blocker.
func (m *Machine) Block(blocker Wait) Allowance {
	if blocker.Cause != "" && !m.Aborted() {
		m.set(v1alpha1.RolloutHolding, blocker)
	}
	return Allowance{Limit: "a plugin holds the workload: " + blocker.Reason, settled: true}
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

func (f *Facts) tally() string { return fmt.Sprintf("%d of %d updated and available", f.Done, f.Total) }

// Settle names the phase once the members to release are known. Selection is what a
// plugin said of its choice, and refusal why that could not be followed, if anything.
func (m *Machine) Settle(f Facts, a Allowance, released int, selection string, refusal Wait) {
	progressing := func(reason string) {
		why := Wait{v1alpha1.CauseUpdating, reason}
		if released == 0 && f.Delay.Cause != "" {
			why = Wait{f.Delay.Cause, reason + "; " + f.Delay.Reason}
		}
		m.set(v1alpha1.RolloutProgressing, why)
	}
	switch {
	case a.settled:
	case released > 0 || f.Busy > 0:
		progressing(cmp.Or(selection, f.tally()))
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
		progressing(f.tally())
	default:
		progressing(fmt.Sprintf("waiting for %d of %d to become available", f.Unavailable, f.Total))
	}
}

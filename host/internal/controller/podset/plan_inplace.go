package podset

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/dryrun"
	"tack.dev/tack/host/internal/kube/inplace"
)

// diffToTarget returns the in-place change that brings a member's pod to the target revision. If the
// API server has refused that change, the refusal is the obstacle.
func (p *Planner) diffToTarget(m *Member) inPlaceDiff {
	if cause := p.lastUpdateRefusal(m).Invalid(); cause != "" {
		return inPlaceDiff{obstacle: cause}
	}
	return p.templateDiff(m)
}

// templateDiff is diffToTarget without regard to what the API server has refused.
func (p *Planner) templateDiff(m *Member) inPlaceDiff {
	pair := revisionPair{RevisionOf(m.Pod), p.Target}
	if p.Target == p.Revision.Name {
		pair.to = ""
	}
	diff, known := p.diffs[pair]
	switch {
	case m.damaged:
		return inPlaceDiff{obstacle: "the record of its last update is damaged"}
	case !known:
		return inPlaceDiff{obstacle: fmt.Sprintf("its revision %q is not stored", pair.from)}
	case p.skipsGracePeriod(m, diff) && !p.inPlaceOnly:
		return inPlaceDiff{obstacle: "it has no readiness gate, so it cannot be given a grace period"}
	}
	return diff
}

// lastUpdateRefusal returns why the last attempt to update a member's pod in place failed, if it did.
func (p *Planner) lastUpdateRefusal(m *Member) dryrun.Refusal {
	if !p.inPlace {
		return dryrun.Refusal{}
	}
	return p.Server.Refusal(updateKey(m.Pod, p.Target))
}

// updatesInPlace reports whether a member's update keeps its pod. A pod that never started is replaced
// if the policy allows: it has no state worth keeping, and may not fit on its node.
func (p *Planner) updatesInPlace(m *Member, diff inPlaceDiff) bool {
	return p.inPlace && !m.Retired && diff.obstacle == "" && (m.Pod.Status.Phase == corev1.PodRunning || p.inPlaceOnly)
}

// skipsGracePeriod reports whether the spec asks for a grace period, but the pod would be changed while
// it still serves because it has no readiness gate.
func (p *Planner) skipsGracePeriod(m *Member, diff inPlaceDiff) bool {
	return p.graceSeconds > 0 && diff.obstacle == "" && diff.change.CannotDrain(m.Pod)
}

// EndInfeasibleResizes selects for replacement the pods whose in-place update to the target cannot finish.
func (p *Planner) EndInfeasibleResizes() {
	for _, m := range p.Desired {
		switch {
		case m.Progress.Phase != inplace.Infeasible || m.Revision != p.Target || m.Terminating():
		case m.refusal.Transient:
			p.ReportObstacle(m, "resized", admission.ObstacleOf(m.refusal))
		case p.inPlaceOnly:
			p.reportNotInPlace(m, m.Progress.Cause)
		case !p.TargetBlocked:
			m.Approved = p.DryRunReplacement(m, p.Target)
		}
	}
}

// CheckUpdatePolicy reports whether the spec allows what a member's update needs. If not, status says why.
func (p *Planner) CheckUpdatePolicy(m *Member) bool {
	if m.Claims.Mismatch != "" {
		p.ReportProblem(m, m.Claims.Mismatch)
		return false
	}
	// A pod whose update the API server has refused stays a candidate. That way the dry run is repeated,
	// and no other pod overtakes this one.
	refused := m.refusal.Cause != "" && p.canonicalRevision(m.Pod) == p.Target
	obstacle := p.templateDiff(m).obstacle
	if p.inPlaceOnly && m.Revision != p.Target && obstacle != "" && !refused {
		p.reportNotInPlace(m, obstacle)
		return false
	}
	return true
}

func (p *Planner) reportNotInPlace(m *Member, cause string) {
	text := fmt.Sprintf("pod %s cannot be updated in place because %s. Change the template or use InPlaceIfPossible",
		m.Name, cause)
	if !slices.Contains(p.Problems, text) {
		p.ReportProblem(m, text)
	}
}

// KeepsPod reports whether a member's update would be made in place.
func (p *Planner) KeepsPod(m *Member) bool {
	inGracePeriod := m.Revision == p.Target && m.Progress.Origin() != ""
	return inGracePeriod || (p.inPlace && p.updatesInPlace(m, p.diffToTarget(m)))
}

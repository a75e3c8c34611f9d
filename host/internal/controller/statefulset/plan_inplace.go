package statefulset

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/kube/dryrun"
)

// diffToTarget returns the in-place change that brings a member's pod to the target revision. If the
// API server has refused that change, the refusal is the obstacle.
func (p *planner) diffToTarget(m *member) inPlaceDiff {
	if cause := p.lastUpdateRefusal(m).Invalid(); cause != "" {
		return inPlaceDiff{obstacle: cause}
	}
	return p.templateDiff(m)
}

// templateDiff is diffToTarget without regard to what the API server has refused.
func (p *planner) templateDiff(m *member) inPlaceDiff {
	pair := revisionPair{revisionOf(m.pod), p.target}
	if p.target == p.revision.Name {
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
func (p *planner) lastUpdateRefusal(m *member) dryrun.Refusal {
	if !p.inPlace {
		return dryrun.Refusal{}
	}
	return p.server.Refusal(updateKey(m.pod, p.target))
}

// updatesInPlace reports whether a member's update keeps its pod. A pod that never started is replaced
// if the policy allows: it has no state worth keeping, and may not fit on its node.
func (p *planner) updatesInPlace(m *member, diff inPlaceDiff) bool {
	return p.inPlace && diff.obstacle == "" && (m.pod.Status.Phase == corev1.PodRunning || p.inPlaceOnly)
}

// skipsGracePeriod reports whether the spec asks for a grace period, but the pod would be changed while
// it still serves because it has no readiness gate.
func (p *planner) skipsGracePeriod(m *member, diff inPlaceDiff) bool {
	return p.graceSeconds > 0 && diff.obstacle == "" && diff.change.CannotDrain(m.pod)
}

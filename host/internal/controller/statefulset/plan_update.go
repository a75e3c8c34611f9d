package statefulset

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// planUpdates decides which pods are updated now. The limits that apply are in budget.go.
func (p *planner) planUpdates(ctx context.Context) error {
	p.endInfeasibleResizes()
	p.planSpecifiedDeletes()
	p.findDelayedUpdates()
	step := p.describeMembers()
	ruling, err := p.strategies.Judge(ctx, forJudges(step))
	if err != nil {
		return err
	}
	progress, err := p.strategies.Advance(ctx, step, ruling)
	if err != nil {
		return err
	}

	// Members that were selected earlier come first. An abort withdraws their selection.
	var selected []*member
	for _, m := range slices.Backward(p.desired) {
		if m.pod != nil && ruling.Verdict == abi.VerdictAbort {
			m.assigned = m.revision
			m.approved = false
		}
		if m.approved && !m.needsReselection {
			selected = append(selected, m)
		}
	}
	for _, name := range progress.Approved {
		m := p.memberNamed(name)
		m.assigned = p.target
		m.needsReselection = false
		// A pod at the end of its grace period needs no new update. The update that it has just continues.
		m.approved = p.needsUpdate(m)
		if m.approved {
			selected = append(selected, m)
		}
	}
	p.cancelUnlessReselected(progress)
	p.limitUnapprovedCreates(progress)
	p.enforceMaxUnavailable(selected)
	return nil
}

// forJudges shows as updated the members that run the target and only wait for their claims. Those use up the
// judges' target. If the judges could not count them, a broken pod could wait for the target while the claims
// wait for that pod.
func forJudges(step strategy.Step) strategy.Step {
	if len(step.Ahead) > 0 {
		ahead := sets.New(step.Ahead...)
		step.Items = slices.Clone(step.Items)
		for i := range step.Items {
			step.Items[i].Updated = step.Items[i].Updated || ahead.Has(step.Items[i].Name)
		}
	}
	return step
}

// describeMembers returns what the strategies need to know about the desired members.
func (p *planner) describeMembers() strategy.Step {
	step := strategy.Step{
		Items: make([]abi.Item, len(p.desired)), Settings: p.priorities, Admission: p.rolloutGate(),
		MayPrepare: p.admitPreparation,
		Facts: rollout.Facts{
			Empty: len(p.desired) == 0, Guarded: p.partition > 0, Delay: p.podWait,
			// An adopted pod can be labelled with the spec's revision although its update is unfinished.
			Unfinished: slices.ContainsFunc(p.desired, (*member).needsRestart),
		},
	}
	for i, m := range p.desired {
		step.Items[i] = p.item(m)
		if m.revision == p.target && p.needsUpdate(m) {
			step.Ahead = append(step.Ahead, m.name) // Only the member's claims have yet to be updated.
		}
	}
	p.setLimits(&step)
	return step
}

// limitUnapprovedCreates applies to a set whose stable revision is gone. It keeps the set from creating
// more pods on the new revision than the judges allow.
func (p *planner) limitUnapprovedCreates(progress strategy.Progress) {
	mayAdvance := !p.strategies.Aborted() && !p.paused
	for _, m := range p.desired {
		if !m.needsApproval {
			continue
		}
		if m.action == create {
			approved := mayAdvance && progress.ApproveCreate()
			if approved {
				continue
			}
			p.reportProblem(m, fmt.Sprintf("pod %s cannot start on the stable revision because %s was deleted. "+
				"It will start when the rollout reaches it; to continue, lift any pause or promote the rollout",
				m.name, p.stable))
		}
		m.assigned = ""
		m.action = keep
	}
}

// endInfeasibleResizes selects for replacement the pods whose in-place update to the target cannot finish.
func (p *planner) endInfeasibleResizes() {
	for _, m := range p.desired {
		switch {
		case m.progress.Phase != inplace.Infeasible || m.revision != p.target || m.terminating():
		case m.refusal.Transient:
			p.reportObstacle(m, "resized", admission.ObstacleOf(m.refusal))
		case p.inPlaceOnly:
			p.reportNotInPlace(m, m.progress.Cause)
		case !p.targetBlocked:
			m.approved = p.dryRunReplacement(m, p.target)
		}
	}
}

// planSpecifiedDeletes deletes the pods that have the specified-delete label, from the highest ordinal
// down and within the budget. It starts no deletion after the first one that must wait. A pod that is
// already waiting for its preDelete hook was counted against the budget when that wait began.
func (p *planner) planSpecifiedDeletes() {
	budget, stopped := p.remainingBudget()-p.countPrepared(), p.paused
	for _, m := range slices.Backward(p.desired) {
		if !m.isSpecifiedForDeletion() || m.action != keep || p.onDelete {
			continue
		}
		begun := m.state == lifecycle.PreparingDelete
		fits := begun || (!stopped && (budget > 0 || !m.inService()))
		allowed := fits && p.dryRunReplacement(m, p.revisionAfterDelete(m))
		if !allowed {
			stopped = true
			continue
		}
		m.action = remove
		if !begun && m.inService() {
			budget--
		}
	}
}

func (m *member) isSpecifiedForDeletion() bool {
	return m.hasLivePod() && metav1.HasLabel(m.pod.ObjectMeta, v1alpha1.LabelSpecifiedDelete)
}

// revisionAfterDelete returns the revision that a member's pod would come back on if it were deleted now.
func (p *planner) revisionAfterDelete(m *member) string {
	switch {
	case p.pinned:
		return m.assigned
	case p.targetBlocked,
		!p.unordered && m.rank < p.partition,
		p.unordered && m.revision == p.stable && p.partition > 0:
		return p.stable
	}
	return p.target
}

// checkUpdatePolicy reports whether the spec allows what a member's update needs. If not, status says why.
func (p *planner) checkUpdatePolicy(m *member) bool {
	if m.storage.mismatch != "" {
		p.reportProblem(m, m.storage.mismatch)
		return false
	}
	// A pod whose update the API server has refused stays a candidate. That way the dry run is repeated,
	// and no other pod overtakes this one.
	refused := m.refusal.Cause != "" && p.canonicalRevision(m.pod) == p.target
	obstacle := p.templateDiff(m).obstacle
	if p.inPlaceOnly && m.revision != p.target && obstacle != "" && !refused {
		p.reportNotInPlace(m, obstacle)
		return false
	}
	return true
}

func (p *planner) reportNotInPlace(m *member, cause string) {
	text := fmt.Sprintf("pod %s cannot be updated in place because %s. Change the template or use InPlaceIfPossible",
		m.name, cause)
	if !slices.Contains(p.problems, text) {
		p.reportProblem(m, text)
	}
}

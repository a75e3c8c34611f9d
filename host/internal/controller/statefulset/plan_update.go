package statefulset

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// planUpdates decides which pods are updated now. The limits that apply are in budget.go.
func (p *planner) planUpdates(ctx context.Context) error {
	p.EndInfeasibleResizes()
	p.planSpecifiedDeletes()
	p.FindDelayedUpdates()
	step := p.describeMembers()
	ruling, err := p.Strategies.Judge(ctx, forJudges(step))
	if err != nil {
		return err
	}
	progress, err := p.Strategies.Advance(ctx, step, ruling)
	if err != nil {
		return err
	}

	// Members that were selected earlier come first. An abort withdraws their selection.
	var selected []*member
	for _, m := range slices.Backward(p.desired) {
		if m.Pod != nil && ruling.Verdict == abi.VerdictAbort {
			m.Assigned = m.Revision
			m.Approved = false
		}
		if m.Approved && !m.NeedsReselection {
			selected = append(selected, m)
		}
	}
	for _, name := range progress.Approved {
		m := p.memberNamed(name)
		m.Assigned = p.Target
		m.NeedsReselection = false
		// A pod at the end of its grace period needs no new update. The update that it has just continues.
		m.Approved = p.NeedsUpdate(m.Member)
		if m.Approved {
			selected = append(selected, m)
		}
	}
	p.CancelUnlessReselected(progress)
	p.updateDeletedPods(progress)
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
		MayPrepare: p.AdmitPreparation,
		Facts: rollout.Facts{
			Empty: len(p.desired) == 0, Guarded: p.Partition > 0, Delay: p.PodWait,
			// An adopted pod can be labelled with the spec's revision although its update is unfinished.
			Unfinished: slices.ContainsFunc(p.desired, (*member).NeedsRestart),
		},
	}
	for i, m := range p.desired {
		step.Items[i] = p.item(m)
		if m.Revision == p.Target && p.NeedsUpdate(m.Member) {
			step.Ahead = append(step.Ahead, m.Name) // Only the member's claims have yet to be updated.
		}
	}
	p.setLimits(&step)
	return step
}

// rolloutGate returns the gate that checks the selected members. It counts the pods that are about to come back.
func (p *planner) rolloutGate() *admission.Gate {
	gate := p.RolloutGate(func(name string) *podset.Member { return p.memberNamed(name).Member })
	for _, m := range p.desired {
		if m.Pod == nil && m.hadPod {
			gate.Charge(m.Name)
		}
	}
	return gate
}

// updateDeletedPods applies to a set under OnDelete whose members a policy pins. It moves the pods that are about
// to be created to the target, as far as the policies permit.
func (p *planner) updateDeletedPods(progress strategy.Progress) {
	if !p.OnDelete || !p.Pinned || p.TargetBlocked {
		return
	}
	for _, m := range p.desired {
		if permitted, _ := progress.Permits(m.Name); permitted && m.Action == podset.Create {
			m.Assigned, m.needsApproval = p.Target, false
		}
	}
}

// limitUnapprovedCreates applies to a set whose stable revision is gone. It keeps the set from creating
// more pods on the new revision than the judges allow.
func (p *planner) limitUnapprovedCreates(progress strategy.Progress) {
	mayAdvance := !p.Strategies.Aborted() && !p.Paused
	for _, m := range p.desired {
		if !m.needsApproval {
			continue
		}
		if m.Action == podset.Create {
			approved := mayAdvance && progress.ApproveCreate(m.Name)
			if approved {
				continue
			}
			p.ReportProblem(m.Member, fmt.Sprintf("pod %s cannot start on the stable revision because %s was deleted. "+
				"It will start when the rollout reaches it; to continue, lift any pause or promote the rollout",
				m.Name, p.Stable))
		}
		m.Assigned = ""
		m.Action = podset.Keep
	}
}

// planSpecifiedDeletes deletes the pods that have the specified-delete label, from the highest ordinal
// down and within the budget. It starts no deletion after the first one that must wait. A pod that is
// already waiting for its preDelete hook was counted against the budget when that wait began.
func (p *planner) planSpecifiedDeletes() {
	budget, stopped := p.remainingBudget()-p.countPrepared(), p.Paused
	for _, m := range slices.Backward(p.desired) {
		if !m.IsSpecifiedForDeletion() || m.Action != podset.Keep || p.OnDelete {
			continue
		}
		begun := m.State == lifecycle.PreparingDelete
		fits := begun || (!stopped && (budget > 0 || !m.InService()))
		allowed := fits && p.DryRunReplacement(m.Member, p.revisionAfterDelete(m))
		if !allowed {
			stopped = true
			continue
		}
		m.Action = podset.Remove
		if !begun && m.InService() {
			budget--
		}
	}
}

// revisionAfterDelete returns the revision that a member's pod would come back on if it were deleted now.
func (p *planner) revisionAfterDelete(m *member) string {
	switch {
	case p.Pinned:
		return m.Assigned
	case p.TargetBlocked,
		!p.Unordered && m.rank < p.Partition,
		p.Unordered && m.Revision == p.Stable && p.Partition > 0:
		return p.Stable
	}
	return p.Target
}

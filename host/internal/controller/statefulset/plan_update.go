package statefulset

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/admission"
	"tack.dev/tack/host/internal/inplace"
	"tack.dev/tack/host/internal/lifecycle"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/strategy"
)

// roll decides which pods are updated now.
func (p *planner) roll(ctx context.Context) error {
	p.endInfeasibleResizes()
	p.deleteAsSpecified()
	p.reopenDelayed()
	step := p.describe()
	ruling, err := p.pass.Judge(ctx, step)
	if err != nil {
		return err
	}
	progress, err := p.pass.Advance(ctx, step, ruling)
	if err != nil {
		return err
	}

	var queue []*member
	for _, m := range slices.Backward(p.slots) {
		if m.pod != nil && ruling.Verdict == abi.VerdictAbort {
			m.assigned, m.released = m.revision, false
		}
		if m.released && !m.unconfirmed {
			queue = append(queue, m)
		}
	}
	for _, name := range progress.Release {
		m := p.slotNamed(name)
		m.assigned, m.unconfirmed = p.target, false
		// One at the end of its grace period has only to go on.
		if m.released = p.due(m); m.released {
			queue = append(queue, m)
		}
	}
	p.withdrawUnconfirmed(progress)
	p.limitUnreleased(progress)
	p.admit(queue)
	return nil
}

// limitUnreleased keeps a set that has lost its stable revision from filling more
// slots with the new one than the judges allow.
func (p *planner) limitUnreleased(progress strategy.Progress) {
	room, open := progress.Room-len(progress.Release), progress.Open && !p.pass.Aborted() && !p.paused
	for _, m := range p.slots {
		switch {
		case !m.unreleased:
		case open && (progress.Target == nil || room > 0) && m.fate == create:
			room--
		default:
			if m.fate == create {
				p.problem(m, fmt.Sprintf("pod %s cannot start on the stable revision, as %s was deleted. "+
					"It waits for the rollout to reach it; to go on, lift any pause or promote the rollout",
					m.name, p.stable))
			}
			m.assigned, m.fate = "", keep
		}
	}
}

// endInfeasibleResizes replaces the pods that cannot have the target's resources.
func (p *planner) endInfeasibleResizes() {
	for _, m := range p.slots {
		switch {
		case m.progress.Phase != inplace.Infeasible || m.revision != p.target || m.terminating():
		case m.refusal.Transient:
			p.passes(m, "resized", admission.ObstacleOf(m.refusal))
		case p.inPlaceOnly:
			p.cannotUpdateInPlace(m, m.progress.Cause)
		case !p.frozen:
			m.released = p.mayReplace(m, p.target)
		}
	}
}

func (p *planner) cannotUpdateInPlace(m *member, cause string) {
	text := fmt.Sprintf("pod %s cannot be updated in place, as %s. Change the template or use InPlaceIfPossible",
		m.name, cause)
	if !slices.Contains(p.problems, text) {
		p.problem(m, text)
	}
}

// deleteAsSpecified removes labelled pods, downward and within the budget. One
// that a hook holds has its share already, and admit has the last word on it.
func (p *planner) deleteAsSpecified() {
	budget, open := p.budget(), !p.paused
	for _, m := range slices.Backward(p.slots) {
		if m.pod == nil || m.terminating() || m.fate != keep || p.onDelete {
			continue
		}
		switch _, specified := m.pod.Labels[v1alpha1.LabelSpecifiedDelete]; {
		case !specified:
		case m.state != lifecycle.PreparingDelete && (!open || (m.inService() && budget == 0)),
			!p.mayReplace(m, p.returnsOn(m)):
			open = false
		default:
			if m.fate = remove; m.state != lifecycle.PreparingDelete && m.inService() {
				budget--
			}
		}
	}
}

// returnsOn returns the revision that a member's pod would come back on, were it deleted now.
func (p *planner) returnsOn(m *member) string {
	switch {
	case p.steered:
		return m.assigned
	case p.frozen, m.rank < p.partition && !p.unordered, m.revision == p.stable && p.partition > 0 && p.unordered:
		return p.stable
	}
	return p.target
}

// budget is how many more pods in service may be taken.
func (p *planner) budget() int {
	ledger := p.ledger()
	return max(ledger.MaxUnavailable-ledger.Spent, 0)
}

func (p *planner) ledger() *strategy.Ledger {
	ledger := &strategy.Ledger{MaxUnavailable: p.updateBudget, Spent: p.omitted}
	for _, m := range p.slots {
		if m.spent() && !p.hasPaid(m) {
			ledger.Spent++
		}
	}
	if p.serial && len(p.surplus) > 0 {
		ledger.Spent = max(ledger.Spent, ledger.MaxUnavailable) // Scaling down comes first.
	}
	return ledger
}

// describe puts the slots and their limits to the strategies.
func (p *planner) describe() strategy.Step {
	stableServes := slices.ContainsFunc(p.slots, func(m *member) bool { return m.revision == p.stable && m.serving })
	step := strategy.Step{
		Items: make([]abi.Item, len(p.slots)), Budget: p.budget(), Ledger: p.ledger(), Settings: p.priorities,
		Admission: p.gate(),
		// Under OrderedReady one broken pod stops everything, so it cannot wait its turn.
		InOrder: !p.serial && !p.steered,
		Facts: rollout.Facts{
			Empty: len(p.slots) == 0, Guarded: p.partition > 0, Delay: p.holdup(),
			// An adopted pod can carry the spec's revision with its update still to finish.
			Unfinished: slices.ContainsFunc(p.slots, (*member).owesRestart),
		},
	}
	if p.unordered {
		step.Partition = max(p.partition-p.omitted, 0)
	}
	suspect, blocked, paid := p.targetIsSuspect(), false, 0
	for i, m := range p.slots {
		if p.hasPaid(m) {
			paid++
		}
		if m.revision == p.target && p.due(m) {
			step.Ahead = append(step.Ahead, m.name)
		}
		item := p.item(m)
		switch {
		case item.Updated || item.Terminating:
		case p.onDelete || (!p.unordered && !p.pass.Aborted() && m.rank < p.partition):
			step.Partition++
		case suspect && m.revision == p.stable, blocked:
		case m.pod != nil && p.templateOf(p.target) != nil && p.updatable(m):
			item.Candidate = true
			// Nor can a pod that an abandoned revision has broken, or a stable one that serves nowhere.
			runsStable := cmp.Or(m.progress.Origin(), m.revision) == p.stable
			step.InOrder = step.InOrder && (item.Ready || (runsStable && stableServes))
		}
		// A pod above one that may never be ready would not be created again, and would use up
		// the judges' step.
		abandoned := m.assigned != p.target && m.assigned != p.stable && m.assigned != ""
		blocked = blocked || (p.serial && p.steered && !item.Ready && (item.Candidate || abandoned))
		step.Items[i] = item
	}
	// Whether those still fit the budget is for admit to say.
	step.Budget = max(step.Budget, paid)
	return step
}

// targetIsSuspect reports whether an OrderedReady set must keep even its unready
// pods on the stable revision. A bad update can cost its peers their readiness,
// and would otherwise spread to them all at once.
func (p *planner) targetIsSuspect() bool {
	return p.serial && !p.steered && p.target != p.stable && slices.ContainsFunc(p.slots, func(m *member) bool {
		return m.revision == p.target && pods.IsActive(m.pod) && !m.serving
	})
}

// updatable reports whether the spec allows what the member's update would need.
func (p *planner) updatable(m *member) bool {
	if m.storage.mismatch != "" {
		p.problem(m, m.storage.mismatch)
		return false
	}
	// A refusal leaves the pod a candidate, so that it is asked about again and no other overtakes it.
	obstacle, refused := p.comparedRoute(m).obstacle, m.refusal.Cause != "" && p.runs(m.pod) == p.target
	if p.inPlaceOnly && m.revision != p.target && obstacle != "" && !refused {
		p.cannotUpdateInPlace(m, obstacle)
		return false
	}
	return true
}

// admit lets labelled pods and begun updates go on, and then released pods, in
// order. The decision can be old, if a hook held it up or the manager stopped, so
// one that would take a serving pod down must still fit the budget now.
func (p *planner) admit(queue []*member) {
	// Aside counts the ready pods that a hook keeps out of service, until they go.
	down, aside, stalled := p.omitted, 0, p.omitted
	for _, m := range p.slots {
		if m.spent() && (!m.serving || !m.leaving()) {
			down++
		} else if !m.inService() {
			aside++
		}
		if (m.pod == nil && m.fate != create) || (m.finished() && m.fate == wait) {
			stalled++
		}
	}
	let := func(m *member, proceed fate) {
		// Slots that are waiting for an unavailable pod must not keep it from its fix.
		fits := down+aside < p.updateBudget || (!m.inService() && down-stalled < p.updateBudget)
		switch {
		case !m.serving:
			m.fate = proceed
		case fits:
			m.fate = proceed
			if down++; !m.inService() {
				aside--
			}
		default:
			m.fate = wait
		}
	}
	for _, m := range slices.Backward(p.slots) {
		if m.leaving() && (m.fate == remove || !m.released) {
			let(m, m.fate)
		}
	}
	for _, m := range queue {
		switch {
		case m.fate != keep:
		case p.updatable(m) && p.mayUpdate(m):
			let(m, update)
		default:
			m.assigned, m.released, m.cancelled = m.revision, false, m.progress.Origin() != ""
			if m.leaving() {
				let(m, keep)
			}
		}
	}
}

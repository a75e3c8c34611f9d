package cloneset

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/controller/podset"
)

// One rule limits all that takes a pod out of service: at least replicas minus maxUnavailable pods stay
// available. A pod that is not available goes free. Every plan spends the budget anew, in this order:
//
//  1. the updates and deletions that have begun;
//  2. the scale-down;
//  3. the pods that a user has marked for deletion;
//  4. the rollout;
//  5. the pod that is moving off a draining node.
//
// A successor adds to the budget only for its own predecessor.
type budget struct {
	// spare is how many more pods may be taken. It is negative if too many are down already.
	spare int
	// paid has the pods that this plan has counted against spare.
	paid sets.Set[*member]
	// reserved names the pods that hold a unit for an action.
	reserved sets.Set[string]
}

// counts reports whether a pod adds to the budget. One that serves while it waits for a lifecycle hook does,
// because other pods may fail during that wait.
func counts(m *member) bool { return m.Available || (m.InService() && m.Preparing()) }

func (p *planner) openBudget() {
	b := &p.budget
	b.paid, b.spare = sets.Set[*member]{}, podset.CountFunc(p.Desired, counts)-max(p.replicas-p.MaxUnavailable, 0)
	var prepared []abi.Item
	for _, preparation := range p.Strategies.Preparations() {
		if m := p.byName[preparation.Item]; m != nil {
			// Whatever adds to the budget can hold a unit of it, such as a pod whose hook has been called off.
			item := p.Item(m)
			item.Available = item.Available || counts(m)
			prepared = append(prepared, item)
		}
	}
	b.reserved = p.Strategies.Reserved(prepared)
	for _, m := range p.Desired {
		switch {
		case !m.Leaving() || p.take(m):
		case m.Approved:
			m.Deselect(m.Revision) // Other pods have failed since, so this one returns to service.
		default:
			m.Action = podset.Wait
		}
	}
}

// fits reports whether a pod may be taken out of service now.
func (p *planner) fits(m *member) bool {
	b := &p.budget
	return !counts(m) || b.paid.Has(m) || b.spare+p.creditOf(m) > 0
}

// fitsBesideActions is fits for a pod that no strategy has selected, and that must leave the prepared pods their
// units.
func (p *planner) fitsBesideActions(m *member) bool {
	b := &p.budget
	if !counts(m) || b.paid.Has(m) || b.reserved.Has(m.Name) || m.Preparing() || p.creditOf(m) > 0 {
		return p.fits(m)
	}
	held := 0
	for name := range b.reserved {
		if other := p.byName[name]; other != nil && !b.paid.Has(other) {
			held++
		}
	}
	return b.spare > held
}

// take counts a pod against the budget, and reports whether it fits.
func (p *planner) take(m *member) bool {
	b := &p.budget
	if !p.fits(m) {
		return false
	}
	if counts(m) && !b.paid.Has(m) {
		b.paid.Insert(m)
		b.spare -= 1 - p.creditOf(m)
	}
	return true
}

// creditOf returns 1 if a pod has a successor that is available.
func (p *planner) creditOf(m *member) int {
	if next := p.successors[m]; next != nil && next.Available {
		return 1
	}
	return 0
}

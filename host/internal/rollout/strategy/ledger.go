package strategy

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
)

// Shares is for a workload whose parts have budgets of their own, as the sets of a RolloutGroup do.
type Shares interface {
	// Exhausted reports whether a member's own part has no budget left, so that the member is passed over.
	Exhausted(member string) bool
	// Blocked returns why a member must wait for another part, or nil.
	Blocked(member string) *Obstacle
	// Spend counts a member against its part's budget. Negative units give that back.
	Spend(member string, units int)
}

// Limits are the limits on making ready members unavailable.
type Limits struct {
	// Budget is how many more ready members may be made unavailable.
	Budget int
	// Shares, if set, applies further limits.
	Shares Shares
	// MayPrepare, if set, returns why no action may reserve a unit of budget now, or nil.
	MayPrepare func() *Obstacle
}

// ledger spends a budget during one decision. A prepared member holds one unit, which taking that member then
// uses.
type ledger struct {
	Limits
	// room is how many more members may be updated, and prepared names those of them that hold a unit of it.
	room     int
	prepared sets.Set[string]
	// reserved names the members that hold a unit of budget.
	reserved sets.Set[string]
	// undoing says that this decision has started an undo.
	undoing bool
}

// newLedger returns a ledger in which the prepared members hold their units. Call close when done.
func (p *Decider) newLedger(items []abi.Item, limits Limits, room int) *ledger {
	l := &ledger{Limits: limits, room: room, reserved: p.Reserved(items), prepared: sets.Set[string]{}}
	l.spendReserved(1)
	for _, prep := range p.Preparations() {
		item := findItem(items, prep.Item)
		if item != nil && item.Candidate && !forDrain(prep) && prep.Phase != v1alpha1.PreparationUndoFailed {
			l.prepared.Insert(prep.Item)
		}
	}
	return l
}

// close gives back the units of the prepared members.
func (l *ledger) close() { l.spendReserved(-1) }

func (l *ledger) spendReserved(units int) {
	for name := range l.reserved {
		l.spend(name, units)
	}
}

// Reserved names the available members that hold a unit of budget for a preparation. The unit is held until
// the undo has ended, as one member's undo could cancel the next member's preparation.
func (p *Decider) Reserved(items []abi.Item) sets.Set[string] {
	reserved := sets.Set[string]{}
	for _, prep := range p.Preparations() {
		// A node can stay cordoned for weeks, and an action without an undo leaves the pod in service.
		over := forDrain(prep) && !prep.OwesUndo && prep.Phase == v1alpha1.PreparationSucceeded
		// The bad revision may be why an undo, or the action for a drain, keeps failing.
		failing := prep.Phase == v1alpha1.PreparationUndoFailed ||
			(prep.Phase == v1alpha1.PreparationFailed && forDrain(prep))
		blocksRollback := failing && p.RollingBack()
		item := findItem(items, prep.Item)
		// If a pod's successor has another name, the unit cannot pass to it.
		replaced := p.workload.Interchangeable && prep.OwesUndo && (item == nil || item.Terminating)
		if (replaced || item != nil && p.countsAsAvailable(item)) && !over && !blocksRollback {
			reserved.Insert(prep.Item)
		}
	}
	return reserved
}

// countsAsAvailable reports whether a member uses no budget. A daemon's old pod uses none as soon as it is ready.
func (p *Decider) countsAsAvailable(item *abi.Item) bool {
	return !item.Terminating && (item.Available || (p.workload.Daemon && item.Ready && !item.Updated))
}

func (l *ledger) spend(name string, units int) {
	l.Budget -= units
	if l.Shares != nil {
		l.Shares.Spend(name, units)
	}
}

// hasRoom reports whether the judges and the partition allow a member to be updated. A broken member may take
// the place of a prepared one, which could otherwise wait for ever for the budget that the broken member uses.
func (l *ledger) hasRoom(item *abi.Item) bool {
	return l.room > 0 && (!item.Ready || l.prepared.Has(item.Name) || l.room > l.prepared.Len())
}

// hasBudget reports whether a member may be made unavailable. If not, the obstacle is nil when a later
// member may still fit.
func (l *ledger) hasBudget(item *abi.Item) (bool, *Obstacle) {
	if !item.Ready {
		return true, nil
	}
	// More members can be prepared than the budget has room for, as after it is lowered. They must not all wait
	// for each other.
	if l.reserved.Has(item.Name) {
		l.spendReserved(-1)
		defer l.spendReserved(1)
	}
	switch {
	case l.Budget <= 0:
		return false, nil
	case l.Shares == nil:
		return true, nil
	case l.Shares.Exhausted(item.Name):
		return false, nil
	}
	obstacle := l.Shares.Blocked(item.Name)
	return obstacle == nil, obstacle
}

// reserve gives a member that is to be prepared its units, and reports whether it could.
func (l *ledger) reserve(item *abi.Item) (bool, *Obstacle) {
	if fits, obstacle := l.hasBudget(item); !fits || !l.hasRoom(item) {
		return false, obstacle
	}
	if item.Ready && !l.reserved.Has(item.Name) {
		if l.MayPrepare != nil {
			if obstacle := l.MayPrepare(); obstacle != nil {
				return false, obstacle
			}
		}
		l.reserved.Insert(item.Name)
		l.spend(item.Name, 1)
	}
	l.prepared.Insert(item.Name)
	return true, nil
}

// take counts a member as updated.
func (l *ledger) take(item *abi.Item) {
	l.room--
	l.prepared.Delete(item.Name)
	if item.Ready && !l.reserved.Has(item.Name) {
		l.spend(item.Name, 1)
	}
	l.reserved.Delete(item.Name)
}

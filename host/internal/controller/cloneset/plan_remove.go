package cloneset

import (
	"cmp"
	"context"
	"slices"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// scaleDown picks the pods to delete if the set has more than its replicas and the rollout's surge. First come
// those that a user has marked, then those that wait for their preDelete hook, and then the strategies' choice.
// Once its hook has ended, a pod goes only if it is chosen again.
func (p *planner) scaleDown(ctx context.Context) error {
	excess := len(p.Desired) - p.replicas
	if updated, old := p.countRevisions(); !p.OnDelete {
		p.surge = max(min(int(p.set.Status.SurgeReplicas), excess, updated, old-p.oldToKeep()), 0)
	}
	due := excess - p.surge
	if due <= 0 {
		return nil
	}
	for _, isBegun := range []func(*member) bool{
		func(m *member) bool { return p.isMarked(m) && (m.Preparing() || !counts(m)) },
		p.isMarked,
		func(m *member) bool { return isBeingRemoved(m) && p.Hooks.Awaited(m.Pod) != "" },
	} {
		for _, m := range p.Desired {
			if due > 0 && !m.Surplus && p.successors[m] == nil && isBegun(m) {
				due--
				p.remove(m)
			}
		}
	}
	p.separateSurplus()
	if due == 0 {
		return nil
	}
	defer p.separateSurplus()
	return p.chooseVictims(ctx, due)
}

func isBeingRemoved(m *member) bool { return m.State == lifecycle.PreparingDelete }

// remove makes a pod surplus, and deletes it if the budget allows.
func (p *planner) remove(m *member) {
	m.Surplus, m.Approved, m.Action = true, false, podset.Keep
	obstacle := p.CheckPreDeleteHook(m)
	switch {
	case obstacle != nil:
		p.ReportObstacle(m, "deleted", obstacle)
	case p.fitsBesideActions(m) && p.take(m):
		m.Action = podset.Remove
	default:
		p.removalWait = tooFewAvailable
		if m.State == lifecycle.PreparingDelete {
			m.Action = podset.Wait
		}
	}
}

const tooFewAvailable = "too few of the others are available"

func (p *planner) separateSurplus() {
	for _, m := range p.Desired {
		if m.Surplus {
			p.Surplus = append(p.Surplus, m)
		}
	}
	p.Desired = slices.DeleteFunc(p.Desired, func(m *member) bool { return m.Surplus })
}

// chooseVictims asks the strategies which pods to remove, and removes those that the limits allow.
func (p *planner) chooseVictims(ctx context.Context, due int) error {
	quota := p.victimsByRevision(due)
	mayGo := func(m *member) bool {
		return quota[p.isUpdated(m)] > 0 && p.fitsBesideActions(m) && p.successors[m] == nil
	}
	if !slices.ContainsFunc(p.Desired, mayGo) {
		// The budget protects the pods whose turn it is, so others that are down go instead. A canary stays.
		updated, _ := p.countRevisions()
		quota = map[bool]int{true: min(due, updated-1), false: due}
	}
	if !slices.ContainsFunc(p.Desired, mayGo) {
		p.removalWait = tooFewAvailable
		return nil
	}
	items, settings := make([]abi.Item, len(p.Desired)), p.order
	for i, m := range p.Desired {
		items[i] = p.Item(m)
		items[i].Terminating, items[i].Candidate = false, mayGo(m)
		if isBeingRemoved(m) {
			settings.Begun = append(settings.Begun, m.Name)
		}
	}
	choice, err := p.Strategies.Select(ctx, strategy.Selection{
		Purpose: abi.PurposeRemove, Items: items, Budget: due, Settings: settings.encode(),
	})
	for _, name := range settings.Begun {
		if !choice.IsAnswered() {
			p.byName[name].Action = podset.Wait
		}
	}
	for i := range choice.Items {
		if m := p.byName[choice.Items[i].Name]; due > 0 && mayGo(m) {
			quota[p.isUpdated(m)]--
			p.remove(m)
			due--
		}
	}
	if due > 0 {
		p.removalIsChosen = true
		p.removalWait = cmp.Or(choice.Reason, p.removalWait)
	}
	return err
}

// victimsByRevision returns how many of the due pods must be updated ones (true) and old ones (false).
//
// Old pods go first, down to the partition. While the strategies hold a new revision back, though, that would
// raise its share of the pods. So both revisions then shrink alike, and each keeps a pod if it can.
func (p *planner) victimsByRevision(due int) map[bool]int {
	updated, old := p.countRevisions()
	old = max(old-p.surge, 0)
	keepUpdated := p.replicas - p.oldToKeep()
	if p.Pinned && p.Strategies.Unproven() && !p.Strategies.Aborted() {
		total := max(updated+old, 1)
		share := (updated*p.replicas + total - 1) / total
		// A successor whose predecessor stays after all was never granted.
		keepUpdated = min(keepUpdated, share, max(p.replicas-1, 1), cmp.Or(p.storedGrant(), share))
	}
	fromUpdated := min(max(updated-keepUpdated, due-old, 0), due, updated)
	return map[bool]int{true: fromUpdated, false: due - fromUpdated}
}

package statefulset

import (
	"slices"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// This file holds the rules that limit how many pods are updated at once, and which pods may go out of
// turn. The strategies select pods in an order, by default from the highest ordinal down. Package strategy
// then approves as many of them as the limits from these rules allow.
//
// How many pods may be updated now
//
//  1. A member counts against maxUnavailable if it has no available pod, if one of its claims is growing,
//     or if its pod is approved for an update or is to be deleted. Surplus pods, which are being scaled
//     away, do not count. See CountsAsUnavailable.
//  2. The remaining budget is maxUnavailable minus that count, and never negative. Under OrderedReady it
//     is zero while there are surplus pods, because scaling down comes first. See remainingBudget.
//  3. Updating a pod that is in service uses one unit of the budget. Updating a broken pod uses none,
//     because rule 1 has counted that pod already. This is why a broken revision cannot block its own
//     fix. A pod that Tack itself made unready, to prepare its update, is "set aside" and not broken, so
//     it still uses one unit. See InService.
//
// For example, with maxUnavailable 2 and one unready pod, the remaining budget is 1. The unready pod and
// one pod that is in service may be updated.
//
// Which pods may be updated
//
//  4. The partition and the OnDelete strategy protect a pod even if the pod is unready. With a plugin or
//     unorderedUpdate the partition is only a count, and an abort ignores it. See markCandidates.
//  5. Under Parallel, unready pods wait for their turn: the list ends at the first pod that the budget
//     cannot cover. All unready pods go out of turn, ahead of such pods, if waiting could stall the
//     rollout for good. That is assumed under OrderedReady, with a plugin, during an abort, if any unready
//     pod is not expected to recover, and once admission has refused a pod. See unreadyWaitTheirTurn.
//  6. Under OrderedReady, while a pod on the target revision is unready, pods on the stable revision are
//     left alone even if they are unready, because the update may be what broke them. With a plugin or
//     during an abort, another rule applies instead: no pod above an unready candidate may be selected,
//     because OrderedReady could not create that pod again. See markCandidates.
//
// Updates that were approved earlier
//
//  7. A pod whose update was delayed must be selected again (see podset). If that pod is in
//     service or set aside, it does not count against its own second selection. See KeepsItsShare.
//  8. Other pods may have failed since a pod was approved. So the unavailable members are counted once
//     more just before any serving pod is deleted or restarted, and a pod that no longer fits waits. A pod
//     that serves but is not in service is counted more leniently: members that cannot get a new pod now
//     are left out. For example, with maxUnavailable 1 under OrderedReady, db-1 has no pod because it
//     waits for db-0, which a lifecycle hook has not accepted. db-0 may still be fixed. See
//     enforceMaxUnavailable.
//
// Two fields of the planner recur below. omitted counts members that have never had a pod, and that the
// plan leaves out to save memory; they are all unavailable. Pinned is set with a plugin, and while the
// rollout is paused or aborted; a member then keeps its revision until it is approved.

// remainingBudget returns how many more pods that are in service may be updated or deleted (rule 2).
func (p *planner) remainingBudget() int {
	usage := p.budgetUsage()
	return max(usage.MaxUnavailable-usage.Spent, 0)
}

// budgetUsage returns maxUnavailable, and how many members count against it.
func (p *planner) budgetUsage() *strategy.BudgetUsage {
	unavailable := p.omitted
	for _, m := range p.desired {
		if m.CountsAsUnavailable() && !p.KeepsItsShare(m.Member) {
			unavailable++
		}
	}
	if p.orderedReady && len(p.surplus) > 0 {
		unavailable = max(unavailable, p.MaxUnavailable)
	}
	return &strategy.BudgetUsage{MaxUnavailable: p.MaxUnavailable, Spent: unavailable}
}

// setLimits completes the strategies' view of the members with the limits of rules 1 to 7.
func (p *planner) setLimits(step *strategy.Step) {
	// The strategies can always select again the pods of rule 7. Rule 8 decides whether those pods still fit.
	step.Budget = max(p.remainingBudget(), podset.CountFunc(p.Desired, p.KeepsItsShare))
	step.Usage = p.budgetUsage()
	p.markCandidates(step)
	step.UnreadyWaitTheirTurn = p.unreadyWaitTheirTurn(step.Items)
}

// markCandidates marks the items that the strategies may select (rules 4 and 6). It also sets
// step.Partition to the number of members that must stay on their old revision.
func (p *planner) markCandidates(step *strategy.Step) {
	// If priorities or plugins set the order, the partition is only a number, and package strategy keeps to
	// it. Otherwise the partition protects the lowest ordinals, except during an abort.
	protectsLowest := !p.Unordered && !p.Strategies.Aborted()
	if p.Unordered {
		step.Partition = max(p.Partition-p.omitted, 0)
	}
	protectsStable, aboveUnreadyPod := p.targetIsSuspect(), false
	for i, m := range p.desired {
		item := &step.Items[i]
		switch {
		case item.Updated || item.Terminating:
			// The member needs no update.
		case p.OnDelete || (protectsLowest && m.rank < p.Partition):
			step.Partition++
		case protectsStable && m.Revision == p.Stable, aboveUnreadyPod:
			// Rule 6 leaves the pod alone.
		case m.Pod != nil && p.TemplateOf(p.Target) != nil:
			item.Candidate = p.CheckUpdatePolicy(m.Member)
		}
		// OrderedReady creates no pod above an unready one. If a plugin selected a higher pod, that pod
		// would be deleted, would not come back, and would use up the judges' step.
		needsFix := !item.Ready && (item.Candidate || (m.Assigned != "" && p.IsAbandoned(m.Assigned)))
		if p.orderedReady && p.Pinned && needsFix {
			aboveUnreadyPod = true
		}
	}
}

// targetIsSuspect reports whether an OrderedReady set has an unready pod on the target revision (rule 6).
// A bad update can cost the other pods their readiness. Since unready pods use no budget, the update
// would then spread to all of them at once.
func (p *planner) targetIsSuspect() bool {
	unreadyOnTarget := func(m *member) bool { return m.Revision == p.Target && pods.IsActive(m.Pod) && !m.Serving }
	return p.orderedReady && !p.Pinned && p.Target != p.Stable && slices.ContainsFunc(p.desired, unreadyOnTarget)
}

// unreadyWaitTheirTurn reports whether unready pods must wait for their turn (rule 5). They go out of turn if:
//
//   - the set is OrderedReady, where one unready pod stops all progress;
//   - members are pinned, as a plugin's order may never reach the unready pod; or
//   - an unready candidate cannot be expected to recover, and so would use up the budget for good.
//
// A pod is expected to recover only if it runs the stable revision and another pod serves on that revision.
func (p *planner) unreadyWaitTheirTurn(items []abi.Item) bool {
	stableServes := slices.ContainsFunc(p.desired, func(m *member) bool { return m.Revision == p.Stable && m.Serving })
	for i, m := range p.desired {
		mayRecover := stableServes && m.RunningRevision() == p.Stable
		if items[i].Candidate && !items[i].Ready && !mayRecover {
			return false
		}
	}
	return !p.orderedReady && !p.Pinned
}

// enforceMaxUnavailable has the last word on every deletion and restart of a desired member's pod (rule 8).
// Deletions and updates that have begun come first, and then the selected members in their order.
func (p *planner) enforceMaxUnavailable(selected []*member) {
	current := p.countOutage()
	for _, m := range slices.Backward(p.desired) {
		if m.Action == podset.Remove || (m.Leaving() && !m.Approved) {
			current.allowOrPostpone(m, m.Action)
		}
	}
	for _, m := range selected {
		if m.Action != podset.Keep {
			continue
		}
		updatable := p.CheckUpdatePolicy(m.Member) && p.DryRunUpdate(m.Member)
		if updatable {
			current.allowOrPostpone(m, podset.Update)
			continue
		}
		m.Deselect(m.Revision)
		// An update that has already begun may still have a restart to come.
		if m.Leaving() {
			current.allowOrPostpone(m, podset.Keep)
		}
	}
}

// outage counts the unavailable members for rule 8. Unlike rule 1, it leaves out the pods that are in
// service and that Tack is about to take down, because those are the pods that it decides on.
type outage struct {
	maxUnavailable int
	// down counts the members that are unavailable whatever Tack does next.
	down int
	// outOfService counts the pods that Tack is about to take down, and that are ready but not in service,
	// such as a pod that its lifecycle hook has not accepted since its last update.
	outOfService int
	// stuck counts those members in down that cannot get a new pod now, as when OrderedReady makes them
	// wait for a lower pod.
	stuck int
}

func (p *planner) countOutage() *outage {
	o := &outage{maxUnavailable: p.MaxUnavailable, down: p.omitted, stuck: p.omitted}
	for _, m := range p.desired {
		undecided := m.Serving && m.Leaving()
		if m.CountsAsUnavailable() && !undecided {
			o.down++
		} else if !m.InService() {
			o.outOfService++
		}
		if (m.Pod == nil && m.Action != podset.Create) || (m.Finished() && m.Action == podset.Wait) {
			o.stuck++
		}
	}
	return o
}

// allowOrPostpone is for a member whose pod is about to go down, by the given action or by an update that
// has begun. It sets the action and counts the pod. If that would exceed maxUnavailable, the member waits.
func (o *outage) allowOrPostpone(m *member, action podset.Action) {
	m.Action = action
	switch {
	case !m.Serving:
		// The pod is down already.
	case !o.hasRoomFor(m):
		m.Action = podset.Wait
	case m.InService():
		o.down++
	default:
		o.down++
		o.outOfService--
	}
}

// hasRoomFor reports whether a serving pod may go down.
func (o *outage) hasRoomFor(m *member) bool {
	if m.InService() {
		return o.down+o.outOfService < o.maxUnavailable
	}
	// The stuck members may be waiting for this very pod, so they must not keep it from its fix.
	return o.down-o.stuck < o.maxUnavailable
}

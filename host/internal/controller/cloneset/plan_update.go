package cloneset

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// planUpdates decides which pods are updated now, and how many successors are created for those that must wait.
func (p *planner) planUpdates(ctx context.Context) error {
	p.EndInfeasibleResizes()
	p.FindDelayedUpdates()
	step, startsLeft := p.describeMembers()
	ruling, err := p.Strategies.Judge(ctx, step)
	if err != nil {
		return err
	}
	progress, err := p.Strategies.Advance(ctx, step, ruling)
	if err != nil {
		return err
	}

	// Pods that were selected earlier come first. An abort withdraws their selection.
	var selected []*member
	for _, m := range p.Desired {
		if ruling.Verdict == abi.VerdictAbort {
			m.Assigned, m.Approved = m.Revision, false
		}
		if m.Approved && !m.NeedsReselection {
			selected = append(selected, m)
		}
	}
	for _, name := range progress.Approved {
		m := p.byName[name]
		if progress.Retired.Has(name) && m.Progress.Origin() != "" {
			continue // Its update in place is called off first.
		}
		m.Assigned, m.NeedsReselection, m.Retired = p.Target, false, progress.Retired.Has(name)
		// A pod at the end of its grace period needs no new update. The update that it has just continues.
		if m.Approved = p.NeedsUpdate(m); m.Approved {
			selected = append(selected, m)
		}
	}
	p.CancelUnlessReselected(progress)
	for _, m := range selected {
		p.startUpdate(m)
	}
	p.newSurge = max(min(progress.Surge, startsLeft-len(progress.Approved)+len(progress.Retired)), 0)
	p.updateDeletedPods(&progress)
	p.limitVacancies(ruling, &progress)
	return nil
}

// startUpdate has the last word on a selected pod.
func (p *planner) startUpdate(m *member) {
	switch {
	case m.Action != podset.Keep:
	case !p.CheckUpdatePolicy(m) || !p.DryRunUpdate(m) || !p.take(m):
		m.Deselect(m.Revision)
	default:
		m.Action = podset.Update
	}
}

// describeMembers returns what the strategies need to know, and how many more new pods may be starting at once.
func (p *planner) describeMembers() (step strategy.Step, startsLeft int) {
	items := make([]abi.Item, len(p.Desired), len(p.Desired)+len(p.vacancies))
	settings, keepingShare := p.order, 0
	for i, m := range p.Desired {
		item := &items[i]
		*item = p.Item(m)
		if !item.Updated && !item.Terminating && !p.OnDelete && p.TemplateOf(p.Target) != nil {
			item.Candidate = m.Action == podset.Keep && p.CheckUpdatePolicy(m)
		}
		if m.NeedsReselection {
			settings.Begun = append(settings.Begun, m.Name)
		}
		if p.KeepsItsShare(m) {
			keepingShare++
		}
	}
	step.Items, step.Surge.Outgoing = p.separateOutgoing(items)
	for _, m := range p.vacancies {
		// A pod that is about to be created on the target revision already has its place in the rollout.
		inRollout := m.Assigned == p.Target && p.RolloutInProgress()
		step.Items = append(step.Items, abi.Item{Name: m.Name, Terminating: inRollout})
	}
	startsLeft = p.limitStarts(&step)

	step.Settings, step.MayPrepare = settings.encode(), p.AdmitPreparation
	step.Admission = p.rolloutGate(step.Surge.Outgoing)
	step.Usage = &strategy.BudgetUsage{MaxUnavailable: p.MaxUnavailable, Spent: max(p.MaxUnavailable-p.budget.spare, 0)}
	step.Budget = keepingShare
	step.Surge.KeepsPod = func(name string) bool { return p.KeepsPod(p.byName[name]) }
	// Taking a pod for the rollout would also end the wait of a scale-down, which its plugin has asked for.
	if !p.createsAreThrottled() && (!p.removalIsChosen || p.Strategies.RollingBack()) {
		returning := podset.CountFunc(p.Desired, func(m *member) bool {
			return counts(m) && !m.Available && !p.budget.paid.Has(m)
		})
		step.Budget += max(p.budget.spare-returning, 0)
		step.Surge.Room = max(min(p.surgeRoom(), startsLeft), 0)
	}
	step.Facts = rollout.Facts{
		Empty: p.replicas == 0, Partition: max(p.Partition-p.omitted, 0), Guarded: p.hasPartition, Delay: p.PodWait,
		Unfinished: slices.ContainsFunc(p.Desired, (*member).NeedsRestart),
	}
	if p.removalIsChosen {
		step.Delay = cmp.Or(step.Delay, rollout.Wait{Cause: v1alpha1.CauseUpdating, Reason: p.describeRemoval()})
	}
	return step, startsLeft
}

// separateOutgoing takes as many old pods out of the items as the set has pods beyond its replicas. It prefers
// those whose deletion has begun.
func (p *planner) separateOutgoing(items []abi.Item) (rest, outgoing []abi.Item) {
	_, old := p.countRevisions()
	count := min(len(p.Desired)-p.replicas, old-p.oldToKeep())
	if count <= 0 || p.OnDelete {
		return items, nil
	}
	chosen := sets.Set[string]{}
	for _, deleting := range []bool{true, false} {
		for _, m := range p.Desired {
			begun := m.State == lifecycle.PreparingDelete || m.Action == podset.Remove
			if len(chosen) < count && !p.isUpdated(m) && begun == deleting && (deleting || !m.Approved) {
				chosen.Insert(m.Name)
				m.Retired = deleting
			}
		}
	}
	rest = items[:0]
	for _, item := range items {
		if chosen.Has(item.Name) {
			outgoing = append(outgoing, item)
		} else {
			rest = append(rest, item)
		}
	}
	return rest, outgoing
}

// limitStarts returns how many more pods may be started on a revision that is not proven: maxUnavailable plus
// maxSurge, less the new pods that are not available yet. Stable pods that are not ready use no budget, so it leaves
// only that many of them as candidates. Otherwise one outage could put every pod on a bad revision.
func (p *planner) limitStarts(step *strategy.Step) int {
	if !p.Strategies.Unproven() || p.Strategies.Aborted() {
		return p.replicas + p.maxSurge
	}
	limit := p.MaxUnavailable + p.maxSurge
	for i := range step.Items {
		if item := &step.Items[i]; item.Terminating || (item.Updated && !item.Available) {
			limit--
		}
	}
	left := limit
	for _, items := range [][]abi.Item{step.Surge.Outgoing, step.Items} {
		for i := range items {
			item, m := &items[i], p.byName[items[i].Name]
			if item.Candidate && !item.Ready && !m.NeedsReselection && m.Revision == p.Stable {
				item.Candidate = left > 0
				left--
			}
		}
	}
	return limit
}

// rolloutGate returns the gate that checks the selected pods. A pod whose successor exists needs no room in a quota.
func (p *planner) rolloutGate(outgoing []abi.Item) *admission.Gate {
	gate := p.RolloutGate(func(name string) *member { return p.byName[name] })
	places := podset.CountFunc(outgoing, func(item abi.Item) bool { return !item.Terminating })
	replacement, succeeded := gate.Replacement, sets.Set[string]{}
	gate.Replacement = func(name string) *admission.Replacement {
		if m := p.byName[name]; places > 0 && !succeeded.Has(name) && !p.KeepsPod(m) &&
			(!m.Approved || m.NeedsReselection) {
			succeeded.Insert(name)
			places--
		}
		if succeeded.Has(name) {
			return nil
		}
		r := replacement(name)
		if r != nil {
			r.Trusting = true
		}
		return r
	}
	for _, m := range p.vacancies {
		if p.TemplateOf(m.Assigned) != nil {
			gate.ChargeReplacements(&admission.Replacement{Next: p.Successor(m, m.Assigned)})
		}
	}
	return gate
}

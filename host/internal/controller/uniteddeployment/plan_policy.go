package uniteddeployment

import (
	"context"
	"slices"

	"tack.dev/tack/abi"
)

// A new subset starts on the stable revision, but with its own patch, which can replace anything in the template.
// So it is created only once the RolloutPolicies would let it be updated. Until then, no capacity may be lost.

// bringsPatch reports whether a member is a subset with a patch that is being added to running subsets.
func (p *planner) bringsPatch(m *member) bool {
	return m.live == nil && m.recorded == "" && m.leftoverSize == 0 && p.spec.Patches[m.Name] != nil &&
		len(p.workloads) > 0
}

// holdNewSubsets asks the policies about the subsets that bring a patch, and gives the replicas of those that must
// wait to the other subsets.
func (p *planner) holdNewSubsets(ctx context.Context) {
	if len(p.policyPlugins) == 0 || !slices.ContainsFunc(p.members, p.bringsPatch) {
		return
	}
	items := make([]abi.Item, len(p.members))
	for i, m := range p.members {
		items[i] = m.item(i, p.target, p.podsKnown, p.now)
		items[i].Candidate = p.bringsPatch(m)
	}
	permitted, reason := p.strategies.AskPolicies(ctx, items, len(items))
	spare := 0
	for _, m := range p.members {
		if m.heldByPolicy = p.bringsPatch(m) && !slices.Contains(permitted, m.Name); m.heldByPolicy {
			spare, m.size = spare+m.size, 0
			p.policyWait = "subset " + m.Name + " has a patch, and is not created yet: " + reason
		}
	}
	if p.policyWait != "" {
		p.lendReplicas(spare)
	}
}

// lendReplicas places the replicas of the subsets that wait. They go first to the workloads that have them now,
// and then evenly to the subsets whose size the spec does not limit.
func (p *planner) lendReplicas(spare int) {
	for _, w := range p.workloads {
		if p.subset(subsetOf(w)) == nil && w.GetDeletionTimestamp() == nil {
			spare -= min(w.size(), spare)
		}
	}
	var unlimited []*member
	for i, m := range p.members {
		if m.heldByPolicy {
			continue
		}
		last, _ := m.lastSize()
		kept := min(max(last-m.size, 0), spare)
		m.size, spare = m.size+kept, spare-kept
		if bounds := &p.sizes.Subsets[i]; bounds.Max == nil && bounds.Exact == nil {
			unlimited = append(unlimited, m)
		}
	}
	for i, m := range unlimited {
		share := spare / (len(unlimited) - i)
		m.size, spare = m.size+share, spare-share
	}
}

package statefulset

import (
	"cmp"

	"k8s.io/utils/ptr"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
)

// assignRevisions gives each desired member the revision of its next pod, and finds the members that
// earlier reconciles selected.
func (p *planner) assignRevisions() {
	recordedRevision := p.recordedRevisions()
	// Only a set with pinned members stores its selections before it acts on them. The status of any other
	// set may lag, and a member's previous revision would be mistaken for a selection to go back to it.
	recordIsCurrent := podset.PinsMembers(p.set.Status.Plugins, p.Stored.Last)
	oldPods := 0
	for _, m := range p.desired {
		recorded := recordedRevision(m.ordinal)
		m.hadPod = m.Pod != nil || recorded != ""
		m.Assigned = cmp.Or(m.Revision, recorded)
		selectedInStatus := recordIsCurrent && recorded == p.Target && m.Revision != p.Target
		wasSelected := m.Pod != nil && (selectedInStatus || p.WasSelected(m.Member))
		if wasSelected && !p.TargetBlocked && !p.OnDelete {
			m.Assigned = p.Target
			m.Approved = p.NeedsUpdate(m.Member)
		}
		if m.HasLivePod() && m.Assigned != p.Target {
			oldPods++
		}
	}
	for _, m := range p.desired {
		if m.Pod != nil {
			continue
		}
		switch {
		case p.Pinned:
			m.Assigned = cmp.Or(m.Assigned, p.Stable)
		case p.withinPartition(m, oldPods):
			m.Assigned = p.Stable
			oldPods++
		default:
			m.Assigned = p.Target
		}
		refused := p.SpecRefusal.Cause != "" && m.Assigned == p.SpecRevision
		if refused || p.TemplateOf(m.Assigned) == nil {
			m.Assigned = p.Stable
		}
		if p.TemplateOf(m.Assigned) == nil {
			m.Assigned = p.Revision.Name
			m.needsApproval = p.Pinned && p.Strategies.Unproven()
		}
	}
}

// withinPartition reports whether the partition keeps a member on an old revision, given how many other
// pods it keeps. If updates are unordered, only that number matters, and otherwise only the member's rank.
func (p *planner) withinPartition(m *member, oldPods int) bool {
	if p.Unordered {
		return oldPods < p.Partition
	}
	return m.rank < p.Partition
}

// recordedRevisions returns a function that gives the revision that status records for an ordinal, or "".
func (p *planner) recordedRevisions() func(ordinal int) string {
	members := ptr.Deref(p.Stored.Last, v1alpha1.Rollout{}).Members
	names := podset.SortedKeys(members)
	ranges := make([]spans, len(names))
	for i, name := range names {
		ranges[i], _ = parseSpans(members[name]) // A list that cannot be read counts as empty.
	}
	return func(ordinal int) string {
		for i := range ranges {
			if ranges[i].contains(ordinal) {
				return names[i]
			}
		}
		return ""
	}
}

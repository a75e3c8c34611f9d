package statefulset

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"tack.dev/tack/host/api/v1alpha1"
)

// assignRevisions gives each desired member the revision of its next pod, and finds the members that
// earlier reconciles selected.
func (p *planner) assignRevisions() {
	recordedRevision := p.recordedRevisions()
	// Only a set with pinned members stores its selections before it acts on them. The status of any other
	// set may lag, and a member's previous revision would be mistaken for a selection to go back to it.
	recordIsCurrent := pinsMembers(p.set.Status.Plugins, p.stored.Last)
	oldPods := 0
	for _, m := range p.desired {
		recorded := recordedRevision(m.ordinal)
		m.hadPod = m.pod != nil || recorded != ""
		m.assigned = cmp.Or(m.revision, recorded)
		selectedInStatus := recordIsCurrent && recorded == p.target && m.revision != p.target
		wasSelected := m.pod != nil && (selectedInStatus || m.pod.Annotations[annotationSelected] == p.target)
		if wasSelected && !p.targetBlocked && !p.onDelete {
			m.assigned = p.target
			m.approved = p.needsUpdate(m)
		}
		if m.hasLivePod() && m.assigned != p.target {
			oldPods++
		}
	}
	for _, m := range p.desired {
		if m.pod != nil {
			continue
		}
		switch {
		case p.pinned:
			m.assigned = cmp.Or(m.assigned, p.stable)
		case p.withinPartition(m, oldPods):
			m.assigned = p.stable
			oldPods++
		default:
			m.assigned = p.target
		}
		refused := p.specRefusal.Cause != "" && m.assigned == p.specRevision
		if refused || p.templateOf(m.assigned) == nil {
			m.assigned = p.stable
		}
		if p.templateOf(m.assigned) == nil {
			m.assigned = p.revision.Name
			m.needsApproval = p.pinned && p.strategies.Unproven()
		}
	}
}

// withinPartition reports whether the partition keeps a member on an old revision, given how many other
// pods it keeps. If updates are unordered, only that number matters, and otherwise only the member's rank.
func (p *planner) withinPartition(m *member, oldPods int) bool {
	if p.unordered {
		return oldPods < p.partition
	}
	return m.rank < p.partition
}

// pinsMembers is planner.pinned as a status shows it: a plugin is enforcing, or the rollout is paused or aborted.
func pinsMembers(plugins []v1alpha1.PluginUse, r *v1alpha1.Rollout) bool {
	return slices.ContainsFunc(plugins, func(use v1alpha1.PluginUse) bool { return use.Shadow == nil }) ||
		(r != nil && (r.Phase == v1alpha1.RolloutAborted || r.Phase == v1alpha1.RolloutPaused))
}

// recordedRevisions returns a function that gives the revision that status records for an ordinal, or "".
func (p *planner) recordedRevisions() func(ordinal int) string {
	members := ptr.Deref(p.stored.Last, v1alpha1.Rollout{}).Members
	names := sortedKeys(members)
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

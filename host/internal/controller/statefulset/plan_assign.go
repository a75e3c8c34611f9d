package statefulset

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"tack.dev/tack/host/api/v1alpha1"
)

// assign gives each slot the revision of its next pod, and finds the releases
// that earlier passes made.
func (p *planner) assign() {
	recorded := p.recordedMembers()
	// Only a steered set stores its members ahead of acting. Any other's may lag,
	// and a slot's last revision would be mistaken for a release back to it.
	binding := steers(p.set.Status.Plugins, p.stored.Last)
	old := 0
	for _, m := range p.slots {
		was := recorded(m.ordinal)
		m.seen = m.seen || was != ""
		m.assigned = cmp.Or(m.revision, was)
		promised := binding && was == p.target && m.revision != p.target
		if m.pod != nil && !p.frozen && !p.onDelete && (promised || m.pod.Annotations[annotationReleased] == p.target) {
			m.assigned, m.released = p.target, p.due(m)
		}
		if m.pod != nil && !m.terminating() && m.assigned != p.target {
			old++
		}
	}
	for _, m := range p.slots {
		if m.pod != nil {
			continue
		}
		switch {
		case p.steered:
			m.assigned = cmp.Or(m.assigned, p.stable)
		case p.unordered && old < p.partition, !p.unordered && m.rank < p.partition:
			m.assigned = p.stable
			old++
		default:
			m.assigned = p.target
		}
		if p.refusal.Cause != "" && m.assigned == p.match {
			m.assigned = p.stable
		}
		if p.templateOf(m.assigned) == nil {
			m.assigned = p.stable
		}
		if p.templateOf(m.assigned) == nil {
			m.assigned, m.unreleased = p.revision.Name, p.steered && p.pass.Unproven()
		}
	}
}

// steers reports whether the parts of a status are those of a steered set.
func steers(plugins []v1alpha1.PluginUse, r *v1alpha1.Rollout) bool {
	return slices.ContainsFunc(plugins, func(use v1alpha1.PluginUse) bool { return use.Shadow == nil }) ||
		(r != nil && (r.Phase == v1alpha1.RolloutAborted || r.Phase == v1alpha1.RolloutPaused))
}

// recordedMembers returns a function that looks an ordinal up in stored status.
func (p *planner) recordedMembers() func(ordinal int) (revision string) {
	members := ptr.Deref(p.stored.Last, v1alpha1.Rollout{}).Members
	names := slices.Sorted(maps.Keys(members))
	ranges := make([]spans, len(names))
	for i, name := range names {
		ranges[i], _ = parseSpans(members[name]) // What cannot be read counts as not recorded.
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

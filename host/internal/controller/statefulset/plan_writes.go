package statefulset

import "tack.dev/tack/host/internal/controller/podset"

// planWrites turns each member's action into writes.
func (p *planner) planWrites() {
	changes := p.planRetention()
	for _, m := range p.members {
		member := m.Member
		if m.Action == podset.Create {
			member = new(*m.Member)
			member.Assigned = p.RevisionToCreate(m.Member)
		}
		w := p.WritesOf(member)
		w.Claims = p.addResizes(m, changes[m.ordinal], m.storage.oversized)
		delete(changes, m.ordinal)
		if m.Action == podset.Update && m.HasLivePod() {
			w.Claims = p.addResizes(m, w.Claims, m.storage.undersized)
		}
		p.Add(m.Member, w)
	}
	// The remaining claims belong to ordinals that are not members.
	for _, ordinal := range podset.SortedKeys(changes) {
		p.Updates = append(p.Updates, podset.MemberWrites{Claims: changes[ordinal]})
	}
}

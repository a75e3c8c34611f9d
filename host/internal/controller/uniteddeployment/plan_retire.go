package uniteddeployment

import "slices"

// retireWorkloads plans the end of those that serve no subset: the workloads of unlisted
// subsets, duplicates, and those that one of another kind replaces.
func (p *planner) retireWorkloads() {
	for _, w := range p.workloads {
		serving := func(m *member) bool { return m.live != nil && m.live.GetUID() == w.GetUID() }
		if w.GetDeletionTimestamp() != nil || slices.ContainsFunc(p.members, serving) {
			continue
		}
		m := p.firstMember(func(m *member) bool { return m.Name == subsetOf(w) })
		switch {
		case retentionOf(w).WhenDeleted == deleteClaims:
			// It was adopted that way, and would take claims with it that the spec retains.
			retaining := w.clone()
			p.setRetention(retaining)
			p.updates = append(p.updates, change{w.object(), retaining.object()})
		case m == nil || m.live.kind() == w.kind():
			p.deletes = append(p.deletes, w.object())
		case !startsBeside(m.live, w):
			p.orphanings = append(p.orphanings, w.object())
		case m.tally.available >= m.size:
			p.deletes = append(p.deletes, w.object())
		case m.size-m.tally.available < w.size():
			shrunk := w.clone()
			shrunk.setSize(m.size - m.tally.available)
			p.updates = append(p.updates, change{w.object(), shrunk.object()})
		}
	}
}

// startsBeside reports whether a workload that replaces one of another kind starts pods of
// its own. A StatefulSet of the same name does not: it needs the other's pod names and
// claims, so it adopts them and then updates them.
func startsBeside(next, old workload) bool {
	_, nextIsSet := next.(ordered)
	_, oldIsSet := old.(ordered)
	return next.kind() != old.kind() && (!nextIsSet || !oldIsSet || next.GetName() != old.GetName())
}

// predecessorOf returns the workload of another kind that still runs beside a member's, or nil.
func (p *planner) predecessorOf(m *member) workload {
	for _, w := range p.workloads {
		if subsetOf(w) == m.Name && w.GetDeletionTimestamp() == nil && startsBeside(m.live, w) {
			return w
		}
	}
	return nil
}

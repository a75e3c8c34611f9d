package uniteddeployment

import "k8s.io/apimachinery/pkg/util/sets"

// removeSurplusWorkloads plans the removal of the workloads that serve no subset: those of subsets that the spec
// no longer lists, duplicates, and those that a workload of another kind replaces.
func (p *planner) removeSurplusWorkloads() {
	serving := make(sets.Set[workload], len(p.members))
	for _, m := range p.members {
		serving.Insert(m.live)
	}
	for _, w := range p.workloads {
		if w.GetDeletionTimestamp() != nil || serving.Has(w) {
			continue
		}
		m := p.firstMember(func(m *member) bool { return m.Name == subsetOf(w) })
		switch {
		case retentionOf(w).WhenDeleted == deleteClaims:
			// The workload was adopted with this policy. Change the policy first, or deleting the workload
			// would delete claims that the spec retains.
			retaining := w.clone()
			p.setRetention(retaining)
			p.updates = append(p.updates, change{w.object(), retaining.object()})
		case m == nil && p.policyWait != "":
			// The subset that takes its place may be the one that waits.
		case m == nil || m.live.kind() == w.kind():
			p.deletes = append(p.deletes, w.object())
		case !startsBeside(m.live, w):
			p.orphanings = append(p.orphanings, w.object())
		case m.status.available >= m.size:
			p.deletes = append(p.deletes, w.object())
		case m.size-m.status.available < w.size():
			shrunk := w.clone()
			shrunk.setSize(m.size - m.status.available)
			p.updates = append(p.updates, change{w.object(), shrunk.object()})
		}
	}
}

// startsBeside reports whether a workload that replaces a workload of another kind starts its own pods. A
// StatefulSet that replaces a StatefulSet with the same name does not: it needs the same pod names and
// claims, so it adopts the old pods and then updates them.
func startsBeside(next, old workload) bool {
	_, nextIsSet := next.(anyStatefulSet)
	_, oldIsSet := old.(anyStatefulSet)
	return next.kind() != old.kind() && (!nextIsSet || !oldIsSet || next.GetName() != old.GetName())
}

// predecessorOf returns the workload of another kind that still runs beside a member's workload, or nil.
func (p *planner) predecessorOf(m *member) workload {
	for _, w := range p.workloads {
		if subsetOf(w) == m.Name && w.GetDeletionTimestamp() == nil && startsBeside(m.live, w) {
			return w
		}
	}
	return nil
}

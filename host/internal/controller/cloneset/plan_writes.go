package cloneset

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/lifecycle"
)

// planWrites turns each pod's action into writes. It returns how many of the desired pods will then be on the
// target revision, or have left their place to a pod that is.
func (p *planner) planWrites() (granted int) {
	claims := p.claimsByID()
	isSuccessor := sets.New(slices.Collect(maps.Values(p.successors))...)
	for _, m := range p.Members {
		selected := m.Action == podset.Update
		w := p.writesOf(m, isSuccessor.Has(m))
		id := m.Pod.Labels[v1alpha1.LabelInstanceID]
		w.Claims = slices.Concat(p.adoptClaims(m), markClaims(claims[id], m, w.To == nil && !m.Finished()))
		delete(claims, id)
		p.Add(m, w)

		leaves := w.To == nil || (p.excludePreparingDelete && lifecycle.StateOf(w.To) == lifecycle.PreparingDelete)
		switch {
		case m.Surplus || isSuccessor.Has(m):
		case leaves && (p.isUpdated(m) || (selected && !m.Retired && p.successors[m] == nil)):
			granted++
		case !leaves && (podset.RevisionOf(w.To) == p.Target || (p.isUpdated(m) && m.Progress.Origin() == "")):
			granted++
		}
	}
	p.deleteClaims(claims)
	return granted - p.countUngranted()
}

// countUngranted counts the updated pods that were never granted, and that a scale-down has yet to delete. Those
// are successors whose predecessors have stayed after all.
func (p *planner) countUngranted() int {
	if p.storedGrant() == 0 {
		return 0
	}
	updated, _ := p.countRevisions()
	return max(min(updated-p.storedGrant(), len(p.Desired)-p.replicas-p.surge), 0)
}

func (p *planner) writesOf(m *member, isSuccessor bool) podset.MemberWrites {
	w := p.WritesOf(m)
	w.To = withTemplateHash(w.From, w.To)
	// A link that has ended must not come back to life, as when the predecessor's node is cordoned again.
	if w.To != nil && !isSuccessor && p.byName[m.Pod.Annotations[annotationReplaces]] != nil {
		w.To = podset.WithAnnotation(w.To, annotationReplaces, "")
	}
	return w
}

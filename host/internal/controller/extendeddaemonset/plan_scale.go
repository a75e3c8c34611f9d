package extendeddaemonset

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
)

// keepSpec plans the write that gives a replica set its owner's selector and its scale,
// and reports whether there is one.
func (p *planner) keepSpec(set, carrier *replicaSet) bool {
	want := set.Spec
	if want.Selector, want.Replicas = p.eds.Spec.Selector, 0; set == carrier {
		want.Replicas = p.status.Desired
	}
	kept := want.Replicas == set.Spec.Replicas && equality.Semantic.DeepEqual(want.Selector, set.Spec.Selector)
	if kept || !set.usable() {
		return false
	}
	to := set.DeepCopy()
	to.Spec.Selector, to.Spec.Replicas = want.Selector, want.Replicas
	// The carrier goes first, as a sum that is too large for a moment allows no eviction.
	at := len(p.specs)
	if set == carrier {
		at = 0
	}
	p.specs = slices.Insert(p.specs, at, change{set.ExtendedDaemonSetReplicaSet, to})
	return true
}

// carrier returns the replica set whose scale is the number of the daemon's nodes, or nil.
//
// Kubernetes adds up the scales of the owners of a PodDisruptionBudget's pods. If each had
// its own share, every batch of a rollout would cost two writes. So one has it all, until
// its last pod is about to go. It is the first of these that has a pod after this pass:
//
//  1. the one that has it now;
//  2. the target, which also has it if there are no pods;
//  3. the oldest.
func (p *planner) carrier() *replicaSet {
	going := make(sets.Set[*corev1.Pod], len(p.deletes))
	for _, d := range p.deletes {
		going.Insert(d.pod)
	}
	hasPods := sets.Set[*replicaSet]{}
	for _, pod := range p.pods {
		if pod.DeletionTimestamp == nil && !going.Has(pod) {
			hasPods.Insert(p.ownerOf(pod))
		}
	}
	for _, o := range p.creates {
		hasPods.Insert(o.set)
	}
	present := slices.DeleteFunc(slices.Clone(p.replicaSets), func(set *replicaSet) bool {
		return set.Spec.Replicas == 0
	})
	for _, set := range slices.Concat(present, []*replicaSet{p.target}, p.replicaSets) {
		if set != nil && set.usable() && hasPods.Has(set) {
			return set
		}
	}
	return p.target
}

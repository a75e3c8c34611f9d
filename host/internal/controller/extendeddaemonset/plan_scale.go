package extendeddaemonset

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
)

// syncSpec plans the write that gives a replica set the workload's selector and the right scale. It reports
// whether such a write is needed.
func (p *planner) syncSpec(set, scaleHolder *replicaSet) bool {
	var replicas int32
	position := len(p.specs)
	if set == scaleHolder {
		// The holder is written first. The sum of the scales is then too large for a moment instead of too
		// small, so no extra eviction is allowed.
		replicas, position = p.status.Desired, 0
	}
	inSync := set.Spec.Replicas == replicas && equality.Semantic.DeepEqual(p.eds.Spec.Selector, set.Spec.Selector)
	if inSync || !set.usable() {
		return false
	}
	to := set.DeepCopy()
	to.Spec.Selector, to.Spec.Replicas = p.eds.Spec.Selector, replicas
	p.specs = slices.Insert(p.specs, position, change{set.ExtendedDaemonSetReplicaSet, to})
	return true
}

// scaleHolder returns the replica set whose scale is the number of the daemon's nodes, or nil.
//
// Kubernetes adds up the scales of the owners of a PodDisruptionBudget's pods. If each replica set had its own
// share, every batch of a rollout would cost two writes. So one replica set holds the whole scale until its last
// pod is about to be deleted. The holder is the first of these that has a pod after this reconcile:
//
//  1. the present holder;
//  2. the target, which is also the holder if there are no pods;
//  3. the oldest.
func (p *planner) scaleHolder() *replicaSet {
	going := make(sets.Set[*corev1.Pod], len(p.deletes))
	for _, d := range p.deletes {
		going.Insert(d.pod)
	}
	hasPods := sets.Set[*replicaSet]{}
	for _, pod := range p.pods {
		if isAlive(pod) && !going.Has(pod) {
			hasPods.Insert(p.ownerOf(pod))
		}
	}
	for _, n := range p.creates {
		hasPods.Insert(n.set)
	}
	holders := slices.DeleteFunc(p.usableSets(), func(set *replicaSet) bool { return set.Spec.Replicas == 0 })
	for _, set := range p.usableSets(append(holders, p.target)...) {
		if hasPods.Has(set) {
			return set
		}
	}
	return p.target
}

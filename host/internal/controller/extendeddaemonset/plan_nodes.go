package extendeddaemonset

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/nodes"
	"tack.dev/tack/host/internal/pods"
)

// layout sorts the nodes and their pods by what is to become of them.
type layout struct {
	// mixed says that a node keeps the stable revision until it is released.
	mixed bool
	// front moves to the target: the canary's nodes, or else all that are eligible.
	// While mixed, rest has the other nodes that the stable revision runs on.
	front, rest group
	// items are what the rollout's strategies see.
	items []abi.Item
	// moved names, while mixed, the nodes that have the target or are released to it.
	moved sets.Set[string]
	// ahead are moved, but have a pod with other resources, or an old one as they are down.
	ahead []string
	// down have the target and have gone down, so that they are not eligible. Tainted
	// counts the other such nodes whose pod is not ready, as it may have caused the taint.
	down    []daemon.Member
	tainted int
	// litter are the pods that go whatever the budget.
	litter []deletion
	// faults are the mistakes in the resources of single nodes.
	faults []string
	// refused is the first fault that keeps a pod from being replaced, and returning
	// says that the pod of a DaemonSet keeps coming back.
	refused, returning string
}

// group is some eligible nodes, by name, with a budget of their own.
type group struct {
	members []daemon.Member
	*daemon.Fleet
}

func (p *planner) isMixed() bool {
	return p.pass.Target() != p.pass.Stable() && (p.canary != nil || p.pass.Steered())
}

// layOut classes every node for the rollout as it now stands.
func (p *planner) layOut() {
	p.target, p.stable = p.replicaSet(p.pass.Target()), p.replicaSet(p.pass.Stable())
	p.layout = layout{mixed: p.isMixed(), moved: sets.Set[string]{}}
	if p.canary == nil {
		p.front.members = make([]daemon.Member, 0, len(p.nodes))
	} else {
		p.rest.members = make([]daemon.Member, 0, len(p.nodes))
	}
	placed := 0
	for _, node := range p.nodes {
		pods := p.byNode[node.Name]
		placed += len(pods)
		p.place(node, pods)
	}
	if placed < len(p.pods) {
		for _, name := range slices.Sorted(maps.Keys(p.byNode)) {
			if p.node(name) == nil {
				p.evict(p.byNode[name])
			}
		}
	}

	p.survey(&p.front, p.target, daemon.Rules{Lost: p.pass.CountedLosses(), Spent: p.tainted})
	p.survey(&p.rest, p.stable, daemon.Rules{})
	p.front.Depart(p.down, p.now, &p.alarm)
	if p.items = p.front.Items; p.canary != nil {
		p.items = slices.Concat(p.front.Items, p.rest.Items)
		for i := range p.items {
			// What happens on the other nodes is no step of the rollout.
			item := &p.items[i]
			if item.Canary = i < len(p.front.Items); !item.Canary {
				item.Candidate, item.Updated, item.Terminating = false, false, false
			}
		}
	}
}

// place finds the part that one node plays.
func (p *planner) place(node *corev1.Node, pods []*corev1.Pod) {
	forward, back := daemon.Excluded, daemon.Excluded
	if p.canary == nil {
		forward = p.target.fit(node)
	}
	if p.mixed && forward != daemon.Eligible {
		back = p.stable.fit(node)
	}
	// A node that is down keeps its release.
	if p.mixed && forward == daemon.Closed && p.hasMoved(node, pods) {
		p.moved.Insert(node.Name)
	}
	switch onTrial := p.canary != nil && p.canary.nodes.Has(node.Name); {
	case onTrial || forward == daemon.Eligible:
		m := p.member(node, pods, onTrial)
		m.Updated = len(m.Pods) > 0 && p.target.made(m.Pods[0]) && p.suits(p.target, node, m.Pods[0])
		m.Released = !p.mixed || p.hasMoved(node, m.Pods)
		if p.mixed && m.Released {
			p.moved.Insert(node.Name)
			if !m.Updated && len(m.Pods) > 0 {
				p.ahead = append(p.ahead, node.Name)
			}
		}
		p.front.members = append(p.front.members, m)
	case back == daemon.Eligible:
		m := p.member(node, pods, false)
		// A pod of a revision that has been overtaken stays, as the rollout will come
		// to it. One that was on trial has never been approved.
		if len(m.Pods) > 0 {
			owner := p.ownerOf(m.Pods[0])
			m.Updated = owner != nil && owner.made(m.Pods[0]) && p.suits(owner, node, m.Pods[0]) && (owner == p.stable || !hasCanaryLabel(m.Pods[0]))
		}
		p.rest.members = append(p.rest.members, m)
	case len(pods) == 0:
	case p.target != nil && !p.mayKeep(node, pods[0], p.target.fit(node), back):
		p.evict(pods)
	default:
		m := p.member(node, pods, false)
		m.Updated = p.target != p.stable && len(m.Pods) > 0 && p.target.made(m.Pods[0])
		p.noteIneligible(m)
	}
}

// noteIneligible keeps track of a node that can no longer get a pod, if the one that
// it has is of a revision that is not stable yet.
func (p *planner) noteIneligible(m daemon.Member) {
	switch {
	case !m.Updated:
	case !nodes.IsReady(m.Node):
		p.down = append(p.down, m)
	case !pods.IsReady(m.Pods[0]):
		p.tainted++
	}
}

// mayKeep reports whether a node that should get no new pod may keep its present one.
func (p *planner) mayKeep(node *corev1.Node, pod *corev1.Pod, forward, back daemon.Fit) bool {
	switch {
	case !p.mixed, p.stable == nil && hasCanaryLabel(pod): // Nothing else could take its place.
		return forward != daemon.Excluded
	case hasCanaryLabel(pod) && p.canary != nil:
		return back != daemon.Excluded || forward == daemon.Closed
	}
	return back != daemon.Excluded || p.ownerOf(pod).fit(node) != daemon.Excluded
}

// evict deletes the pods of a node that should have none. A DaemonSet's stay, as
// nothing would take their place.
func (p *planner) evict(pods []*corev1.Pod) {
	for _, pod := range pods {
		if pod.DeletionTimestamp == nil && p.ownerOf(pod) != nil {
			p.litter = append(p.litter, deletion{pod: pod})
		}
	}
}

// member finds the one pod that holds a node, and has the others deleted.
func (p *planner) member(node *corev1.Node, pods []*corev1.Pod, onTrial bool) daemon.Member {
	m := daemon.Member{Node: node}
	holder, fallback := -1, -1
	for i, pod := range pods {
		phase := pod.Status.Phase
		switch ended := phase == corev1.PodFailed || phase == corev1.PodSucceeded; {
		case phase == corev1.PodUnknown, phase == corev1.PodFailed && pod.DeletionTimestamp != nil:
			continue
		case pod.DeletionTimestamp != nil:
		case !ended && holder < 0:
			holder = i
		case !ended && p.ownerOf(pod) != nil:
			p.litter = append(p.litter, deletion{pod: pod})
		case p.backedOff(pod):
		default:
			if p.litter = append(p.litter, deletion{pod: pod, strike: true}); phase == corev1.PodFailed {
				continue
			}
		}
		if fallback < 0 {
			fallback = i
		}
	}
	if holder < 0 {
		holder = fallback
	}
	if holder >= 0 {
		m.Pods = pods[holder : holder+1]
		m.Stuck = !p.isDeadEnd(pods[holder], onTrial) && daemon.IsStuck(pods[holder], p.now, &p.alarm)
	}
	return m
}

// isDeadEnd reports whether a pod waits for the scheduler on a revision that has
// been given up. Left alone as stuck, it would keep its node from the fix.
func (p *planner) isDeadEnd(pod *corev1.Pod, onTrial bool) bool {
	if pod.Spec.NodeName != "" || pod.DeletionTimestamp != nil {
		return false
	}
	owner := p.ownerOf(pod)
	return owner != nil && owner != p.target && (owner != p.stable || onTrial)
}

// backedOff reports whether the deletion of a pod must wait, as its predecessor
// on the node has just been deleted for the same reason.
func (p *planner) backedOff(pod *corev1.Pod) bool {
	last, ok := p.strikes[strikeOf(pod)]
	return ok && !p.alarm.Due(last.at.Add(last.wait), p.now)
}

func strikeOf(pod *corev1.Pod) strikeKey { return strikeKey{controllerOf(pod), daemon.NodeOf(pod)} }

// suits reports whether a pod has the resources that its node calls for.
func (p *planner) suits(set *replicaSet, node *corev1.Node, pod *corev1.Pod) bool {
	return p.variant(set, node).suits(pod)
}

// hasMoved reports whether the next pod of a node is to be of the target.
func (p *planner) hasMoved(node *corev1.Node, on []*corev1.Pod) bool {
	switch {
	case len(on) > 0 && p.target.made(on[0]):
		return true
	case len(on) > 0 && on[0].DeletionTimestamp == nil:
		// Its old pod may be what keeps it down, and would do so again.
		return !nodes.IsReady(node) && p.released.Has(node.Name)
	case p.stored.Migrated:
		// Format version 1 lists no nodes. A gap in a moving rollout is then its doing,
		// unless the node has joined since.
		last := p.stored.Last
		return last.Revision == p.target.Name && last.Phase == v1alpha1.RolloutProgressing &&
			!last.Started.Before(&node.CreationTimestamp)
	}
	return p.released.Has(node.Name)
}

// survey classes a group that is to run a replica set, and spares the pods that
// should not go just now.
func (p *planner) survey(g *group, set *replicaSet, rules daemon.Rules) {
	size := len(g.members)
	rules.MaxUnavailable, rules.ToleratedStuck = p.limits.maxUnavailable.of(size), p.limits.toleratedStuck.of(size)
	// A node that is eligible although it is not ready may be waiting for this very daemon.
	rules.ReplaceAway = true
	g.Fleet = daemon.Survey(g.members, rules, p.now, &p.alarm)
	for i := range g.members {
		m, item := &g.members[i], &g.Items[i]
		v := p.variant(set, m.Node)
		if v.fault != nil {
			p.faults = append(p.faults, v.fault.Error())
		}
		if !item.Candidate {
			continue
		}
		if refused := p.server.Refusal(v.keyIn(set)); v.hash != "" && refused.Invalid() != "" {
			fault := "node " + m.Node.Name + " keeps its pod, as with its resources " + refused.Cause
			p.faults, p.refused = append(p.faults, fault), cmp.Or(p.refused, fault)
			item.Candidate = p.alarm.Due(refused.Retry, p.now)
		}
		// It may turn out to run the template.
		if p.comparisonFailure.Cause != "" && runsOtherTemplate(m.Pods[0]) {
			item.Candidate = false
		}
		// A DaemonSet that has not been stopped puts its pod back at once.
		if len(p.strikes) > 0 && p.ownerOf(m.Pods[0]) == nil && p.backedOff(m.Pods[0]) {
			item.Candidate = false
			p.returning = cmp.Or(p.returning, "the old DaemonSet has put its pod back on node "+m.Node.Name+
				", which is deleted again after a back-off; stop it from creating pods")
		}
	}
}

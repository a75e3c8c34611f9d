package extendeddaemonset

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/kube/pods"
)

// nodeGroups sorts the nodes and their pods by what should happen to them.
type nodeGroups struct {
	// pinned says that each node keeps the stable revision until it is approved, even if it loses its pod. That
	// is so during a canary, with a plugin, and during a pause.
	pinned bool
	// targetGroup has the nodes that move to the target: the canary's nodes, or without a canary all that are
	// eligible for the target. While pinned is set, stableGroup has the other nodes that are eligible for the
	// stable revision.
	targetGroup, stableGroup group
	// items are the nodes as the rollout's strategies see them.
	items []abi.Item
	// moved names, while pinned is set, the nodes that have the target or are approved for it.
	moved sets.Set[string]
	// ahead names the moved nodes whose pod is not up to date: the pod has other resources, or is an old pod on
	// a node that is down.
	ahead []string
	// down has the nodes that run the target, and that are no longer eligible because they have gone down.
	down []daemon.Member
	// tainted counts the ready nodes that are no longer eligible, and whose pod of the target is not ready. That
	// pod may have caused the taint, so such a node counts as unavailable.
	tainted int
	// podsToCleanUp are deleted whatever the budget: duplicates, finished pods, and pods on excluded nodes.
	podsToCleanUp []deletion
	// resourceErrors are the mistakes in the resources of single nodes, and resourceRefusal is the first of them
	// that keeps a pod from being replaced.
	resourceErrors  []string
	resourceRefusal string
	// daemonSetWait is the message that the old DaemonSet keeps putting its pod back, or "".
	daemonSetWait string
}

// group is a list of eligible nodes, sorted by name, that has a budget of its own.
type group struct {
	members []daemon.Member
	*daemon.Fleet
}

func (p *planner) groups() []*group { return []*group{&p.targetGroup, &p.stableGroup} }

// pinsMembers returns what pinned should be, as the rollout now stands.
func (p *planner) pinsMembers() bool {
	return p.strategies.Target() != p.strategies.Stable() && (p.canary != nil || p.strategies.PinsMembers())
}

// groupNodes fills in target, stable and nodeGroups, as the rollout now stands.
func (p *planner) groupNodes() {
	p.target, p.stable = p.replicaSet(p.strategies.Target()), p.replicaSet(p.strategies.Stable())
	p.nodeGroups = nodeGroups{pinned: p.pinsMembers(), moved: sets.Set[string]{}}
	if p.canary == nil {
		p.targetGroup.members = make([]daemon.Member, 0, len(p.nodes))
	} else {
		p.stableGroup.members = make([]daemon.Member, 0, len(p.nodes))
	}
	placed := 0
	for _, node := range p.nodes {
		pods := p.byNode[node.Name]
		placed += len(pods)
		p.place(node, pods)
	}
	// Any other pods are on nodes that no longer exist.
	if placed < len(p.pods) {
		for _, name := range slices.Sorted(maps.Keys(p.byNode)) {
			if p.node(name) == nil {
				p.deleteAll(p.byNode[name])
			}
		}
	}

	p.survey(&p.targetGroup, p.target,
		daemon.Rules{Lost: p.strategies.CountedLosses(), UnavailableElsewhere: p.tainted})
	p.survey(&p.stableGroup, p.stable, daemon.Rules{})
	p.targetGroup.SetDeparted(p.down, p.now, &p.requeue)
	p.items = p.targetGroup.Items
	if p.canary != nil {
		p.items = slices.Concat(p.items, p.stableGroup.Items)
		for i := range p.items {
			item := &p.items[i]
			item.Canary = i < len(p.targetGroup.Items)
			// A change outside the canary, such as new resources, is not a step of the rollout.
			if !item.Canary {
				item.Candidate, item.Updated, item.Terminating = false, false, false
			}
		}
	}
}

// place puts a node in a group. If the node belongs in neither group, place decides whether it keeps its pods.
func (p *planner) place(node *corev1.Node, pods []*corev1.Pod) {
	targetFit, stableFit := daemon.Excluded, daemon.Excluded
	if p.canary == nil {
		targetFit = p.target.fit(node)
	}
	if p.pinned && targetFit != daemon.Eligible {
		stableFit = p.stable.fit(node)
	}
	// A node stays approved while it is down.
	if p.pinned && targetFit == daemon.NoSchedule && p.hasMoved(node, pods) {
		p.moved.Insert(node.Name)
	}
	inCanary := p.canary != nil && p.canary.nodes.Has(node.Name)
	switch {
	case inCanary || targetFit == daemon.Eligible:
		m := p.member(node, pods, inCanary)
		m.Updated = len(m.Pods) > 0 && p.target.isUpToDate(m.Pods[0], node)
		m.Approved = !p.pinned || p.hasMoved(node, m.Pods)
		if p.pinned && m.Approved {
			p.moved.Insert(node.Name)
			if !m.Updated && len(m.Pods) > 0 {
				p.ahead = append(p.ahead, node.Name)
			}
		}
		p.targetGroup.members = append(p.targetGroup.members, m)
	case stableFit == daemon.Eligible:
		m := p.member(node, pods, false)
		// A pod of any earlier revision stays, because the rollout will reach it. The exception is the pod of an
		// earlier canary, whose revision never passed its checks.
		for _, pod := range m.Pods {
			owner := p.ownerOf(pod)
			m.Updated = owner.isUpToDate(pod, node) && (owner == p.stable || !hasCanaryLabel(pod))
		}
		p.stableGroup.members = append(p.stableGroup.members, m)
	case len(pods) == 0:
	case p.target != nil && !p.mayKeep(node, pods[0], stableFit):
		p.deleteAll(pods)
	default:
		p.noteIneligible(p.member(node, pods, false))
	}
}

// noteIneligible keeps track of a node that can get no new pod, if its present pod runs a target that is not
// stable yet.
func (p *planner) noteIneligible(m daemon.Member) {
	m.Updated = p.target != p.stable && len(m.Pods) > 0 && p.target.isTemplateOf(m.Pods[0])
	switch {
	case !m.Updated:
	case !nodes.IsReady(m.Node):
		p.down = append(p.down, m)
	case !pods.IsReady(m.Pods[0]):
		p.tainted++
	}
}

// mayKeep reports whether a node that can get no new pod may keep its present pod.
func (p *planner) mayKeep(node *corev1.Node, pod *corev1.Pod, stableFit daemon.Fit) bool {
	switch {
	case !p.pinned, p.stable == nil && hasCanaryLabel(pod): // Only the target can run on the node.
		return p.target.fit(node) != daemon.Excluded
	case stableFit != daemon.Excluded:
		return true
	case hasCanaryLabel(pod) && p.canary != nil:
		return p.target.fit(node) == daemon.NoSchedule
	}
	return p.ownerOf(pod).fit(node) != daemon.Excluded
}

// deleteAll deletes the pods of a node that should have none. The old DaemonSet's pods stay, because nothing
// would replace them.
func (p *planner) deleteAll(pods []*corev1.Pod) {
	for _, pod := range pods {
		if isAlive(pod) && p.ownerOf(pod) != nil {
			p.podsToCleanUp = append(p.podsToCleanUp, deletion{pod: pod})
		}
	}
}

// member returns a node with the one pod that occupies it, and has duplicates and finished pods deleted. That
// pod is the first that is neither finished nor terminating, or else the first that the node must wait for. A
// node gets no new pod while it is occupied.
func (p *planner) member(node *corev1.Node, pods []*corev1.Pod, inCanary bool) daemon.Member {
	// Each of these has at most one pod. They are slices of pods, which saves an allocation for each node.
	var running, awaited []*corev1.Pod
	for i, pod := range pods {
		phase := pod.Status.Phase
		finished := phase == corev1.PodFailed || phase == corev1.PodSucceeded
		switch {
		case phase == corev1.PodUnknown, phase == corev1.PodFailed && !isAlive(pod):
			continue
		case !isAlive(pod):
		case !finished && running == nil:
			running = pods[i : i+1]
		case !finished && p.ownerOf(pod) != nil:
			p.podsToCleanUp = append(p.podsToCleanUp, deletion{pod: pod})
		default:
			// The pod is finished, or is the old DaemonSet's duplicate. Either may come back again and again.
			if delayed := p.mustDelayDeletion(pod); !delayed {
				p.podsToCleanUp = append(p.podsToCleanUp, deletion{pod: pod, backsOff: true})
				if phase == corev1.PodFailed {
					continue
				}
			}
		}
		if awaited == nil {
			awaited = pods[i : i+1]
		}
	}
	m := daemon.Member{Node: node, Pods: running}
	if running == nil {
		m.Pods = awaited
	}
	m.Stuck = m.Pods != nil && !p.isAbandoned(m.Pods[0], inCanary) && daemon.IsStuck(m.Pods[0], p.now, &p.requeue)
	return m
}

// isAbandoned reports whether a pod is unscheduled, and is the old DaemonSet's or has a revision that its node
// should no longer run. Such a pod must not count as stuck: stuck pods are left alone, so the node would never get
// the fix.
func (p *planner) isAbandoned(pod *corev1.Pod, inCanary bool) bool {
	if pod.Spec.NodeName != "" || !isAlive(pod) {
		return false
	}
	owner := p.ownerOf(pod)
	return owner == nil || owner != p.target && (owner != p.stable || inCanary)
}

// mustDelayDeletion reports whether the deletion of a pod must wait, because the node's previous pod has just
// been deleted for the same reason. If so, it sets the requeue.
func (p *planner) mustDelayDeletion(pod *corev1.Pod) bool {
	last, ok := p.deleteBackoff[deletionKeyOf(pod)]
	return ok && !p.requeue.Due(last.at.Add(last.wait), p.now)
}

// hasMoved reports whether a node's next pod should have the target revision.
func (p *planner) hasMoved(node *corev1.Node, on []*corev1.Pod) bool {
	switch {
	case len(on) > 0 && p.target.isTemplateOf(on[0]):
		return true
	case len(on) > 0 && isAlive(on[0]):
		// The old pod may be what keeps the node down, and another old pod would do the same.
		return !nodes.IsReady(node) && p.approved.Has(node.Name)
	case p.stored.Migrated:
		// Format version 1 of the stored rollout lists no nodes. If that rollout was progressing, assume that it
		// deleted the node's pod, unless the node joined after the rollout began.
		last := p.stored.Last
		return last.Revision == p.target.Name && last.Phase == v1alpha1.RolloutProgressing &&
			!last.Started.Before(&node.CreationTimestamp)
	}
	return p.approved.Has(node.Name)
}

// survey fills in the Fleet of a group that should run a replica set. It then takes the pods that must not be
// deleted now off the candidates.
func (p *planner) survey(g *group, set *replicaSet, rules daemon.Rules) {
	size := len(g.members)
	rules.MaxUnavailable, rules.ToleratedStuck = p.policy.maxUnavailable.of(size), p.policy.toleratedStuck.of(size)
	// A node that is eligible although it is not ready may be waiting for this very daemon.
	rules.ReplaceOnNotReadyNodes = true
	rules.Memo = p.memos.progress
	g.Fleet = daemon.NewFleet(g.members, rules, p.now, &p.requeue)
	for i := range g.members {
		m, item := &g.members[i], &g.Items[i]
		v := set.variantFor(m.Node)
		if v.invalid != nil {
			p.resourceErrors = append(p.resourceErrors, v.invalid.Error())
		}
		if !item.Candidate {
			continue
		}
		if refusal := p.server.Refusal(v.keyIn(set)); v.hash != "" && refusal.Invalid() != "" {
			message := "node " + m.Node.Name + " keeps its pod, because with the node's resources " + refusal.Cause
			p.resourceErrors = append(p.resourceErrors, message)
			p.resourceRefusal = cmp.Or(p.resourceRefusal, message)
			item.Candidate = p.requeue.Due(refusal.Retry, p.now)
		}
		// Once the comparison succeeds, the pod may turn out to run the template.
		if p.comparisonFailure.Cause != "" && runsOtherTemplate(m.Pods[0]) {
			item.Candidate = false
		}
		// A DaemonSet that has not been stopped puts its pod back at once.
		delayed := len(p.deleteBackoff) > 0 && p.ownerOf(m.Pods[0]) == nil && p.mustDelayDeletion(m.Pods[0])
		if delayed {
			item.Candidate = false
			p.daemonSetWait = cmp.Or(p.daemonSetWait, "the old DaemonSet has put its pod back on node "+m.Node.Name+
				", and Tack will delete that pod after a back-off; stop the DaemonSet from creating pods")
		}
	}
}

package extendeddaemonset

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// createPods plans the pods of the nodes that have none. A canary's pods are created at once. The others are
// created in the strategies' order, and no faster than the slow start allows.
func (p *planner) createPods(ctx context.Context, allowed strategy.Progress) error {
	missing := p.missingPods(allowed)
	// A node must not get a second pod beside one that the workload does not own yet.
	for _, pod := range slices.Concat(p.datadogPods, p.podsToAdopt) {
		delete(missing, daemon.NodeOf(pod))
	}
	maps.DeleteFunc(missing, func(node string, _ newPod) bool {
		backoff := p.createBackoff[node]
		return !backoff.hasPod && !p.requeue.Due(backoff.since.Add(backoff.wait), p.now)
	})
	for _, m := range p.targetGroup.members {
		if n := missing[m.Node.Name]; n.canary {
			p.creates = append(p.creates, n)
			delete(missing, n.node)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	if p.control() == rollout.Frozen {
		p.obstacle = "empty nodes get no pod while the rollout is frozen"
		return nil
	}

	batch := p.batchSize()
	choice, err := p.strategies.Select(ctx, strategy.Selection{
		Purpose: abi.PurposeCreate, Items: p.createItems(missing), Budget: batch,
	})
	names := slices.Sorted(maps.Keys(missing))
	// If a plugin fails, the nodes get their pods in the order of their names.
	if !p.strategies.BlockedByPlugin() {
		if len(choice.Items) == 0 {
			p.obstacle = "node " + names[0] + " has no pod, as a plugin selects no node to create one on"
			if choice.Reason != "" {
				p.obstacle += ": " + choice.Reason
			}
		}
		names = nil
		for _, item := range choice.Items {
			names = append(names, item.Name)
		}
	}
	// Nodes whose last pod was refused go last, so that they cannot use up every batch.
	for _, refused := range []bool{false, true} {
		for _, name := range names {
			if batch > 0 && p.failedCreates.Has(name) == refused {
				p.creates = append(p.creates, missing[name])
				batch--
			}
		}
	}
	return err
}

// createItems describes the nodes to the strategies that choose where to create pods. Only a plugin looks at the
// nodes that need no pod, so without a plugin those are left out, which saves copying them.
func (p *planner) createItems(missing map[string]newPod) (items []abi.Item) {
	hasPlugins := len(p.eds.Spec.Plugins) > 0
	if hasPlugins {
		items = make([]abi.Item, 0, len(p.items))
	}
	for _, g := range p.groups() {
		for _, item := range g.Items {
			if _, needsPod := missing[item.Name]; needsPod || hasPlugins {
				item.Candidate = needsPod
				item.Terminating = item.Terminating && !needsPod
				item.Canary = p.canary != nil && g == &p.targetGroup
				items = append(items, item)
			}
		}
	}
	return items
}

// missingPods returns, by node, the pod that each node without a pod should get.
func (p *planner) missingPods(allowed strategy.Progress) map[string]newPod {
	missing := map[string]newPod{}
	updated := 0
	for _, item := range p.targetGroup.Items {
		if item.Updated {
			updated++
		}
	}
	belowLimit := func(count int) bool { return allowed.Target == nil || count < *allowed.Target }
	for _, m := range p.targetGroup.members {
		name := m.Node.Name
		// A canary keeps a node that it has lost, and that node may not be eligible.
		if len(m.Pods) > 0 || p.target.fit(m.Node) != daemon.Eligible {
			continue
		}
		if !p.pinned {
			missing[name] = p.newPodFor(p.target, m.Node)
			continue
		}
		// A node that has not been approved starts on the stable revision, unless the node is the canary's or
		// cannot run the stable revision.
		canRunStable := p.stable.fit(m.Node) == daemon.Eligible
		needsTarget := p.canary != nil || !canRunStable
		// If no node runs the target yet, the best node to try it on is one that can run nothing else.
		hasTurn := belowLimit(len(p.moved)) || (updated == 0 && !canRunStable && p.canary == nil)
		approved := m.Approved || (allowed.Open && hasTurn && needsTarget && p.policiesPermit(&allowed, name))
		blocked := (p.canary != nil && p.strategies.Paused()) || (canRunStable && p.strategies.Distrusted())
		if approved && belowLimit(updated) && !blocked {
			updated++
			p.moved.Insert(name)
			missing[name] = p.newPodFor(p.target, m.Node)
			continue
		}
		p.moved.Delete(name)
		if canRunStable {
			missing[name] = p.newPodFor(p.stable, m.Node)
		}
	}
	for _, m := range p.stableGroup.members {
		if len(m.Pods) == 0 {
			missing[m.Node.Name] = p.newPodFor(p.stable, m.Node)
		}
	}
	return missing
}

// policiesPermit reports whether the policies let an empty node start on the target. If not, status says so.
func (p *planner) policiesPermit(progress *strategy.Progress, node string) bool {
	permitted, reason := progress.Permits(node)
	if !permitted && reason != "" {
		p.obstacle = cmp.Or(p.obstacle, "node "+node+" does not get the new revision: "+reason)
	}
	return permitted
}

// batchSize returns how many pods the slow start allows one reconcile to create.
func (p *planner) batchSize() int {
	nodes, intervals := len(p.targetGroup.members), 0
	if p.canary != nil {
		nodes = len(p.stableGroup.members)
	}
	if since := p.status.ActiveSince; since != nil {
		intervals = min(max(int(p.now.Sub(since.Time)/p.policy.interval), 0), p.policy.maxParallel)
	}
	return min(max(p.policy.increase.of(nodes), 1)*(1+intervals), p.policy.maxParallel)
}

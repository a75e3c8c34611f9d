package extendeddaemonset

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/strategy"
)

// fill orders pods for the empty nodes: a canary's at once, and the others in the
// strategies' order and no faster than the slow start.
func (p *planner) fill(ctx context.Context, allowed rollout.Allowance) error {
	orders := p.orders(allowed)
	p.withhold(orders)
	for _, m := range p.front.members {
		if o, ok := orders[m.Node.Name]; ok && o.canary {
			p.creates = append(p.creates, o)
			delete(orders, o.node)
		}
	}
	if len(orders) == 0 {
		return nil
	}
	if p.control() == rollout.Frozen {
		p.holdup = "empty nodes get no pod while the rollout is frozen"
		return nil
	}
	var items []abi.Item
	// Only a plugin looks at the other nodes, and they are dear to copy.
	whole, batch := len(p.eds.Spec.Plugins) > 0, p.batchSize()
	if whole {
		items = make([]abi.Item, 0, len(p.front.Items)+len(p.rest.Items))
	}
	for _, g := range []*group{&p.front, &p.rest} {
		for i := range g.Items {
			if _, empty := orders[g.Items[i].Name]; empty || whole {
				item := g.Items[i]
				item.Candidate, item.Terminating, item.Canary = empty, item.Terminating && !empty, p.canary != nil && g == &p.front
				items = append(items, item)
			}
		}
	}
	names := slices.Sorted(maps.Keys(orders))
	choice, err := p.pass.Select(ctx, strategy.Selection{Purpose: abi.PurposeCreate, Items: items, Budget: batch})
	// A plugin that fails does not keep a node from its daemon.
	if !p.pass.Held() {
		if len(choice.Items) == 0 {
			p.holdup = "node " + names[0] + " has no pod, as a plugin selects no node to create one on"
			if choice.Reason != "" {
				p.holdup += ": " + choice.Reason
			}
		}
		names = names[:0]
		for i := range choice.Items {
			names = append(names, choice.Items[i].Name)
		}
	}
	// Nor does one node whose pod is refused keep the others from theirs.
	for _, refused := range []bool{false, true} {
		for _, name := range names {
			if batch > 0 && p.unfilled.Has(name) == refused {
				p.creates = append(p.creates, orders[name])
				batch--
			}
		}
	}
	return err
}

// withhold drops the orders for nodes that have a pod which is not its own yet, or that are
// backing off.
func (p *planner) withhold(orders map[string]order) {
	for _, pod := range slices.Concat(p.datadogPods, p.strays) {
		delete(orders, daemon.NodeOf(pod))
	}
	maps.DeleteFunc(orders, func(node string, _ order) bool { return p.backoff.delays(node, p.now, &p.alarm) })
}

// orders says which revision each empty node is to get.
func (p *planner) orders(allowed rollout.Allowance) map[string]order {
	orders, moved, updated := map[string]order{}, p.moved, 0
	for i := range p.front.Items {
		if p.front.Items[i].Updated {
			updated++
		}
	}
	below := func(count int) bool { return allowed.Target == nil || count < *allowed.Target }
	add := func(set *replicaSet, node *corev1.Node) {
		orders[node.Name] = p.orderFor(set, node)
	}
	for _, m := range p.front.members {
		// A canary keeps a node that it has lost, which may not be eligible.
		if len(m.Pods) > 0 || p.target.fit(m.Node) != daemon.Eligible {
			continue
		}
		if !p.mixed {
			add(p.target, m.Node)
			continue
		}
		// A node that nobody has released starts on the stable revision, unless it is
		// a canary's or cannot run that one.
		fallback := p.stable.fit(m.Node) == daemon.Eligible
		// If no node runs the revision yet, one that can run nothing else is the best to try it on.
		hasTurn := below(len(moved)) || (updated == 0 && !fallback && p.canary == nil)
		forward := m.Released || (allowed.Open && hasTurn && (p.canary != nil || !fallback))
		barred := (p.canary != nil && p.pass.Paused()) || (fallback && p.pass.Distrusted())
		if forward && below(updated) && !barred {
			updated++
			moved.Insert(m.Node.Name)
			add(p.target, m.Node)
		} else if moved.Delete(m.Node.Name); fallback {
			add(p.stable, m.Node)
		}
	}
	for _, m := range p.rest.members {
		if len(m.Pods) == 0 {
			add(p.stable, m.Node)
		}
	}
	return orders
}

// batchSize is how many pods the slow start allows in one pass.
func (p *planner) batchSize() int {
	nodes, intervals := len(p.front.members), 0
	if p.canary != nil {
		nodes = len(p.rest.members)
	}
	if since := p.status.ActiveSince; since != nil {
		intervals = int(min(max(p.now.Sub(since.Time)/p.limits.interval, 0), time.Duration(p.limits.maxParallel)))
	}
	return min(max(p.limits.increase.of(nodes), 1)*(1+intervals), p.limits.maxParallel)
}

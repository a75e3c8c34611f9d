package extendeddaemonset

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/ownership"
	"tack.dev/tack/host/internal/strategy"
)

// The reasons of a rollout that a switch pauses. They are stored formats: they
// tell these pauses, which end with the switch, from one that needs resuming.
const (
	pausedBySwitch = "annotation " + v1alpha1.AnnotationRollingUpdatePaused + " is true"
	frozenBySwitch = "annotation " + v1alpha1.AnnotationRolloutFrozen + " is true"
)

// adopt takes in the strays and lets the outcasts go. A stray that was made from
// one of the templates is marked so, and is then not replaced.
func (p *planner) adopt() {
	for _, pod := range p.outcasts {
		to := pod.DeepCopy()
		to.OwnerReferences = slices.DeleteFunc(to.OwnerReferences, func(r metav1.OwnerReference) bool { return r.UID == controllerOf(pod) })
		delete(to.Labels, v1alpha1.LabelManaged)
		p.adoptions = append(p.adoptions, change{pod, to})
	}
	if len(p.strays) == 0 {
		return
	}
	makers := map[string]*replicaSet{}
	for _, set := range append(slices.Clone(p.replicaSets), p.latest) {
		for _, hash := range append(hashes(&set.Spec.Template), set.Spec.TemplateGeneration) {
			if set.usable() {
				makers[hash] = set
			}
		}
	}
	for _, pod := range p.strays {
		to, maker := pod.DeepCopy(), makers[pod.Annotations[v1alpha1.AnnotationTemplateHash]]
		p.adoptions = append(p.adoptions, change{pod, to})
		if owner := p.ownerOf(pod); owner != nil {
			ownership.Own(to, owner, replicaSetKind)
			continue
		}
		if cmp.Or(maker, p.latest).brand(to); maker == nil {
			continue
		}
		to.Annotations[v1alpha1.AnnotationTemplateHash] = maker.Spec.TemplateGeneration
		if node := p.node(daemon.NodeOf(pod)); node != nil {
			if v := p.variant(maker, node); v.hash != "" && v.shownBy(pod) {
				v.brand(to)
			}
		}
	}
}

// timeSlowStart reads the switches, and keeps the time that batches grow from.
func (p *planner) timeSlowStart() {
	switch {
	case p.switchedOn(v1alpha1.AnnotationRolloutFrozen):
		p.held = frozenBySwitch
	case p.switchedOn(v1alpha1.AnnotationRollingUpdatePaused):
		p.held = pausedBySwitch
	}
	if p.held != "" {
		p.status.ActiveSince = nil
	} else if p.status.ActiveSince == nil || p.status.ActiveReplicaSet != p.active() {
		p.status.ActiveSince = &metav1.Time{Time: p.now.Truncate(time.Second)}
	}
	p.status.ActiveReplicaSet = p.active()
}

// movePods takes the rollout a step, and plans the pods to delete and create.
func (p *planner) movePods(ctx context.Context, ruling strategy.Ruling) error {
	step, mayTake := p.front.Step(), p.held == ""
	if c := p.canary; c != nil {
		// Its pods are replaced all at once, whatever the switches.
		step, mayTake = strategy.Step{Items: p.items, Budget: c.size}, true
		ruling.Target = new(min(*cmp.Or(ruling.Target, &c.size), c.size))
	} else if ruling.Target != nil {
		ruling.Target = new(max(*ruling.Target-len(p.stranded), 0))
	}
	progress, err := p.pass.Advance(ctx, step, ruling)
	if err != nil {
		return err
	}
	p.deletes = p.litter
	if mayTake && (p.refusal.Cause == "" || p.pass.Aborted()) {
		p.replace(&p.front, p.target, progress.Release)
	}
	// A plugin is asked one such question a pass, as it has one state for them all.
	if p.canary != nil && p.held == "" && p.front.Count(daemon.Old, daemon.Broken) == 0 {
		release, err := p.pass.Release(ctx, p.rest.Step())
		if err != nil {
			return err
		}
		p.replace(&p.rest, p.stable, release)
	}
	if err := p.fill(ctx, ruling.Target, progress.Open); err != nil {
		return err
	}
	if len(p.deletes)+len(p.creates) > 0 && !p.alarm.Due(p.lastBatch.Add(p.limits.frequency), p.now) {
		p.deletes, p.creates = nil, nil
	}
	p.labelCanaries()
	return nil
}

// replace deletes the old pods of some nodes of a group.
func (p *planner) replace(g *group, set *replicaSet, release []string) {
	if p.canary == nil {
		release = release[:min(len(release), daemon.MaxDeletes)]
	}
	for _, node := range release {
		m := g.Member(node)
		d := deletion{pod: m.Pods[0], strike: p.ownerOf(m.Pods[0]) == nil}
		if v := p.variant(set, m.Node); v.hash != "" {
			d.successor = &order{set: set, node: node, variant: v}
		}
		if !slices.ContainsFunc(p.litter, func(other deletion) bool { return other.pod == d.pod }) {
			p.deletes = append(p.deletes, d)
		}
		if p.mixed && set == p.target {
			p.moved.nodes.Insert(node)
		}
	}
}

// fill orders pods for the empty nodes: a canary's at once, and the others in the
// strategies' order and no faster than the slow start.
func (p *planner) fill(ctx context.Context, limit *int, open bool) error {
	orders := p.orders(limit, open)
	for _, m := range p.front.members {
		if o, ok := orders[m.Node.Name]; ok && o.canary {
			p.creates = append(p.creates, o)
			delete(orders, o.node)
		}
	}
	if len(orders) == 0 || p.held == frozenBySwitch {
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

// orders says which revision each empty node is to get. Limit is the judges'
// target, and open says whether the rollout may take new steps.
func (p *planner) orders(limit *int, open bool) map[string]order {
	orders, moved, updated := map[string]order{}, p.moved.nodes, 0
	for i := range p.front.Items {
		if p.front.Items[i].Updated {
			updated++
		}
	}
	below := func(count int) bool { return limit == nil || count < *limit }
	add := func(set *replicaSet, node *corev1.Node) {
		orders[node.Name] = order{set, node.Name, p.variant(set, node), p.canary != nil && set == p.target}
	}
	for _, m := range p.front.members {
		if len(m.Pods) > 0 {
			continue
		}
		if !p.mixed {
			add(p.target, m.Node)
			continue
		}
		// A node that nobody has released starts on the stable revision, unless it is
		// a canary's or cannot run that one.
		fallback := p.stable.fit(m.Node) == daemon.Eligible
		forward := m.Released || (open && below(len(moved)) && (p.canary != nil || !fallback))
		if forward && below(updated) && (p.canary == nil || !p.pass.Paused()) {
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

// labelCanaries keeps the canary label on the target's pods while they are on trial.
func (p *planner) labelCanaries() {
	for _, m := range p.front.members {
		if m.Updated && m.Pods[0].DeletionTimestamp == nil && hasCanaryLabel(m.Pods[0]) != (p.canary != nil) {
			to := m.Pods[0].DeepCopy()
			setCanaryLabel(to, p.canary != nil)
			p.changes = append(p.changes, change{m.Pods[0], to})
		}
	}
}

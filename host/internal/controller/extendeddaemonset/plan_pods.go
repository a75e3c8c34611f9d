package extendeddaemonset

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/strategy"
)

// The reasons of a rollout that a switch pauses. They are stored formats: they
// tell these pauses, which end with the switch, from one that needs resuming.
const (
	pausedBySwitch = "annotation " + v1alpha1.AnnotationRollingUpdatePaused + " is true"
	frozenBySwitch = "annotation " + v1alpha1.AnnotationRolloutFrozen + " is true"
)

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

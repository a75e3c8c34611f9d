package extendeddaemonset

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/rollout"
)

// timeSlowStart keeps the time that batches grow from.
func (p *planner) timeSlowStart() {
	if p.control() != "" {
		p.status.ActiveSince = nil
	} else if p.status.ActiveSince == nil || p.status.ActiveReplicaSet != p.active() {
		p.status.ActiveSince = &metav1.Time{Time: p.now.Truncate(time.Second)}
	}
	p.status.ActiveReplicaSet = p.active()
}

// movePods takes the rollout a step, and plans the pods to delete and create.
func (p *planner) movePods(ctx context.Context, ruling rollout.Ruling) error {
	step := p.step()
	step.Admission = p.gate()
	progress, err := p.pass.Advance(ctx, step, ruling)
	if err != nil {
		return err
	}
	if !p.mixed && p.isMixed() {
		p.layOut()
	}
	p.deletes = slices.Clone(p.litter)
	p.rescue(progress.Rescue)
	p.replace(&p.front, p.target, progress.Release)
	// A plugin is asked one such question a pass, as it has one state for them all.
	if p.canary != nil && p.control() == "" && p.front.Count(daemon.Old, daemon.Broken) == 0 {
		step := p.rest.Step()
		step.Admission = p.gate()
		release, refusal, err := p.pass.Release(ctx, step)
		if err != nil {
			return err
		}
		p.holdup = refusal
		p.replace(&p.rest, p.stable, release)
	}
	if err := p.fill(ctx, progress.Allowance); err != nil {
		return err
	}
	if len(p.deletes)+len(p.creates) > 0 && !p.alarm.Due(p.lastBatch.Add(p.limits.frequency), p.now) {
		p.deletes, p.creates = nil, nil
		p.holdup = fmt.Sprintf("the next batch waits for reconcileFrequency, which is %s", p.limits.frequency)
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
		if next := p.orderFor(set, m.Node); next.variant.hash != "" &&
			p.server.Ask(next.successor()).Refusal.Invalid() != "" {
			// The next pass says why, and gives another node the turn.
			p.alarm.Set(p.now)
			continue
		}
		p.delete(deletion{pod: m.Pods[0], strike: p.ownerOf(m.Pods[0]) == nil})
		if p.mixed && set == p.target {
			p.moved.Insert(node)
		}
	}
}

// rescue deletes the stranded pods, if the rollout allows that or their nodes are to
// get the stable revision.
func (p *planner) rescue(allowed bool) {
	toStable := p.mixed && p.stable != nil && !p.pass.Paused() && p.control() == ""
	for _, pod := range p.stranded[:min(len(p.stranded), daemon.MaxDeletes)] {
		switch isStable := p.revisionOf(pod) == p.pass.Stable(); {
		case p.target == nil:
		case allowed && isStable && p.mixed:
			p.moved.Insert(daemon.NodeOf(pod))
			p.delete(deletion{pod: pod})
		case allowed, toStable && !isStable:
			p.delete(deletion{pod: pod})
		}
	}
}

// delete plans a deletion, unless there is one for that pod.
func (p *planner) delete(d deletion) {
	if !slices.ContainsFunc(p.deletes, func(other deletion) bool { return other.pod == d.pod }) {
		p.deletes = append(p.deletes, d)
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

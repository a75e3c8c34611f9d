package extendeddaemonset

import (
	"context"
	"fmt"
	"slices"

	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/rollout"
)

// updateActiveSince restarts the slow start when another replica set becomes active, or when a pause or
// freeze ends.
func (p *planner) updateActiveSince() {
	if p.control() != "" {
		p.status.ActiveSince = nil
	} else if p.status.ActiveSince == nil || p.status.ActiveReplicaSet != p.active() {
		p.status.ActiveSince = new(storedTime(p.now))
	}
	p.status.ActiveReplicaSet = p.active()
}

// movePods advances the rollout by one step, and plans which pods to delete and create.
func (p *planner) movePods(ctx context.Context, ruling rollout.Ruling) error {
	step := p.step()
	step.Admission = p.gate()
	progress, err := p.strategies.Advance(ctx, step, ruling)
	if err != nil {
		return err
	}
	if !p.pinned && p.pinsMembers() {
		p.groupNodes()
	}
	p.deletes = slices.Clone(p.podsToCleanUp)
	p.deleteStranded(progress.Rescue)
	p.replace(&p.targetGroup, p.target, progress.Approved)
	// Pods outside the canary are replaced for new resources only while the canary has no old pod. A plugin has
	// one state for updates, so a reconcile may ask it only once which nodes to update.
	if p.canary != nil && p.control() == "" && p.targetGroup.Count(daemon.OldReady, daemon.OldUnready) == 0 {
		step := p.stableGroup.Step()
		step.Admission = p.gate()
		approved, refusal, err := p.strategies.ApproveOutsideRollout(ctx, step)
		if err != nil {
			return err
		}
		p.obstacle = refusal
		p.replace(&p.stableGroup, p.stable, approved)
	}
	if err := p.createPods(ctx, progress); err != nil {
		return err
	}
	tooSoon := len(p.deletes)+len(p.creates) > 0 && !p.requeue.Due(p.lastBatch.Add(p.policy.frequency), p.now)
	if tooSoon {
		p.deletes, p.creates = nil, nil
		p.obstacle = fmt.Sprintf("the next batch waits for reconcileFrequency, which is %s", p.policy.frequency)
	}
	p.labelCanaries()
	p.requeue.Set(p.budgets.Requeue())
	return nil
}

// replace deletes the old pods of a group's approved nodes. A later reconcile creates their new pods.
func (p *planner) replace(g *group, set *replicaSet, approved []string) {
	if p.canary == nil {
		approved = approved[:min(len(approved), daemon.MaxDeletes)]
	}
	for _, node := range approved {
		m := g.Member(node)
		next := p.newPodFor(set, m.Node)
		refused := next.variant.hash != "" && p.server.DryRunPod(next.successor()).Refusal.Invalid() != ""
		if refused {
			// The next reconcile reports the refusal, and selects another node.
			p.requeue.Set(p.now)
			continue
		}
		p.delete(deletion{pod: m.Pods[0], backsOff: p.ownerOf(m.Pods[0]) == nil})
		if p.pinned && set == p.target {
			p.moved.Insert(node)
		}
	}
}

// deleteStranded deletes the stranded pods if the rollout allows that, or if their nodes would then get the
// stable revision instead of another one.
func (p *planner) deleteStranded(allowed bool) {
	toStable := p.pinned && p.stable != nil && !p.strategies.Paused() && p.control() == ""
	for _, pod := range p.stranded[:min(len(p.stranded), daemon.MaxDeletes)] {
		isStable := p.revisionOf(pod) == p.strategies.Stable()
		if p.target != nil && (allowed || toStable && !isStable) {
			p.delete(deletion{pod: pod})
			if isStable && p.pinned {
				p.moved.Insert(daemon.NodeOf(pod))
			}
		}
	}
}

// delete plans a deletion, unless the plan already deletes that pod.
func (p *planner) delete(d deletion) {
	if !slices.ContainsFunc(p.deletes, func(other deletion) bool { return other.pod == d.pod }) {
		p.deletes = append(p.deletes, d)
	}
}

// labelCanaries gives the target's pods the canary label during a canary, and removes the label afterwards.
func (p *planner) labelCanaries() {
	for _, m := range p.targetGroup.members {
		if m.Updated && isAlive(m.Pods[0]) && p.memos.hasCanaryLabel(m.Pods[0]) != (p.canary != nil) {
			to := m.Pods[0].DeepCopy()
			setCanaryLabel(to, p.canary != nil)
			p.changes = append(p.changes, change{m.Pods[0], to})
		}
	}
}

package extendeddaemonset

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/admission"
)

// newPodFor describes the pod that a replica set would create on a node.
func (p *planner) newPodFor(set *replicaSet, node *corev1.Node) newPod {
	return newPod{set, node.Name, set.variantFor(node), p.canary != nil && set == p.target}
}

// gate returns the check that a node's new pod would be admitted, which is made before the old pod is
// deleted.
func (p *planner) gate() *admission.Gate {
	gate := &admission.Gate{Server: p.server, Now: p.now, Quotas: p.quotas, Pods: p.pods}
	gate.Replacement = func(node string) *admission.Replacement {
		m, source := p.targetGroup.Member(node), p.target
		if m == nil {
			m, source = p.stableGroup.Member(node), p.stable
		}
		if source == nil {
			return nil
		}
		next := p.newPodFor(source, m.Node)
		// If a node's own resources are refused, the rollout continues on the other nodes.
		r := &admission.Replacement{Next: next.successor(), Optional: next.variant.hash != ""}
		if len(m.Pods) > 0 {
			r.Old, r.Template = m.Pods[0], p.originOf(m.Pods[0], m.Node)
		}
		return r
	}
	gate.Disrupt = func(node string) *admission.Obstacle {
		return p.budgets.Admit(cmp.Or(p.targetGroup.Member(node), p.stableGroup.Member(node)).Pods[0])
	}
	p.budgets.Missing = daemon.CountEmpty(p.targetGroup.members) + daemon.CountEmpty(p.stableGroup.members)
	// Nodes without a pod may get theirs first, and use the quota that an old pod frees.
	for _, g := range p.groups() {
		g.ChargeReplacementsInProgress(gate)
		for i, m := range g.members {
			if item := &g.Items[i]; len(m.Pods) == 0 && !item.Terminating && !item.NodeNotReady {
				gate.Charge(m.Node.Name)
			}
		}
	}
	return gate
}

// originOf returns the spec that a pod had before admission, or nil if that is not known.
func (p *planner) originOf(pod *corev1.Pod, node *corev1.Node) *corev1.PodSpec {
	owner := p.ownerOf(pod)
	if owner == nil || !owner.isTemplateOf(pod) {
		return nil
	}
	// If the pod lacks the resources that its node now calls for, it most likely has the template's.
	origin := newPod{set: owner, node: node.Name}
	if owner.isUpToDate(pod, node) {
		origin.variant = owner.variantFor(node)
	}
	return &origin.render().Spec
}

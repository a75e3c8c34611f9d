package extendeddaemonset

import (
	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/admission"
)

// orderFor is the pod that a replica set has for a node.
func (p *planner) orderFor(set *replicaSet, node *corev1.Node) order {
	return order{set, node.Name, p.variant(set, node), p.canary != nil && set == p.target}
}

// gate says which nodes can be given a new pod in place of theirs.
func (p *planner) gate() *admission.Gate {
	gate := &admission.Gate{Server: p.server, Now: p.now, Quotas: p.quotas, Pods: p.pods}
	gate.Replacement = func(node string) *admission.Replacement {
		m, source := p.front.Member(node), p.target
		if m == nil {
			m, source = p.rest.Member(node), p.stable
		}
		if source == nil {
			return nil
		}
		next := p.orderFor(source, m.Node)
		// Resources that are wrong for some nodes do not hold up the rest.
		r := &admission.Replacement{Next: next.successor(), Optional: next.variant.hash != ""}
		if len(m.Pods) > 0 {
			r.Old, r.Template = m.Pods[0], p.originOf(m.Pods[0], m.Node)
		}
		return r
	}
	// Empty nodes may be filled first, with the very room that an old pod frees.
	for _, g := range []*group{&p.front, &p.rest} {
		g.ChargeBegun(gate)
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
	if owner == nil || !owner.made(pod) {
		return nil
	}
	// Other resources than the node now calls for were most likely the template's.
	made := order{set: owner, node: node.Name, variant: &variant{}}
	if p.suits(owner, node, pod) {
		made.variant = p.variant(owner, node)
	}
	return &made.render().Spec
}

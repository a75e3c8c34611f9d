package uniteddeployment

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/pods"
)

// admit implements strategy.Step.Admit. Once a native workload has a new template, it replaces all its
// pods, even if the API server refuses the new pods. So every new pod of the subset must be admitted
// first.
func (p *planner) admit(name string) *admission.Obstacle {
	m := p.firstMember(func(m *member) bool { return m.Name == name })
	next, err := p.create(m.Subset, p.target)
	if err != nil {
		return nil // Planning the workload fails in the same way, before any write.
	}
	next.setSize(m.size)
	replacements := p.replacements(m, next)
	serves := func(r *admission.Replacement) bool { return pods.IsReady(r.Old) }
	if p.gate == nil {
		p.gate = p.newGate()
	}
	if next.deletesFirst() && !startsBeside(next, m.live) && slices.ContainsFunc(replacements, serves) {
		for _, r := range replacements {
			if obstacle := p.gate.AdmitReplacement(r); obstacle != nil {
				p.gate = nil // The gate has counted a part of this subset, so it must be built again.
				return obstacle
			}
		}
	} else {
		p.gate.ChargeReplacements(replacements...)
	}
	p.admitted = append(p.admitted, replacements...)
	return nil
}

// newGate returns a gate that counts the pending replacements of all approved subsets against the quotas.
func (p *planner) newGate() *admission.Gate {
	gate := &admission.Gate{Server: p.server, Now: p.now, Quotas: p.quotas}
	gate.ChargeReplacements(p.admitted...)
	for _, m := range p.members {
		gate.Pods = append(gate.Pods, m.pods...)
		if !m.onTarget || m.partitionPending {
			continue
		}
		if m.old > 0 {
			gate.ChargeReplacements(p.replacements(m, m.live)...)
		}
		// These pods have gone, and their successors are yet to be created.
		for range min(m.size, m.runs.note.UpdatedSize) - len(m.pods) {
			gate.ChargeReplacements(&admission.Replacement{Next: p.successor(m, m.live)})
		}
	}
	return gate
}

// successor describes a new pod of a member's workload on the target. All the new pods of a subset are
// alike.
func (p *planner) successor(m *member, next workload) admission.Successor {
	return admission.Successor{Key: p.target.name + "/" + m.Name, Render: func() *corev1.Pod {
		// The dry run needs an unused name, or it would not show what admission adds to the pod.
		pod, _ := samplePod(next, p.ud.UID, max(m.size, m.live.size()))
		return pod
	}}
}

// replacements returns the pod replacements that a member still needs. next is the member's workload on
// the target.
func (p *planner) replacements(m *member, next workload) []*admission.Replacement {
	label := m.podRevision(p.target.name, m.onTarget)
	templates := map[string]*corev1.PodSpec{revisionOf(m.live.podTemplate()): &m.live.podTemplate().Spec}
	successor := p.successor(m, next)
	var ready, unready []*admission.Replacement
	for _, pod := range m.pods {
		revision := revisionOf(pod)
		if revision == label {
			continue
		}
		if _, seen := templates[revision]; !seen {
			templates[revision] = p.podSpecAt(revision, m)
		}
		r := &admission.Replacement{Old: pod, Template: templates[revision], Next: successor}
		if pods.IsReady(pod) {
			ready = append(ready, r)
		} else {
			unready = append(unready, r)
		}
	}
	// Tack cannot know which pods a partition or a scale-down spares. To be safe, it assumes that the ready pods
	// are replaced.
	left := slices.Concat(ready, unready)
	spared := p.wantedPartition(m, next) + max(len(m.pods)-m.size, 0)
	return left[:max(len(left)-spared, 0)]
}

// podSpecAt returns a member's pod spec on a revision, or nil if the revision is gone.
func (p *planner) podSpecAt(revision string, m *member) *corev1.PodSpec {
	if r := p.lookup(revision); r.data != nil {
		if w, err := p.render(r, m.Subset); err == nil {
			return &w.podTemplate().Spec
		}
	}
	return nil
}

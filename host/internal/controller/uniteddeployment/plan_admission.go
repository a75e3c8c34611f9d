package uniteddeployment

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/admission"
	"tack.dev/tack/host/internal/pods"
)

// admit is strategy.Step.Admit. A native workload that has a new template goes through all
// its pods whatever the API server says, so every successor must be admitted first.
func (p *planner) admit(name string) *admission.Obstacle {
	m := p.firstMember(func(m *member) bool { return m.Name == name })
	next, err := p.create(m.Subset, p.target)
	if err != nil {
		return nil // Shaping the workload fails in the same way, before any write.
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
				p.gate = nil // It has been charged for a part of this subset.
				return obstacle
			}
		}
	} else {
		p.gate.ChargeReplacements(replacements...)
	}
	p.admitted = append(p.admitted, replacements...)
	return nil
}

// newGate returns one that is charged for the subsets that have been released.
func (p *planner) newGate() *admission.Gate {
	gate := &admission.Gate{Server: p.server, Now: p.now, Quotas: p.quotas}
	gate.ChargeReplacements(p.admitted...)
	for _, m := range p.members {
		gate.Pods = append(gate.Pods, m.pods...)
		if !m.onTarget || m.gated {
			continue
		}
		gate.ChargeReplacements(p.replacements(m, m.live)...)
		// These pods have gone, and their successors are yet to be created.
		for range min(m.size, m.note.UpdatedSize) - len(m.pods) {
			gate.ChargeReplacements(&admission.Replacement{Next: p.successor(m, m.live)})
		}
	}
	return gate
}

// successor stands for all the pods of a member's workload that is on the target.
func (p *planner) successor(m *member, next workload) admission.Successor {
	return admission.Successor{Key: p.target.name + "/" + m.Name, Render: func() *corev1.Pod {
		// A pod of a name that is free shows what admission adds to it.
		pod, _ := samplePod(next, p.ud.UID, max(m.size, m.live.size()))
		return pod
	}}
}

// replacements returns those that are left until a member's pods are as the next workload,
// which is on the target, wants them.
func (p *planner) replacements(m *member, next workload) []*admission.Replacement {
	label := podRevision(m.live, p.target.name)
	if m.onTarget {
		label = revisionOf(m.live.podTemplate())
	}
	templates := map[string]*corev1.PodSpec{revisionOf(m.live.podTemplate()): &m.live.podTemplate().Spec}
	successor := p.successor(m, next)
	var left []*admission.Replacement
	for _, pod := range m.pods {
		revision := revisionOf(pod)
		if revision == label {
			continue
		}
		if _, seen := templates[revision]; !seen {
			templates[revision] = p.podSpecAt(revision, m)
		}
		left = append(left, &admission.Replacement{Old: pod, Template: templates[revision], Next: successor})
	}
	// It is not known which pods a partition or a scale-down spares, so those that serve stay in the list.
	slices.SortStableFunc(left, func(a, b *admission.Replacement) int {
		return readiness(b.Old) - readiness(a.Old)
	})
	spared := p.wantedPartition(m, next) + max(len(m.pods)-m.size, 0)
	return left[:max(len(left)-spared, 0)]
}

func readiness(pod *corev1.Pod) int {
	if pods.IsReady(pod) {
		return 1
	}
	return 0
}

// podSpecAt returns nil for a revision that is gone.
func (p *planner) podSpecAt(revision string, m *member) *corev1.PodSpec {
	if r := p.lookup(revision); r.content != nil {
		if w, err := p.render(r, m.Subset); err == nil {
			return &w.podTemplate().Spec
		}
	}
	return nil
}

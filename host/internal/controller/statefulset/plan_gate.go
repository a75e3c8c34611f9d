package statefulset

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/admission"
)

// podSpecOf returns nil for a revision that is gone.
func (p *planner) podSpecOf(revision string) *corev1.PodSpec {
	if template := p.templateOf(revision); template != nil {
		return &template.Spec
	}
	return nil
}

// successor is the pod that a revision makes for a member. The revision must exist.
func (p *planner) successor(m *member, revision string) admission.Successor {
	return admission.Successor{Key: revision, Render: func() *corev1.Pod {
		return p.newPod(m.ordinal, revision, p.templateOf(revision))
	}}
}

// replacement returns nil if a member's update will neither make a pod nor resize one.
func (p *planner) replacement(m *member) *admission.Replacement {
	if m.pod == nil {
		if p.templateOf(m.assigned) == nil {
			return nil
		}
		return &admission.Replacement{Next: p.successor(m, m.assigned)}
	}
	revision, way := cmp.Or(m.progress.Origin(), m.revision), p.route(m)
	inPlace, resized := p.staysInPlace(m, way), len(way.change.Resources) > 0
	if m.revision == p.target && m.progress.Origin() != "" {
		// It is in its grace period, so its route is on the pod.
		inPlace, resized = true, len(resizes(m.pod, m.progress.Finish(m.pod, p.now))) > 0
	}
	stays := !m.terminating() && m.fate != remove
	if p.templateOf(p.target) == nil || (stays && (revision == p.target || (inPlace && !resized))) {
		return nil
	}
	return &admission.Replacement{
		Old: m.pod, Template: p.podSpecOf(revision), Next: p.successor(m, p.target), InPlace: stays && inPlace,
	}
}

func (p *planner) newGate() *admission.Gate {
	return &admission.Gate{Server: p.server, Now: p.now, Quotas: p.quotas, Pods: p.pods}
}

// spareGate is for the pods that the strategies' gate does not check. It counts only their
// replacements, so it refuses those that could not succeed even if nothing else went on.
func (p *planner) spareGate() *admission.Gate {
	if p.spare == nil {
		p.spare = p.newGate()
	}
	return p.spare
}

// gate returns strategy.Step.Admission, charged with the updates that earlier passes began.
func (p *planner) gate() *admission.Gate {
	gate := p.newGate()
	gate.Replacement = func(name string) *admission.Replacement { return p.replacement(p.slotNamed(name)) }
	gate.Check = func(name string) *admission.Obstacle {
		m := p.slotNamed(name)
		m.cleared = true
		return p.checkUpdate(m)
	}
	for _, m := range p.slots {
		if (m.pod == nil && m.seen) || (m.pod != nil && !m.unconfirmed && (m.terminating() || m.leaving())) {
			gate.Charge(m.name)
		}
	}
	return gate
}

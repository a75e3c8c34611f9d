package statefulset

import (
	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/kube/admission"
)

// Before a pod is deleted or resized, package admission checks that the API server and the quotas will
// accept the result. This file describes the set's pods to that package.

func (p *planner) newGate() *admission.Gate {
	return &admission.Gate{Server: p.server, Now: p.now, Quotas: p.quotas, Pods: p.pods}
}

// rolloutGate returns the gate that checks the members that the strategies select. It already counts
// against the quotas the updates that earlier reconciles began.
func (p *planner) rolloutGate() *admission.Gate {
	gate := p.newGate()
	gate.Replacement = func(name string) *admission.Replacement { return p.replacement(p.memberNamed(name)) }
	gate.Check = func(name string) *admission.Obstacle {
		m := p.memberNamed(name)
		m.updateChecked = true
		return p.checkUpdate(m)
	}
	gate.Disrupt = func(name string) *admission.Obstacle { return p.admitDisruption(p.memberNamed(name)) }
	for _, m := range p.desired {
		awaitsPod := m.pod == nil && m.hadPod
		losesPod := m.pod != nil && !m.needsReselection && (m.terminating() || m.leaving())
		if awaitsPod || losesPod {
			gate.Charge(m.name)
		}
	}
	return gate
}

// replacement describes the pod that a member's update would create or resize. It returns nil if the
// update would do neither.
func (p *planner) replacement(m *member) *admission.Replacement {
	if m.pod == nil {
		if p.templateOf(m.assigned) == nil {
			return nil
		}
		return &admission.Replacement{Next: p.successor(m, m.assigned)}
	}
	diff := p.diffToTarget(m)
	inPlace, resized := p.updatesInPlace(m, diff), len(diff.change.Resources) > 0
	if m.revision == p.target && m.progress.Origin() != "" {
		// During a grace period, the pending change is recorded on the pod.
		inPlace, resized = true, len(resizes(m.pod, m.completed)) > 0
	}
	revision := m.runningRevision()
	podStays := !m.terminating() && m.action != remove
	sameSize := revision == p.target || (inPlace && !resized)
	if p.templateOf(p.target) == nil || (podStays && sameSize) {
		return nil
	}
	return &admission.Replacement{
		Old: m.pod, Template: p.podSpecOf(revision), Next: p.successor(m, p.target), InPlace: podStays && inPlace,
	}
}

// successor describes the pod that a member would get on a revision. The revision must exist.
func (p *planner) successor(m *member, revision string) admission.Successor {
	return admission.Successor{Key: revision, Render: func() *corev1.Pod {
		return p.newPod(m.ordinal, revision, p.templateOf(revision))
	}}
}

// podSpecOf returns the pod spec of a revision, or nil if the revision is gone.
func (p *planner) podSpecOf(revision string) *corev1.PodSpec {
	if template := p.templateOf(revision); template != nil {
		return &template.Spec
	}
	return nil
}

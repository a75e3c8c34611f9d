package podset

import (
	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/kube/admission"
)

// Before a pod is deleted or resized, package admission checks that the API server and the quotas will
// accept the result. This file describes the set's pods to that package.

func (p *Planner) newGate() *admission.Gate {
	return &admission.Gate{Server: p.Server, Now: p.Now, Quotas: p.quotas, Pods: p.Pods}
}

// RolloutGate returns the gate that checks the members that the strategies select. It already counts
// against the quotas the updates that earlier reconciles began, unless the old pod is gone.
func (p *Planner) RolloutGate(named func(string) *Member) *admission.Gate {
	gate := p.newGate()
	gate.Replacement = func(name string) *admission.Replacement { return p.replacement(named(name)) }
	gate.Check = func(name string) *admission.Obstacle {
		m := named(name)
		m.updateChecked = true
		return p.checkUpdate(m)
	}
	gate.Disrupt = func(name string) *admission.Obstacle { return p.admitDisruption(named(name)) }
	for _, m := range p.Desired {
		if m.Pod != nil && !m.NeedsReselection && (m.Terminating() || m.Leaving()) {
			gate.Charge(m.Name)
		}
	}
	return gate
}

// replacement describes the pod that a member's update would create or resize. It returns nil if the
// update would do neither.
func (p *Planner) replacement(m *Member) *admission.Replacement {
	if m.Retired {
		return nil
	}
	if m.Pod == nil {
		if p.TemplateOf(m.Assigned) == nil {
			return nil
		}
		return &admission.Replacement{Next: p.Successor(m, m.Assigned)}
	}
	diff := p.diffToTarget(m)
	inPlace, resized := p.updatesInPlace(m, diff), len(diff.change.Resources) > 0
	if m.Revision == p.Target && m.Progress.Origin() != "" {
		// During a grace period, the pending change is recorded on the pod.
		inPlace, resized = true, len(resizes(m.Pod, m.completed)) > 0
	}
	revision := m.RunningRevision()
	podStays := !m.Terminating() && m.Action != Remove
	sameSize := revision == p.Target || (inPlace && !resized)
	if p.TemplateOf(p.Target) == nil || (podStays && sameSize) {
		return nil
	}
	return &admission.Replacement{
		Old: m.Pod, Template: p.podSpecOf(revision), Next: p.Successor(m, p.Target), InPlace: podStays && inPlace,
	}
}

// Successor describes the pod that a member would get on a revision. The revision must exist.
func (p *Planner) Successor(m *Member, revision string) admission.Successor {
	return admission.Successor{Key: revision, Render: func() *corev1.Pod {
		name := m.Name
		if p.Kind.Interchangeable {
			name = p.SampleName()
		}
		return p.NewPod(name, revision, p.TemplateOf(revision))
	}}
}

// podSpecOf returns the pod spec of a revision, or nil if the revision is gone.
func (p *Planner) podSpecOf(revision string) *corev1.PodSpec {
	if template := p.TemplateOf(revision); template != nil {
		return &template.Spec
	}
	return nil
}

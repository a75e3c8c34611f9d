package statefulset

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/quota"
	"tack.dev/tack/host/internal/strategy"
)

// quotaRetry is how often a pod that can be neither resized nor replaced is looked at again.
const quotaRetry = time.Minute

// podSpecOf returns nil for a revision that is gone.
func (p *planner) podSpecOf(revision string) *corev1.PodSpec {
	if template := p.templateOf(revision); template != nil {
		return &template.Spec
	}
	return nil
}

// specsAround returns those of a member's pod and its successor, or nil if its update
// will ask nothing of a quota.
func (p *planner) specsAround(m *member) (from, to *corev1.PodSpec) {
	revision, to := cmp.Or(m.progress.Origin(), m.revision), p.podSpecOf(p.target)
	way := p.route(m)
	keepsSize := p.inPlace && way.obstacle == "" && len(way.change.Resources) == 0 &&
		m.pod.Status.Phase == corev1.PodRunning
	if to == nil || (!m.terminating() && m.fate != remove && (revision == p.target || keepsSize)) {
		return nil, nil
	}
	// Templates are compared if possible, as admission adds the same to both pods.
	if template := p.podSpecOf(revision); template != nil {
		return quota.WithDefaults(template, &m.pod.Spec, to), to
	}
	return &m.pod.Spec, to
}

// quotaRoom returns strategy.Step.Quotas, charged with the updates that earlier passes began.
func (p *planner) quotaRoom() *strategy.Quotas {
	if len(p.quotas) == 0 {
		return nil
	}
	room := quota.NewLedger(p.quotas)
	for _, m := range p.slots {
		switch {
		case m.pod == nil && m.seen:
			room.Charge(nil, p.podSpecOf(m.assigned))
		case m.pod != nil && !m.unconfirmed && (m.terminating() || m.leaving()):
			room.Charge(p.specsAround(m))
		}
	}
	return &strategy.Quotas{Room: room, Specs: func(name string) (from, to *corev1.PodSpec) {
		ordinal, _ := ordinalOf(name, p.set.Name)
		return p.specsAround(p.slot(ordinal))
	}}
}

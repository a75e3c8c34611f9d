package statefulset

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/quota"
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

// madeFrom returns the spec that a member's pod is compared with its successor by. That
// is its template if possible, as admission adds the same to both pods.
func (p *planner) madeFrom(m *member) *corev1.PodSpec {
	return cmp.Or(p.podSpecOf(cmp.Or(m.progress.Origin(), m.revision)), &m.pod.Spec)
}

// chargeQuotas opens the ledger, with the updates that earlier passes have begun.
func (p *planner) chargeQuotas() {
	p.room = quota.NewLedger(p.quotas)
	if len(p.quotas) == 0 {
		return
	}
	for _, m := range p.slots {
		switch {
		case m.pod == nil && m.seen:
			p.room.Charge(nil, p.podSpecOf(m.assigned))
		case m.pod != nil && !m.unconfirmed && (m.terminating() || m.leaving()):
			p.room.Charge(p.madeFrom(m), p.podSpecOf(p.target))
		}
	}
}

// admitSuccessor is strategy.Step.Admit.
func (p *planner) admitSuccessor(name string) error {
	ordinal, _ := ordinalOf(name, p.set.Name)
	return p.room.Admit(p.madeFrom(p.slot(ordinal)), p.podSpecOf(p.target))
}

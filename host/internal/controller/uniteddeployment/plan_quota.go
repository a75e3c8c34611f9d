package uniteddeployment

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/quota"
)

// replacement is a pod, or nil if that is gone, and its successor.
type replacement struct{ from, to *corev1.PodSpec }

// admitByQuota returns strategy.Step.Admit. A native workload that has a new template goes
// through all its pods whatever the quotas say, so they must have room for every one.
func (p *planner) admitByQuota() func(name string) error {
	if len(p.quotas) == 0 || p.target.content == nil {
		return nil
	}
	// begun has the replacements in the subsets that have been released.
	var begun []replacement
	for _, m := range p.members {
		if m.onTarget && !m.gated {
			begun = append(begun, p.replacements(m, m.live)...)
			// These pods have gone, and their successors are yet to be created.
			for range min(m.size, m.note.UpdatedSize) - len(m.pods) {
				begun = append(begun, replacement{to: &m.live.podTemplate().Spec})
			}
		}
	}
	return func(name string) error {
		m := p.members[slices.IndexFunc(p.members, func(m *member) bool { return m.Name == name })]
		next, err := p.create(m.Subset, p.target)
		if err != nil {
			return err
		}
		next.setSize(m.size)
		replacements := p.replacements(m, next)
		if next.deletesFirst() && !startsBeside(next, m.live) && slices.ContainsFunc(m.pods, pods.IsReady) {
			ledger := quota.NewLedger(p.quotas)
			var all []*corev1.Pod
			for _, m := range p.members {
				all = append(all, m.pods...)
			}
			ledger.AtLeast(all, p.now)
			for _, r := range begun {
				ledger.Charge(r.from, quota.Demand{Spec: r.to})
			}
			for _, r := range replacements {
				if err := ledger.Admit(r.from, r.to); err != nil {
					return err
				}
			}
		}
		begun = append(begun, replacements...)
		return nil
	}
}

// replacements returns those that are left until a member's pods are as the next workload,
// which is on the target, wants them.
func (p *planner) replacements(m *member, next workload) []replacement {
	to, label := &next.podTemplate().Spec, podRevision(m.live, p.target.name)
	if m.onTarget {
		label = revisionOf(m.live.podTemplate())
	}
	templates := map[string]*corev1.PodSpec{revisionOf(m.live.podTemplate()): &m.live.podTemplate().Spec}
	var left []replacement
	for _, pod := range m.pods {
		revision := revisionOf(pod)
		if revision == label {
			continue
		}
		if _, seen := templates[revision]; !seen {
			templates[revision] = p.podSpecAt(revision, m)
		}
		admitted := to
		if template := templates[revision]; template != nil {
			admitted = quota.Predict(to, template, &pod.Spec)
		}
		left = append(left, replacement{&pod.Spec, admitted})
	}
	spared := p.wantedPartition(m, next) + max(len(m.pods)-m.size, 0)
	return left[:max(len(left)-spared, 0)]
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

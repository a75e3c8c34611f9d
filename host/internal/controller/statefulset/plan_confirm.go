package statefulset

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/lifecycle"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/strategy"
)

// A hook, a grace period or a growing claim can keep a pod for long after select has
// chosen it. By then the pod may have become the leader, or the rollout may be paused.
// So when the delay ends, the pod is a candidate once more, and stays unless it is
// chosen again.

// reopenDelayed finds the pods that an earlier pass has released, and that nothing
// keeps any longer.
func (p *planner) reopenDelayed() {
	for _, m := range p.slots {
		switch {
		case m.pod == nil || m.terminating() || m.fate != keep:
		case m.progress.Origin() == p.target && len(m.storage.undersized) == 0:
			// It has never stopped running the target, so there is nothing to ask.
			m.revision, m.assigned, m.released, m.cancelled = p.target, p.target, false, true
		case m.progress.Origin() != "" && m.serving && m.refusal.Cause == "":
			// It went back into service while the set could not go on, so it takes its turn anew.
			m.assigned, m.released, m.cancelled = m.progress.Origin(), false, true
		case m.released && p.due(m):
			growing := m.storage.provisioning && len(m.storage.undersized) == 0
			preparing := m.state == lifecycle.PreparingDelete || m.state == lifecycle.PreparingUpdate
			m.unconfirmed = !growing && (!preparing || p.hooks.Awaited(m.pod) == "")
		case m.progress.Origin() != "":
			m.unconfirmed = m.revision != p.target || !p.now.Before(m.progress.Due)
		}
	}
	for _, m := range p.surplus {
		m.cancelled = m.progress.Origin() != ""
	}
}

// annotationSetAside names, on a pod, the revision whose update has taken it out of
// service ahead of time. It stays until the pod is updated or back in service.
const annotationSetAside = "apps.tack.dev/set-aside-for"

// isSetAside reports whether nothing but the preparation of its update keeps a pod out
// of service. Such a pod is not broken, so it is not free to take.
func (p *planner) isSetAside(m *member) bool {
	if m.pod == nil || m.terminating() {
		return false
	}
	// If its patch has failed, its gate is shut but it lacks the annotation.
	if m.pod.Annotations[annotationSetAside] != p.target && p.updateRefusal(m).Cause == "" {
		return false
	}
	containers := pods.Condition(m.pod, corev1.ContainersReady)
	return m.serving || (containers != nil && containers.Status == corev1.ConditionTrue)
}

// hasPaid reports whether a pod that is to be confirmed has spent its share of the budget.
func (p *planner) hasPaid(m *member) bool { return m.unconfirmed && (m.inService() || p.isSetAside(m)) }

// describeDelayed shows the strategies a pod as it would be had they not chosen it.
// Otherwise one that waits for every pod to be available could never confirm it.
func (p *planner) describeDelayed(m *member, item *abi.Item) {
	if m.unconfirmed {
		item.Updated, item.Terminating = false, false
	}
	item.Ready = item.Ready || (!item.Updated && !item.Terminating && p.isSetAside(m))
	if p.hasPaid(m) {
		item.Available, item.AvailableSince = true, m.availableSince
		if containers := pods.Condition(m.pod, corev1.ContainersReady); containers != nil && !m.available {
			item.AvailableSince = containers.LastTransitionTime.UTC().Add(p.minReady)
		}
	}
}

// setAside marks a pod whose update is delayed, if it was in service until now.
func (p *planner) setAside(m *member, pod *corev1.Pod) *corev1.Pod {
	if !m.inService() {
		return pod
	}
	return withAnnotation(pod, annotationSetAside, p.target)
}

// withdrawUnconfirmed gives back the pods that were not chosen again.
func (p *planner) withdrawUnconfirmed(progress strategy.Progress) {
	for _, m := range p.slots {
		switch {
		case !m.unconfirmed:
		case progress.Undecided:
			m.fate = wait
		default:
			m.assigned, m.released = cmp.Or(m.progress.Origin(), m.revision), false
			m.cancelled = m.progress.Origin() != ""
		}
	}
}

package statefulset

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/lifecycle"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/rollout"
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
		case m.released && p.due(m):
			growing := m.storage.provisioning && len(m.storage.undersized) == 0
			preparing := m.state == lifecycle.PreparingDelete || m.state == lifecycle.PreparingUpdate
			m.unconfirmed = !growing && (!preparing || p.hooks.Awaited(m.pod) == "")
		case m.progress.Origin() != "":
			m.unconfirmed = m.revision != p.target || !p.now.Before(m.progress.Due)
		}
	}
}

// couldServe reports whether nothing but its preparation keeps a pod out of service.
func (m *member) couldServe() bool {
	containers := pods.Condition(m.pod, corev1.ContainersReady)
	return m.serving || (containers != nil && containers.Status == corev1.ConditionTrue)
}

// describeAsUntouched shows the strategies a pod as it would be had they not chosen
// it. Otherwise one that waits for every pod to be available could never confirm it.
func (p *planner) describeAsUntouched(m *member, item *abi.Item) {
	item.Updated, item.Terminating = false, false
	item.Ready, item.Available = m.couldServe(), m.couldServe()
	if containers := pods.Condition(m.pod, corev1.ContainersReady); containers != nil && item.Available {
		item.AvailableSince = containers.LastTransitionTime.UTC().Add(p.minReady)
	}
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

// hookDelay names a pod that a lifecycle hook keeps, if there is one.
func (p *planner) hookDelay() rollout.Wait {
	for _, m := range p.members {
		if m.pod == nil || m.terminating() {
			continue
		}
		if hook := p.hooks.Awaited(m.pod); hook != "" {
			reason := fmt.Sprintf("pod %s waits for its %s hook", m.name, hook)
			return rollout.Wait{Cause: v1alpha1.CauseLifecycleHook, Reason: reason}
		}
	}
	return rollout.Wait{}
}

package podset

import (
	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// A lifecycle hook, a grace period or a growing claim can delay an update for a long time after the pod
// was selected. By then the pod may have become the leader, or the rollout may be paused. So when the
// delay ends, the pod becomes a candidate again. Its update goes ahead only if the strategies select the
// pod a second time, and is cancelled otherwise.

// These annotations are on a pod while its update is delayed. Each names the target revision.
const (
	// annotationSelected records the selection while a lifecycle hook or a growing claim delays the update.
	annotationSelected = "apps.tack.dev/released-to"
	// annotationSetAside records that the pod was in service until Tack began to prepare its update. It
	// stays until the pod is updated or is back in service.
	annotationSetAside = "apps.tack.dev/set-aside-for"
)

// WasSelected reports whether a member's pod records that its update to the target is delayed.
func (p *Planner) WasSelected(m *Member) bool {
	return m.Pod != nil && m.Pod.Annotations[annotationSelected] == p.Target
}

// IsDelayed reports whether a member's pod records a delayed update to any revision.
func (m *Member) IsDelayed() bool { return m.Pod.Annotations[annotationSelected] != "" }

// FindDelayedUpdates marks the members whose delay has ended, so that they must be selected again. It
// cancels the in-place updates that are no longer wanted.
func (p *Planner) FindDelayedUpdates() {
	for _, m := range p.Desired {
		// A pod has an origin only during the grace period of an in-place update.
		origin := m.Progress.Origin()
		switch {
		case !m.HasLivePod() || m.Action != Keep:
		case origin == p.Target && !m.Claims.Undersized:
			// The target has changed back to the revision that the pod still runs.
			m.Revision = origin
			m.Deselect(origin)
		case origin != "" && m.Serving && m.refusal.Cause == "":
			// The pod was returned to service while the set was stalled, so it waits for a new turn.
			m.Deselect(origin)
		case m.Approved && p.NeedsUpdate(m):
			awaitsVolume := m.Claims.Provisioning && !m.Claims.Undersized
			awaitsHook := m.Preparing() && p.Hooks.Awaited(m.Pod) != ""
			m.NeedsReselection = !awaitsVolume && !awaitsHook
		case origin != "":
			m.NeedsReselection = m.Revision != p.Target || !p.Now.Before(m.Progress.Due)
		}
	}
	for _, m := range p.Surplus {
		m.cancelled = m.Progress.Origin() != ""
	}
}

// showAsBeforeSelection makes the item of a delayed pod look as it did before the pod was selected.
// Otherwise a strategy that waits for every pod to be available could never select the pod again.
func (p *Planner) showAsBeforeSelection(m *Member, item *abi.Item) {
	if m.NeedsReselection {
		item.Updated, item.Terminating = false, false
	}
	if !item.Updated && !item.Terminating && p.isSetAside(m) {
		item.Ready = true
	}
	if p.KeepsItsShare(m) {
		item.Available, item.AvailableSince = true, m.AvailableSince
		if containers := pods.Condition(m.Pod, corev1.ContainersReady); containers != nil && !m.Available {
			item.AvailableSince = containers.LastTransitionTime.UTC().Add(p.MinReady)
		}
	}
}

// CancelUnlessReselected cancels the delayed updates of the members that the strategies did not select
// again. While a plugin has yet to answer, those members wait. So does a member that was
// selected again, if only its PodDisruptionBudget is in the way.
func (p *Planner) CancelUnlessReselected(progress strategy.Progress) {
	for _, m := range p.Desired {
		switch {
		case !m.NeedsReselection:
		case progress.Undecided, p.Budgets.Delayed(m.Name):
			m.Action = Wait
		default:
			m.Deselect(m.RunningRevision())
		}
	}
}

// isSetAside reports whether a pod is out of service only because Tack is preparing its update. Such a
// pod is not broken, so updating it still uses budget.
func (p *Planner) isSetAside(m *Member) bool {
	if !m.HasLivePod() {
		return false
	}
	// If the patch that adds the annotation has failed, the pod's gate is closed all the same. A pod whose
	// last update is unfinished was out of service before that patch.
	refused := p.lastUpdateRefusal(m).Cause != "" && !m.midUpdate()
	prepared := m.Pod.Annotations[annotationSetAside] == p.Target || refused
	return prepared && (m.Serving || hasCondition(m.Pod, corev1.ContainersReady))
}

// markSetAside adds annotationSetAside to a pod whose update is delayed, if the pod was in service until now.
func (p *Planner) markSetAside(m *Member, pod *corev1.Pod) *corev1.Pod {
	if !m.InService() {
		return pod
	}
	return WithAnnotation(pod, annotationSetAside, p.Target)
}

// markDelayed returns the pod with the annotations of a delayed update.
func (p *Planner) markDelayed(m *Member, pod *corev1.Pod) *corev1.Pod {
	return p.markSetAside(m, WithAnnotation(pod, annotationSelected, p.Target))
}

// KeepsItsShare reports whether a member that must be selected again is unavailable only because it was
// selected before.
func (p *Planner) KeepsItsShare(m *Member) bool {
	return m.NeedsReselection && (m.InService() || p.isSetAside(m))
}

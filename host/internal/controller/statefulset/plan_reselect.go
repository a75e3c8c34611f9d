package statefulset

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

// findDelayedUpdates marks the members whose delay has ended, so that they must be selected again. It
// cancels the in-place updates that are no longer wanted.
func (p *planner) findDelayedUpdates() {
	for _, m := range p.desired {
		// A pod has an origin only during the grace period of an in-place update.
		origin := m.progress.Origin()
		switch {
		case !m.hasLivePod() || m.action != keep:
		case origin == p.target && len(m.storage.undersized) == 0:
			// The target has changed back to the revision that the pod still runs.
			m.revision = origin
			m.deselect(origin)
		case origin != "" && m.serving && m.refusal.Cause == "":
			// The pod was returned to service while the set was stalled, so it waits for a new turn.
			m.deselect(origin)
		case m.approved && p.needsUpdate(m):
			awaitsVolume := m.storage.provisioning && len(m.storage.undersized) == 0
			awaitsHook := m.preparing() && p.hooks.Awaited(m.pod) != ""
			m.needsReselection = !awaitsVolume && !awaitsHook
		case origin != "":
			m.needsReselection = m.revision != p.target || !p.now.Before(m.progress.Due)
		}
	}
	for _, m := range p.surplus {
		m.cancelled = m.progress.Origin() != ""
	}
}

// showAsBeforeSelection makes the item of a delayed pod look as it did before the pod was selected.
// Otherwise a strategy that waits for every pod to be available could never select the pod again.
func (p *planner) showAsBeforeSelection(m *member, item *abi.Item) {
	if m.needsReselection {
		item.Updated, item.Terminating = false, false
	}
	if !item.Updated && !item.Terminating && p.isSetAside(m) {
		item.Ready = true
	}
	if p.keepsItsShare(m) {
		item.Available, item.AvailableSince = true, m.availableSince
		if containers := pods.Condition(m.pod, corev1.ContainersReady); containers != nil && !m.available {
			item.AvailableSince = containers.LastTransitionTime.UTC().Add(p.minReady)
		}
	}
}

// cancelUnlessReselected cancels the delayed updates of the members that the strategies did not select
// again. While a plugin has yet to answer, those members wait. So does a member that was
// selected again, if only its PodDisruptionBudget is in the way.
func (p *planner) cancelUnlessReselected(progress strategy.Progress) {
	for _, m := range p.desired {
		switch {
		case !m.needsReselection:
		case progress.Undecided, p.budgets.Delayed(m.name):
			m.action = wait
		default:
			m.deselect(m.runningRevision())
		}
	}
}

// isSetAside reports whether a pod is out of service only because Tack is preparing its update. Such a
// pod is not broken, so updating it still uses budget.
func (p *planner) isSetAside(m *member) bool {
	if !m.hasLivePod() {
		return false
	}
	// If the patch that adds the annotation has failed, the pod's gate is closed all the same. A pod whose
	// last update is unfinished was out of service before that patch.
	refused := p.lastUpdateRefusal(m).Cause != "" && !m.midUpdate()
	prepared := m.pod.Annotations[annotationSetAside] == p.target || refused
	return prepared && (m.serving || hasCondition(m.pod, corev1.ContainersReady))
}

// markSetAside adds annotationSetAside to a pod whose update is delayed, if the pod was in service until now.
func (p *planner) markSetAside(m *member, pod *corev1.Pod) *corev1.Pod {
	if !m.inService() {
		return pod
	}
	return withAnnotation(pod, annotationSetAside, p.target)
}

// markDelayed returns the pod with the annotations of a delayed update.
func (p *planner) markDelayed(m *member, pod *corev1.Pod) *corev1.Pod {
	return p.markSetAside(m, withAnnotation(pod, annotationSelected, p.target))
}

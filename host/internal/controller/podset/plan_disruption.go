package podset

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout"
)

// This file describes the set's pods to package disruption, which keeps to PodDisruptionBudgets.

// GovernsDrains reports whether the set asks for a say in node drains.
func (s *Snapshot) GovernsDrains() bool {
	return s.Disruption.Drains == v1alpha1.DrainsGovern
}

// admitDisruption returns why a selected member's PodDisruptionBudget does not allow its update now.
func (p *Planner) admitDisruption(m *Member) *admission.Obstacle {
	diff := p.diffToTarget(m)
	staysInService := p.updatesInPlace(m, diff) && !diff.change.Disrupts(m.Pod) && p.Hooks.InPlaceUpdate == nil
	onlyClaims := m.Revision == p.Target && m.Progress.Phase == inplace.Done
	if !m.Serving || staysInService || onlyClaims {
		return nil
	}
	return p.Budgets.Admit(m.Pod)
}

// AdmitPreparation returns why no action may take a unit of budget now. A delayed pod's unit looks free while
// that pod must be selected again, although the pod may be out of service.
func (p *Planner) AdmitPreparation() *admission.Obstacle {
	if i := slices.IndexFunc(p.Desired, p.KeepsItsShare); i >= 0 {
		reason := "the update of " + p.Desired[i].Name + " has begun"
		return &admission.Obstacle{Cause: v1alpha1.CauseUpdating, Reason: reason}
	}
	return p.Budgets.AdmitPreparation()
}

// keepToDisruptionBudget has the last word on a write that takes a desired member's pod out of service,
// whatever the reason. It returns the pod as it is to be written, which is the unchanged pod if it must wait.
func (p *Planner) keepToDisruptionBudget(m *Member, to *corev1.Pod) *corev1.Pod {
	if (m.Surplus && !m.Replaced) || !m.Serving || !takesOutOfService(m.Pod, to) {
		return to
	}
	if obstacle := p.Budgets.Admit(m.Pod); obstacle != nil {
		if p.PodWait.Cause == "" {
			p.PodWait = rollout.Wait{Cause: obstacle.Cause, Reason: "pod " + m.Name + " stays, as " + obstacle.Reason}
		}
		return m.Pod
	}
	if to != nil {
		p.Budgets.Reserve(m.Pod)
	}
	return to
}

// takesOutOfService reports whether a write deletes a ready pod, makes it unready or restarts a container.
func takesOutOfService(from, to *corev1.Pod) bool {
	return from != to && (to == nil || !pods.IsReady(to) || inplace.Restarts(from, to))
}

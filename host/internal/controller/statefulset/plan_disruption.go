package statefulset

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/disruption"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout"
)

// This file describes the set's pods to package disruption, which keeps to PodDisruptionBudgets.

func (s *snapshot) governsDrains() bool {
	return s.set.Spec.DisruptionPolicy.Drains == v1alpha1.DrainsGovern
}

// admitDisruption returns why a selected member's PodDisruptionBudget does not allow its update now.
func (p *planner) admitDisruption(m *member) *admission.Obstacle {
	diff := p.diffToTarget(m)
	staysInService := p.updatesInPlace(m, diff) && !diff.change.Disrupts(m.pod) && p.hooks.InPlaceUpdate == nil
	onlyClaims := m.revision == p.target && m.progress.Phase == inplace.Done
	if !m.serving || staysInService || onlyClaims {
		return nil
	}
	return p.budgets.Admit(m.pod)
}

// admitPreparation returns why no action may take a unit of budget now. A delayed pod's unit looks free while
// that pod must be selected again, although the pod may be out of service.
func (p *planner) admitPreparation() *admission.Obstacle {
	if i := slices.IndexFunc(p.desired, p.keepsItsShare); i >= 0 {
		reason := "the update of " + p.desired[i].name + " has begun"
		return &admission.Obstacle{Cause: v1alpha1.CauseUpdating, Reason: reason}
	}
	return p.budgets.AdmitPreparation()
}

// countPrepared counts the available pods that hold a unit of budget for an action, and that are to stay.
func (p *planner) countPrepared() int {
	var prepared []abi.Item
	for _, preparation := range p.strategies.Preparations() {
		if m := p.memberNamed(preparation.Item); m != nil && !m.isSpecifiedForDeletion() {
			prepared = append(prepared, p.item(m))
		}
	}
	return p.strategies.Reserved(prepared).Len()
}

// keepToDisruptionBudget has the last word on a write that takes a desired member's pod out of service,
// whatever the reason. It returns the pod as it is to be written, which is the unchanged pod if it must wait.
func (p *planner) keepToDisruptionBudget(m *member, to *corev1.Pod) *corev1.Pod {
	if m.surplus || !m.serving || !takesOutOfService(m.pod, to) {
		return to
	}
	if obstacle := p.budgets.Admit(m.pod); obstacle != nil {
		if p.podWait.Cause == "" {
			p.podWait = rollout.Wait{Cause: obstacle.Cause, Reason: "pod " + m.name + " stays, as " + obstacle.Reason}
		}
		return m.pod
	}
	if to != nil {
		p.budgets.Reserve(m.pod)
	}
	return to
}

// takesOutOfService reports whether a write deletes a ready pod, makes it unready or restarts a container.
func takesOutOfService(from, to *corev1.Pod) bool {
	return from != to && (to == nil || !pods.IsReady(to) || inplace.Restarts(from, to))
}

// planDrains decides which pods a node drain may evict.
func (p *planner) planDrains(ctx context.Context) (err error) {
	d := disruption.Drain{InService: func(pod *corev1.Pod) bool {
		m := p.memberNamed(pod.Name)
		return m != nil && m.inService()
	}}
	if p.governsDrains() {
		d.Budget = p.maxUnavailable - p.omitted
		var unavailableIsWanted bool
		for _, m := range p.desired {
			item := p.item(m)
			wanted := m.pod != nil && p.budgets.Wanted(m.pod)
			// The rollout's pods go through the same PodDisruptionBudget, so they count once they have gone.
			if wanted && m.available {
				item.Available, item.AvailableSince, item.Terminating = true, m.availableSince, false
			}
			// The item of a pod that waits to be selected again hides that the pod is out of service.
			item.Available = item.Available && m.available
			if !item.Available {
				d.Budget--
				unavailableIsWanted = unavailableIsWanted || wanted
			}
			d.Items = append(d.Items, item)
		}
		// A pod that is ready but not available counts against maxUnavailable already, so the rollout may take
		// it even if no other pod may go.
		if unavailableIsWanted {
			d.Budget, d.Guarded = 1, func(*abi.Item) bool { return true }
		}
	}
	p.drains, err = p.budgets.Govern(ctx, p.strategies, d)
	p.requeue.Set(p.budgets.Requeue())
	return err
}

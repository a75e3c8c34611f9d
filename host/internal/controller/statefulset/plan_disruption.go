package statefulset

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/kube/disruption"
)

// This file describes the set's pods to package disruption, which keeps to PodDisruptionBudgets.

// countPrepared counts the available pods that hold a unit of budget for an action, and that are to stay.
func (p *planner) countPrepared() int {
	var prepared []abi.Item
	for _, preparation := range p.Strategies.Preparations() {
		if m := p.memberNamed(preparation.Item); m != nil && !m.IsSpecifiedForDeletion() {
			prepared = append(prepared, p.item(m))
		}
	}
	return p.Strategies.Reserved(prepared).Len()
}

// planDrains decides which pods a node drain may evict.
func (p *planner) planDrains(ctx context.Context) (err error) {
	d := disruption.Drain{InService: func(pod *corev1.Pod) bool {
		m := p.memberNamed(pod.Name)
		return m != nil && m.InService()
	}}
	if p.GovernsDrains() {
		d.Budget = p.MaxUnavailable - p.omitted
		var unavailableIsWanted bool
		for _, m := range p.desired {
			item := p.item(m)
			wanted := m.Pod != nil && p.Budgets.Wanted(m.Pod)
			// The rollout's pods go through the same PodDisruptionBudget, so they count once they have gone.
			if wanted && m.Available {
				item.Available, item.AvailableSince, item.Terminating = true, m.AvailableSince, false
			}
			// The item of a pod that waits to be selected again hides that the pod is out of service.
			item.Available = item.Available && m.Available
			if !item.Available {
				d.Budget--
				unavailableIsWanted = unavailableIsWanted || (wanted && p.mayGoDown(m))
			}
			d.Items = append(d.Items, item)
		}
		// A pod that is ready but not available counts against maxUnavailable already, so the rollout may take
		// it even if no other pod may go, or prepared pods hold the rest.
		if unavailableIsWanted {
			d.Budget, d.Guarded = 1+p.Strategies.Reserved(d.Items).Len(), func(*abi.Item) bool { return true }
		}
	}
	p.Drains, err = p.Budgets.Govern(ctx, p.Strategies, d)
	return err
}

// mayGoDown reports whether rule 8 of budget.go lets a serving pod go now.
func (p *planner) mayGoDown(m *member) bool {
	approved := m.Approved
	defer func() { m.Approved = approved }()
	m.Approved = true // So the pod does not count against itself.
	return p.countOutage().hasRoomFor(m)
}

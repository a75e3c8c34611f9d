package statefulset

import (
	"slices"

	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/lifecycle"
)

// maxCreates is the most pods that one reconcile creates.
const maxCreates = 500

// scaleUp creates the missing pods from the lowest ordinal up, and deletes finished pods so that they
// are created again. It stops after scaleStrategy.MaxUnavailable members that are not available, or
// after the first such member under OrderedReady.
func (p *planner) scaleUp() {
	remaining, creates := p.scaleMaxUnavailable, 0
	if p.orderedReady {
		remaining = 1
	}
	for _, m := range p.desired {
		switch {
		case m.Available:
			continue
		case m.InService() && m.Preparing():
			// This pod is taken down only once the pods above it are back, so they must not wait for it.
			continue
		case m.Serving && m.Progress.Phase == inplace.Infeasible:
			// The same, as a PodDisruptionBudget may let this pod be replaced only once they are there.
			continue
		case remaining == 0:
			if m.Finished() {
				m.Action = podset.Wait
			}
			continue
		case m.Finished():
			m.Action = podset.Remove
		case m.Pod == nil && m.storage.blocker != "":
			p.claimWait = m.storage.blocker
		case m.Pod == nil && p.TemplateOf(m.Assigned) != nil && creates < maxCreates:
			m.Action = podset.Create
			creates++
		}
		remaining--
	}
}

// scaleDown deletes the surplus pods. Under OrderedReady, it deletes only the highest one.
func (p *planner) scaleDown() {
	for i, m := range p.surplus {
		if !p.orderedReady || (i == 0 && p.mayDeleteHighest(m)) {
			if obstacle := p.CheckPreDeleteHook(m.Member); obstacle != nil {
				p.ReportObstacle(m.Member, "deleted", obstacle)
			} else {
				m.Action = podset.Remove
			}
		} else if m.State == lifecycle.PreparingDelete && p.Hooks.Awaited(m.Pod) != "" {
			m.Action = podset.Wait // Once its hook has ended, it serves again until its turn comes.
		}
	}
}

// mayDeleteHighest reports whether an OrderedReady set may delete its highest surplus pod. Every desired
// member must be available. As in Kubernetes, an unhealthy pod is also kept while a lower surplus pod is
// unhealthy, because the application may need both to recover. There are three exceptions:
//
//   - the pod does not serve and is on an abandoned revision, so it would only block the fix;
//   - the pod's preDelete hook has begun; or
//   - the pod has finished.
func (p *planner) mayDeleteHighest(highest *member) bool {
	if slices.ContainsFunc(p.desired, func(m *member) bool { return !m.Available }) {
		return false
	}
	// A pod that serves while it waits for a resize is healthy. The resize may never happen.
	unhealthy := func(m *member) bool {
		resizing := m.Progress.Phase == inplace.Resizing || m.Progress.Phase == inplace.Infeasible
		return !m.Available && (!m.Serving || !resizing)
	}
	mayBeNeeded := unhealthy(highest) && slices.ContainsFunc(p.surplus[1:], unhealthy)
	return !mayBeNeeded || (!highest.Serving && p.IsAbandoned(highest.Revision)) ||
		highest.State == lifecycle.PreparingDelete || highest.Finished()
}

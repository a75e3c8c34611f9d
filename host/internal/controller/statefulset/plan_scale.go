package statefulset

import (
	"slices"

	"tack.dev/tack/host/internal/inplace"
	"tack.dev/tack/host/internal/lifecycle"
)

// maxCreates bounds the pods that one pass renders and creates.
const maxCreates = 500

// scale fills the slots upward and then removes the surplus downward.
func (p *planner) scale() {
	budget := p.scaleBudget
	if p.serial {
		budget = 1
	}
	whole, creates := true, 0
	for _, m := range p.slots {
		if m.available {
			continue
		}
		whole = false
		switch {
		case m.inService() && (m.state == lifecycle.PreparingUpdate || m.state == lifecycle.PreparingDelete):
			// It goes only once the pods above it are back, so they cannot wait for it.
			continue
		case budget == 0:
			if m.finished() {
				m.fate = wait
			}
			continue
		case m.finished():
			m.fate = remove
		case m.pod == nil && m.storage.blocker != "":
			p.delay = m.storage.blocker
		case m.pod == nil && p.templateOf(m.assigned) != nil && creates < maxCreates:
			m.fate = create
			creates++
		}
		budget--
	}

	for i, m := range p.surplus {
		switch {
		case !p.serial || (i == 0 && whole && p.mayLeaveFirst(m)):
			if p.passes(m, "scaled away", p.checkHook(m)) {
				m.fate = remove
			}
		case m.state == lifecycle.PreparingDelete:
			m.fate = wait
		}
	}
}

// mayLeaveFirst reports whether the highest surplus pod of an OrderedReady set may
// go. If it is unavailable and so is a lower one, the set may need it to recover.
// One that an abandoned revision has broken will not, and would block the fix. Nor
// does a pod that serves need to recover from a resize, which may never come.
func (p *planner) mayLeaveFirst(highest *member) bool {
	abandoned := !highest.serving && highest.revision != p.target && highest.revision != p.stable
	ailing := func(m *member) bool {
		resizing := m.progress.Phase == inplace.Resizing || m.progress.Phase == inplace.Infeasible
		return !m.available && (!m.serving || !resizing)
	}
	return abandoned || !ailing(highest) || highest.state == lifecycle.PreparingDelete || highest.finished() ||
		!slices.ContainsFunc(p.surplus[1:], ailing)
}

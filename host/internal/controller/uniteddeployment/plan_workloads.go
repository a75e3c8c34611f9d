package uniteddeployment

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// planWorkloads works out each member's next workload, and the writes that lead to it.
func (p *planner) planWorkloads(progress strategy.Progress) error {
	// spare counts the ready pods beyond spec.replicas. They are the stand-ins of reserve mode.
	spare := -p.sizes.Replicas
	for _, m := range p.members {
		spare += m.status.ready
	}
	spare = max(spare, 0)

	for _, m := range p.members {
		// Only this reconcile's approval counts. If an earlier reconcile approved a subset but failed to update
		// it, the strategies have been asked again, and may have chosen differently.
		selected := slices.Contains(progress.Approved, m.Name)
		approved := !m.onTarget && p.target.data != nil && selected
		m.partitionPending = m.partitionPending && !selected
		if err := p.chooseWorkload(m, approved, progress.Open); err != nil {
			return err
		}
		if err := p.adjustWorkload(m, approved, &spare); err != nil {
			return err
		}
		if approved {
			p.exemptFromPolicies(m)
		}
		p.labelPods(m)
		if p.needsApproval(m) && !m.heldByPolicy {
			m.awaitsApproval = p.strategies.Aborted() || !progress.ApproveCreate(m.Name)
		}
		p.planWrite(m, progress.Open)
	}
	slices.SortFunc(p.creates, func(a, b workload) int { return strings.Compare(subsetOf(a), subsetOf(b)) })
	p.removeSurplusWorkloads()
	p.togglesFinalizer = (len(claimTemplatesToDelete(p.ud)) > 0) != controller.RetainsClaims(p.ud)
	return nil
}

// adjustWorkload gives a member's next workload what no revision stores. Most workloads have that already, and
// are then neither copied nor compared.
func (p *planner) adjustWorkload(m *member, approved bool, spare *int) error {
	partition := p.writtenPartition(m)
	if m.next == m.live {
		if m.live.has(m.size, partition) && p.hasRetention(m.live) && !m.mayChangeMaxUnavailable() {
			return nil
		}
		m.next = m.live.clone()
	}
	if err := p.noteScaling(m); err != nil {
		return err
	}
	m.next.setSize(m.size)
	p.setRetention(m.next)
	m.next.setPartition(partition)
	p.raiseMaxUnavailable(m, approved, spare)
	return nil
}

// planWrite creates or updates a member's workload. If the workload needs no change, planWrite deletes any pods
// that block its update. open says that the rollout may advance.
func (p *planner) planWrite(m *member, open bool) {
	switch set, isNativeSet := m.live.(statefulSet); {
	case m.awaitsApproval, m.heldByPolicy && m.live == nil:
		m.revision = ""
	case m.next.GetUID() == "":
		if !p.nameIsTerminating(m.next) {
			p.creates = append(p.creates, m.next)
		}
	case m.next != m.live && !equality.Semantic.DeepEqual(m.live.object(), m.next.object()):
		p.updates = append(p.updates, change{m.live.object(), m.next.object()})
	case m.onTarget && isNativeSet:
		for _, pod := range set.stuckPods(m.pods) {
			// Deleting a pod of the stable revision advances the rollout, so a pause prevents it.
			if open || revisionOf(pod) != podRevision(set, p.stable.name) {
				p.stuckPods = append(p.stuckPods, pod)
			}
		}
	}
}

// chooseWorkload sets a member's next workload, revision and partition. approved says that the member gets the
// target's pod template now, and open says that the rollout may advance. The next workload may be the live one
// itself, which must not be modified.
func (p *planner) chooseWorkload(m *member, approved, open bool) (err error) {
	to := p.target
	// A workload can have the target's pod template but differ in other fields, such as its revision label. Such
	// a workload is rewritten without approval, since no pod restarts, but only after the spec's dry run passes.
	differs := m.onTarget && !m.isWrittenFrom(to.name)
	dryRunFails := p.specRefusal.Cause != "" && to.name == p.revision.Name && !p.superseded
	var held bool
	switch {
	case m.live == nil:
		to, held, err = p.start(m, open)
	case approved && newWorkload(&to.data.Spec.Template).kind() != m.live.kind():
		m.next, err = p.create(m.Subset, to)
	case approved, differs && !dryRunFails && to.data != nil:
		m.next, err = p.rewrite(m.live, m.Subset, to, p.stable.name, approved)
	case m.onTarget && (!differs || !dryRunFails):
		m.next = m.live
	default:
		// The subset keeps its template. If the workload is labelled with the target's name anyway, that
		// name must not be recorded, or the next reconcile would take the subset for approved.
		m.next, to = m.live, namedRevision{name: revisionOf(m.live)}
		if to.name == p.target.name {
			to.name = ""
		}
	}
	if err != nil {
		return err
	}
	m.revision, m.partition = to.name, p.wantedPartition(m, m.next)
	if _, ok := m.next.partition(); ok && held {
		m.partition = m.size
	}
	if m.live != nil && !approved && (!m.onTarget || m.partitionPending) {
		m.partition = max(m.partition, m.presentPartition())
	}
	return nil
}

// noteScaling records how many of a subset's pods have existed all through the rollout. Only those pods
// count for a soak.
func (p *planner) noteScaling(m *member) error {
	scales := m.live != nil && m.size != m.live.size()
	if !scales || !p.strategies.Unproven() || !isWrittenFrom(m.next, m.Subset, p.target.name) {
		return nil
	}
	note := noteOn(m.next)
	note.UpdatedSize = min(cmp.Or(note.UpdatedSize, m.size), m.live.size(), m.size)
	return note.writeTo(m.next, m.Subset)
}

// writtenPartition returns the partition to write to a member's workload. During a rollout, a workload
// with no replicas keeps the spec's partition. Otherwise the workload would consider its new template
// fully rolled out.
func (p *planner) writtenPartition(m *member) int {
	if m.size == 0 && p.strategies.Unproven() && !p.strategies.Aborted() {
		return int(partitions(&p.ud.Spec)[m.Name])
	}
	return m.partition
}

// startingRevision returns the revision for a subset that has no workload. Creating a workload must not
// bypass a plugin or a pause, so a lost workload returns on the revision that it had, and a new workload
// starts on the stable revision.
func (p *planner) startingRevision(m *member, open bool) namedRevision {
	var choices []namedRevision
	if p.strategies.PinsMembers() || !open {
		choices = append(choices, p.lookup(m.recorded), p.stable)
	}
	for _, choice := range append(choices, p.target) {
		if choice.data != nil {
			return choice
		}
	}
	return p.lookup(p.revision.Name)
}

// needsApproval reports whether a subset with no workload would start on a revision that it was never
// approved for, because the stable revision is not stored.
func (p *planner) needsApproval(m *member) bool {
	return m.live == nil && p.stable.data == nil && m.revision == p.revision.Name && m.recorded != m.revision &&
		!p.inheritsPods(m.Name)
}

// nameIsTerminating reports whether a workload with the same kind and name is still being deleted.
func (p *planner) nameIsTerminating(next workload) bool {
	return slices.ContainsFunc(p.workloads, func(w workload) bool {
		return w.GetDeletionTimestamp() != nil && w.kind() == next.kind() && w.GetName() == next.GetName()
	})
}

package uniteddeployment

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/strategy"
)

// shapeWorkloads works out each member's next workload and the writes to get it.
func (p *planner) shapeWorkloads(progress strategy.Progress) error {
	spare := -int(ptr.Deref(p.ud.Spec.Replicas, 1))
	for _, m := range p.members {
		spare += m.tally.ready
	}
	spare = max(spare, 0)
	room := progress.Room - len(progress.Release)

	for _, m := range p.members {
		selected := slices.Contains(progress.Release, m.Name)
		// A subset that was released but never got its template has been a candidate
		// again, as the strategies may have changed their minds.
		released := !m.onTarget && p.target.content != nil && selected
		m.gated = m.gated && !selected
		if err := p.shape(m, released, progress.Open); err != nil {
			return err
		}
		if err := p.noteScaling(m); err != nil {
			return err
		}
		m.next.setSize(m.size)
		p.setRetention(m.next)
		m.next.setPartition(p.writtenPartition(m))
		p.relax(m, released, &spare)
		p.labelPods(m)
		switch {
		case p.startsUnreleased(m) && (!progress.Open || p.pass.Aborted() || (progress.Target != nil && room <= 0)):
			m.revision, m.withheld = "", true
		case m.next.GetUID() == "":
			if p.startsUnreleased(m) {
				room--
			}
			if !p.nameIsDraining(m.next) {
				p.creates = append(p.creates, m.next)
			}
		case !equality.Semantic.DeepEqual(m.live.object(), m.next.object()):
			p.updates = append(p.updates, change{m.live.object(), m.next.object()})
		case m.onTarget:
			for _, pod := range m.live.obstacles(m.pods) {
				// Taking a pod off the stable revision is a step of the rollout.
				if progress.Open || revisionOf(pod) != podRevision(m.live, p.stable.name) {
					p.obstacles = append(p.obstacles, pod)
				}
			}
		}
	}
	slices.SortFunc(p.creates, func(a, b workload) int { return strings.Compare(subsetOf(a), subsetOf(b)) })
	p.retireWorkloads()
	p.togglesFinalizer = (len(doomedTemplates(p.ud)) > 0) != controller.RetainsClaims(p.ud)
	return nil
}

// shape sets a member's next workload, revision and partition.
func (p *planner) shape(m *member, released, open bool) (err error) {
	to := p.target
	// unchecked is true if the API server may refuse the rest of a workload whose pods are as they should be.
	unchecked := p.refusal.Cause != "" && to.name == p.revision.Name && !p.superseded &&
		m.live != nil && !stamped(m.live, m.Subset, to.name)
	var held bool
	switch {
	case m.live == nil:
		to, held, err = p.start(m, open)
	case released && stamp(&to.content.Spec.Template).kind() != m.live.kind():
		m.next, err = p.create(m.Subset, to)
	case released, m.onTarget && !unchecked && to.content != nil && !stamped(m.live, m.Subset, to.name):
		m.next, err = p.rewrite(m.live, m.Subset, to, p.stable.name, released)
	case m.onTarget && !unchecked:
		m.next = m.live.clone()
	default:
		// The subset keeps its template. If that goes by the target's name, the
		// name must not be recorded, or it would read as a release.
		m.next, to = m.live.clone(), named{name: revisionOf(m.live)}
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
	if m.live != nil && !released && (!m.onTarget || m.gated) {
		m.partition = max(m.partition, m.presentPartition())
	}
	return nil
}

// noteScaling keeps track of how many of a subset's pods have been there all through
// the rollout. Only those have a say in a soak.
func (p *planner) noteScaling(m *member) error {
	if m.live == nil || m.size == m.live.size() || !p.pass.Unproven() || !stamped(m.next, m.Subset, p.target.name) {
		return nil
	}
	note := noteOn(m.next)
	note.UpdatedSize = min(cmp.Or(note.UpdatedSize, m.size), m.live.size(), m.size)
	return note.leave(m.next, m.Subset)
}

// writtenPartition is the partition for a member's workload. One with no replicas
// keeps that of the spec, or it would take its template for fully rolled out.
func (p *planner) writtenPartition(m *member) int {
	if m.size == 0 && p.pass.Unproven() && !p.pass.Aborted() {
		return int(partitions(&p.ud.Spec)[m.Name])
	}
	return m.partition
}

// startingRevision is the revision for a subset that has no workload. Making one
// is no way around a strategy: a lost workload returns as it was, and a new one
// starts on the stable template.
func (p *planner) startingRevision(m *member, open bool) named {
	var choices []named
	if p.pass.Steered() || !open {
		choices = append(choices, p.lookup(m.recorded), p.stable)
	}
	for _, choice := range append(choices, p.target) {
		if choice.content != nil {
			return choice
		}
	}
	return p.lookup(p.revision.Name)
}

// startsUnreleased reports whether a subset with no workload can start only on the spec's
// revision, which it has not had, as the stable one is not stored.
func (p *planner) startsUnreleased(m *member) bool {
	return m.live == nil && p.stable.content == nil && m.revision == p.revision.Name && m.recorded != m.revision &&
		!p.inheritsPods(m.Name)
}

// nameIsDraining reports whether a workload's predecessor is still being deleted.
func (p *planner) nameIsDraining(next workload) bool {
	return slices.ContainsFunc(p.workloads, func(w workload) bool {
		return w.GetDeletionTimestamp() != nil && w.kind() == next.kind() && w.GetName() == next.GetName()
	})
}

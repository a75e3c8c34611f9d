package uniteddeployment

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/inplace"
	"tack.dev/tack/host/internal/items"
	"tack.dev/tack/host/internal/ownership"
	"tack.dev/tack/host/internal/pods"
)

// member is one listed subset, and what a plan works out about it.
type member struct {
	*v1alpha1.Subset
	// last is the stored status, and recorded the revision that the stored
	// rollout puts the subset on. Both are zero for a new subset.
	last     *v1alpha1.SubsetStatus
	recorded string
	// live is nil if the subset has no workload.
	live  workload
	tally tally
	// leftoverSize is that of the deleted StatefulSet whose pods the subset will adopt.
	leftoverSize int
	note         writeNote
	// pods are the live workload's active ones, if pods are known.
	pods []*corev1.Pod
	// onTarget is true if the live workload has the target's pod template.
	onTarget bool
	// gated is true if it has, but its partition is due to be lowered. That moves
	// pods, so the subset has to be selected again.
	gated bool

	scheduling

	// What the plan decides. Next is the workload as it is to be, and revision
	// what it is then on, if that is known.
	size, partition int
	revision        string
	next            workload
	// withheld says that the next workload may not be created yet.
	withheld bool
}

// members returns the listed subsets, each with its workload and pods.
func (s *snapshot) members(target named, isSpec bool) []*member {
	var kind string
	if target.content != nil {
		kind = stamp(&target.content.Spec.Template).kind()
	}
	members := make([]*member, len(s.ud.Spec.Topology.Subsets))
	for i := range members {
		subset := &s.ud.Spec.Topology.Subsets[i]
		m := &member{Subset: subset, last: s.subsetStatus(subset.Name), live: s.workloadOf(subset.Name, kind)}
		if r := s.stored.Last; r != nil && !r.Provisional {
			for revision, names := range r.Members {
				if slices.Contains(names, subset.Name) {
					m.recorded = revision
				}
			}
		}
		if m.live != nil {
			m.tally, m.note, m.pods = m.live.tally(), noteOn(m.live), s.podsOf(m.live)
			m.tally.failure = cmp.Or(m.tally.failure, s.missing[m.live.GetUID()].Cause)
			runs := s.runs[m.live.GetUID()]
			m.onTarget = stamped(m.live, subset, target.name) || (isSpec && runs.spec) || (!isSpec && runs.stable)
		}
		if left := s.leftovers[subset.Name]; left != nil {
			m.leftoverSize = left.size(&s.spec.Spec.Template)
		}
		members[i] = m
	}
	return members
}

func (s *snapshot) podsOf(w workload) []*corev1.Pod {
	var active []*corev1.Pod
	for _, pod := range s.pods {
		if cmp.Or(subsetOf(pod), subsetOf(w)) == subsetOf(w) && pods.IsActive(pod) && w.owns(pod) {
			active = append(active, pod)
		}
	}
	slices.SortFunc(active, func(a, b *corev1.Pod) int { return ownership.OldestFirst(a, b) })
	return active
}

// lastSize returns the size that was last decided, which outlasts scaling by hand.
func (m *member) lastSize() (size int, known bool) {
	switch {
	case m.last != nil:
		return int(m.last.Replicas), true
	case m.live != nil:
		return m.live.size(), true
	}
	return m.leftoverSize, m.leftoverSize > 0
}

func (m *member) presentPartition() int {
	present, _ := m.live.partition()
	return min(present, m.size)
}

// isOld reports whether a pod is behind its own workload's template.
func (m *member) isOld(pod *corev1.Pod) bool {
	return revisionOf(pod) != revisionOf(m.live.podTemplate())
}

// lagging reports whether any pod is behind its own workload's template.
func (m *member) lagging() bool {
	return m.live != nil && (m.tally.updated < m.tally.replicas || slices.ContainsFunc(m.pods, m.isOld))
}

// countAt counts the pods at a revision, and the ready ones among them. The
// workload has that revision's pod template if has is set.
func (m *member) countAt(revision string, has, podsKnown bool) (all, ready int) {
	switch {
	case m.live == nil:
		return 0, 0
	case !podsKnown && has:
		return m.tally.updated, min(m.tally.updated, m.tally.ready)
	}
	label := podRevision(m.live, revision)
	if has {
		label = revisionOf(m.live.podTemplate())
	}
	for _, pod := range m.pods {
		if revisionOf(pod) == label {
			all++
			if pods.IsReady(pod) {
				ready++
			}
		}
	}
	return all, ready
}

// available reports whether the subset has its size and all its pods are
// available and, if it is on target, updated as far as its partition allows.
// Pods that reserve mode runs stand-ins for need not be available.
func (m *member) available() bool {
	t := m.tally
	if m.live == nil || !t.current || t.busy || m.live.size() != m.size || t.replicas != m.size || t.available < m.size-m.excused {
		return false
	}
	if m.onTarget && t.updated < m.size-m.partition {
		return false
	}
	// The workload's status and the pods come by different watches. Both must
	// agree, or a soak would be timed from the pods of the last revision.
	var old, unready int
	for _, pod := range m.pods {
		if m.onTarget && m.isOld(pod) {
			old++
		}
		if !pods.IsReady(pod) {
			unready++
		}
	}
	return old <= m.partition && unready <= m.excused && (len(m.pods) == 0 || len(m.pods) == m.size)
}

// onlyScales reports whether a subset is updated and available but for the pods that
// scaling is adding or removing. Those are no part of a rollout, and an autoscaler
// could otherwise keep a soak from ever ending.
func (m *member) onlyScales(now time.Time) bool {
	t, kept := m.tally, min(m.note.UpdatedSize, m.size)
	scaled := m.size != m.note.UpdatedSize || !t.current || t.replicas != m.size || len(m.pods) != m.size
	if !m.onTarget || !scaled || kept == 0 || len(m.pods) < kept || slices.ContainsFunc(m.pods, m.isOld) {
		return false
	}
	// The pods are oldest first, and the workload's status may be behind them.
	return !slices.ContainsFunc(m.pods[:kept], func(pod *corev1.Pod) bool {
		since, ready := pods.ReadySince(pod)
		// An update in place shuts its gate before the pod's readiness follows.
		gate := pods.Condition(pod, inplace.Gate)
		return !ready || (gate != nil && gate.Status != corev1.ConditionTrue) ||
			(m.live.minReady() > 0 && since.Add(m.live.minReady()).After(now))
	})
}

// item describes the subset to the strategies.
func (m *member) item(ordinal int, target named, podsKnown bool, now time.Time) abi.Item {
	item := abi.Item{Name: m.Name, Ordinal: ordinal, Replicas: m.size}
	if m.live == nil {
		// It comes back on its recorded revision, which may use up a judge's target.
		item.Terminating = m.recorded == target.name
		return item
	}
	item.Created = m.live.GetCreationTimestamp().UTC()
	item.Labels, item.Annotations = m.live.GetLabels(), m.live.GetAnnotations()
	item.Updated = m.onTarget && !m.gated
	item.Candidate = !item.Updated && target.content != nil
	item.Ready = m.tally.ready >= m.size-m.excused
	item.Available = m.available() || m.onlyScales(now)
	item.ReadyReplicas = m.tally.ready
	item.UpdatedReplicas, _ = m.countAt(target.name, m.onTarget, podsKnown)
	for i, pod := range m.pods {
		// Pods that scaling has added since the update are the youngest. They are
		// left out, or an autoscaler could keep a soak from ever ending.
		added := m.note.UpdatedSize > 0 && i >= m.note.UpdatedSize
		if since, ready := pods.ReadySince(pod); ready && item.Available && !added {
			if since = since.Add(m.live.minReady()); since.After(item.AvailableSince) {
				item.AvailableSince = since
			}
		}
		if !m.isOld(pod) {
			items.AddTrouble(&item, pod, nil)
		}
	}
	return item
}

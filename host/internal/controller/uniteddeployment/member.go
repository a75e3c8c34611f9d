package uniteddeployment

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/items"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/pods"
)

// member is one subset of the spec, with what a plan works out about it.
type member struct {
	*v1alpha1.Subset
	// last is the subset's stored status, and recorded is the revision that the stored rollout has the
	// subset on. Both are zero for a new subset.
	last     *v1alpha1.SubsetStatus
	recorded string
	// live is the subset's workload, or nil. status is what that workload reports.
	live   workload
	status workloadStatus
	// leftoverSize is the size of the deleted set whose pods the subset will adopt.
	leftoverSize int
	note         writeNote
	// pods are the live workload's active pods, oldest first, if the snapshot has pods.
	pods []*corev1.Pod
	// onTarget is true if the live workload has the target's pod template.
	onTarget bool
	// partitionPending is true if the workload is on target, but its partition is due to be lowered. Lowering a
	// partition updates pods, so the subset has to be selected again.
	partitionPending bool

	scheduling

	// The plan decides the remaining fields. next is the workload as it should be, and revision is the
	// revision of that workload, if known.
	size, partition int
	revision        string
	next            workload
	// awaitsApproval says that the next workload may not be created until the rollout allows it.
	awaitsApproval bool
}

// members returns the subsets of the spec, each with its workload and pods. isSpec says that the target is
// the spec's revision, and not the stable revision.
func (s *snapshot) members(target namedRevision, isSpec bool) []*member {
	var kind string
	if target.data != nil {
		kind = newWorkload(&target.data.Spec.Template).kind()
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
			m.status, m.note, m.pods = m.live.status(), noteOn(m.live), s.podsOf(m.live)
			m.status.failure = cmp.Or(m.status.failure, s.missing[m.live.GetUID()].Cause)
			runs := s.runs[m.live.GetUID()]
			m.onTarget = isWrittenFrom(m.live, subset, target.name) || (isSpec && runs.spec) || (!isSpec && runs.stable)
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
	slices.SortFunc(active, ownership.OldestFirst)
	return active
}

// lastSize returns the size that Tack last decided on, even if a user has since scaled the workload by
// hand.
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
	return m.live != nil && (m.status.updated < m.status.replicas || slices.ContainsFunc(m.pods, m.isOld))
}

// countAt counts the pods on a revision, and the ready pods among them. hasTemplate says that the workload
// has that revision's pod template.
func (m *member) countAt(revision string, hasTemplate, podsKnown bool) (all, ready int) {
	switch {
	case m.live == nil:
		return 0, 0
	case !podsKnown && hasTemplate:
		return m.status.updated, min(m.status.updated, m.status.ready)
	}
	label := podRevision(m.live, revision)
	if hasTemplate {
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

// available reports whether the subset has its size and all its pods are available. If the subset is on
// target, its pods must also be updated as far as its partition allows. Reserved pods that have no node
// need not be available, because other subsets run stand-ins for them.
func (m *member) available() bool {
	t := m.status
	hasSize := m.live != nil && m.live.size() == m.size && t.replicas == m.size
	// A CloneSet is never ready while it has such pods.
	busy := t.busy && m.unscheduled == 0
	if !hasSize || !t.current || busy || t.available < m.size-m.unscheduled {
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
	return old <= m.partition && unready <= m.unscheduled && (len(m.pods) == 0 || len(m.pods) == m.size)
}

// onlyScales reports whether a subset is updated and available, apart from the pods that scaling is adding
// or removing. Those pods are not part of the rollout. If they counted, an autoscaler could keep a soak
// from ever ending.
func (m *member) onlyScales(now time.Time) bool {
	kept := min(m.note.UpdatedSize, m.size)
	scales := m.size != m.note.UpdatedSize || !m.status.current || m.status.replicas != m.size || len(m.pods) != m.size
	if !m.onTarget || !scales || kept == 0 || len(m.pods) < kept || slices.ContainsFunc(m.pods, m.isOld) {
		return false
	}
	// Check the oldest pods themselves, because the workload's status may be stale.
	return !slices.ContainsFunc(m.pods[:kept], func(pod *corev1.Pod) bool {
		since, ready := pods.ReadySince(pod)
		// An in-place update closes the readiness gate a moment before the pod becomes unready.
		gate := pods.Condition(pod, inplace.Gate)
		return !ready || (gate != nil && gate.Status != corev1.ConditionTrue) ||
			(m.live.minReady() > 0 && since.Add(m.live.minReady()).After(now))
	})
}

// item describes the subset to the strategies.
func (m *member) item(ordinal int, target namedRevision, podsKnown bool, now time.Time) abi.Item {
	item := abi.Item{Name: m.Name, Ordinal: ordinal, Replicas: m.size}
	if m.live == nil {
		// The workload returns on its recorded revision. If that is the target, the subset counts against
		// the judges' limit.
		item.Terminating = m.recorded == target.name
		return item
	}
	item.Created = m.live.GetCreationTimestamp().UTC()
	item.Labels, item.Annotations = m.live.GetLabels(), m.live.GetAnnotations()
	item.Updated = m.onTarget && !m.partitionPending
	item.Candidate = !item.Updated && target.data != nil
	item.Ready = m.status.ready >= m.size-m.unscheduled
	item.Available = m.available() || m.onlyScales(now)
	item.ReadyReplicas = m.status.ready
	item.UpdatedReplicas, _ = m.countAt(target.name, m.onTarget, podsKnown)
	for i, pod := range m.pods {
		// Pods that scaling has added since the update are the youngest. They are
		// left out, or an autoscaler could keep a soak from ever ending.
		added := m.note.UpdatedSize > 0 && i >= m.note.UpdatedSize
		since, ready := pods.ReadySince(pod)
		since = since.Add(m.live.minReady())
		if ready && item.Available && !added && since.After(item.AvailableSince) {
			item.AvailableSince = since
		}
		if !m.isOld(pod) {
			items.AddFailures(&item, pod, nil)
		}
	}
	return item
}

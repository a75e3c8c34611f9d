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
	// runs is the comparison of the live workload, and is empty if there is none.
	runs *comparison
	// pods are the live workload's active pods, oldest first, if the snapshot has pods.
	pods []*corev1.Pod
	// old counts those of the pods for which isOld is true, and unready those that are not ready.
	old, unready int
	memo         *podMemo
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
	// heldByPolicy says that the subset may not get its patch yet, nor a workload if it has none. See plan_policy.go.
	heldByPolicy bool
}

// members returns the subsets of the spec, each with its workload and pods. isSpec says that the target is
// the spec's revision, and not the stable revision.
func (s *snapshot) members(target namedRevision, isSpec bool) []*member {
	var kind string
	if target.data != nil {
		kind = newWorkload(&target.data.Spec.Template).kind()
	}
	recorded := make(map[string]string, len(s.subsets))
	if r := s.stored.Last; r != nil && !r.Provisional {
		for revision, names := range r.Members {
			for _, name := range names {
				recorded[name] = revision
			}
		}
	}
	members := make([]*member, len(s.ud.Spec.Topology.Subsets))
	for i := range members {
		subset := &s.ud.Spec.Topology.Subsets[i]
		m := &member{Subset: subset, last: s.subsetStatus(subset.Name), live: s.workloadOf(subset.Name, kind)}
		m.recorded, m.memo = recorded[subset.Name], &s.reusable.pods
		if m.live != nil {
			m.status, m.runs, m.pods = m.live.status(), s.runs[m.live.GetUID()], s.podsOf(m.live)
			m.countPods()
			m.status.failure = cmp.Or(m.status.failure, s.missing[m.live.GetUID()].Cause)
			m.onTarget = m.isWrittenFrom(target.name) || (isSpec && m.runs.spec) || (!isSpec && m.runs.stable)
		} else {
			m.runs = &comparison{}
		}
		if left := s.leftovers[subset.Name]; left != nil {
			m.leftoverSize = left.size(&s.spec.Spec.Template)
		}
		members[i] = m
	}
	return members
}

func (m *member) factsOf(pod *corev1.Pod) *podFacts { return m.memo.Of(pod, factsOf) }

// countPods sets old and unready.
func (m *member) countPods() {
	for _, pod := range m.pods {
		if m.isOld(pod) {
			m.old++
		}
		if !m.factsOf(pod).Ready {
			m.unready++
		}
	}
}

// isWrittenFrom is the function of that name, for the member's live workload.
func (m *member) isWrittenFrom(revision string) bool {
	return revision != "" && m.runs.written == revision
}

// podRevision returns the label that the member's pods have at a revision. hasTemplate says that the workload
// has that revision's pod template.
func (m *member) podRevision(revision string, hasTemplate bool) string {
	if hasTemplate {
		return m.runs.podRevision
	}
	return m.runs.note.podRevisionAt(m.live, revision)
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
	return m.factsOf(pod).revision != m.runs.podRevision
}

// lagging reports whether any pod is behind its own workload's template.
func (m *member) lagging() bool {
	return m.live != nil && (m.status.updated < m.status.replicas || m.old > 0)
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
	label := m.podRevision(revision, hasTemplate)
	for _, pod := range m.pods {
		if facts := m.factsOf(pod); facts.revision == label {
			all++
			if facts.Ready {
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
	return (!m.onTarget || m.old <= m.partition) && m.unready <= m.unscheduled &&
		(len(m.pods) == 0 || len(m.pods) == m.size)
}

// onlyScales reports whether a subset is updated and available, apart from the pods that scaling is adding
// or removing. Those pods are not part of the rollout. If they counted, an autoscaler could keep a soak
// from ever ending.
func (m *member) onlyScales(now time.Time) bool {
	kept := min(m.runs.note.UpdatedSize, m.size)
	scales := m.size != m.runs.note.UpdatedSize || !m.status.current || m.status.replicas != m.size ||
		len(m.pods) != m.size
	if !m.onTarget || !scales || kept == 0 || len(m.pods) < kept || m.old > 0 {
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
		added := m.runs.note.UpdatedSize > 0 && i >= m.runs.note.UpdatedSize
		facts := m.factsOf(pod)
		since := facts.ReadySince.Add(m.live.minReady())
		if facts.Ready && item.Available && !added && since.After(item.AvailableSince) {
			item.AvailableSince = since
		}
		if facts.Failing && !m.isOld(pod) {
			items.AddFailures(&item, pod, nil)
		}
	}
	return item
}

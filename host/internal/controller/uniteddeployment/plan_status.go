package uniteddeployment

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/rollout/strategy"
)

func (p *planner) edit() status.Editor {
	return status.Edit(&p.status.WorkloadStatus, p.ud.Generation, p.now)
}

// reportInvalid reports why the spec is invalid. It keeps counting pods, because autoscalers read the
// counts.
func (p *planner) reportInvalid() {
	p.events = status.Halt(&p.status.WorkloadStatus, p.ud, p.invalid, p.now)
	p.countWorkloads()
}

// countWorkloads counts the pods in a reconcile that makes no full plan.
func (p *planner) countWorkloads() {
	p.status.Replicas, p.status.ReadyReplicas = -p.status.ReservedPods, 0
	for _, w := range p.workloads {
		p.status.Replicas += int32(w.status().replicas)
		p.status.ReadyReplicas += int32(w.status().ready)
	}
	p.status.Replicas = max(p.status.Replicas, 0)
}

// reportWaiting is for a new UnitedDeployment whose plugins have not allocated any sizes yet. No rollout
// is recorded, so that the template of the first workloads becomes the stable revision.
func (p *planner) reportWaiting() {
	outcome := p.strategies.Outcome(nil)
	outcome.Rollout = nil
	p.record(outcome, status.Health{
		Waiting: "no workload is made until the plugins can allocate. " + outcome.Condition.Message,
	})
}

// planStatus fills in the status of a full plan.
func (p *planner) planStatus() {
	members := map[string][]string{}
	for _, m := range p.members {
		if m.revision != "" {
			members[m.revision] = append(members[m.revision], m.Name)
		}
	}
	outcome := p.strategies.Outcome(members)
	p.status.CurrentRevision = outcome.Rollout.StableRevision
	p.countReplicas()

	edit := p.edit()
	// A failure of the last reconcile is shown for as long as writes of the same sort are retried.
	var updateFailure, provisionFailure string
	if len(p.updates)+len(p.stuckPods) > 0 {
		updateFailure = p.failures.Update.String()
	}
	if len(p.creates)+len(p.deletes)+len(p.orphanings) > 0 || p.togglesFinalizer {
		provisionFailure = p.failures.Create.String()
	}
	p.reportFailure(v1alpha1.ConditionSubsetUpdated, false, updateFailure)
	p.reportFailure(v1alpha1.ConditionSubsetProvisioned, false, provisionFailure)
	var failures []string
	for _, m := range p.members {
		if m.status.failure != "" {
			failures = append(failures, fmt.Sprintf("subset %s: %s", m.Name, m.status.failure))
		}
	}
	p.reportFailure(v1alpha1.ConditionSubsetFailure, true, strings.Join(failures, "; "))
	edit.Set(v1alpha1.ConditionUnitedDeploymentUpdated,
		outcome.Rollout.StableRevision == p.revision.Name, string(outcome.Rollout.Phase), "")

	var differing string
	if m := p.firstMember(func(m *member) bool { return m.status.claimsDiffer != "" }); m != nil {
		differing = fmt.Sprintf("subset %s: %s", m.Name, m.status.claimsDiffer)
	}
	edit.NotApplied(v1alpha1.ConditionClaimsDiffer, differing)
	edit.NotApplied(v1alpha1.ConditionFieldsIgnored, p.ignoredFields().String())

	health := status.Health{
		Waiting: p.whyNotReady(), Failure: cmp.Or(provisionFailure, updateFailure, p.specRefusal.Failure()),
	}
	if m := p.firstMember((*member).isStuck); m != nil {
		health.Obstacle = p.whyUnavailable(m)
	}
	if p.policyWait != "" {
		health.Waiting, health.Obstacle = p.policyWait, p.policyWait
	}
	p.revision.Mark(outcome.Record)
	p.noteUntriedPatches()
	p.record(outcome, health)
}

// record stores the rollout in status, and sets the conditions Ready, Reconciling and Stalled.
func (p *planner) record(outcome strategy.Outcome, health status.Health) {
	p.status.UpdatedRevision, p.status.CollisionCount = p.revision.Name, p.revision.Collisions
	p.status.LabelSelector = p.selector.String()
	if reserving(&p.ud.Spec) {
		p.status.LabelSelector += "," + v1alpha1.LabelReservedPod + "=false"
	}
	switch stalled := p.stalledSubset(); {
	case p.specRefusal.Invalid() != "":
		p.edit().RecordStalled(outcome, v1alpha1.ReasonInvalidSpec,
			"No subset is updated until the spec is corrected: "+p.specRefusal.Cause)
	case p.target.data == nil:
		p.edit().RecordStalled(outcome, v1alpha1.ReasonStableRevisionGone,
			fmt.Sprintf("revision %s was deleted, so there is no going back to it; change the template", p.target.name))
	case stalled != "" && !p.strategies.Paused() && !p.strategies.Aborted():
		p.edit().RecordStalled(outcome, v1alpha1.ReasonSubsetStalled, stalled)
	default:
		p.edit().Record(outcome, health)
	}
	p.requeue.Set(outcome.Requeue.At())
	p.events = status.Changes(&p.ud.Status.WorkloadStatus, &p.status.WorkloadStatus)
}

// reportFailure sets a condition from the message of a failure, which is empty if nothing has failed. ifFailed
// is the status that the condition has during a failure.
func (p *planner) reportFailure(condition string, ifFailed bool, message string) {
	if message != "" {
		p.edit().Set(condition, ifFailed, v1alpha1.ReasonError, message)
	} else {
		p.edit().Set(condition, !ifFailed, v1alpha1.ReasonSucceeded, "")
	}
}

// countReplicas fills in each subset's status, and the totals.
func (p *planner) countReplicas() {
	s := p.status
	s.Replicas, s.ReadyReplicas, s.UpdatedReplicas, s.UpdatedReadyReplicas, s.ReservedPods = 0, 0, 0, 0, 0
	s.SubsetStatuses = slices.Grow([]v1alpha1.SubsetStatus(nil), len(p.members))
	for _, m := range p.members {
		hasSpec := m.runs.spec || m.isWrittenFrom(p.revision.Name)
		updated, updatedReady := m.countAt(p.revision.Name, hasSpec, p.podsKnown)
		s.Replicas += int32(max(m.status.replicas-m.reserved, 0))
		s.ReadyReplicas += int32(m.status.ready)
		s.UpdatedReplicas += int32(updated)
		s.UpdatedReadyReplicas += int32(updatedReady)
		s.ReservedPods += int32(m.reserved)
		s.SubsetStatuses = append(s.SubsetStatuses, v1alpha1.SubsetStatus{
			Name:          m.Name,
			Workload:      m.next.GetName(),
			AddedAfter:    p.addedAfter(m),
			Replicas:      int32(m.size),
			ReadyReplicas: int32(m.status.ready),
			Partition:     int32(m.partition),
			ReservedPods:  int32(m.reserved),
			Conditions:    p.schedulable(m),
		})
	}
}

// addedAfter returns the stable revision if the subset was added after that revision was stored, and
// otherwise nothing.
func (p *planner) addedAfter(m *member) string {
	stable := p.status.CurrentRevision
	if (p.isAdded(m.Name) && stable != p.revision.Name) || (m.last != nil && m.last.AddedAfter == stable) {
		return stable
	}
	return ""
}

// onlyProgress reports whether two statuses differ only in counts and messages that may be written late. A
// subset's size is not such a count, because later reconciles rely on it.
func onlyProgress(a, b *v1alpha1.UnitedDeploymentStatus) bool {
	sameSubset := func(a, b v1alpha1.SubsetStatus) bool {
		conditionsA, conditionsB := a.Conditions, b.Conditions
		a.ReadyReplicas, a.Conditions, b.ReadyReplicas, b.Conditions = 0, nil, 0, nil
		return reflect.DeepEqual(&a, &b) &&
			(len(conditionsA)+len(conditionsB) == 0 || equality.Semantic.DeepEqual(conditionsA, conditionsB))
	}
	rest := func(s v1alpha1.UnitedDeploymentStatus) *v1alpha1.UnitedDeploymentStatus {
		s.Replicas, s.ReadyReplicas, s.UpdatedReplicas, s.UpdatedReadyReplicas, s.SubsetStatuses = 0, 0, 0, 0, nil
		copied := s.DeepCopy()
		status.ClearProgress(&copied.WorkloadStatus)
		return copied
	}
	return slices.EqualFunc(a.SubsetStatuses, b.SubsetStatuses, sameSubset) &&
		equality.Semantic.DeepEqual(rest(*a), rest(*b))
}

package uniteddeployment

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/status"
	"tack.dev/tack/host/internal/strategy"
)

func (p *planner) edit() status.Editor {
	return status.Edit(&p.status.WorkloadStatus, p.ud.Generation, p.now)
}

// reportInvalid names the cause, and keeps counting pods for autoscalers.
func (p *planner) reportInvalid() {
	p.events = status.Halt(&p.status.WorkloadStatus, p.ud, p.invalid, p.now)
	p.countWorkloads()
}

// countWorkloads counts the pods in a reconcile that makes no full plan.
func (p *planner) countWorkloads() {
	p.status.Replicas, p.status.ReadyReplicas = -p.status.ReservedPods, 0
	for _, w := range p.workloads {
		p.status.Replicas += int32(w.tally().replicas)
		p.status.ReadyReplicas += int32(w.tally().ready)
	}
	p.status.Replicas = max(p.status.Replicas, 0)
}

// reportWaiting is for an object whose first allocation a plugin holds up. No
// rollout is recorded, so that whatever template it starts with is stable.
func (p *planner) reportWaiting() {
	outcome := p.pass.Outcome(nil)
	outcome.Rollout = nil
	p.health.Waiting = "no workload is made until the plugins can allocate. " + outcome.Condition.Message
	p.record(outcome)
}

// report fills in the status of a full plan.
func (p *planner) report() {
	members := map[string][]string{}
	for _, m := range p.members {
		if m.revision != "" {
			members[m.revision] = append(members[m.revision], m.Name)
		}
	}
	outcome := p.pass.Outcome(members)
	p.status.CurrentRevision = outcome.Rollout.StableRevision
	p.count()

	edit := p.edit()
	p.reportWrites(edit, v1alpha1.ConditionSubsetUpdated, len(p.updates)+len(p.obstacles) > 0)
	p.reportWrites(edit, v1alpha1.ConditionSubsetProvisioned, len(p.creates)+len(p.deletes)+len(p.orphanings) > 0)
	var failures []string
	for _, m := range p.members {
		if m.tally.failure != "" {
			failures = append(failures, fmt.Sprintf("subset %s: %s", m.Name, m.tally.failure))
		}
	}
	if len(failures) > 0 {
		edit.Set(v1alpha1.ConditionSubsetFailure, true, v1alpha1.ReasonError, strings.Join(failures, "; "))
	} else {
		edit.Set(v1alpha1.ConditionSubsetFailure, false, v1alpha1.ReasonSucceeded, "")
	}
	edit.Set(v1alpha1.ConditionUnitedDeploymentUpdated,
		outcome.Rollout.StableRevision == p.revision.Name, string(outcome.Rollout.Phase), "")

	var differing string
	if m := p.firstMember(func(m *member) bool { return m.tally.claimsDiffer != "" }); m != nil {
		differing = fmt.Sprintf("subset %s: %s", m.Name, m.tally.claimsDiffer)
	}
	edit.NotApplied(v1alpha1.ConditionClaimsDiffer, differing)
	edit.NotApplied(v1alpha1.ConditionFieldsIgnored, p.ignoredFields().String())

	p.health = status.Health{Waiting: p.waiting(), Failure: cmp.Or(failingWrite(p.status), p.refusal.Failure())}
	if m := p.firstMember((*member).isStuck); m != nil {
		p.health.Obstacle = p.waitOf(m)
	}
	p.revision.Mark(outcome.Record)
	p.record(outcome)
}

func (p *planner) record(outcome strategy.Outcome) {
	p.status.UpdatedRevision, p.status.CollisionCount = p.revision.Name, p.revision.Collisions
	p.status.LabelSelector = p.selector.String()
	if reserving(&p.ud.Spec) {
		p.status.LabelSelector += "," + v1alpha1.LabelReservedPod + "=false"
	}
	switch stalled := p.stalledSubset(); {
	case p.refusal.Invalid() != "":
		p.edit().RecordStalled(outcome, v1alpha1.ReasonInvalidSpec,
			"No subset is updated until the spec is corrected: "+p.refusal.Cause)
	case p.target.content == nil:
		p.edit().RecordStalled(outcome, v1alpha1.ReasonStableRevisionGone,
			fmt.Sprintf("revision %s was deleted, so there is no going back to it; change the template", p.target.name))
	case stalled != "" && !p.pass.Paused() && !p.pass.Aborted():
		p.edit().RecordStalled(outcome, v1alpha1.ReasonSubsetStalled, stalled)
	default:
		p.edit().Record(outcome, p.health)
	}
	p.alarm.Set(outcome.Alarm.At())
	p.events = status.Changes(&p.ud.Status.WorkloadStatus, &p.status.WorkloadStatus)
}

// reportWrites sets a condition that apply makes False when a write fails. It
// stays False while writes of its sort are being retried.
func (p *planner) reportWrites(edit status.Editor, condition string, pending bool) {
	last := meta.FindStatusCondition(p.ud.Status.Conditions, condition)
	if pending && last != nil && last.Status == metav1.ConditionFalse && !status.IsInvalid(&p.ud.Status.WorkloadStatus) {
		edit.Set(condition, false, last.Reason, last.Message)
	} else {
		edit.Set(condition, true, v1alpha1.ReasonSucceeded, "")
	}
}

// writeConditions are False while writes of their sort fail.
var writeConditions = []string{v1alpha1.ConditionSubsetProvisioned, v1alpha1.ConditionSubsetUpdated}

// failingWrite returns the cause of the first of them that is False, if any.
func failingWrite(s *v1alpha1.UnitedDeploymentStatus) string {
	for _, condition := range writeConditions {
		if c := meta.FindStatusCondition(s.Conditions, condition); c != nil && c.Status == metav1.ConditionFalse {
			return c.Message
		}
	}
	return ""
}

// count sums the members up.
func (p *planner) count() {
	s := p.status
	s.Replicas, s.ReadyReplicas, s.UpdatedReplicas, s.UpdatedReadyReplicas, s.ReservedPods = 0, 0, 0, 0, 0
	s.SubsetStatuses = nil
	for _, m := range p.members {
		has := m.live != nil && (p.runs[m.live.GetUID()].spec || stamped(m.live, m.Subset, p.revision.Name))
		updated, updatedReady := m.countAt(p.revision.Name, has, p.podsKnown)
		s.Replicas += int32(max(m.tally.replicas-m.reserved, 0))
		s.ReadyReplicas += int32(m.tally.ready)
		s.UpdatedReplicas += int32(updated)
		s.UpdatedReadyReplicas += int32(updatedReady)
		s.ReservedPods += int32(m.reserved)
		s.SubsetStatuses = append(s.SubsetStatuses, v1alpha1.SubsetStatus{
			Name:          m.Name,
			Workload:      m.next.GetName(),
			AddedAfter:    p.addedAfter(m),
			Replicas:      int32(m.size),
			ReadyReplicas: int32(m.tally.ready),
			Partition:     int32(m.partition),
			ReservedPods:  int32(m.reserved),
			Conditions:    p.schedulable(m),
		})
	}
}

// addedAfter returns the stable revision while it is older than the subset.
func (p *planner) addedAfter(m *member) string {
	stable := p.status.CurrentRevision
	if (p.isAdded(m.Name) && stable != p.revision.Name) || (m.last != nil && m.last.AddedAfter == stable) {
		return stable
	}
	return ""
}

// onlyProgress reports whether two statuses differ in nothing that a later pass
// relies on, or that changes the object's standing. A subset's size is relied on.
func onlyProgress(a, b *v1alpha1.UnitedDeploymentStatus) bool {
	gist := func(s *v1alpha1.UnitedDeploymentStatus) *v1alpha1.UnitedDeploymentStatus {
		s = s.DeepCopy()
		s.Replicas, s.ReadyReplicas, s.UpdatedReplicas, s.UpdatedReadyReplicas = 0, 0, 0, 0
		for i := range s.SubsetStatuses {
			s.SubsetStatuses[i].ReadyReplicas = 0
		}
		status.ClearProgress(&s.WorkloadStatus)
		return s
	}
	return equality.Semantic.DeepEqual(gist(a), gist(b))
}

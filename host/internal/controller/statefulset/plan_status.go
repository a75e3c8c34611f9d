package statefulset

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/ignored"
	"tack.dev/tack/host/internal/kube/pods"
)

// planStatus fills in the status of a full plan.
func (p *planner) planStatus() {
	outcome := p.Strategies.Outcome(p.membersByRevision())
	s := p.status
	s.CurrentRevision, s.UpdateRevision = outcome.Rollout.StableRevision, outcome.Rollout.Revision
	s.CollisionCount = p.Revision.Collisions
	p.countReplicas()
	p.PlanStatus(outcome, podset.Report{
		CreateFailed: v1alpha1.ConditionFailedCreatePod, UpdateFailed: v1alpha1.ConditionFailedUpdatePod,
		Waiting: p.whyNotReady(),
	})

	p.Edit().NotApplied(v1alpha1.ConditionFieldsIgnored, ignored.InStatefulSet("spec", &p.set.Spec).String())
	drift := p.claimDrift()
	p.SetOrRemove(v1alpha1.ConditionClaimsDiffer, v1alpha1.ReasonNotApplied, drift)
	if drift != "" && meta.FindStatusCondition(p.set.Status.Conditions, v1alpha1.ConditionClaimsDiffer) == nil {
		p.Events = append(p.Events, status.Event{Warning: true, Reason: v1alpha1.ConditionClaimsDiffer, Message: drift})
	}
}

// membersByRevision returns status.rollout.members: for each revision, the ordinals that are on it or are
// selected to move to it.
func (p *planner) membersByRevision() map[string][]string {
	ordinals := map[string][]int{}
	for _, m := range p.desired {
		if m.hadPod && m.Assigned != "" {
			ordinals[m.Assigned] = append(ordinals[m.Assigned], m.ordinal)
		}
	}
	members := make(map[string][]string, len(ordinals))
	for revision := range ordinals {
		members[revision] = formatSpans(ordinals[revision])
	}
	return members
}

func (p *planner) countReplicas() {
	s := p.status
	clearCounts(s)
	s.LabelSelector, s.VolumeClaims = p.Selector.String(), p.countClaims()
	add := func(count *int32, counts bool) {
		if counts {
			*count++
		}
	}
	for _, m := range p.members {
		if m.Pod == nil {
			continue
		}
		ready, updated := pods.IsReady(m.Pod), !m.Terminating() && m.Revision == s.UpdateRevision
		s.Replicas++
		add(&s.ReadyReplicas, ready)
		add(&s.AvailableReplicas, m.Available)
		add(&s.CurrentReplicas, !m.Terminating() && m.Revision == s.CurrentRevision)
		add(&s.UpdatedReplicas, updated)
		add(&s.UpdatedReadyReplicas, updated && ready)
		add(&s.UpdatedAvailableReplicas, updated && m.Available)
	}
}

func clearCounts(s *v1alpha1.StatefulSetStatus) {
	s.Replicas, s.ReadyReplicas, s.AvailableReplicas, s.CurrentReplicas = 0, 0, 0, 0
	s.UpdatedReplicas, s.UpdatedReadyReplicas, s.UpdatedAvailableReplicas, s.VolumeClaims = 0, 0, 0, nil
}

// onlyProgress reports whether two statuses differ only in counts and progress messages. No later reconcile
// relies on those, so such a change need not be stored at once.
func onlyProgress(a, b *v1alpha1.StatefulSetStatus) bool {
	withoutProgress := func(s *v1alpha1.StatefulSetStatus) *v1alpha1.StatefulSetStatus {
		s = s.DeepCopy()
		clearCounts(s)
		status.ClearProgress(&s.WorkloadStatus)
		if s.Rollout != nil && !podset.PinsMembers(s.Plugins, s.Rollout) {
			s.Rollout.Members = nil
		}
		return s
	}
	return equality.Semantic.DeepEqual(withoutProgress(a), withoutProgress(b))
}

// whyNotReady says what keeps the set from being ready, or returns "" if nothing does.
func (p *planner) whyNotReady() string {
	if p.claimWait != "" {
		return p.claimWait
	}
	counts := p.DescribeShortage(len(p.ordinals))
	if counts == "" && len(p.surplus) > 0 {
		counts = fmt.Sprintf("%d of %d pods have yet to be deleted by the scale-down", len(p.surplus), len(p.Pods))
	}
	return podset.JoinCauses(counts, p.PodWait.Reason)
}

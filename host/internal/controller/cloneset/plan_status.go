package cloneset

import (
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/ignored"
	"tack.dev/tack/host/internal/kube/pods"
)

// planStatus fills in the status of a full plan. Granted is how many pods may run the target revision.
func (p *planner) planStatus(granted int) {
	var members map[string][]string
	if p.Pinned && p.Strategies.Unproven() && !p.Strategies.Aborted() && granted > 0 {
		members = map[string][]string{p.Target: {strconv.Itoa(granted)}}
	}
	outcome := p.Strategies.Outcome(members)
	s := p.status
	s.CurrentRevision, s.UpdateRevision = outcome.Rollout.StableRevision, outcome.Rollout.Revision
	s.CollisionCount, s.SurgeReplicas = p.Revision.Collisions, int32(p.surge)
	p.countReplicas()

	report := podset.Report{
		CreateFailed: v1alpha1.ConditionFailedScale, UpdateFailed: v1alpha1.ConditionFailedUpdate,
		Waiting: p.whyNotReady(), Obstacle: p.createWait,
	}
	if message := p.trackProgress(outcome.Rollout); message != "" {
		report.StallReason, report.Waiting = v1alpha1.ReasonProgressDeadlineExceeded,
			podset.JoinCauses(message, report.Waiting)
	}
	p.PlanStatus(outcome, report)
	p.Edit().NotApplied(v1alpha1.ConditionFieldsIgnored, ignored.InCloneSet("spec", &p.set.Spec).String())
}

// whyNotReady says what keeps the set from being ready, or returns "" if nothing does.
func (p *planner) whyNotReady() string {
	var replacing string
	if len(p.successors)+len(p.newSuccessors) > 0 && p.PodWait.Reason == "" {
		replacing = "a pod is being replaced"
	}
	return podset.JoinCauses(p.DescribeShortage(p.replicas), p.createWait, p.describeRemoval(), replacing,
		p.PodWait.Reason)
}

// describeRemoval says how many pods the scale-down has yet to delete, and why. It returns "" if there are none.
func (p *planner) describeRemoval() string {
	due := max(len(p.Desired)-p.replicas-p.surge, 0) + len(p.Surplus)
	if due == 0 {
		return ""
	}
	return podset.JoinCauses(fmt.Sprintf("%d of %d pods have yet to be deleted", due, len(p.Members)), p.removalWait)
}

func (p *planner) countReplicas() {
	s := p.status
	clearCounts(s)
	s.LabelSelector, s.ExpectedUpdatedReplicas = p.Selector.String(), int32(p.replicas-p.Partition)
	add := func(count *int32, counts bool) {
		if counts {
			*count++
		}
	}
	for _, m := range p.Members {
		ready, updated := pods.IsReady(m.Pod), !m.Finished() && m.Revision == s.UpdateRevision
		add(&s.Replicas, !m.Finished())
		add(&s.ReadyReplicas, ready)
		add(&s.AvailableReplicas, m.Available)
		add(&s.UpdatedReplicas, updated)
		add(&s.UpdatedReadyReplicas, updated && ready)
		add(&s.UpdatedAvailableReplicas, updated && m.Available)
	}
}

func clearCounts(s *v1alpha1.CloneSetStatus) {
	s.Replicas, s.ReadyReplicas, s.AvailableReplicas = 0, 0, 0
	s.UpdatedReplicas, s.UpdatedReadyReplicas, s.UpdatedAvailableReplicas = 0, 0, 0
}

// trackProgress sets the Progressing condition. It returns a message if the deadline has passed.
//
// The deadline runs only while a new pod is missing or unavailable, so no pause, partition or soak uses it up. It
// starts again with a new revision, and whenever more pods become available. As in a Deployment, it does not run
// again once a revision has been available in full.
func (p *planner) trackProgress(r *v1alpha1.Rollout) (exceeded string) {
	was, s := &p.set.Status, p.status
	s.LastProgressTime = nil
	if p.deadline == 0 {
		meta.RemoveStatusCondition(&s.Conditions, v1alpha1.ConditionProgressing)
		return ""
	}
	refused := r.Cause == v1alpha1.CauseQuota || r.Cause == v1alpha1.CauseDryRunRefused
	awaits := len(p.vacancies)+p.newSurge > 0 || s.UpdatedAvailableReplicas < s.UpdatedReplicas || refused
	last := meta.FindStatusCondition(was.Conditions, v1alpha1.ConditionProgressing)
	hasArrived := last != nil && last.Reason == v1alpha1.ReasonCloneSetAvailable &&
		r.Phase == v1alpha1.RolloutComplete &&
		s.UpdateRevision == was.UpdateRevision
	reason := v1alpha1.ReasonCloneSetUpdated
	switch replicas := int32(p.replicas); {
	case hasArrived, s.Replicas == replicas && s.UpdatedAvailableReplicas == replicas:
		reason = v1alpha1.ReasonCloneSetAvailable
	case p.Paused || r.Phase == v1alpha1.RolloutPaused || r.Phase == v1alpha1.RolloutAborted:
		reason = v1alpha1.ReasonCloneSetPaused
	case p.Partition > 0 && s.UpdatedAvailableReplicas >= s.ExpectedUpdatedReplicas:
		reason = v1alpha1.ReasonProgressPartitionAvailable
	case awaits:
		s.LastProgressTime = was.LastProgressTime
		advanced := s.UpdatedAvailableReplicas > was.UpdatedAvailableReplicas ||
			s.AvailableReplicas > was.AvailableReplicas
		if advanced || s.LastProgressTime == nil || s.UpdateRevision != was.UpdateRevision {
			s.LastProgressTime = &metav1.Time{Time: p.Now.Truncate(time.Second)}
		}
		if p.Requeue.Due(s.LastProgressTime.Add(p.deadline), p.Now) {
			reason = v1alpha1.ReasonProgressDeadlineExceeded
			exceeded = fmt.Sprintf("no new pod has become available within the deadline of %s", p.deadline)
		}
	}
	p.Edit().Set(v1alpha1.ConditionProgressing, exceeded == "", reason, exceeded)
	return exceeded
}

// onlyProgress reports whether no later reconcile relies on what differs between two statuses, so that the next
// need not be stored at once. The surge must be stored before it grows, but may be lowered late.
func onlyProgress(stored, next *v1alpha1.CloneSetStatus) bool {
	withoutProgress := func(s *v1alpha1.CloneSetStatus) *v1alpha1.CloneSetStatus {
		s = s.DeepCopy()
		clearCounts(s)
		status.ClearProgress(&s.WorkloadStatus)
		s.SurgeReplicas, s.LastProgressTime = 0, nil
		return s
	}
	return next.SurgeReplicas <= stored.SurgeReplicas &&
		equality.Semantic.DeepEqual(withoutProgress(stored), withoutProgress(next))
}

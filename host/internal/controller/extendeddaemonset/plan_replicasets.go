package extendeddaemonset

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/builtin"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout"
)

const (
	// failedLinger is how long the replica set of a failed canary is kept, so that a user can inspect it.
	failedLinger = 2 * time.Minute
	// maxListedNodes bounds the message of condition Unschedule.
	maxListedNodes = 50
)

// setStatus is the next status of a replica set.
type setStatus struct {
	set    *replicaSet
	status v1alpha1.ExtendedDaemonSetReplicaSetStatus
	// unschedulable lists the replica set's nodes whose pod the scheduler refuses.
	unschedulable []string
}

// count counts the nodes and pods of each replica set, and puts the totals in the workload's status.
func (p *planner) count() {
	// The entry for nil takes the nodes of a replica set that has been deleted. It is left out of the totals.
	bySet := map[*replicaSet]*setStatus{nil: {}}
	for _, set := range p.replicaSets {
		bySet[set] = &setStatus{set: set}
		bySet[set].status.Conditions = slices.Clone(set.Status.Conditions)
		p.setStatuses = append(p.setStatuses, bySet[set])
	}
	// A node counts for the replica set that it should run, and a pod counts for the replica set that it runs.
	for g, set := range map[*group]*replicaSet{&p.targetGroup: p.target, &p.stableGroup: p.replicaSet(p.active())} {
		desired := bySet[set]
		desired.status.Desired += int32(len(g.members))
		for i, m := range g.members {
			if m.Stuck {
				desired.status.IgnoredUnresponsiveNodes++
			}
			for _, pod := range m.Pods {
				if pods.IsUnschedulable(pod) {
					desired.unschedulable = append(desired.unschedulable, m.Node.Name)
				}
				owner := p.ownerOf(pod)
				if !m.Stuck && pods.IsActive(pod) && (m.Updated || owner.isUpToDate(pod, m.Node)) {
					counts := &bySet[owner].status
					counts.Current++
					if g.Items[i].Ready {
						counts.Ready++
						counts.Available++
					}
				}
			}
		}
	}

	var sum v1alpha1.DaemonCounts
	for _, s := range p.setStatuses {
		sum.Desired += s.status.Desired
		sum.Current += s.status.Current
		sum.Ready += s.status.Ready
		sum.Available += s.status.Available
		sum.IgnoredUnresponsiveNodes += s.status.IgnoredUnresponsiveNodes
	}
	p.status.DaemonCounts = sum
	p.status.UpToDate = bySet[p.target].status.Current
}

// syncReplicaSets plans the writes to the replica sets.
func (p *planner) syncReplicaSets() {
	// newest has, for each replica set that owns pods, when its newest pod was created.
	newest := map[*replicaSet]time.Time{}
	for _, pod := range p.pods {
		if owner, created := p.ownerOf(pod), pod.CreationTimestamp.Time; !created.Before(newest[owner]) {
			newest[owner] = created
		}
	}
	all, scaleHolder := p.setStatuses, p.scaleHolder()
	p.setStatuses = nil
	for _, s := range all {
		set := s.set
		if set.DeletionTimestamp != nil {
			continue
		}
		p.describe(s, newest[set])
		// Look at the pods and not at the counts, which leave some pods out. The garbage collector would delete
		// those pods without regard to the budget.
		_, hasPods := newest[set]
		r := p.status.Rollout
		if !hasPods && set != p.latest && set.Name != r.StableRevision && set.Name != r.PreviousRevision {
			failed := s.failure()
			lingers := failed != nil && !p.requeue.Due(failed.LastTransitionTime.Add(failedLinger), p.now)
			if !lingers {
				p.expired = append(p.expired, set)
				continue
			}
		}
		// A write of the spec or the record would make a status write conflict. The status is left to the
		// reconcile that such a write causes.
		written := p.syncSpec(set, scaleHolder) || (p.record != nil && set == p.latest)
		if !written && !equality.Semantic.DeepEqual(s.status, set.Status) {
			p.setActivity(s, v1alpha1.ConditionLastFullSync, p.now, p.now)
			p.setStatuses = append(p.setStatuses, s)
		}
	}
}

// describe gives a replica set its role and conditions.
func (p *planner) describe(s *setStatus, newestPod time.Time) {
	isLatest, isActive := s.set == p.latest, s.set.Name == p.status.ActiveReplicaSet
	inCanary := isLatest && p.canary != nil
	// mirror copies one of the workload's conditions, if that condition concerns this replica set.
	mirror := func(kind string, concerned bool, reason string) {
		c := cmp.Or(meta.FindStatusCondition(p.status.Conditions, kind), &metav1.Condition{})
		p.setCondition(s, kind, concerned && c.Status == metav1.ConditionTrue, cmp.Or(reason, c.Reason), c.Message)
	}
	set := func(kind string, isTrue bool) { p.setCondition(s, kind, isTrue, "", "") }
	// A replica set that is neither keeps this condition, so its failure stays visible after the template changes.
	if isLatest || isActive {
		mirror(v1alpha1.ConditionCanaryFailed, isLatest, p.status.Reason)
	}
	mirror(v1alpha1.ConditionCanaryPaused, inCanary, p.status.Reason)
	mirror(v1alpha1.ConditionReconcileError, inCanary || isActive, "")

	switch {
	case isActive:
		s.status.Status = v1alpha1.RoleActive
	case inCanary:
		s.status.Status = v1alpha1.RoleCanary
	case s.failure() != nil:
		s.status.Status = v1alpha1.RoleCanaryFailed
	default:
		s.status.Status = v1alpha1.RoleUnknown
	}
	set(v1alpha1.ConditionActive, isActive && p.control() == "")
	set(v1alpha1.ConditionCanary, inCanary)
	set(v1alpha1.ConditionRollingUpdatePaused, isActive && p.switchedOn(v1alpha1.AnnotationRollingUpdatePaused))
	set(v1alpha1.ConditionRolloutFrozen, isActive && p.control() == rollout.Frozen)
	p.setCondition(s, v1alpha1.ConditionPodCannotStart, inCanary && builtin.CannotStart(p.status.Reason),
		p.status.Reason, p.status.Rollout.Reason)
	listed := s.unschedulable[:min(len(s.unschedulable), maxListedNodes)]
	p.setCondition(s, v1alpha1.ConditionUnschedule, len(listed) > 0, "", "nodes:"+strings.Join(listed, ";"))
	if isActive {
		set(v1alpha1.ConditionPodsCleanupDone, len(p.podsToCleanUp) == 0)
	}

	if inCanary && p.canary.FirstRestart != nil {
		p.setActivity(s, v1alpha1.ConditionPodRestarting, timeOf(p.canary.FirstRestart), timeOf(p.canary.LastRestart))
	}
	p.setActivity(s, v1alpha1.ConditionPodCreation, newestPod, newestPod)
	if p.deletedFor == s.set.Name {
		p.setActivity(s, v1alpha1.ConditionPodDeletion, p.lastDeletion, p.lastDeletion)
	}
}

// condition returns the condition of that type, or nil.
func (s *setStatus) condition(kind string) *v1alpha1.ReplicaSetCondition {
	for i, c := range s.status.Conditions {
		if c.Type == kind {
			return &s.status.Conditions[i]
		}
	}
	return nil
}

// failure returns the condition that says that the replica set's canary has failed, or nil.
func (s *setStatus) failure() *v1alpha1.ReplicaSetCondition {
	if c := s.condition(v1alpha1.ConditionCanaryFailed); c != nil && c.Status == metav1.ConditionTrue {
		return c
	}
	return nil
}

// setCondition sets a condition of a replica set. The condition is left out until it is first true.
func (p *planner) setCondition(s *setStatus, kind string, isTrue bool, reason, message string) {
	if !isTrue {
		reason, message = "", ""
	}
	now := storedTime(p.now)
	next := v1alpha1.ReplicaSetCondition{
		Type: kind, Status: status.Bool(isTrue), Reason: reason, Message: message,
		LastTransitionTime: now, LastUpdateTime: now,
	}
	switch c := s.condition(kind); {
	case c == nil && isTrue:
		s.status.Conditions = append(s.status.Conditions, next)
	case c == nil:
	case c.Status != next.Status:
		*c = next
	case c.Reason != reason || c.Message != message:
		c.Reason, c.Message, c.LastUpdateTime = reason, message, now
	}
}

// setActivity sets a condition that records when something first happened and when it last happened.
func (p *planner) setActivity(s *setStatus, kind string, first, last time.Time) {
	at := storedTime(last)
	switch c := s.condition(kind); {
	case last.IsZero():
	case c == nil:
		s.status.Conditions = append(s.status.Conditions, v1alpha1.ReplicaSetCondition{
			Type: kind, Status: metav1.ConditionTrue, LastTransitionTime: storedTime(first), LastUpdateTime: at,
		})
	case c.LastUpdateTime.Before(&at):
		c.LastUpdateTime = at
	}
}

// storedTime truncates a time to the second, as the API server does.
func storedTime(t time.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second)) }

// onlyProgress reports whether the status changes nothing but counts and records of
// activity.
func (s *setStatus) onlyProgress() bool {
	essentials := func(of v1alpha1.ExtendedDaemonSetReplicaSetStatus) []string {
		facts := []string{string(of.Status)}
		for _, c := range of.Conditions {
			if c.Status == metav1.ConditionTrue && !slices.Contains(activity, c.Type) {
				facts = append(facts, c.Type)
			}
		}
		return facts
	}
	return slices.Equal(essentials(s.set.Status), essentials(s.status))
}

// activity lists the conditions that change all the time during a rollout.
var activity = []string{
	v1alpha1.ConditionPodCreation, v1alpha1.ConditionPodDeletion, v1alpha1.ConditionPodsCleanupDone,
	v1alpha1.ConditionLastFullSync,
}

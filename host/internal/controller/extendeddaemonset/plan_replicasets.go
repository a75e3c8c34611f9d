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
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/status"
)

const (
	// failedLinger is how long the replica set of a failed canary stays to be looked at.
	failedLinger = 2 * time.Minute
	// maxListedNodes bounds the message of condition Unschedule.
	maxListedNodes = 50
)

// setStatus is the next status of a replica set.
type setStatus struct {
	set    *replicaSet
	status *v1alpha1.ExtendedDaemonSetReplicaSetStatus
	// unschedulable lists its nodes whose pod the scheduler refuses.
	unschedulable []string
}

// count counts the nodes and pods of each replica set, and sums them up.
func (p *planner) count() {
	bySet := map[*replicaSet]*setStatus{nil: {status: &v1alpha1.ExtendedDaemonSetReplicaSetStatus{}}}
	p.setStatuses = make([]setStatus, len(p.replicaSets))
	for i, set := range p.replicaSets {
		p.setStatuses[i] = setStatus{set: set, status: &v1alpha1.ExtendedDaemonSetReplicaSetStatus{Conditions: slices.Clone(set.Status.Conditions)}}
		bySet[set] = &p.setStatuses[i]
	}
	active := p.replicaSet(p.active())
	for g, manager := range map[*group]*replicaSet{&p.front: p.target, &p.rest: active} {
		managed := bySet[manager]
		managed.status.Desired += int32(len(g.members))
		for i, m := range g.members {
			if m.Stuck {
				managed.status.IgnoredUnresponsiveNodes++
			}
			if len(m.Pods) == 0 {
				continue
			}
			pod := m.Pods[0]
			if pods.IsUnschedulable(pod) {
				managed.unschedulable = append(managed.unschedulable, m.Node.Name)
			}
			owner := p.ownerOf(pod)
			if m.Stuck || !pods.IsActive(pod) || owner == nil || !m.Updated && (!owner.made(pod) || !p.suits(owner, m.Node, pod)) {
				continue
			}
			counts := bySet[owner].status
			if counts.Current++; g.Items[i].Ready {
				counts.Ready++
				counts.Available++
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
	p.status.DaemonCounts, p.status.UpToDate = sum, bySet[p.target].status.Current
}

// keepReplicaSets plans the writes to the replica sets.
func (p *planner) keepReplicaSets() {
	// newest has the time of the latest pod of each replica set that owns any.
	newest := map[*replicaSet]time.Time{}
	for _, pod := range p.pods {
		if owner, created := p.ownerOf(pod), pod.CreationTimestamp.Time; !created.Before(newest[owner]) {
			newest[owner] = created
		}
	}
	all, carrier := p.setStatuses, p.carrier()
	p.setStatuses = nil
	for _, s := range all {
		set := s.set
		if set.DeletionTimestamp != nil {
			continue
		}
		p.describe(s, newest[set])
		// Its counters leave pods out, and the garbage collector knows no budget.
		r := p.status.Rollout
		wayBack := set.Name == r.StableRevision || set.Name == r.PreviousRevision
		if _, hasPods := newest[set]; !hasPods && set != p.latest && !wayBack {
			failed := findCondition(s.status, v1alpha1.ConditionCanaryFailed)
			if failed == nil || failed.Status != metav1.ConditionTrue || p.alarm.Due(failed.LastTransitionTime.Add(failedLinger), p.now) {
				p.expired = append(p.expired, set)
				continue
			}
		}
		// Writing the spec or the record changes the resource version, and queues another pass.
		written := p.keepSpec(set, carrier) || (p.record != nil && set == p.latest)
		if !written && !equality.Semantic.DeepEqual(s.status, &set.Status) {
			p.stamp(s, v1alpha1.ConditionLastFullSync, p.now, p.now)
			p.setStatuses = append(p.setStatuses, s)
		}
	}
}

// describe gives a replica set its role and conditions.
func (p *planner) describe(s setStatus, newestPod time.Time) {
	isLatest, isActive := s.set == p.latest, s.set.Name == p.status.ActiveReplicaSet
	onTrial := isLatest && p.canary != nil
	// mirror copies one of the owner's conditions, if it is about this replica set.
	mirror := func(kind string, concerned bool, reason string) {
		if c := meta.FindStatusCondition(p.status.Conditions, kind); concerned && c != nil && c.Status == metav1.ConditionTrue {
			p.mark(s, kind, true, cmp.Or(reason, c.Reason), c.Message)
		} else {
			p.mark(s, kind, false, "", "")
		}
	}
	// A failure stays on record after the template has moved on.
	if isLatest || isActive {
		mirror(v1alpha1.ConditionCanaryFailed, isLatest, p.status.Reason)
	}
	mirror(v1alpha1.ConditionCanaryPaused, onTrial, p.status.Reason)
	mirror(v1alpha1.ConditionReconcileError, onTrial || isActive, "")

	switch failed := findCondition(s.status, v1alpha1.ConditionCanaryFailed); {
	case isActive:
		s.status.Status = v1alpha1.RoleActive
	case onTrial:
		s.status.Status = v1alpha1.RoleCanary
	case failed != nil && failed.Status == metav1.ConditionTrue:
		s.status.Status = v1alpha1.RoleCanaryFailed
	default:
		s.status.Status = v1alpha1.RoleUnknown
	}
	p.mark(s, v1alpha1.ConditionActive, isActive && p.control() == "", "", "")
	p.mark(s, v1alpha1.ConditionCanary, onTrial, "", "")
	p.mark(s, v1alpha1.ConditionRollingUpdatePaused, isActive && p.switchedOn(v1alpha1.AnnotationRollingUpdatePaused), "", "")
	p.mark(s, v1alpha1.ConditionRolloutFrozen, isActive && p.control() == rollout.Frozen, "", "")
	p.mark(s, v1alpha1.ConditionPodCannotStart, onTrial && builtin.CannotStart(p.status.Reason), p.status.Reason, p.status.Rollout.Reason)
	listed := s.unschedulable[:min(len(s.unschedulable), maxListedNodes)]
	p.mark(s, v1alpha1.ConditionUnschedule, len(listed) > 0, "", "nodes:"+strings.Join(listed, ";"))
	if isActive {
		p.mark(s, v1alpha1.ConditionPodsCleanupDone, len(p.litter) == 0, "", "")
	}

	if onTrial && p.canary.FirstRestart != nil {
		p.stamp(s, v1alpha1.ConditionPodRestarting, timeOf(p.canary.FirstRestart), timeOf(p.canary.LastRestart))
	}
	p.stamp(s, v1alpha1.ConditionPodCreation, newestPod, newestPod)
	if p.deleter == s.set.Name {
		p.stamp(s, v1alpha1.ConditionPodDeletion, p.lastDeletion, p.lastDeletion)
	}
}

func findCondition(s *v1alpha1.ExtendedDaemonSetReplicaSetStatus, kind string) *v1alpha1.ReplicaSetCondition {
	if i := slices.IndexFunc(s.Conditions, func(c v1alpha1.ReplicaSetCondition) bool { return c.Type == kind }); i >= 0 {
		return &s.Conditions[i]
	}
	return nil
}

// mark sets a condition, which first appears when it holds.
func (p *planner) mark(s setStatus, kind string, holds bool, reason, message string) {
	if !holds {
		reason, message = "", ""
	}
	now := metav1.NewTime(p.now.Truncate(time.Second))
	next := v1alpha1.ReplicaSetCondition{
		Type: kind, Status: status.Bool(holds), LastTransitionTime: now, LastUpdateTime: now, Reason: reason, Message: message,
	}
	switch c := findCondition(s.status, kind); {
	case c == nil && holds:
		s.status.Conditions = append(s.status.Conditions, next)
	case c == nil:
	case c.Status != next.Status:
		*c = next
	case c.Reason != reason || c.Message != message:
		c.Reason, c.Message, c.LastUpdateTime = reason, message, now
	}
}

// stamp sets a condition that holds the first and the latest time of something.
func (p *planner) stamp(s setStatus, kind string, first, latest time.Time) {
	at := metav1.NewTime(latest.Truncate(time.Second))
	switch c := findCondition(s.status, kind); {
	case latest.IsZero():
	case c == nil:
		s.status.Conditions = append(s.status.Conditions, v1alpha1.ReplicaSetCondition{
			Type: kind, Status: metav1.ConditionTrue, LastTransitionTime: metav1.NewTime(first.Truncate(time.Second)), LastUpdateTime: at,
		})
	case c.LastUpdateTime.Before(&at):
		c.LastUpdateTime = at
	}
}

// onlyProgress reports whether the status changes nothing but counts and records of
// activity.
func (s setStatus) onlyProgress() bool {
	gist := func(of *v1alpha1.ExtendedDaemonSetReplicaSetStatus) []string {
		facts := []string{string(of.Status)}
		for _, c := range of.Conditions {
			if c.Status == metav1.ConditionTrue && !slices.Contains(activity, c.Type) {
				facts = append(facts, c.Type)
			}
		}
		return facts
	}
	return slices.Equal(gist(&s.set.Status), gist(s.status))
}

var activity = []string{
	v1alpha1.ConditionPodCreation, v1alpha1.ConditionPodDeletion, v1alpha1.ConditionPodsCleanupDone, v1alpha1.ConditionLastFullSync,
}

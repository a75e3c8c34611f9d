package uniteddeployment

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout"
)

// whyNotReady says what keeps the UnitedDeployment from being ready, if anything does. A subset that is stuck
// is named before a subset that only needs time.
func (p *planner) whyNotReady() string {
	if m := p.firstMember((*member).isStuck); m != nil {
		return p.whyUnavailable(m)
	}
	var placed int
	for _, m := range p.members {
		if wait := p.whyUnavailable(m); wait != "" {
			return wait
		}
		placed += m.size - m.unscheduled
	}
	if wanted := int(ptr.Deref(p.ud.Spec.Replicas, 1)); placed < wanted {
		return fmt.Sprintf("only %d of %d replicas have a place, as every subset with room is blocked", placed, wanted)
	}
	if len(p.deletes)+len(p.orphanings) > 0 {
		return "a workload that is no longer needed is being deleted"
	}
	if len(p.updates) > 0 {
		return "a subset's workload is being updated"
	}
	return ""
}

// delay names the updated subset that the rollout is waiting for, if there is one.
func (p *planner) delay() rollout.Wait {
	if m := p.firstMember(func(m *member) bool { return m.onTarget && m.isStuck() }); m != nil {
		return rollout.Wait{Cause: v1alpha1.CauseSubset, Reason: p.whyUnavailable(m)}
	}
	busy := func(m *member) bool { return m.live == nil || (m.onTarget && !m.available()) }
	if m := p.firstMember(busy); m != nil {
		return rollout.Wait{Cause: v1alpha1.CauseUpdating, Reason: p.whyUnavailable(m)}
	}
	return rollout.Wait{}
}

// stalledSubset describes the first subset whose workload a user must fix. It skips subsets that are not
// on target, because their update may fix them.
func (p *planner) stalledSubset() string {
	m := p.firstMember(func(m *member) bool {
		return m.onTarget && m.status.current && m.status.stalled && m.isWrittenFrom(p.target.name)
	})
	if m == nil {
		return ""
	}
	return fmt.Sprintf("%s %s of subset %s is stalled: %s", m.live.kind(), m.live.GetName(), m.Name, m.status.failure)
}

func (p *planner) firstMember(test func(*member) bool) *member {
	if i := slices.IndexFunc(p.members, test); i >= 0 {
		return p.members[i]
	}
	return nil
}

// isStuck reports whether the subset is unavailable because its workload is failing or is holding its own
// update.
func (m *member) isStuck() bool { return m.status.failure+m.status.hold != "" && !m.available() }

// whyUnavailable says why a subset is not available, or nothing if it is.
func (p *planner) whyUnavailable(m *member) string {
	switch {
	case m.awaitsApproval:
		return fmt.Sprintf("subset %s cannot start on the stable revision, as %s is not stored. "+
			"It waits for the rollout to reach it; to go on, promote the rollout", m.Name, p.stable.name)
	case m.live == nil:
		leaving := func(w workload) bool { return subsetOf(w) == m.Name && w.GetDeletionTimestamp() != nil }
		if i := slices.IndexFunc(p.workloads, leaving); i >= 0 {
			return fmt.Sprintf("subset %s gets a workload once %s", m.Name, describeDeletion(p.workloads[i]))
		}
		return fmt.Sprintf("subset %s has no workload yet", m.Name)
	case m.available():
		return ""
	}
	wait := fmt.Sprintf("subset %s has %d of %d pods available", m.Name, min(m.status.available, m.size), m.size)
	if m.onTarget && m.lagging() {
		wait += fmt.Sprintf(" and %d updated", min(m.status.updated, m.size))
	}
	if cause := cmp.Or(m.status.failure, m.status.hold, m.podFailure(), m.status.detail); cause != "" {
		wait += ": " + cause
	} else if !m.status.current {
		wait += fmt.Sprintf(": the controller of %s %s has yet to act on it", m.live.kind(), m.live.GetName())
	}
	if old := p.predecessorOf(m); old != nil {
		wait += fmt.Sprintf("; %s %s shrinks as they become available, or delete it to make room",
			old.kind(), old.GetName())
	}
	return wait
}

// podFailure describes the oldest pod that has no node or whose container cannot start, if the snapshot
// has pods.
func (m *member) podFailure() string {
	for _, pod := range m.pods {
		if pods.IsUnschedulable(pod) {
			return fmt.Sprintf("pod %s has no node: %s", pod.Name, pods.Condition(pod, corev1.PodScheduled).Message)
		}
		for c := range pods.Containers(pod) {
			if w := c.State.Waiting; w != nil && !slices.Contains(startingReasons, w.Reason) {
				return fmt.Sprintf("container %s of pod %s is in %s", c.Name, pod.Name, w.Reason)
			}
		}
	}
	return ""
}

// startingReasons are why a container waits when all is well.
var startingReasons = []string{"", "ContainerCreating", "PodInitializing"}

// describeDeletion completes "once ...", for an object that is being deleted.
func describeDeletion(object metav1.Object) string {
	if finalizers := object.GetFinalizers(); len(finalizers) > 0 {
		return fmt.Sprintf("%s is gone, which waits for finalizer %s", object.GetName(), strings.Join(finalizers, ", "))
	}
	return object.GetName() + " is gone"
}

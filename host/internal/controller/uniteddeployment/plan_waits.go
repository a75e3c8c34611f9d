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
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/rollout"
)

// waiting says what keeps the object from being ready, if anything does. A subset whose
// workload cannot go on comes before one that only takes its time.
func (p *planner) waiting() string {
	if m := p.firstMember((*member).isStuck); m != nil {
		return p.waitOf(m)
	}
	var placed int
	for _, m := range p.members {
		if wait := p.waitOf(m); wait != "" {
			return wait
		}
		placed += m.size - m.excused
	}
	if wanted := int(ptr.Deref(p.ud.Spec.Replicas, 1)); placed < wanted {
		return fmt.Sprintf("only %d of %d replicas have a place, as every subset with room is blocked", placed, wanted)
	}
	if len(p.deletes)+len(p.orphanings) > 0 {
		return "a workload that is no longer needed is being deleted"
	}
	return ""
}

// delay names the updated subset that the rollout is waiting for, if there is one.
func (p *planner) delay() rollout.Wait {
	if m := p.firstMember(func(m *member) bool { return m.onTarget && m.isStuck() }); m != nil {
		return rollout.Wait{Cause: v1alpha1.CauseSubset, Reason: p.waitOf(m)}
	}
	busy := func(m *member) bool { return m.live == nil || (m.onTarget && !m.available()) }
	if m := p.firstMember(busy); m != nil {
		return rollout.Wait{Cause: v1alpha1.CauseUpdating, Reason: p.waitOf(m)}
	}
	return rollout.Wait{}
}

// stalledSubset says which subset's workload needs a person, if one does that no update is
// about to reach.
func (p *planner) stalledSubset() string {
	m := p.firstMember(func(m *member) bool {
		return m.onTarget && m.tally.current && m.tally.stalled && stamped(m.live, m.Subset, p.target.name)
	})
	if m == nil {
		return ""
	}
	return fmt.Sprintf("%s %s of subset %s is stalled: %s", m.live.kind(), m.live.GetName(), m.Name, m.tally.failure)
}

func (p *planner) firstMember(test func(*member) bool) *member {
	if i := slices.IndexFunc(p.members, test); i >= 0 {
		return p.members[i]
	}
	return nil
}

// isStuck reports whether the subset's workload fails or holds back what it has yet to do.
func (m *member) isStuck() bool { return m.tally.failure+m.tally.hold != "" && !m.available() }

// waitOf says what a subset lacks, if anything, and why.
func (p *planner) waitOf(m *member) string {
	switch {
	case m.withheld:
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
	wait := fmt.Sprintf("subset %s has %d of %d pods available", m.Name, min(m.tally.available, m.size), m.size)
	if m.onTarget && m.lagging() {
		wait += fmt.Sprintf(" and %d updated", min(m.tally.updated, m.size))
	}
	if cause := cmp.Or(m.tally.failure, m.tally.hold, m.podTrouble(), m.tally.detail); cause != "" {
		wait += ": " + cause
	} else if !m.tally.current {
		wait += fmt.Sprintf(": the controller of %s %s has yet to act on it", m.live.kind(), m.live.GetName())
	}
	if old := p.predecessorOf(m); old != nil {
		wait += fmt.Sprintf("; %s %s shrinks as they become available, or delete it to make room",
			old.kind(), old.GetName())
	}
	return wait
}

// podTrouble says why the oldest pod that cannot run cannot, if pods are known.
func (m *member) podTrouble() string {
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

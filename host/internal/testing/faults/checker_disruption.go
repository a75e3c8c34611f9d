package faults

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
)

// health is a member as a PodDisruptionBudget sees it.
type health struct {
	// pod is the pod that runs or last ran, and since is when up last changed.
	pod   *corev1.Pod
	up    bool
	since time.Time
	// spent names the budget that the member's disruption had to spend. Every later disruption under that
	// budget must count this one, however far any cache lags.
	spent string
}

// reservation is how long Kubernetes counts a pod as disrupted that is not deleted.
const reservation = 2 * time.Minute

// followHealth checks each disruption of a running pod by Tack or by an eviction.
func (c *checker) followHealth(change apiserver.Change, pod *corev1.Pod, byTack bool) {
	member, up := memberOf(pod), change.New != nil && runs(pod)
	was := c.health[member]
	switch {
	case up && !was.up:
		c.health[member] = health{pod: pod, up: true, since: c.now()}
	case up || !was.up || was.pod.UID != pod.UID:
	default:
		old, next := change.Old.(*corev1.Pod), health{pod: pod, since: c.now()}
		// A pod that has only just begun to run may still look unready, and then costs no budget.
		known := was.since.Before(c.horizon(change.Actor))
		if change.Actor == kube.Drainer && c.now().Sub(was.since) > max(c.disruptionLag, evictionRetry) {
			next.spent = c.evicted(old)
		} else if byTack && known && change.Actor != "crr" {
			next.spent = c.checkBudgets(change.Actor, old)
		}
		if byTack && known && change.Actor != "crr" {
			c.checkPrepared(change.Actor, old)
		}
		if byTack && known && (change.New == nil || !pods.IsActive(pod) || !pods.IsReady(pod)) {
			c.voided(c.reconcileStart[change.Actor])
		}
		// A reservation carries the manager's time, so it can expire at once if that clock is far behind.
		if pods.IsActive(pod) && change.New != nil && c.skew >= reservation/2 {
			next.spent = ""
		}
		c.health[member] = next
	}
}

// hasSpent reports whether a member is down by a disruption that a budget is sure to count.
func (c *checker) hasSpent(member, budget string) bool {
	h := c.health[member]
	return budget != "" && h.spent == budget && c.now().Sub(h.since) < reservation/2
}

// checkBudgets checks that Tack keeps to the budgets of a pod that it has taken. It returns the budget that Tack
// had to spend, if any.
func (c *checker) checkBudgets(actor string, pod *corev1.Pod) string {
	covering, horizon := c.store.BudgetsOf(pod), c.horizon(actor)
	if len(covering) == 0 {
		return ""
	}
	a := c.allowanceOf(actor, pod)
	ignores := func(spec client.Object) bool { return policyOf(spec).PodDisruptionBudgets == v1alpha1.BudgetsIgnore }
	switch {
	case !slices.Contains(a.members, memberOf(pod)) || a.scalesDown:
		return ""
	case len(covering) == 1 && isTacks(covering[0]):
		return covering[0].Name
	case slices.ContainsFunc(a.specs, ignores):
		return ""
	}
	spent := ""
	for _, pdb := range covering {
		states, throughout := since[*policyv1.PodDisruptionBudget](c.versions[pdb.UID], horizon)
		impossible := func(state *policyv1.PodDisruptionBudget) bool { return c.isImpossible(state, actor, pod) }
		if isTacks(pdb) || !throughout || slices.ContainsFunc(states, impossible) {
			continue
		}
		desired := unlimited
		for _, state := range states {
			desired = min(desired, int(state.Status.DesiredHealthy))
		}
		if healthy := c.othersHealthy(pdb, pod, horizon); len(healthy) < desired {
			c.fail(Budget, "%s took %s out of service, which leaves %s with %v where it needs %d",
				actor, pod.Name, pdb.Name, healthy, desired)
		}
		spent = pdb.Name
	}
	return spent
}

// isImpossible reports whether a budget has no status, or would allow nothing even with every member healthy.
func (c *checker) isImpossible(pdb *policyv1.PodDisruptionBudget, actor string, pod *corev1.Pod) bool {
	allowed := meta.FindStatusCondition(pdb.Status.Conditions, policyv1.DisruptionAllowedCondition)
	if allowed == nil || allowed.Reason == policyv1.SyncFailedReason {
		return true
	}
	expected := int(pdb.Status.ExpectedPods)
	// Kubernetes then counts only the pods that exist.
	if least := pdb.Spec.MinAvailable; least != nil && least.Type == intstr.Int {
		members := c.allowanceOf(actor, pod).members
		if actor == "rg" && pdb.Spec.Selector.MatchLabels[labelSet] == "" {
			members = c.groupMembers(c.horizon(actor))
		}
		if actor == "clone" {
			return expected <= int(pdb.Status.DesiredHealthy) && slices.ContainsFunc(c.specs(actor),
				func(spec client.Object) bool { return *replicasOf(spec) <= pdb.Status.DesiredHealthy })
		}
		// A node that still has the old DaemonSet's pod adds nothing to a budget that leaves that pod out.
		uncovered := func(member string) bool {
			held := c.health[member].pod
			return held != nil && c.pod(held.Name) != nil && !c.store.SelectorOf(pdb).Matches(labels.Set(held.Labels))
		}
		if actor == "eds" {
			members = slices.DeleteFunc(slices.Clone(members), uncovered)
		}
		expected = max(expected, len(members))
	}
	return expected <= int(pdb.Status.DesiredHealthy)
}

// othersHealthy returns the members besides a pod's own that a budget may count as healthy. Those include the
// members that have failed too recently for Kubernetes or Tack to know.
func (c *checker) othersHealthy(pdb *policyv1.PodDisruptionBudget, pod *corev1.Pod, horizon time.Time) (all []string) {
	selector := c.store.SelectorOf(pdb)
	if len(pdb.Spec.Selector.MatchLabels) == 1 {
		all = append(all, "the foreign pod")
	}
	for member, h := range c.health {
		live := c.pod(h.pod.Name)
		healthy := !h.since.Before(horizon.Add(-c.disruptionLag)) || h.up ||
			(live != nil && pods.IsActive(live) && pods.IsReady(live))
		if member != memberOf(pod) && healthy && !c.hasSpent(member, pdb.Name) &&
			selector.Matches(labels.Set(h.pod.Labels)) {
			all = append(all, member)
		}
	}
	slices.Sort(all)
	return all
}

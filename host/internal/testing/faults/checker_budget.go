package faults

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

// allowance is a controller's budget, under the most lenient state of the
// workload that the controller can have seen.
type allowance struct {
	// workload is the latest stored state, and specs holds all states since the
	// horizon.
	workload client.Object
	specs    []client.Object
	// members are the members that every one of those states wants.
	members []string
	budget  int
	// hasExcess says that a CloneSet may have more pods than replicas, and scalesDown more than its surge too.
	hasExcess, scalesDown bool
}

func (c *checker) allowanceOf(actor string, pod *corev1.Pod) (a allowance) {
	switch actor {
	case "asts":
		a = c.setAllowance(c.workloadOf(pod), c.horizon(actor))
	case "clone":
		a = c.cloneAllowance(pod, c.horizon(actor))
	case "eds", "ds":
		a = c.daemonAllowance(actor, pod)
	case "rg":
		a = c.groupAllowance(pod, c.horizon(actor))
	case "crr":
		// The request asks for the disruption.
	default:
		c.fail(Budget, "%s took %s out of service, and has no budget of its own", actor, pod.Name)
	}
	return a
}

// checkDisruption checks that Tack was allowed to take a pod out of service.
func (c *checker) checkDisruption(actor string, pod *corev1.Pod) {
	a := c.allowanceOf(actor, pod)
	if !slices.Contains(a.members, memberOf(pod)) || (actor == "clone" && c.mayGoFree(actor, a, pod)) {
		return
	}
	// Under Govern, the rollout and the drains share one budget, so even the latest eviction counts.
	shared := ""
	if covering := c.store.BudgetsOf(pod); len(covering) == 1 && isTacks(covering[0]) {
		shared = c.health[memberOf(pod)].spent
	}
	isDown := func(key string) bool {
		down := c.isKnownDown(actor, key) || (c.availability[key].server == "" && c.hasSpent(key, shared))
		return down && !c.waitsFor(key, pod)
	}
	// A prepared pod has had its unit of budget since its action began.
	// One that has a successor of its own takes no unit from those.
	prepared := prepares(c.prepared, memberOf(pod)) || c.hasSuccessor(pod)
	c.checkRoom(actor+" took", actor, pod, a, func(key string) bool {
		return isDown(key) || (!prepared && c.holdsUnit(key))
	})
	if actor == "clone" {
		c.wantCloneCause(actor, a, pod)
	}
	if actor == "rg" || actor == "clone" {
		return
	}
	down := slices.DeleteFunc(a.members, func(key string) bool { return !isDown(key) })
	// Lost nodes do not count against a rollback, and a canary has its own
	// budget.
	lost := c.countedLosses(actor)
	if len(down)+len(lost) >= a.budget && c.rollout.stoppedBy == "" && canaryOf(a.workload) == nil {
		c.fail(Containment, "%s took %s out of service while %v were lost and %v down, with a budget of %d",
			actor, pod.Name, lost, down, a.budget)
	}
	if pod.Labels[v1alpha1.LabelSpecifiedDelete] == "" && !isInherited(pod) {
		c.wantCause(actor, a, pod)
	}
}

// isKnownDown reports whether a reconcile must know that a member is out of service.
func (c *checker) isKnownDown(actor, member string) bool {
	s := c.availability[member]
	return s.server == "" && (s.disruptedBy == actor || s.since.Before(c.horizon(actor)))
}

// checkRoom checks that the budget had room for what was done to a pod.
func (c *checker) checkRoom(deed, actor string, pod *corev1.Pod, a allowance, isDown func(string) bool) {
	if actor == "rg" {
		c.checkGroupBudget(deed, pod, c.horizon(actor), isDown)
		return
	}
	down := slices.DeleteFunc(slices.Clone(a.members), func(member string) bool { return !isDown(member) })
	if len(down) >= a.budget {
		c.fail(Budget, "%s %s while %v were down or prepared, with a budget of %d", deed, pod.Name, down, a.budget)
	}
}

// waitsFor reports whether a member may stay without a pod until the given pod
// is deleted. A pod is unavailable during a resize, and OrderedReady creates no
// pod at a higher ordinal than an unavailable pod.
func (c *checker) waitsFor(key string, pod *corev1.Pod) bool {
	if !isResizing(pod) {
		return false
	}
	set, other := c.versions[c.workloadOf(pod)][0].object.(*v1alpha1.StatefulSet), c.pod(key)
	return set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement && (other == nil || hasEnded(other))
}

// wantCause checks that a disrupted pod was outdated, and that status shows a
// rollout. A change in the resources for a pod's node needs no rollout.
func (c *checker) wantCause(actor string, a allowance, pod *corev1.Pod) {
	// A daemon's pod is outdated even if its node's resource override hides the
	// difference.
	own, has := cpuOverrideOf(pod), cmp.Or(c.origins[pod.UID], versionOf(&pod.Spec))
	outdated := slices.ContainsFunc(a.specs, func(spec client.Object) bool {
		return versionOf(&templateOf(spec).Spec) != has
	})
	phase := rolloutOf(a.workload).Phase
	if phase == "" && actor == "ds" {
		// "kubectl replace" may drop the status between two writes of a
		// reconcile, and a late write may find a new DaemonSet.
		for _, spec := range c.specs(actor) {
			phase = cmp.Or(phase, rolloutOf(spec).Phase)
		}
	}
	switch {
	case slices.ContainsFunc(c.cpusFor(pinOf(pod), c.horizon(actor)), func(cpu string) bool { return cpu != own }):
	case phase == "" || phase == v1alpha1.RolloutComplete:
		c.fail(WriteAhead, "%s took %s out of service with no rollout in status", actor, pod.Name)
	case !outdated && !hasStaleCPU(pod) && phase != v1alpha1.RolloutAborted && canaryOf(a.workload) == nil:
		c.fail(Cause, "%s took %s out of service, which has the template", actor, pod.Name)
	}
}

// resolveBudget resolves a count or a percentage. The result is at least 1.
func resolveBudget(text string, total int, roundUp bool) int {
	digits, percent := strings.CutSuffix(text, "%")
	n, err := strconv.Atoi(digits)
	must(err)
	switch {
	case percent && roundUp:
		n = (n*total + 99) / 100
	case percent:
		n = n * total / 100
	}
	return max(n, 1)
}

func (c *checker) setAllowance(uid types.UID, horizon time.Time) (a allowance) {
	sets, _ := since[*v1alpha1.StatefulSet](c.versions[uid], horizon)
	if len(sets) == 0 {
		return a
	}
	a.workload, a.members = sets[0], membersOf(sets[0])
	for _, set := range sets {
		wanted := membersOf(set)
		a.specs = append(a.specs, set)
		a.members = slices.DeleteFunc(a.members, func(key string) bool { return !slices.Contains(wanted, key) })
		a.budget = max(a.budget,
			resolveBudget(set.Spec.UpdateStrategy.RollingUpdate.MaxUnavailable.String(), len(wanted), false))
	}
	return a
}

func canaryOf(object client.Object) *v1alpha1.CanaryStatus {
	if eds, ok := object.(*v1alpha1.ExtendedDaemonSet); ok {
		return eds.Status.Canary
	}
	return nil
}

// daemonAllowance counts the nodes that are ready. A canary's nodes have their
// own budget, which is the canary's size.
func (c *checker) daemonAllowance(actor string, pod *corev1.Pod) (a allowance) {
	horizon := c.horizon(actor)
	a.specs, _ = since[client.Object](c.versions[c.workloadOf(pod)], horizon)
	if len(a.specs) == 0 {
		return a
	}
	a.workload = a.specs[0]
	var canaries []string
	if canary := canaryOf(a.workload); canary != nil {
		canaries = canary.Nodes
	}
	isCanary, total := slices.Contains(canaries, pinOf(pod)), c.fleetSize(actor)
	for _, uid := range c.nodes {
		states, throughout := since[*corev1.Node](c.versions[uid], horizon)
		if len(states) == 0 {
			continue
		}
		if slices.Contains(canaries, states[0].Name) != isCanary {
			total--
			continue
		}
		if throughout && !slices.ContainsFunc(states, func(node *corev1.Node) bool { return !isUp(node) }) {
			a.members = append(a.members, states[0].Name)
		}
	}
	for _, spec := range a.specs {
		if !isCanary {
			a.budget = max(a.budget, resolveBudget(maxUnavailableOf(spec), total, true))
		} else if canary := canaryIn(spec); canary != nil {
			a.budget = max(a.budget, canary.Replicas.IntValue())
		}
	}
	return a
}

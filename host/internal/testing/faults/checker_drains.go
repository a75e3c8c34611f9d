package faults

import (
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// evictionRetry is how long after it has read a pod the API server may still evict a pod of that name.
const evictionRetry = 500 * time.Millisecond

// grant is what Tack knew when it last stood by its own budgets: when it widened them, or when a reconcile found
// nothing to write. A drain may take no more than that knowledge allows, however long Tack is down afterwards.
type grant struct {
	actor   string
	horizon time.Time
	// named holds the pods that the strategies had named, for an eviction or an update.
	named sets.Set[string]
	// limit is how many members of a group were allowed on the revision.
	revision string
	limit    int
}

func isEvictable(pod *corev1.Pod) bool { return pod.Labels[v1alpha1.LabelEvictable] != "" }

// onlyEvictableDiffers reports whether a write changed nothing but the label v1alpha1.LabelEvictable.
func onlyEvictableDiffers(change apiserver.Change) bool {
	old, _ := change.Old.(*corev1.Pod)
	pod, _ := change.New.(*corev1.Pod)
	if old == nil || pod == nil || isEvictable(old) == isEvictable(pod) {
		return false
	}
	same := *pod
	same.Labels, same.ResourceVersion = old.Labels, old.ResourceVersion
	was, is := maps.Clone(old.Labels), maps.Clone(pod.Labels)
	delete(was, v1alpha1.LabelEvictable)
	delete(is, v1alpha1.LabelEvictable)
	return maps.Equal(was, is) && equality.Semantic.DeepEqual(old, &same)
}

func (c *checker) hasOwnBudgets() bool {
	return slices.ContainsFunc(apiserver.List[*policyv1.PodDisruptionBudget](c.store), isTacks)
}

// idled is called after a reconcile that was not waiting for anything, and that wrote nothing.
func (c *checker) idled(actor string) {
	// While a plugin is loading, the pods that are evictable stay so.
	loading := slices.ContainsFunc(pluginNames, func(plugin string) bool { return c.answersOf(plugin).away })
	specs, throughout := since[client.Object](c.workloads, c.horizon(actor))
	if !loading && throughout && specs[0].GetDeletionTimestamp() == nil && c.hasOwnBudgets() {
		c.renewGrant(actor)
	}
}

func (c *checker) renewGrant(actor string) {
	g := grant{actor: actor, horizon: c.horizon(actor), named: sets.Set[string]{}, revision: c.rollout.current}
	for _, spec := range c.specs(actor) {
		binding := c.bindingPlugins(actor, spec)
		for _, pod := range ownPods(c.store) {
			if c.isNamed(binding, pod) {
				g.named.Insert(pod.Name)
			}
		}
		if isGroup(spec) {
			g.limit = max(g.limit, c.groupLimit(spec))
		}
	}
	if !g.named.Equal(c.grant.named) {
		c.journal.note("checker: the strategies have named %v", sets.List(g.named))
	}
	c.grant = g
}

// isNamed reports whether all plugins let a drain take a pod, or the pod is about to go anyway.
func (c *checker) isNamed(binding []*answers, pod *corev1.Pod) bool {
	ranSince := c.health[pod.Name].since.Add(-c.lag)
	return !slices.ContainsFunc(binding, func(a *answers) bool { return !a.evictable.Has(pod.Name) }) ||
		!slices.ContainsFunc(binding, func(a *answers) bool {
			return !a.updatable.Has(pod.Name) && a.selectedAt[pod.Name].Before(ranSince)
		}) || pod.Labels[v1alpha1.LabelSpecifiedDelete] != "" || isResizing(pod)
}

// evicted checks a drain's eviction of a running pod, and returns the budget that it has spent.
func (c *checker) evicted(pod *corev1.Pod) string {
	covering, g := c.store.BudgetsOf(pod), &c.grant
	if len(covering) != 1 {
		return ""
	}
	budget := covering[0].Name
	specs, throughout := since[client.Object](c.workloads, g.horizon)
	switch {
	case !isTacks(covering[0]):
		return budget
	case !isEvictable(pod):
		c.fail(Drains, "a drain evicted %s, which is guarded", pod.Name)
	case !g.named.Has(pod.Name) && c.isMember(g.actor, pod.Name, g.horizon):
		c.fail(Drains, "a drain evicted %s, which the strategies have not named", pod.Name)
	}
	isDown := func(member string) bool {
		s := c.availability[member]
		down := c.hasSpent(member, budget) || (s.server == "" && s.since.Before(g.horizon))
		return member != pod.Name && (down || (!c.holdsUnit(pod.Name) && c.holdsUnit(member)))
	}
	switch {
	case !serves(pod) || len(specs) == 0:
	case g.actor == "rg":
		c.checkGroupBudget("a drain took", pod, g.horizon, isDown)
		c.checkGroupEviction(pod)
	case throughout:
		a := c.setAllowance(c.latestWorkload(), g.horizon)
		wanted := slices.Contains(a.members, pod.Name)
		down := slices.DeleteFunc(a.members, func(member string) bool { return !isDown(member) })
		if wanted && len(down) >= a.budget {
			c.fail(Budget, "a drain took %s while %v were down or prepared, with a budget of %d",
				pod.Name, down, a.budget)
		}
	}
	return budget
}

// isMember reports whether the workload has wanted a pod at all times since the horizon.
func (c *checker) isMember(actor, pod string, horizon time.Time) bool {
	switch actor {
	case "rg":
		return slices.Contains(c.groupMembers(horizon), pod)
	case "clone":
		return true
	}
	return slices.Contains(c.setAllowance(c.latestWorkload(), horizon).members, pod)
}

// budgetChanged checks Tack's write to a PodDisruptionBudget.
func (c *checker) budgetChanged(change apiserver.Change, pdb *policyv1.PodDisruptionBudget) {
	old, _ := change.Old.(*policyv1.PodDisruptionBudget)
	switch actor := change.Actor; {
	case !isTacks(pdb):
		if old == nil || change.New == nil || old.Generation != pdb.Generation {
			c.fail(HandsOff, "%s changed the user's budget %s", actor, pdb.Name)
		}
	case old == nil:
		for _, pod := range ownPods(c.store) {
			c.checkOverlap(actor, pod)
		}
	case change.New == nil:
		if !c.mayStopGoverning(actor, pdb) {
			c.fail(Drains, "%s deleted %s while it governs drains", actor, pdb.Name)
		}
	case pdb.Spec.MinAvailable.IntValue() < old.Spec.MinAvailable.IntValue():
		c.renewGrant(actor)
	}
}

// checkOverlap checks that a pod is not under one of Tack's budgets and another budget that Tack knows of.
func (c *checker) checkOverlap(actor string, pod *corev1.Pod) {
	horizon := c.horizon(actor)
	covering := slices.DeleteFunc(c.store.BudgetsOf(pod), func(pdb *policyv1.PodDisruptionBudget) bool {
		_, known := since[client.Object](c.versions[pdb.UID], horizon)
		states, throughout := since[*corev1.Pod](c.podStates[pod.Name], horizon)
		owned := throughout && !slices.ContainsFunc(states, func(state *corev1.Pod) bool {
			return !hasOwner(state, c.workloadOf(pod))
		})
		return !isTacks(pdb) && (!known || !owned || !c.isMember(actor, pod.Name, horizon))
	})
	if i := slices.IndexFunc(covering, isTacks); i >= 0 && len(covering) > 1 {
		c.fail(Drains, "%s put %s under both %s and another budget", actor, pod.Name, covering[i].Name)
	}
}

// mayStopGoverning reports whether a reconcile can have seen a reason to delete one of Tack's budgets.
func (c *checker) mayStopGoverning(actor string, pdb *policyv1.PodDisruptionBudget) bool {
	horizon := c.horizon(actor)
	specs, throughout := since[client.Object](c.workloads, horizon)
	if !throughout || slices.ContainsFunc(specs, func(spec client.Object) bool {
		return !governs(spec) || spec.GetDeletionTimestamp() != nil
	}) {
		return true
	}
	for _, versions := range c.versions {
		if other, ok := versions[0].object.(*policyv1.PodDisruptionBudget); ok && !isTacks(other) {
			if states, _ := since[client.Object](versions, horizon); len(states) > 0 {
				return true
			}
		}
	}
	set := pdb.Spec.Selector.MatchLabels[labelSet]
	return set != "" && !slices.ContainsFunc(c.groupSets(horizon), func(states []*appsv1.StatefulSet) bool {
		return states[0].Name == set
	})
}

// drainsConverged checks that each pod is under exactly one of Tack's budgets if the workload governs drains,
// and otherwise that none of Tack's budgets and labels is left. The workload is nil if it has been deleted.
func (c *checker) drainsConverged(workload client.Object) {
	all := ownPods(c.store)
	overlaps := slices.ContainsFunc(usersBudgets(c.store), func(pdb *policyv1.PodDisruptionBudget) bool {
		only := pdb.Spec.Selector.MatchLabels[labelSet]
		return only == "" || slices.ContainsFunc(nativeSets(c.store), func(s *appsv1.StatefulSet) bool {
			return s.Name == only
		})
	})
	governed := workload != nil && governs(workload) && !overlaps
	if !governed && c.hasOwnBudgets() {
		c.fail(Drains, "a budget of Tack's is left")
	}
	for _, pod := range all {
		if covering := c.store.BudgetsOf(pod); governed && len(covering) != 1 {
			c.fail(Drains, "%s is left under %d budgets", pod.Name, len(covering))
		} else if !governed && isEvictable(pod) {
			c.fail(Drains, "%s is left with its label", pod.Name)
		}
	}
}

package faults

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// versionsOf identifies a group's revision by a list of "set=version".
func (c *checker) versionsOf(revision *appsv1.ControllerRevision) string {
	var content v1alpha1.GroupRevision
	must(json.Unmarshal(revision.Data.Raw, &content))
	var entries []string
	for _, set := range content.Sets {
		entries = append(entries, set.Name+"="+c.revisions[set.Revision])
	}
	return strings.Join(entries, " ")
}

// groupSets returns the states, latest first, of each set that has been in the group at all times since the
// horizon.
func (c *checker) groupSets(horizon time.Time) (all [][]*appsv1.StatefulSet) {
	for _, set := range nativeSets(c.store) {
		states, throughout := since[*appsv1.StatefulSet](c.versions[set.UID], horizon)
		if throughout && !slices.ContainsFunc(states, func(s *appsv1.StatefulSet) bool { return !isInGroup(s) }) {
			all = append(all, states)
		}
	}
	return all
}

// alwaysWanted returns the pods that all states of a set ask for.
func alwaysWanted(states []*appsv1.StatefulSet) []string {
	return podNamesOf(slices.MinFunc(states, func(a, b *appsv1.StatefulSet) int {
		return int(*a.Spec.Replicas - *b.Spec.Replicas)
	}))
}

func (c *checker) groupMembers(horizon time.Time) (members []string) {
	for _, states := range c.groupSets(horizon) {
		members = append(members, alwaysWanted(states)...)
	}
	return members
}

// groupAllowance is the allowance of a pod's set. It has no members if the set has joined or left since the
// horizon.
func (c *checker) groupAllowance(pod *corev1.Pod, horizon time.Time) (a allowance) {
	a.specs, _ = since[client.Object](c.workloads, horizon)
	for _, states := range c.groupSets(horizon) {
		if states[0].Name != pod.Labels[labelSet] {
			continue
		}
		a.members = alwaysWanted(states)
		for _, spec := range a.specs {
			for _, set := range states {
				most := spec.(*v1alpha1.RolloutGroup).Spec.MaxUnavailable
				a.budget = max(a.budget, resolveBudget(most.String(), int(*set.Spec.Replicas), false))
			}
		}
	}
	return a
}

// checkGroupBudget checks both limits of a group for a pod that has been taken out of service.
func (c *checker) checkGroupBudget(deed string, pod *corev1.Pod, horizon time.Time, isDown func(string) bool) {
	a := c.groupAllowance(pod, horizon)
	if !slices.Contains(a.members, pod.Name) || len(a.specs) == 0 {
		return
	}
	down := slices.DeleteFunc(a.members, func(member string) bool { return !isDown(member) })
	if len(down) >= a.budget {
		c.fail(Budget, "%s %s while %v were down or prepared, with a budget of %d", deed, pod.Name, down, a.budget)
	}
	var others []string
	for _, states := range c.groupSets(horizon) {
		if states[0].Name != pod.Labels[labelSet] && slices.ContainsFunc(alwaysWanted(states), isDown) {
			others = append(others, states[0].Name)
		}
	}
	if !slices.ContainsFunc(a.specs, func(spec client.Object) bool {
		return len(others) < int(ptr.Deref(spec.(*v1alpha1.RolloutGroup).Spec.MaxUnavailableSets, 1))
	}) {
		c.fail(Budget, "%s %s while the sets %v were down or prepared", deed, pod.Name, others)
	}
}

// groupWrote checks that a group writes only to what is its own, and only takes old pods.
func (c *checker) groupWrote(change apiserver.Change) {
	switch object := change.Object().(type) {
	case *appsv1.StatefulSet, *corev1.PersistentVolumeClaim:
		c.fail(HandsOff, "rg wrote to %T %s", object, object.GetName())
	case *appsv1.ControllerRevision:
		if object.Labels[v1alpha1.LabelRolloutGroup] == "" {
			c.fail(HandsOff, "rg wrote to %s, which is a set's revision", object.Name)
		}
	case *corev1.Pod:
		old, _ := change.Old.(*corev1.Pod)
		switch {
		case onlyEvictableDiffers(change):
		case old == nil || (change.New != nil && object.DeletionTimestamp == nil):
			c.fail(HandsOff, "rg wrote to pod %s", object.Name)
		case old.DeletionTimestamp == nil:
			c.groupTook(old)
		}
	}
}

// groupTook checks a pod that the group has deleted or evicted. Tack reads the group and its sets from the API
// server first, so a stale cache of those is no excuse.
func (c *checker) groupTook(pod *corev1.Pod) {
	began, wanted := c.reconcileStart["rg"], versionsIn(c.rollout.current)[pod.Labels[labelSet]]
	specs, _ := since[client.Object](c.workloads, began)
	states, _ := since[*appsv1.StatefulSet](c.versions[c.workloadOf(pod)], began)
	states = slices.DeleteFunc(states, func(set *appsv1.StatefulSet) bool { return !isInGroup(set) })
	limit, selected := 0, false
	for _, spec := range specs {
		limit, selected = max(limit, c.groupLimit(spec)), selected || c.isSelected("rg", spec, pod.Name)
	}
	on := c.groupMembersOn(pod, c.horizon("rg"))
	c.taken.Insert(pod.UID)
	isRecorded := func(set *appsv1.StatefulSet) bool { return versionOf(&set.Spec.Template.Spec) == wanted }
	switch {
	case len(states) == 0 || len(specs) == 0:
		c.fail(HandsOff, "rg took %s, whose set is in no group", pod.Name)
	case !slices.ContainsFunc(states, isRecorded):
		c.fail(WriteAhead, "rg took %s for a template that is not on record", pod.Name)
	case versionOf(&pod.Spec) == wanted:
		c.fail(Cause, "rg took %s, which has the template", pod.Name)
	case !selected:
		c.fail(Containment, "rg moved %s, which no plugin selected", pod.Name)
	case len(on) > limit:
		c.fail(Containment, "rg moved %s to %s, which makes %v where %d are allowed", pod.Name, wanted, on, limit)
	}
}

// checkGroupEviction checks that a drain's eviction of an old pod was a step that the rollout could have taken.
func (c *checker) checkGroupEviction(pod *corev1.Pod) {
	g, wanted := &c.grant, versionsIn(c.grant.revision)[pod.Labels[labelSet]]
	if g.revision != c.rollout.current || versionOf(&pod.Spec) == wanted || !c.isMember("rg", pod.Name, g.horizon) {
		return
	}
	on := c.groupMembersOn(pod, g.horizon)
	if len(on) > g.limit {
		c.fail(Containment, "a drain moved %s to %s, which makes %v where %d are allowed",
			pod.Name, wanted, on, g.limit)
	}
}

// groupLimit returns how many members of the changed sets may be on the current revision under a spec.
func (c *checker) groupLimit(spec client.Object) int {
	switch r := &c.rollout; {
	case r.stoppedBy != "" || isSwitchedOff(spec):
		return 0
	case r.promoted || r.last.Revision == r.last.StableRevision:
		return unlimited
	}
	return c.judgesAllow("rg", spec)
}

// groupMembersOn returns a pod, and the other members of changed sets that Tack must know to have no old pod.
func (c *checker) groupMembersOn(pod *corev1.Pod, horizon time.Time) []string {
	on, current, stable := []string{pod.Name}, versionsIn(c.rollout.current), versionsIn(c.rollout.stable)
	for _, states := range c.groupSets(horizon) {
		set := states[0].Name
		isOld := func(p *corev1.Pod) bool {
			return pods.IsActive(p) && versionOf(&p.Spec) != current[set] && !c.taken.Has(p.UID)
		}
		// Under OrderedReady, Kubernetes creates no pod above a broken one.
		inOrder, blocked := states[0].Spec.PodManagementPolicy != appsv1.ParallelPodManagement, false
		isBroken := func(p *corev1.Pod) bool { return isOld(p) && !runs(p) }
		for _, member := range alwaysWanted(states) {
			seen, throughout := since[*corev1.Pod](c.podStates[member], horizon)
			moved := !slices.ContainsFunc(seen, isOld) && (throughout || !blocked)
			if member != pod.Name && current[set] != stable[set] && moved {
				on = append(on, member)
			}
			blocked = blocked || (inOrder && slices.ContainsFunc(seen, isBroken))
		}
	}
	return on
}

// isAmendment reports whether a group's next revision differs from the current one only in which sets it lists.
// The same rollout then goes on, unless a set joins a promoted one.
func (c *checker) isAmendment(next string) bool {
	was := versionsIn(c.rollout.current)
	for set, version := range versionsIn(next) {
		if old, listed := was[set]; (listed && old != version) || (!listed && c.rollout.promoted) {
			return false
		}
	}
	return true
}

// checkGroupStable checks a group's new stable revision, set by set. A set that has joined must be listed with
// what its old pods run. Any other change needs the judges, and evidence from a set that has changed.
func (c *checker) checkGroupStable(revision string) {
	was, is, began := versionsIn(c.rollout.stable), versionsIn(revision), c.reconcileStart["rg"]
	var changed []string
	for _, set := range slices.Sorted(maps.Keys(is)) {
		old, listed := was[set]
		if listed && old != is[set] || !listed && c.hidesOldPods(set, is[set], began) {
			changed = append(changed, set)
		}
	}
	why := ""
	for _, spec := range c.specs("rg") {
		if len(changed) == 0 {
			break
		}
		if why = c.groupObjection(spec, revision, changed); why == "" {
			break
		}
	}
	if why != "" {
		c.fail(Containment, "rg called %s stable, though %s", revision, why)
	}
	c.rollout.stable = revision
	c.rollout.promoted = c.rollout.promoted && c.rollout.last.Promoted
}

// hidesOldPods reports whether a version is a set's template, while one of the set's pods has run another
// version since before a time.
func (c *checker) hidesOldPods(setName, version string, before time.Time) bool {
	for _, states := range c.groupSets(c.horizon("rg")) {
		if states[0].Name != setName || slices.ContainsFunc(states, func(set *appsv1.StatefulSet) bool {
			return versionOf(&set.Spec.Template.Spec) != version
		}) {
			continue
		}
		return slices.ContainsFunc(alwaysWanted(states), func(member string) bool {
			seen, throughout := since[*corev1.Pod](c.podStates[member], before)
			return throughout && !slices.ContainsFunc(seen, func(pod *corev1.Pod) bool {
				return !pods.IsActive(pod) || versionOf(&pod.Spec) == version
			})
		})
	}
	return false
}

// groupObjection is objection for a group.
func (c *checker) groupObjection(spec client.Object, revision string, changed []string) string {
	versions, needed, shown := versionsIn(revision), len(c.bindingPlugins("rg", spec)) > 0, false
	for _, states := range c.groupSets(c.horizon("rg")) {
		needed = needed || (slices.Contains(changed, states[0].Name) && len(alwaysWanted(states)) > 0)
	}
	for _, set := range changed {
		if readiness := c.readiness[versions[set]]; readiness != nil {
			for member := range readiness.ready {
				shown = shown || strings.HasPrefix(member, set+"-")
			}
		}
	}
	switch r := &c.rollout; {
	case revision != r.current:
		return "it is not being rolled out"
	case r.stoppedBy != "":
		return "it is paused or aborted"
	case r.promoted:
		return ""
	case c.judgesAllow("rg", spec) != unlimited:
		return "a judge has not let it end"
	case needed && !shown:
		return "no pod of a changed set has been ready"
	}
	return ""
}

package faults

import (
	"math"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// A CloneSet's pods have no identity, so its invariants count them.

// annotationReplaces names the pod that a CloneSet's pod is to take the place of.
const annotationReplaces = "apps.tack.dev/replaces"

// limitsOf returns the fewest pods that a CloneSet must keep available, and the most that it may have.
func limitsOf(set *v1alpha1.CloneSet) (fewest, most int) {
	replicas, update := int(*set.Spec.Replicas), set.Spec.UpdateStrategy.Settings()
	surge, err := intstr.GetScaledValueFromIntOrPercent(update.MaxSurge, replicas, true)
	must(err)
	unavailable, err := intstr.GetScaledValueFromIntOrPercent(update.MaxUnavailable, replicas, surge == 0)
	must(err)
	return replicas - unavailable, replicas + surge
}

func (c *checker) cloneStates(uid types.UID, horizon time.Time) []*v1alpha1.CloneSet {
	states, _ := since[*v1alpha1.CloneSet](c.versions[uid], horizon)
	return states
}

// clonesSince names the pods of a set that have been active at some time since the horizon.
func (c *checker) clonesSince(set types.UID, horizon time.Time) (names []string) {
	for name, versions := range c.podStates {
		states, _ := since[*corev1.Pod](versions, horizon)
		if slices.ContainsFunc(states, func(pod *corev1.Pod) bool { return pods.IsActive(pod) && hasOwner(pod, set) }) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// cloneAllowance has all the pods as members, and as its budget how many of them are not needed.
func (c *checker) cloneAllowance(pod *corev1.Pod, horizon time.Time) (a allowance) {
	states := c.cloneStates(c.workloadOf(pod), horizon)
	if len(states) == 0 {
		return a
	}
	a.workload, a.members = states[0], c.clonesSince(c.workloadOf(pod), horizon)
	// Tack knows which pods it has deleted itself.
	present := slices.DeleteFunc(slices.Clone(a.members), func(name string) bool {
		states, _ := since[*corev1.Pod](c.podStates[name], horizon)
		return name != pod.Name && c.deletedClones.Has(states[0].UID)
	})
	// A surge needs pods of two revisions, whatever status still says.
	surge := states[0].Status.SurgeReplicas
	if !slices.ContainsFunc(present, func(name string) bool {
		others, _ := since[*corev1.Pod](c.podStates[name], horizon)
		return versionOf(&others[0].Spec) != versionOf(&pod.Spec)
	}) {
		surge = 0
	}
	a.budget = math.MinInt
	for _, set := range states {
		fewest, _ := limitsOf(set)
		a.specs, a.budget = append(a.specs, set), max(a.budget, len(a.members)-fewest)
		a.hasExcess = a.hasExcess || len(present) > int(*set.Spec.Replicas)
		a.scalesDown = a.scalesDown || len(present) > int(*set.Spec.Replicas+surge)
	}
	return a
}

// mayGoFree reports whether a serving pod of a CloneSet may not be available yet, or again.
func (c *checker) mayGoFree(actor string, a allowance, pod *corev1.Pod) bool {
	horizon := c.horizon(actor)
	if a.workload.(*v1alpha1.CloneSet).Spec.MinReadySeconds > 0 {
		horizon = horizon.Add(-maxMinReady - 2*c.skew)
	}
	states, _ := since[*corev1.Pod](c.podStates[pod.Name], horizon)
	return !c.availability[pod.Name].since.Before(horizon) || slices.ContainsFunc(states, isResizing) ||
		// Its preDelete hook has begun, which is when it was counted.
		(stateOf(pod) == lifecycle.PreparingDelete &&
			a.workload.(*v1alpha1.CloneSet).Spec.ScaleStrategy.ExcludePreparingDelete)
}

// wantCloneCause checks that a serving pod which Tack takes is one too many, is marked, or is due for an update.
func (c *checker) wantCloneCause(actor string, a allowance, pod *corev1.Pod) {
	states, _ := since[*corev1.Pod](c.podStates[pod.Name], c.horizon(actor))
	isMarked := func(spec client.Object) bool {
		return slices.Contains(spec.(*v1alpha1.CloneSet).Spec.ScaleStrategy.PodsToDelete, pod.Name)
	}
	if a.hasExcess || c.hasSuccessor(pod) || slices.ContainsFunc(a.specs, isMarked) ||
		states[0].Labels[v1alpha1.LabelSpecifiedDelete] != "" ||
		pod.Labels[v1alpha1.LabelSpecifiedDelete] != "" {
		return
	}
	c.wantCause(actor, a, pod)
	r := &c.rollout
	forwards := isWorkload(a.workload) && r.stable != "" && r.current != r.stable &&
		r.last.Phase != v1alpha1.RolloutAborted
	if forwards && versionOf(&pod.Spec) == r.stable && c.limit(actor, pod.Name) == 0 &&
		c.permits[pod.Name][r.current] == 0 {
		c.fail(Containment, "%s took %s for an update that is not allowed", actor, pod.Name)
	}
}

// cloneCreated checks that a new pod keeps the set within its surge. A pod that moves off a draining node needs none.
func (c *checker) cloneCreated(actor string, pod *corev1.Pod) {
	horizon, most := c.horizon(actor), 0
	for _, set := range c.cloneStates(c.workloadOf(pod), horizon) {
		_, limit := limitsOf(set)
		if governs(set) && pod.Annotations[annotationReplaces] != "" {
			return
		}
		most = max(most, limit)
	}
	var known []string
	for _, other := range ownPods(c.store) {
		set := c.cloneStates(c.workloadOf(pod), horizon)[0]
		excluded := set.Spec.ScaleStrategy.ExcludePreparingDelete && stateOf(other) == lifecycle.PreparingDelete
		if pods.IsActive(other) && hasOwner(other, set.UID) && !excluded && !c.isMoving(other, horizon) {
			known = append(known, other.Name)
		}
	}
	if len(known) > most {
		c.fail(OnePod, "%s made %s, which makes %v where %d are allowed", actor, pod.Name, known, most)
	}
}

// isMoving reports whether a pod is the successor of one that has been active since the horizon, and that no
// label marks for deletion.
func (c *checker) isMoving(pod *corev1.Pod, horizon time.Time) bool {
	own, _ := since[*corev1.Pod](c.podStates[pod.Name], horizon)
	return slices.ContainsFunc(own, func(state *corev1.Pod) bool {
		states, _ := since[*corev1.Pod](c.podStates[state.Annotations[annotationReplaces]], horizon)
		return slices.ContainsFunc(states, pods.IsActive)
	})
}

// countClones counts the active pods of a set.
func (c *checker) countClones(set types.UID) int {
	return len(c.clonesSince(set, c.now().Add(time.Nanosecond)))
}

func (c *checker) hasSuccessor(pod *corev1.Pod) bool {
	return slices.ContainsFunc(ownPods(c.store), func(p *corev1.Pod) bool {
		return p.Annotations[annotationReplaces] == pod.Name
	})
}

// isReplica reports whether a CloneSet's pod holds the place of a replica, and is not on its way out.
func (c *checker) isReplica(actor string, set *v1alpha1.CloneSet, name string) bool {
	pod := c.pod(name)
	return pod != nil && stateOf(pod) != lifecycle.PreparingDelete && !c.isMoving(pod, c.horizon(actor)) &&
		pod.Labels[v1alpha1.LabelSpecifiedDelete] == "" && !slices.Contains(set.Spec.ScaleStrategy.PodsToDelete, name)
}

// grantStored checks the number of pods that a stored rollout allows on the current revision. That number may
// stay as it is, and may always cover the pods that are on the revision.
func (c *checker) grantStored(actor string, members map[string][]string) {
	granted, on := c.grantIn(members), 0
	// A record may be ahead of the status, which then still counts.
	for _, spec := range c.specs(actor) {
		if last := rolloutOf(spec); last.Serial < c.rollout.last.Serial {
			c.rollout.granted = max(c.rollout.granted, c.grantIn(last.Members))
		}
	}
	for name, versions := range c.podStates {
		states, _ := since[*corev1.Pod](versions, c.horizon(actor))
		if c.permits[name][c.rollout.current] > 0 && slices.ContainsFunc(states, pods.IsActive) {
			on++
		}
	}
	if allowed := max(c.rollout.granted, on, c.limit(actor, "")); granted > allowed &&
		c.rollout.current != c.rollout.stable {
		c.fail(Containment, "%s granted %d pods to %s, where %d are allowed", actor, granted, c.rollout.current,
			allowed)
	}
	c.rollout.granted = granted
}

func (c *checker) grantIn(members map[string][]string) (granted int) {
	for revision, count := range members {
		if c.revisions[revision] == c.rollout.current {
			granted, _ = strconv.Atoi(count[0])
		}
	}
	return granted
}

// allowedClones returns how many pods may be on a revision once a CloneSet has created the given pod on it.
func (c *checker) allowedClones(actor string, pod *corev1.Pod, revision string) int {
	switch {
	case c.permits[pod.Annotations[annotationReplaces]][revision] == unlimited:
		return unlimited // It takes the place of a pod that has the revision.
	case revision == c.rollout.current:
		return max(c.rollout.granted, c.limit(actor, ""))
	}
	return 0
}

// checkCloneUndo checks that a replaced pod's undo waits until every new pod has been in service.
func (c *checker) checkCloneUndo(actor string, p v1alpha1.Preparation, r *v1alpha1.Rollout) {
	if !c.deletedClones.Has(p.Pod.UID) || p.Purpose != string(abi.PurposeUpdate) || p.Target != r.Revision {
		return
	}
	for _, pod := range ownPods(c.store) {
		set, _ := c.specs(actor)[0].(*v1alpha1.CloneSet)
		isNew := c.placements[pod.Name].moved && versionOf(&pod.Spec) == c.rollout.current
		if isNew && c.availability[pod.Name].since.IsZero() && c.isReplica(actor, set, pod.Name) &&
			len(c.clonesSince(set.UID, c.horizon(actor))) <= int(*set.Spec.Replicas) {
			c.fail(Undo, "%s undid %s for %s, although %s is not in service yet", actor, p.Action, p.Item, pod.Name)
		}
	}
}

// cloneClaimChanged checks that a claim goes only with its pod, and gets no owner that is gone.
func (c *checker) cloneClaimChanged(change apiserver.Change, claim *corev1.PersistentVolumeClaim, deleted bool) {
	owner, pod := c.controllers[claim.UID], c.pod(podNameOf(claim))
	at, gone := c.gone[owner]
	switch {
	case change.Old != nil && !hasOwner(change.Old, owner) && hasOwner(claim, owner) && gone &&
		!at.After(c.reconcileStart[change.Actor]):
		c.fail(HandsOff, "%s gave claim %s to a set that is gone", change.Actor, claim.Name)
	case !deleted:
	case pod != nil && pods.IsActive(pod) && c.born[pod.UID].Before(c.horizon(change.Actor)):
		c.fail(HandsOff, "%s deleted claim %s, whose pod still runs", change.Actor, claim.Name)
	case claim.Annotations[annotationGoesWith] == "" &&
		!slices.ContainsFunc(c.cloneStates(owner, c.horizon(change.Actor)),
			func(set *v1alpha1.CloneSet) bool {
				return !reusesClaims(set) || slices.Contains(set.Spec.ScaleStrategy.PodsToDelete, podNameOf(claim))
			}):
		c.fail(HandsOff, "%s deleted claim %s of a pod that it had not chosen to delete", change.Actor, claim.Name)
	}
}

// annotationGoesWith is on the claims of a pod that a CloneSet has chosen to delete.
const annotationGoesWith = "apps.tack.dev/goes-with"

func reusesClaims(set *v1alpha1.CloneSet) bool {
	return !ptr.Deref(set.Spec.ScaleStrategy.DisablePVCReuse, false)
}

// clonesConverged checks that each pod has its claim, and that no claim is left that no pod may use.
func (c *checker) clonesConverged(set *v1alpha1.CloneSet) {
	count := 0
	for _, pod := range ownPods(c.store) {
		if !hasOwner(pod, set.UID) {
			continue
		}
		count++
		if claim := c.claimOf(pod.Name); len(set.Spec.VolumeClaimTemplates) > 0 &&
			(claim == nil || claim.DeletionTimestamp != nil || !hasOwner(claim, set.UID)) {
			c.fail(Converges, "pod %s is left with no claim", pod.Name)
		}
		if slices.Contains(set.Spec.ScaleStrategy.PodsToDelete, pod.Name) {
			c.fail(Converges, "pod %s is left although it is listed for deletion", pod.Name)
		}
	}
	if count != int(*set.Spec.Replicas) {
		c.fail(Converges, "%d replicas have %d pods", *set.Spec.Replicas, count)
	}
	for _, claim := range apiserver.List[*corev1.PersistentVolumeClaim](c.store) {
		states, _ := since[*corev1.Pod](c.podStates[podNameOf(claim)], start)
		isSpent := !reusesClaims(set) || (len(states) > 0 && c.deletedClones.Has(states[0].UID) && !hasEnded(states[0]))
		if hasOwner(claim, set.UID) &&
			(claim.Annotations[annotationGoesWith] != "" || isSpent && c.pod(podNameOf(claim)) == nil) {
			c.fail(Converges, "claim %s is left as %s", claim.Name, summary(claim))
		}
	}
}

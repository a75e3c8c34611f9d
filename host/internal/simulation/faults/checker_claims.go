package faults

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
)

const deleteClaims = appsv1.DeletePersistentVolumeClaimRetentionPolicyType

func deletesWithSet(set *v1alpha1.StatefulSet) bool {
	policy := set.Spec.PersistentVolumeClaimRetentionPolicy
	return policy != nil && policy.WhenDeleted == deleteClaims
}

// deletesWithPod reports whether a claim is scaled away, by a set that deletes such.
func deletesWithPod(set *v1alpha1.StatefulSet, claim *corev1.PersistentVolumeClaim) bool {
	policy := set.Spec.PersistentVolumeClaimRetentionPolicy
	return policy != nil && policy.WhenScaled == deleteClaims && !slices.Contains(slotsOf(set), podNameOf(claim))
}

func expandsClaims(set *v1alpha1.StatefulSet) bool {
	return set.Spec.VolumeClaimUpdateStrategy.Type == v1alpha1.ClaimUpdateOnPodRollingUpdate
}

func podNameOf(claim *corev1.PersistentVolumeClaim) string {
	return strings.TrimPrefix(claim.Name, claimPrefix)
}

func sizeOf(claim *corev1.PersistentVolumeClaim) int64 {
	return claim.Spec.Resources.Requests.Storage().Value()
}

func (c *checker) claimOf(pod string) *corev1.PersistentVolumeClaim {
	return apiserver.Get[*corev1.PersistentVolumeClaim](c.store, client.ObjectKey{Namespace: namespace, Name: claimPrefix + pod})
}

func (c *checker) isGrowing(slot string) bool {
	claim := c.claimOf(slot)
	return claim != nil && claim.Status.Phase == corev1.ClaimBound && claim.Status.Capacity.Storage().Value() < sizeOf(claim)
}

func (c *checker) anyState(uid types.UID, horizon time.Time, allows func(*v1alpha1.StatefulSet) bool) bool {
	sets, _ := since[*v1alpha1.StatefulSet](c.versions[uid], horizon)
	return slices.ContainsFunc(sets, allows)
}

// mayGoWithPod reports whether the controller can believe that the pod's set says so.
func (c *checker) mayGoWithPod(claim *corev1.PersistentVolumeClaim, pod types.UID) bool {
	return c.anyState(c.controllers[pod], c.horizon("asts"), func(set *v1alpha1.StatefulSet) bool { return deletesWithPod(set, claim) })
}

func (c *checker) claimChanged(change apiserver.Change, claim *corev1.PersistentVolumeClaim, byTack bool) {
	old, _ := change.Old.(*corev1.PersistentVolumeClaim)
	switch deleted := old != nil && old.DeletionTimestamp == nil && (change.New == nil || claim.DeletionTimestamp != nil); {
	case deleted && byTack:
		c.fail(HandsOff, "%s deleted claim %s", change.Actor, claim.Name)
	case deleted && change.Actor != kube.Backup:
		c.collected(claim)
	case byTack && old != nil && sizeOf(old) != sizeOf(claim):
		c.resized(old, claim)
	}
	// The owners that Tack gives a claim decide its fate.
	for _, owner := range claim.OwnerReferences {
		switch {
		case !byTack || (old != nil && hasOwner(old, owner.UID)):
		case owner.Kind == "Pod" && c.mayGoWithPod(claim, owner.UID):
		case owner.Kind != "Pod" && c.anyState(owner.UID, c.horizon("asts"), deletesWithSet):
		default:
			c.fail(HandsOff, "%s gave retained claim %s to %s %s", change.Actor, claim.Name, owner.Kind, owner.Name)
		}
	}
}

// collected checks a claim that goes with its set. The manual has a person who
// turns to Retain wait for Ready, so until then the old policy may hold.
func (c *checker) collected(claim *corev1.PersistentVolumeClaim) {
	sets, _ := since[*v1alpha1.StatefulSet](c.versions[c.controllers[claim.UID]], start)
	if len(sets) > 0 && !deletesWithSet(sets[0]) && (isReady(sets[0]) || !slices.ContainsFunc(sets, deletesWithSet)) {
		c.fail(HandsOff, "retained claim %s goes with its set", claim.Name)
	}
}

// setIsReady checks that a set could now be deleted, or lose a pod, and keep every
// claim that it retains.
func (c *checker) setIsReady(set *v1alpha1.StatefulSet) {
	if owned := apiserver.Owned[*corev1.PersistentVolumeClaim](c.store, set.UID); len(owned) > 0 && !deletesWithSet(set) {
		c.fail(HandsOff, "%s is ready, and still owns retained claim %s", set.Name, owned[0].Name)
	}
	for _, pod := range apiserver.Owned[*corev1.Pod](c.store, set.UID) {
		for _, claim := range apiserver.Owned[*corev1.PersistentVolumeClaim](c.store, pod.UID) {
			if !deletesWithPod(set, claim) {
				c.fail(HandsOff, "%s is ready, and its pod still owns retained claim %s", set.Name, claim.Name)
			}
		}
	}
}

// resized checks that a claim grows as its set asks, and that no more grow under pods
// in service than the set's budget has ever been.
func (c *checker) resized(old, claim *corev1.PersistentVolumeClaim) {
	key, horizon := podNameOf(claim), c.horizon("asts")
	asked := false
	for uid, versions := range c.versions {
		_, isSet := versions[0].object.(*v1alpha1.StatefulSet)
		asked = asked || (isSet && c.anyState(uid, horizon, func(set *v1alpha1.StatefulSet) bool {
			return expandsClaims(set) && slices.Contains(slotsOf(set), key) && sizeOf(&set.Spec.VolumeClaimTemplates[0]) == sizeOf(claim)
		}))
	}
	if !asked || sizeOf(claim) < sizeOf(old) {
		c.fail(HandsOff, "asts resized claim %s unasked", claim.Name)
	}
	delete(c.expanders, key)
	if s := c.slots[key]; s.server == "" || !s.since.Before(horizon) || isResizing(c.pod(key)) {
		return
	}
	set := c.workloadOf(c.pod(key))
	growing := slices.DeleteFunc(c.setAllowance(set, horizon).slots, func(other string) bool { return c.expanders[other] != set || !c.isGrowing(other) })
	if budget := c.setAllowance(set, start).budget; len(growing) >= budget {
		c.fail(Budget, "asts expanded %s while the claims of %v grew, with a budget of %d", claim.Name, growing, budget)
	}
	c.expanders[key] = set
}

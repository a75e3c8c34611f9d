package faults

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

const deleteClaims = appsv1.DeletePersistentVolumeClaimRetentionPolicyType

func deletesWithSet(set *v1alpha1.StatefulSet) bool {
	policy := set.Spec.PersistentVolumeClaimRetentionPolicy
	return policy != nil && policy.WhenDeleted == deleteClaims
}

// deletesWithPod reports whether the claim's ordinal is scaled away and
// whenScaled is Delete.
func deletesWithPod(set *v1alpha1.StatefulSet, claim *corev1.PersistentVolumeClaim) bool {
	policy := set.Spec.PersistentVolumeClaimRetentionPolicy
	return policy != nil && policy.WhenScaled == deleteClaims && !slices.Contains(membersOf(set), podNameOf(claim))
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
	return apiserver.Get[*corev1.PersistentVolumeClaim](c.store,
		client.ObjectKey{Namespace: namespace, Name: claimPrefix + pod})
}

func (c *checker) isGrowing(member string) bool {
	claim := c.claimOf(member)
	return claim != nil && claim.Status.Phase == corev1.ClaimBound &&
		claim.Status.Capacity.Storage().Value() < sizeOf(claim)
}

func (c *checker) anyState(uid types.UID, horizon time.Time, allows func(*v1alpha1.StatefulSet) bool) bool {
	sets, _ := since[*v1alpha1.StatefulSet](c.versions[uid], horizon)
	return slices.ContainsFunc(sets, allows)
}

func (c *checker) claimChanged(change apiserver.Change, claim *corev1.PersistentVolumeClaim, byTack bool) {
	old, _ := change.Old.(*corev1.PersistentVolumeClaim)
	deleted := old != nil && old.DeletionTimestamp == nil && (change.New == nil || claim.DeletionTimestamp != nil)
	switch {
	case change.Actor == "clone":
		c.cloneClaimChanged(change, claim, deleted)
		return
	case deleted && change.Actor == "ud" && c.mayGoWithSubset(claim):
	case deleted && byTack:
		c.fail(HandsOff, "%s deleted claim %s", change.Actor, claim.Name)
	case byTack && old != nil && sizeOf(old) != sizeOf(claim):
		c.resized(old, claim)
	}
	for _, owner := range claim.OwnerReferences {
		if byTack && (old == nil || !hasOwner(old, owner.UID)) &&
			!c.mayGoWith(claim, owner, c.reconcileStart[change.Actor]) {
			c.fail(HandsOff, "%s gave retained claim %s to %s %s", change.Actor, claim.Name, owner.Kind, owner.Name)
		}
	}
}

// mayGoWith reports whether a claim may be given to an owner, which gets the
// claim deleted. A stale cache is no excuse here: the owner must be gone, and
// the policy must have been Delete at some time since the reconcile began.
func (c *checker) mayGoWith(claim *corev1.PersistentVolumeClaim, owner metav1.OwnerReference, began time.Time) bool {
	if owner.Kind != "Pod" {
		_, deleted := c.gone[owner.UID]
		return deleted && !c.orphaned[owner.UID] && c.anyState(owner.UID, began, deletesWithSet)
	}
	// The StatefulSet may have been recreated, or restored from a backup, since
	// the pod was created.
	pod := c.pod(owner.Name)
	gone := pod == nil || pod.UID != owner.UID || (pod.DeletionTimestamp != nil && !c.store.Exists(c.workloadOf(pod)))
	return gone && c.anySet(began, func(set *v1alpha1.StatefulSet) bool {
		return strings.HasPrefix(owner.Name, set.Name+"-") && deletesWithPod(set, claim)
	})
}

// mayGoWithSubset is mayGoWith for a claim that a UnitedDeployment deletes.
func (c *checker) mayGoWithSubset(claim *corev1.PersistentVolumeClaim) bool {
	states, _ := since[*v1alpha1.UnitedDeployment](c.workloads, c.reconcileStart["ud"])
	return slices.ContainsFunc(states, func(ud *v1alpha1.UnitedDeployment) bool {
		listed := slices.ContainsFunc(ud.Spec.Topology.Subsets,
			func(s v1alpha1.Subset) bool { return s.Name == subsetOf(claim) })
		return deletesWithSet(&v1alpha1.StatefulSet{Spec: *setSpecOf(ud)}) &&
			(!listed || (ud.DeletionTimestamp != nil && !c.orphaned[ud.UID]))
	})
}

// anySet is like anyState, over every StatefulSet that has existed.
func (c *checker) anySet(horizon time.Time, allows func(*v1alpha1.StatefulSet) bool) bool {
	for uid, versions := range c.versions {
		if _, isSet := versions[0].object.(*v1alpha1.StatefulSet); isSet && c.anyState(uid, horizon, allows) {
			return true
		}
	}
	return false
}

// resized checks that a claim grows only as its StatefulSet asks. It also
// checks that the number of claims that grow under serving pods is within the
// largest budget that the StatefulSet has had.
func (c *checker) resized(old, claim *corev1.PersistentVolumeClaim) {
	key, horizon := podNameOf(claim), c.horizon("asts")
	asked := c.anySet(horizon, func(set *v1alpha1.StatefulSet) bool {
		return expandsClaims(set) && slices.Contains(membersOf(set), key) &&
			sizeOf(&set.Spec.VolumeClaimTemplates[0]) == sizeOf(claim)
	})
	if !asked || sizeOf(claim) < sizeOf(old) {
		c.fail(HandsOff, "asts resized claim %s unasked", claim.Name)
	}
	delete(c.expanders, key)
	if s := c.availability[key]; s.server == "" || !s.since.Before(horizon) || isResizing(c.pod(key)) {
		return
	}
	set := c.workloadOf(c.pod(key))
	growing := slices.DeleteFunc(c.setAllowance(set, horizon).members, func(other string) bool {
		return c.expanders[other] != set || !c.isGrowing(other)
	})
	if budget := c.setAllowance(set, start).budget; len(growing) >= budget {
		c.fail(Budget, "asts expanded %s while the claims of %v grew, with a budget of %d", claim.Name, growing, budget)
	}
	c.expanders[key] = set
}

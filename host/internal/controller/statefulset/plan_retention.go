package statefulset

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"tack.dev/tack/host/internal/controller"
)

// Tack never deletes a claim. It gives the claim to an owner that is gone or going, and the
// garbage collector does the rest. Until then a claim has no owner: the collector would act
// on one at once, before Tack could see that the policy has changed to Retain.

// annotationScaledAway holds, on a claim, the UID of its surplus pod under whenScaled: Delete.
// It tells the claim from those that were retained in an earlier scale-down.
const annotationScaledAway = "apps.tack.dev/scaled-away"

// needsFinalizer reports whether the set's deletion must wait for settleClaims.
func (s *snapshot) needsFinalizer() bool {
	return s.deleteClaimsWithSet && len(s.set.Spec.VolumeClaimTemplates) > 0
}

// retainClaims returns, by ordinal, the changes that bring every claim of the set in line
// with the retention policy, and that restore its annotations for Argo CD.
func (p *planner) retainClaims() map[int][]claimChange {
	changes := map[int][]claimChange{}
	surplus := map[int]*corev1.Pod{}
	for _, m := range p.surplus {
		surplus[m.ordinal] = m.pod
	}
	for _, name := range sortedKeys(p.claims) {
		claim := p.claims[name]
		ordinal, ok := ordinalOf(name, stem(name))
		if !ok || claim.DeletionTimestamp != nil {
			continue
		}
		owners, mark := p.retentionOf(claim, ordinal, surplus[ordinal])
		exposed := !isKeptFromArgoCD(claim) && p.fromTemplate(claim)
		sameOwners := equality.Semantic.DeepEqual(owners, claim.OwnerReferences)
		if !exposed && sameOwners && mark == claim.Annotations[annotationScaledAway] {
			continue
		}
		to := claim.DeepCopy()
		if exposed {
			to = p.labelled(claim)
		}
		to.OwnerReferences = owners
		delete(to.Annotations, annotationScaledAway)
		if mark != "" {
			metav1.SetMetaDataAnnotation(&to.ObjectMeta, annotationScaledAway, mark)
		}
		changes[ordinal] = append(changes[ordinal], claimChange{claim, to})
	}
	p.togglesFinalizer = p.needsFinalizer() != controller.RetainsClaims(p.set)
	if p.togglesFinalizer || len(changes) > 0 {
		p.delay = cmp.Or(p.delay, "the retention policy has yet to reach every claim")
	}
	return changes
}

// retentionOf returns the owners and the annotationScaledAway that a claim should have.
// Surplus is its pod, if that has no slot.
func (p *planner) retentionOf(
	claim *corev1.PersistentVolumeClaim, ordinal int, surplus *corev1.Pod,
) (owners []metav1.OwnerReference, mark string) {
	pod, slot := podName(p.set, ordinal), p.slot(ordinal)
	isPod := func(r metav1.OwnerReference) bool { return refersToPod(r, pod) }
	owners = slices.DeleteFunc(slices.Clone(claim.OwnerReferences),
		func(r metav1.OwnerReference) bool { return r.UID == p.set.UID || isPod(r) })
	_, wanted := slices.BinarySearch(p.ordinals, ordinal)
	mark = claim.Annotations[annotationScaledAway]
	switch {
	// A claim with another name may be a copy that came with the labels, such as a restored backup.
	case !p.deleteClaimsWhenScaledAway, !p.fromTemplate(claim), hasController(owners):
		return owners, ""
	case surplus != nil:
		return owners, string(surplus.UID)
	case (slot == nil || slot.pod == nil) && slices.ContainsFunc(claim.OwnerReferences, isPod):
		return claim.OwnerReferences, mark // The collector is about to take it.
	case !wanted && mark != "":
		return append(owners, metav1.OwnerReference{
			APIVersion: "v1", Kind: "Pod", Name: pod, UID: types.UID(mark), Controller: new(true),
		}), mark
	}
	return owners, ""
}

// discards reports whether a change leaves the claim to the garbage collector.
func (c claimChange) discards() bool {
	return hasController(c.to.OwnerReferences) && !hasController(c.from.OwnerReferences)
}

// doomed reports whether a claim of a pod that does not exist is on its way out.
func (s *snapshot) doomed(claim *corev1.PersistentVolumeClaim, pod string) bool {
	isGone := func(r metav1.OwnerReference) bool {
		isSet := r.APIVersion == ownKind.GroupVersion().String() && r.Kind == ownKind.Kind && r.Name == s.set.Name
		return (isSet && r.UID != s.set.UID) || refersToPod(r, pod)
	}
	return claim.DeletionTimestamp != nil || slices.ContainsFunc(claim.OwnerReferences, isGone)
}

func refersToPod(r metav1.OwnerReference, name string) bool {
	return r.APIVersion == "v1" && r.Kind == "Pod" && r.Name == name
}

func hasController(owners []metav1.OwnerReference) bool {
	return slices.ContainsFunc(owners, func(r metav1.OwnerReference) bool { return ptr.Deref(r.Controller, false) })
}

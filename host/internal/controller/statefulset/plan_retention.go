package statefulset

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/podset"
)

// Tack never deletes a claim itself. It gives the claim an owner that is gone or is being deleted, and the
// garbage collector does the rest. Until that moment a claim has no owner. With an owner, the collector could
// delete the claim before Tack had seen that the policy was changed to Retain.

// annotationScaledAway is on a claim whose pod is being scaled away under whenScaled: Delete. It holds that
// pod's UID, and distinguishes the claim from claims that an earlier scale-down retained.
const annotationScaledAway = "apps.tack.dev/scaled-away"

// needsFinalizer reports whether the set's deletion must wait for settleClaims.
func (p *planner) needsFinalizer() bool {
	return p.deleteClaimsWithSet && len(p.ClaimTemplates) > 0
}

// planRetention returns, by ordinal, the changes that bring every claim of the set in line
// with the retention policy, and that restore its annotations for Argo CD.
func (p *planner) planRetention() map[int][]podset.ClaimChange {
	changes := map[int][]podset.ClaimChange{}
	surplus := map[int]*corev1.Pod{}
	for _, m := range p.surplus {
		surplus[m.ordinal] = m.Pod
	}
	for _, name := range podset.SortedKeys(p.Claims) {
		claim := p.Claims[name]
		ordinal, ok := ordinalOf(name, podset.Stem(name))
		if !ok || claim.DeletionTimestamp != nil {
			continue
		}
		owners, mark := p.retentionOf(claim, ordinal, surplus[ordinal])
		lacksArgoCDAnnotations := !isKeptFromArgoCD(claim) && fromTemplate(p.set, claim)
		sameOwners := equality.Semantic.DeepEqual(owners, claim.OwnerReferences)
		if !lacksArgoCDAnnotations && sameOwners && mark == claim.Annotations[annotationScaledAway] {
			continue
		}
		to := claim.DeepCopy()
		if lacksArgoCDAnnotations {
			to = p.OwnClaim(claim)
		}
		to.OwnerReferences = owners
		delete(to.Annotations, annotationScaledAway)
		if mark != "" {
			metav1.SetMetaDataAnnotation(&to.ObjectMeta, annotationScaledAway, mark)
		}
		changes[ordinal] = append(changes[ordinal], podset.ClaimChange{From: claim, To: to})
	}
	if p.needsFinalizer() != controller.RetainsClaims(p.set) {
		p.TogglesFinalizer = v1alpha1.FinalizerClaimRetention
	}
	if p.TogglesFinalizer != "" || len(changes) > 0 {
		p.claimWait = cmp.Or(p.claimWait, "the retention policy has not been applied to every claim yet")
	}
	return changes
}

// retentionOf returns the owners and the value of annotationScaledAway that a claim should have. If the
// claim's ordinal has a surplus pod, surplus is that pod.
func (p *planner) retentionOf(
	claim *corev1.PersistentVolumeClaim, ordinal int, surplus *corev1.Pod,
) (owners []metav1.OwnerReference, mark string) {
	pod, m := podName(p.set, ordinal), p.desiredMember(ordinal)
	isPod := func(r metav1.OwnerReference) bool { return refersToPod(r, pod) }
	owners = slices.DeleteFunc(slices.Clone(claim.OwnerReferences),
		func(r metav1.OwnerReference) bool { return r.UID == p.set.UID || isPod(r) })
	mark = claim.Annotations[annotationScaledAway]
	switch {
	// A claim that is not named after a template may be a copy that kept the labels, such as a restored
	// backup.
	case !p.deleteClaimsWhenScaledAway, !fromTemplate(p.set, claim), hasController(owners):
		return owners, ""
	case surplus != nil:
		return owners, string(surplus.UID)
	case (m == nil || m.Pod == nil) && slices.ContainsFunc(claim.OwnerReferences, isPod):
		return claim.OwnerReferences, mark // The garbage collector is about to delete the claim.
	case !p.isDesired(ordinal) && mark != "":
		return append(owners, metav1.OwnerReference{
			APIVersion: "v1", Kind: "Pod", Name: pod, UID: types.UID(mark), Controller: new(true),
		}), mark
	}
	return owners, ""
}

// isBeingDiscarded reports whether a claim is being deleted, or has an owner that is gone. The caller knows
// that the named pod does not exist.
func (p *planner) isBeingDiscarded(claim *corev1.PersistentVolumeClaim, pod string) bool {
	isGone := func(r metav1.OwnerReference) bool {
		isSet := r.APIVersion == ownKind.GroupVersion().String() && r.Kind == ownKind.Kind && r.Name == p.set.Name
		return (isSet && r.UID != p.set.UID) || refersToPod(r, pod)
	}
	return claim.DeletionTimestamp != nil || slices.ContainsFunc(claim.OwnerReferences, isGone)
}

func refersToPod(r metav1.OwnerReference, name string) bool {
	return r.APIVersion == "v1" && r.Kind == "Pod" && r.Name == name
}

func hasController(owners []metav1.OwnerReference) bool {
	return slices.ContainsFunc(owners, func(r metav1.OwnerReference) bool { return ptr.Deref(r.Controller, false) })
}

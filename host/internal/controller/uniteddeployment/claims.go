package uniteddeployment

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/stored"
)

// The retention policy is not part of a rollout, because a claim that the spec retains must be safe in
// every subset, whatever the subset's revision. So all subsets get whenScaled at once, as they get their
// sizes. No subset gets whenDeleted: Delete, because the garbage collector can delete a subset's
// StatefulSet before Tack has seen the policy change back. Tack deletes those claims itself.

const (
	retainClaims = appsv1.RetainPersistentVolumeClaimRetentionPolicyType
	deleteClaims = appsv1.DeletePersistentVolumeClaimRetentionPolicyType
)

// retentionOf returns a workload's claim retention policy, which is the zero value unless it is a StatefulSet.
func retentionOf(w workload) v1alpha1.ClaimRetentionPolicy {
	switch w := w.(type) {
	case statefulSet:
		policy := ptr.Deref(w.Spec.PersistentVolumeClaimRetentionPolicy,
			appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
		return v1alpha1.ClaimRetentionPolicy{WhenDeleted: policy.WhenDeleted, WhenScaled: policy.WhenScaled}
	case advancedStatefulSet:
		return ptr.Deref(w.Spec.PersistentVolumeClaimRetentionPolicy, v1alpha1.ClaimRetentionPolicy{})
	}
	return v1alpha1.ClaimRetentionPolicy{}
}

// setRetention gives a subset's workload the spec's whenScaled, and whenDeleted: Retain. An absent value
// means Retain, so the workload is changed only if its policy means something else.
func (s *snapshot) setRetention(w workload) {
	if !s.hasRetention(w) {
		writeRetention(w, s.whenScaled)
	}
}

func (s *snapshot) hasRetention(w workload) bool {
	present := retentionOf(w)
	return present.WhenDeleted != deleteClaims && (present.WhenScaled == deleteClaims) == (s.whenScaled == deleteClaims)
}

func writeRetention(w workload, whenScaled appsv1.PersistentVolumeClaimRetentionPolicyType) {
	switch w := w.(type) {
	case statefulSet:
		w.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{
			WhenDeleted: retainClaims, WhenScaled: whenScaled,
		}
	case advancedStatefulSet:
		w.Spec.PersistentVolumeClaimRetentionPolicy = &v1alpha1.ClaimRetentionPolicy{
			WhenDeleted: retainClaims, WhenScaled: whenScaled,
		}
	}
}

// claimTemplatesToDelete returns the claim templates whose claims are deleted with their subset.
func claimTemplatesToDelete(ud *v1alpha1.UnitedDeployment) []corev1.PersistentVolumeClaim {
	w := newWorkload(&ud.Spec.Template)
	if set, ok := w.(anyStatefulSet); ok && retentionOf(w).WhenDeleted == deleteClaims {
		return set.claimTemplates()
	}
	return nil
}

// settleClaims deletes the claims of a deleted UnitedDeployment, unless they are to be retained.
func (r *reconciler) settleClaims(ctx context.Context, live *unstructured.Unstructured) error {
	ud := &v1alpha1.UnitedDeployment{}
	if stored.Decode(live, ud) != nil || len(claimTemplatesToDelete(ud)) == 0 {
		return nil //nolint:nilerr // A policy that cannot be read deletes nothing.
	}
	selector, err := metav1.LabelSelectorAsSelector(ud.Spec.Selector)
	if err != nil {
		return nil //nolint:nilerr // Such a spec has never had a subset.
	}
	var sets []string
	for _, subset := range ud.Status.SubsetStatuses {
		sets = append(sets, subset.Workload)
	}
	orphaned, err := ownership.WasOrphaned(ctx, r.Live, ud, selector,
		func(name string) bool { return slices.Contains(sets, name) },
		newWorkload(&ud.Spec.Template).groupVersionKind())
	if err != nil || orphaned {
		return err
	}
	return r.deleteClaimsOf(ctx, ud, sets...)
}

// deleteClaimsOf deletes the claims of the named StatefulSets, if the policy says so. It skips claims that
// have a controller.
func (r *reconciler) deleteClaimsOf(ctx context.Context, ud *v1alpha1.UnitedDeployment, sets ...string) error {
	claims, err := r.listClaims(ctx, ud.Namespace)
	if err != nil {
		return err
	}
	stems := map[string]bool{}
	for _, template := range claimTemplatesToDelete(ud) {
		for _, set := range sets {
			stems[template.Name+"-"+set] = true
		}
	}
	for _, claim := range claims {
		stem, _, _ := splitOrdinal(claim.Name)
		if !stems[stem] || claim.DeletionTimestamp != nil || !isOrphan(claim) {
			continue
		}
		if err := r.UntrackedWriter().Delete(ctx, claim); err != nil {
			return controller.Describe("delete claim", claim, err)
		}
	}
	return nil
}

func (r *reconciler) listClaims(ctx context.Context, namespace string) ([]*corev1.PersistentVolumeClaim, error) {
	list := &corev1.PersistentVolumeClaimList{}
	return listAll[*corev1.PersistentVolumeClaim](ctx, r.Live, list, namespace, labels.Everything())
}

// orphanClaims removes a native StatefulSet from the owners of its claims, before the set loses whenDeleted:
// Delete. Only an adopted set can have that policy. Kubernetes would update only the claims that have a
// pod.
func (w *applier) orphanClaims(ctx context.Context, object client.Object) error {
	set, ok := object.(*appsv1.StatefulSet)
	if !ok || retentionOf(statefulSet{set}).WhenDeleted != deleteClaims {
		return nil
	}
	claims, err := w.listClaims(ctx, set.Namespace)
	if err != nil {
		return err
	}
	for _, claim := range claims {
		freed := claim.DeepCopy()
		freed.OwnerReferences = ownership.OtherOwners(claim, set)
		if len(freed.OwnerReferences) < len(claim.OwnerReferences) {
			if err := w.UntrackedWriter().PatchUnchanged(ctx, claim, freed); err != nil {
				return controller.Describe("update claim", claim, err)
			}
		}
	}
	return nil
}

// deleteWorkload deletes a workload that serves no subset. If the policy says so, it deletes the workload's claims
// first.
func (w *applier) deleteWorkload(ctx context.Context, old client.Object) error {
	// A Deployment or CloneSet may have the name of the StatefulSet that has replaced it.
	_, isNativeSet := old.(*appsv1.StatefulSet)
	_, isTackSet := old.(*v1alpha1.StatefulSet)
	if (isNativeSet || isTackSet) && len(claimTemplatesToDelete(w.s.ud)) > 0 {
		if err := w.Confirm(ctx, w.s.ud, ownKind); err != nil {
			return err
		}
		if err := w.deleteClaimsOf(ctx, w.s.ud, old.GetName()); err != nil {
			return err
		}
	}
	return w.remove(ctx, old)
}

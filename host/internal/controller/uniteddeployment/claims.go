package uniteddeployment

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/ownership"
	"tack.dev/tack/host/internal/stored"
)

// The retention policy is no part of a rollout: a claim that the spec retains must be safe
// in every subset, whatever its revision. So whenScaled reaches all subsets along with their
// sizes. WhenDeleted reaches none, as the garbage collector can delete a subset's set before
// Tack has seen the policy change. Tack deletes those claims itself.

const (
	retainClaims = appsv1.RetainPersistentVolumeClaimRetentionPolicyType
	deleteClaims = appsv1.DeletePersistentVolumeClaimRetentionPolicyType
)

// retentionOf returns the zero value for a Deployment.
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

// setRetention gives a subset's workload its part of the spec's policy.
func (s *snapshot) setRetention(w workload) {
	whenScaled, present := retainClaims, retentionOf(w)
	if retentionOf(stamp(&s.ud.Spec.Template)).WhenScaled == deleteClaims {
		whenScaled = deleteClaims
	}
	if present.WhenDeleted == deleteClaims || (present.WhenScaled == deleteClaims) != (whenScaled == deleteClaims) {
		writeRetention(w, whenScaled)
	}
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

// doomedTemplates returns the claim templates whose claims go with their subset.
func doomedTemplates(ud *v1alpha1.UnitedDeployment) []corev1.PersistentVolumeClaim {
	w := stamp(&ud.Spec.Template)
	if set, ok := w.(ordered); ok && retentionOf(w).WhenDeleted == deleteClaims {
		return set.claimTemplates()
	}
	return nil
}

// settleClaims deletes the claims of a deleted UnitedDeployment, unless they are to be retained.
func (r *reconciler) settleClaims(ctx context.Context, live *unstructured.Unstructured) error {
	ud := &v1alpha1.UnitedDeployment{}
	if stored.Decode(live, ud) != nil || len(doomedTemplates(ud)) == 0 {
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
		func(name string) bool { return slices.Contains(sets, name) }, stamp(&ud.Spec.Template).groupVersionKind())
	if err != nil || orphaned {
		return err
	}
	return r.deleteClaimsOf(ctx, ud, sets...)
}

// deleteClaimsOf deletes the doomed claims of some sets, apart from those that another
// controller has taken.
func (r *reconciler) deleteClaimsOf(ctx context.Context, ud *v1alpha1.UnitedDeployment, sets ...string) error {
	claims, err := r.listClaims(ctx, ud.Namespace)
	if err != nil {
		return err
	}
	doomed := map[string]bool{}
	for _, template := range doomedTemplates(ud) {
		for _, set := range sets {
			doomed[template.Name+"-"+set] = true
		}
	}
	for i := range claims.Items {
		claim := &claims.Items[i]
		parts := ordinalSuffix.FindStringSubmatch(claim.Name)
		if parts == nil || !doomed[parts[1]] || claim.DeletionTimestamp != nil || metav1.GetControllerOf(claim) != nil {
			continue
		}
		if err := r.UntrackedWriter().Delete(ctx, claim); err != nil {
			return controller.Describe("delete claim", claim, err)
		}
	}
	return nil
}

func (r *reconciler) listClaims(ctx context.Context, namespace string) (*corev1.PersistentVolumeClaimList, error) {
	claims := &corev1.PersistentVolumeClaimList{}
	if err := r.Live.List(ctx, claims, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("list claims: %w", err)
	}
	return claims, nil
}

// freeClaims takes its claims from a native set that is about to lose whenDeleted: Delete, as
// one that was adopted may have. Kubernetes frees only those that have a pod.
func (w *applier) freeClaims(ctx context.Context, object client.Object) error {
	set, ok := object.(*appsv1.StatefulSet)
	if !ok || retentionOf(statefulSet{set}).WhenDeleted != deleteClaims {
		return nil
	}
	claims, err := w.listClaims(ctx, set.Namespace)
	if err != nil {
		return err
	}
	for i := range claims.Items {
		claim := &claims.Items[i]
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

// ordinalSuffix matches the name of a pod or claim, and captures what comes before the ordinal.
var ordinalSuffix = regexp.MustCompile(`^(.+)-(?:0|[1-9][0-9]*)$`)

// retire deletes a workload that serves no subset, after its claims if those are to go with it.
func (w *applier) retire(ctx context.Context, old client.Object) error {
	if _, stateless := old.(*appsv1.Deployment); !stateless && len(doomedTemplates(w.s.ud)) > 0 {
		if err := w.Confirm(ctx, w.s.ud, ownKind); err != nil {
			return err
		}
		if err := w.deleteClaimsOf(ctx, w.s.ud, old.GetName()); err != nil {
			return err
		}
	}
	return w.remove(ctx, old)
}

package statefulset

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/stored"
)

// finalize settles the fate of a deleted set's claims, and lets the set go. It reads
// everything from the API server, as the last edit of the policy may not be in the cache.
func (r *reconciler) finalize(ctx context.Context, key client.ObjectKey) error {
	live, set := stored.New(ownKind.Kind), &v1alpha1.StatefulSet{}
	if err := r.Live.Get(ctx, key, live); err != nil {
		return client.IgnoreNotFound(err)
	}
	if live.GetDeletionTimestamp() == nil || !slices.Contains(live.GetFinalizers(), v1alpha1.FinalizerClaimRetention) {
		return nil
	}
	s := newSnapshot(set, stored.Decode(live, set), r.Clock.Now())
	discard := s.invalid == nil && s.deleteClaimsWithSet
	if discard {
		orphaned, err := r.wasOrphaned(ctx, s)
		if err != nil {
			return err
		}
		discard = !orphaned
	}

	claims := &corev1.PersistentVolumeClaimList{}
	err := r.Live.List(ctx, claims, client.InNamespace(key.Namespace), client.MatchingLabels{labelSet: key.Name})
	if err != nil {
		return fmt.Errorf("list claims: %w", err)
	}
	writer := r.UntrackedWriter()
	for i := range claims.Items {
		claim := &claims.Items[i]
		next := claim.DeepCopy()
		next.OwnerReferences = slices.DeleteFunc(next.OwnerReferences,
			func(owner metav1.OwnerReference) bool { return owner.UID == live.GetUID() })
		if discard && s.fromTemplate(claim) && !hasController(next.OwnerReferences) {
			next.OwnerReferences = append(next.OwnerReferences, *metav1.NewControllerRef(live, ownKind))
		}
		if len(next.OwnerReferences) != len(claim.OwnerReferences) {
			if err := writer.PatchUnchanged(ctx, claim, next); client.IgnoreNotFound(err) != nil {
				return controller.Describe("update claim", claim, err)
			}
		}
	}
	return writer.SetFinalizer(ctx, live, live.GetResourceVersion(), v1alpha1.FinalizerClaimRetention, false)
}

// wasOrphaned reports whether a set was deleted with --cascade=orphan. The garbage collector
// may have finished with that, and then only the freed pods and revisions show it.
func (r *reconciler) wasOrphaned(ctx context.Context, s *snapshot) (bool, error) {
	if slices.Contains(s.set.Finalizers, metav1.FinalizerOrphanDependents) {
		return true, nil
	}
	for _, kind := range []schema.GroupVersionKind{
		corev1.SchemeGroupVersion.WithKind("PodList"), appsv1.SchemeGroupVersion.WithKind("ControllerRevisionList"),
	} {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind)
		err := r.Live.List(ctx, list, client.InNamespace(s.set.Namespace), client.MatchingLabelsSelector{Selector: s.selector})
		if err != nil {
			return false, fmt.Errorf("find out whether the set was orphaned: %w", err)
		}
		if slices.ContainsFunc(list.Items, func(o metav1.PartialObjectMetadata) bool {
			isRevision := kind.Group == appsv1.GroupName
			named := stem(o.Name) == s.set.Name || (isRevision && strings.HasPrefix(s.set.Name, stem(o.Name)))
			return named && !metav1.IsControlledBy(&o, s.set)
		}) {
			return true, nil
		}
	}
	return false, nil
}

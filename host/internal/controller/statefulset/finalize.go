package statefulset

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/stored"
)

// settleClaims applies the retention policy when a set is deleted. To have the claims deleted, it makes the
// set their owner. To retain them, it removes any owner reference to the set.
func (r *reconciler) settleClaims(ctx context.Context, live *unstructured.Unstructured) error {
	key, set := client.ObjectKeyFromObject(live), &v1alpha1.StatefulSet{}
	s := newSnapshot(set, stored.Decode(live, set), r.Clock.Now())
	discard := s.Invalid == nil && s.deleteClaimsWithSet
	if discard {
		isMember := func(name string) bool { return podset.Stem(name) == set.Name }
		orphaned, err := ownership.WasOrphaned(ctx, r.Live, set, s.Selector, isMember, controller.PodKind)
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
		next.OwnerReferences = ownership.OtherOwners(claim, live)
		if discard && fromTemplate(set, claim) && !hasController(next.OwnerReferences) {
			next.OwnerReferences = append(next.OwnerReferences, *metav1.NewControllerRef(live, ownKind))
		}
		if len(next.OwnerReferences) != len(claim.OwnerReferences) {
			if err := writer.PatchUnchanged(ctx, claim, next); client.IgnoreNotFound(err) != nil {
				return controller.Describe("update claim", claim, err)
			}
		}
	}
	return nil
}

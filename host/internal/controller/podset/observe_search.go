package podset

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/ownership"
)

// search asks the API server for objects that the set should adopt. The caches leave out objects without
// Tack's label, such as those that another controller has orphaned.
func (r *Reconciler) search(ctx context.Context, s *Snapshot) error {
	selected := client.MatchingLabelsSelector{Selector: s.Selector}
	pods, err := ownership.List[*corev1.Pod](ctx, r.Live, &corev1.PodList{}, s.Set, selected)
	if err != nil {
		return err
	}
	list := &appsv1.ControllerRevisionList{}
	if err := r.Live.List(ctx, list, client.InNamespace(s.Set.GetNamespace()), selected); err != nil {
		return fmt.Errorf("list revisions: %w", err)
	}
	revisions, hasOtherOwner := Pointers(list.Items), map[string]bool{}
	for _, revision := range revisions {
		hasOtherOwner[revision.Name] = !ownership.Claimable(revision, s.Set)
	}
	s.begun = slices.ContainsFunc(slices.Concat(expect.Objects(pods), expect.Objects(revisions)),
		func(o client.Object) bool { return metav1.IsControlledBy(o, s.Set) })
	// The garbage collector orphans objects one by one. A pod that was adopted before its revision would look
	// outdated and be restarted, so such a pod waits.
	s.FilterOwned(slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
		return hasOtherOwner[RevisionOf(pod)] && !metav1.IsControlledBy(pod, s.Set)
	}), revisions)
	if len(s.ClaimTemplates) == 0 {
		return nil
	}
	s.ClaimsToAdopt, err = s.SearchClaims(ctx, r.Live)
	return err
}

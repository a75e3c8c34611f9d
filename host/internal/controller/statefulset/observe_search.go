package statefulset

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
func (r *reconciler) search(ctx context.Context, s *snapshot) error {
	selected := client.MatchingLabelsSelector{Selector: s.selector}
	pods, err := ownership.List[*corev1.Pod](ctx, r.Live, &corev1.PodList{}, s.set, selected)
	if err != nil {
		return err
	}
	list := &appsv1.ControllerRevisionList{}
	if err := r.Live.List(ctx, list, client.InNamespace(s.set.Namespace), selected); err != nil {
		return fmt.Errorf("list revisions: %w", err)
	}
	revisions, hasOtherOwner := pointers(list.Items), map[string]bool{}
	for _, revision := range revisions {
		hasOtherOwner[revision.Name] = !ownership.Claimable(revision, s.set)
	}
	s.begun = slices.ContainsFunc(slices.Concat(expect.Objects(pods), expect.Objects(revisions)),
		func(o client.Object) bool { return metav1.IsControlledBy(o, s.set) })
	// The garbage collector orphans objects one by one. A pod that was adopted before its revision would look
	// outdated and be restarted, so such a pod waits.
	s.filterOwned(slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
		return hasOtherOwner[revisionOf(pod)] && !metav1.IsControlledBy(pod, s.set)
	}), revisions)
	if len(s.claimTemplates) == 0 {
		return nil
	}
	return r.searchClaims(ctx, s)
}

// searchClaims finds the claims to adopt. It goes by name, because a claim that a user has made for the set
// may have none of the set's labels.
//
// A StatefulSet of another API group can have the same name, and so the same claim names. Its retained claims
// have no owner to show that it still uses them, and adopting them would put them under this set's retention
// policy. So while such a set has pods, only the claims of this set's own ordinals are adopted.
func (r *reconciler) searchClaims(ctx context.Context, s *snapshot) error {
	claims := &corev1.PersistentVolumeClaimList{}
	if err := r.Live.List(ctx, claims, client.InNamespace(s.set.Namespace)); err != nil {
		return fmt.Errorf("list claims: %w", err)
	}
	found := slices.DeleteFunc(pointers(claims.Items),
		func(claim *corev1.PersistentVolumeClaim) bool { return !s.shouldAdoptClaim(claim) })
	if len(found) == 0 {
		return nil
	}

	pods := &metav1.PartialObjectMetadataList{}
	pods.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PodList"))
	err := r.Live.List(ctx, pods, client.InNamespace(s.set.Namespace), client.HasLabels{appsv1.StatefulSetPodNameLabel})
	if err != nil {
		return fmt.Errorf("list the pods of StatefulSets: %w", err)
	}
	ours, otherSetHasPods := map[int]bool{}, false
	for _, ordinal := range s.ordinals {
		ours[ordinal] = true
	}
	for _, pod := range pointers(pods.Items) {
		if ordinal, named := ordinalOf(pod.Name, s.set.Name); named {
			ours[ordinal] = metav1.IsControlledBy(pod, s.set)
			otherSetHasPods = otherSetHasPods || !ours[ordinal]
		}
	}
	s.claimsToAdopt = slices.DeleteFunc(found, func(claim *corev1.PersistentVolumeClaim) bool {
		ordinal, _ := ordinalOf(claim.Name, stem(claim.Name))
		return otherSetHasPods && !ours[ordinal]
	})
	return nil
}

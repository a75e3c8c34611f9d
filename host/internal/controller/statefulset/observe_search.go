package statefulset

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/expect"
	"tack.dev/tack/host/internal/ownership"
)

// search asks the API server for what another controller may have left behind,
// which lacks the label that the caches need.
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
	revisions, withheld := make([]*appsv1.ControllerRevision, len(list.Items)), map[string]bool{}
	for i := range list.Items {
		revisions[i] = &list.Items[i]
		withheld[revisions[i].Name] = !ownership.Claimable(revisions[i], s.set)
	}
	s.begun = slices.ContainsFunc(slices.Concat(expect.Objects(pods), expect.Objects(revisions)),
		func(o client.Object) bool { return metav1.IsControlledBy(o, s.set) })
	// The garbage collector orphans objects one by one. A pod that came without
	// its revision would look old, and be restarted.
	s.sortOut(slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
		return withheld[revisionOf(pod)] && !metav1.IsControlledBy(pod, s.set)
	}), revisions)
	if len(s.set.Spec.VolumeClaimTemplates) == 0 {
		return nil
	}
	return r.searchClaims(ctx, s)
}

// searchClaims finds the strays. A claim that a person has made for the set need
// have none of its labels.
//
// A retained claim has no owner to say that a namesake of another kind still uses
// it, and taking it would put it under this set's retention policy. So while
// there are such pods, the set takes only the claims of its other ordinals.
func (r *reconciler) searchClaims(ctx context.Context, s *snapshot) error {
	claims := &corev1.PersistentVolumeClaimList{}
	if err := r.Live.List(ctx, claims, client.InNamespace(s.set.Namespace)); err != nil {
		return fmt.Errorf("list claims: %w", err)
	}
	var strays []*corev1.PersistentVolumeClaim
	for i := range claims.Items {
		if s.isStray(&claims.Items[i]) {
			strays = append(strays, &claims.Items[i])
		}
	}
	if len(strays) == 0 {
		return nil
	}

	pods := &metav1.PartialObjectMetadataList{}
	pods.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PodList"))
	if err := r.Live.List(ctx, pods, client.InNamespace(s.set.Namespace), client.HasLabels{appsv1.StatefulSetPodNameLabel}); err != nil {
		return fmt.Errorf("list the pods of StatefulSets: %w", err)
	}
	ours, contested := map[int]bool{}, false
	for _, ordinal := range s.ordinals {
		ours[ordinal] = true
	}
	for i := range pods.Items {
		if ordinal, named := ordinalOf(pods.Items[i].Name, s.set.Name); named {
			ours[ordinal] = metav1.IsControlledBy(&pods.Items[i], s.set)
			contested = contested || !ours[ordinal]
		}
	}
	s.strays = slices.DeleteFunc(strays, func(claim *corev1.PersistentVolumeClaim) bool {
		ordinal, _ := ordinalOf(claim.Name, stem(claim.Name))
		return contested && !ours[ordinal]
	})
	return nil
}

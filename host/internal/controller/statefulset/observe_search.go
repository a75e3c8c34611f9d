package statefulset

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/controller/podset"
)

// SearchClaims finds the claims to adopt. It goes by name, because a claim that a user has made for the set
// may have none of the set's labels.
//
// A StatefulSet of another API group can have the same name, and so the same claim names. Its retained claims
// have no owner to show that it still uses them, and adopting them would put them under this set's retention
// policy. So while such a set has pods, only the claims of this set's own ordinals are adopted.
func (s *snapshot) SearchClaims(ctx context.Context, live client.Reader) ([]*corev1.PersistentVolumeClaim, error) {
	claims := &corev1.PersistentVolumeClaimList{}
	if err := live.List(ctx, claims, client.InNamespace(s.set.Namespace)); err != nil {
		return nil, fmt.Errorf("list claims: %w", err)
	}
	found := slices.DeleteFunc(podset.Pointers(claims.Items),
		func(claim *corev1.PersistentVolumeClaim) bool { return !s.shouldAdoptClaim(claim) })
	if len(found) == 0 {
		return nil, nil
	}

	pods := &metav1.PartialObjectMetadataList{}
	pods.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PodList"))
	err := live.List(ctx, pods, client.InNamespace(s.set.Namespace), client.HasLabels{appsv1.StatefulSetPodNameLabel})
	if err != nil {
		return nil, fmt.Errorf("list the pods of StatefulSets: %w", err)
	}
	ours, otherSetHasPods := map[int]bool{}, false
	for _, ordinal := range s.ordinals {
		ours[ordinal] = true
	}
	for _, pod := range podset.Pointers(pods.Items) {
		if ordinal, named := ordinalOf(pod.Name, s.set.Name); named {
			ours[ordinal] = metav1.IsControlledBy(pod, s.set)
			otherSetHasPods = otherSetHasPods || !ours[ordinal]
		}
	}
	return slices.DeleteFunc(found, func(claim *corev1.PersistentVolumeClaim) bool {
		ordinal, _ := ordinalOf(claim.Name, podset.Stem(claim.Name))
		return otherSetHasPods && !ours[ordinal]
	}), nil
}

package cloneset

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/pods"
)

// snapshot is everything that a plan may know. It implements podset.Particulars.
type snapshot struct {
	*podset.Snapshot
	set *v1alpha1.CloneSet
	policy
}

func newSnapshot(set *v1alpha1.CloneSet, undecodable error, now time.Time) *snapshot {
	s := &snapshot{set: set, Snapshot: &podset.Snapshot{
		Kind: kind, Now: now, Set: set, Observed: &set.Status.WorkloadStatus, Collisions: set.Status.CollisionCount,
		Invalid: undecodable,
	}}
	s.Particulars = s
	if s.Invalid == nil {
		s.Invalid = s.readPolicy()
	}
	return s
}

// IsMember accepts an orphan only if it comes from a CloneSet or a Deployment of the same name. A pod that
// merely has matching labels would be scaled away as soon as it was adopted.
func (s *snapshot) IsMember(pod *corev1.Pod) bool {
	if !s.Selector.Matches(labels.Set(pod.Labels)) {
		return false
	}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.UID == s.set.UID {
		return true
	}
	if id, ok := pod.Labels[v1alpha1.LabelInstanceID]; ok && pod.Name == podName(s.set, id) {
		return true
	}
	// A pod keeps the generateName that its ReplicaSet gave it, although Tack may have changed its hash since.
	return metav1.HasLabel(pod.ObjectMeta, appsv1.DefaultDeploymentUniqueLabelKey) &&
		podset.Stem(podset.Stem(pod.GenerateName)) == s.set.Name
}

func (s *snapshot) SampleName() string { return podName(s.set, "00000") }

func (s *snapshot) MayHaveOtherClaims() bool {
	return len(s.ClaimTemplates)+len(s.Claims) > 0
}

// NeedsNodes reports whether the set may be scaling down.
func (s *snapshot) NeedsNodes() bool {
	excess := podset.CountFunc(s.Pods, pods.IsActive) - s.replicas
	return excess > int(s.set.Status.SurgeReplicas) || (excess > 0 && s.Observed.ObservedGeneration != s.set.Generation)
}

// SearchClaims finds the orphans among the claims that have an instance ID, and a name that the set would give
// them. It leaves alone a claim that is labelled for another set, or whose pod the set does not own.
func (s *snapshot) SearchClaims(ctx context.Context, live client.Reader) ([]*corev1.PersistentVolumeClaim, error) {
	claims, err := ownership.List[*corev1.PersistentVolumeClaim](ctx, live, &corev1.PersistentVolumeClaimList{},
		s.set, client.HasLabels{v1alpha1.LabelInstanceID})
	if err != nil {
		return nil, err
	}
	var found []*corev1.PersistentVolumeClaim
	for _, claim := range claims {
		user, labelled := claim.Labels[labelSet]
		isOwned := labelled && ownership.IsManaged(claim) && metav1.IsControlledBy(claim, s.set)
		if isOwned || (labelled && user != s.set.Name) || claim.DeletionTimestamp != nil || !s.fromTemplate(claim) {
			continue
		}
		pod, name := &corev1.Pod{}, podName(s.set, claim.Labels[v1alpha1.LabelInstanceID])
		err := live.Get(ctx, client.ObjectKey{Namespace: s.set.Namespace, Name: name}, pod)
		switch {
		case client.IgnoreNotFound(err) != nil:
			return nil, fmt.Errorf("read pod %s: %w", name, err)
		case err != nil, metav1.IsControlledBy(pod, s.set):
			found = append(found, claim)
		}
	}
	return found, nil
}

// fromTemplate reports whether a claim is named after one of the spec's claim templates, the set and its ID.
func (s *snapshot) fromTemplate(claim *corev1.PersistentVolumeClaim) bool {
	pod := podName(s.set, claim.Labels[v1alpha1.LabelInstanceID])
	return slices.ContainsFunc(s.ClaimTemplates,
		func(template *corev1.PersistentVolumeClaim) bool {
			return podset.ClaimName(template, pod) == claim.Name
		})
}

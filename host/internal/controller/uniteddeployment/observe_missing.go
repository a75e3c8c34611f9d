package uniteddeployment

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/dryrun"
)

// A native StatefulSet that cannot create a pod says nothing in its status. So Tack finds
// the cause by a dry run of that pod.

// creationGrace is how long a pod may be missing before that dry run is made.
const creationGrace = 5 * time.Second

// missingPod is the pod that a native StatefulSet should create next.
type missingPod struct {
	// index counts from the first ordinal.
	index      int
	generation int64
	// Refusal's Retry is set even if it has no cause.
	dryrun.Refusal
}

// observeMissingPods finds out which native StatefulSets cannot create their next pod.
func (r *reconciler) observeMissingPods(ctx context.Context, s *snapshot, memory *memory) {
	s.missing = map[types.UID]missingPod{}
	for _, w := range s.workloads {
		set, ok := w.(statefulSet)
		if !ok || !set.lacksPod() {
			continue
		}
		missing, known := memory.missing[set.UID]
		if index := s.missingIndex(set); !known || missing.index != index || missing.generation != set.Generation {
			missing = missingPod{index: index, generation: set.Generation}
			// A cause that status shows must not vanish for a moment when the manager restarts.
			if !meta.IsStatusConditionTrue(s.ud.Status.Conditions, v1alpha1.ConditionSubsetFailure) {
				missing.Retry = s.now.Add(creationGrace)
			}
		}
		missing.Refusal = missing.Renew(s.now, func() error { return r.dryRunMissing(ctx, set, missing.index) })
		if missing.Retry.IsZero() {
			missing.Retry = s.now.Add(time.Minute)
		}
		s.missing[set.UID] = missing
	}
	memory.missing = s.missing
}

// lacksPod reports whether the set is short of a pod that it need not wait to create.
func (s statefulSet) lacksPod() bool {
	t := s.tally()
	return s.DeletionTimestamp == nil && t.replicas < s.size() &&
		(s.Spec.PodManagementPolicy == appsv1.ParallelPodManagement || t.available >= t.replicas)
}

// missingIndex returns the first index with no pod. If pods are not known, it takes those
// that exist to be the first ones.
func (s *snapshot) missingIndex(set statefulSet) int {
	if !s.podsKnown {
		return set.tally().replicas
	}
	var present []string
	for _, pod := range s.podsOf(set) {
		present = append(present, pod.Name)
	}
	slices.Sort(present)
	for index := 0; ; index++ {
		if _, found := slices.BinarySearch(present, fmt.Sprint(set.Name, "-", set.firstOrdinal()+index)); !found {
			return index
		}
	}
}

// dryRunMissing differs from dryrun.Create in that a full quota counts, as no pod is about
// to make room.
func (r *reconciler) dryRunMissing(ctx context.Context, set statefulSet, index int) error {
	pod, claims := samplePod(set, "", index)
	for _, claim := range claims {
		// A quota would refuse even a claim that exists.
		err := r.Live.Get(ctx, client.ObjectKeyFromObject(claim), &corev1.PersistentVolumeClaim{})
		if apierrors.IsNotFound(err) {
			err = client.IgnoreAlreadyExists(r.Client.Create(ctx, claim, client.DryRunAll))
		}
		if err != nil {
			return fmt.Errorf("claim %s cannot be created: %w", claim.Name, err)
		}
	}
	if err := client.IgnoreAlreadyExists(r.Client.Create(ctx, pod, client.DryRunAll)); err != nil {
		return fmt.Errorf("pod %s cannot be created: %w", pod.Name, err)
	}
	return nil
}

package uniteddeployment

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/dryrun"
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
	// Refusal.Retry is set even if the dry run has not failed.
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
		index := s.missingIndex(set)
		if !known || missing.index != index || missing.generation != set.Generation {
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

// lacksPod reports whether the set is missing a pod that it should be able to create now.
func (s statefulSet) lacksPod() bool {
	t := s.status()
	return s.DeletionTimestamp == nil && t.replicas < s.size() &&
		(s.Spec.PodManagementPolicy == appsv1.ParallelPodManagement || t.available >= t.replicas)
}

// missingIndex returns the first index with no pod. If the snapshot has no pods, it assumes that the
// existing pods have the lowest indexes.
func (s *snapshot) missingIndex(set statefulSet) int {
	if !s.podsKnown {
		return set.status().replicas
	}
	present := sets.New[string]()
	for _, pod := range s.podsOf(set) {
		present.Insert(pod.Name)
	}
	index := 0
	for present.Has(fmt.Sprint(set.Name, "-", set.firstOrdinal()+index)) {
		index++
	}
	return index
}

// dryRunMissing makes a dry run of a missing pod and its claims. Unlike dryrun.Create, it counts a full
// quota as a failure, because no pod is about to be deleted to make room.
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

package statefulset

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/dryrun"
	"tack.dev/tack/host/internal/status"
)

// needsRehearsal reports whether pods may be about to go for a spec that the API
// server has not been seen to accept.
func (s *snapshot) needsRehearsal() bool {
	if s.stored.NeedsDryRun(s.match) || status.IsInvalid(&s.set.Status.WorkloadStatus) {
		return true
	}
	// A claim template is no part of a revision, yet a pod that mounts it cannot do without.
	sameClaims := slices.EqualFunc(s.set.Status.VolumeClaims, s.set.Spec.VolumeClaimTemplates,
		func(c v1alpha1.VolumeClaimStatus, t corev1.PersistentVolumeClaim) bool {
			return c.VolumeClaimName == t.Name
		})
	return s.set.Status.ObservedGeneration != s.set.Generation &&
		(s.stored.Last.Phase != v1alpha1.RolloutComplete || !sameClaims)
}

// rehearse has the API server check a pod of the spec, and its claims, before any
// pod is given up for it.
func (r *reconciler) rehearse(ctx context.Context, s *snapshot, memory *memory, needed bool) {
	s.refusal = memory.specCheck.Renew(needed, s.set.Generation, s.now, func() error {
		return dryRunMember(ctx, r.Client, s)
	})
}

func dryRunMember(ctx context.Context, writer client.Writer, s *snapshot) error {
	ordinal := 0
	if len(s.ordinals) > 0 {
		ordinal = s.ordinals[0]
	}
	for i := range s.set.Spec.VolumeClaimTemplates {
		claim := s.newClaim(&s.set.Spec.VolumeClaimTemplates[i], podName(s.set, ordinal))
		if err := dryrun.Create(ctx, writer, "claim", claim); err != nil {
			return err
		}
	}
	return dryrun.Create(ctx, writer, "pod", s.newPod(ordinal, "dry-run", &s.set.Spec.Template))
}

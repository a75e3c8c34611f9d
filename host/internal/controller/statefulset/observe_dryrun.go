package statefulset

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/dryrun"
)

// needsSpecDryRun reports whether pods may be about to be updated to a spec that the API server has not yet
// accepted in a dry run.
func (s *snapshot) needsSpecDryRun() bool {
	if s.stored.NeedsDryRun(s.specRevision) || status.IsInvalid(&s.set.Status.WorkloadStatus) {
		return true
	}
	// Claim templates are not part of a revision, but removing one can make a pod that mounts it invalid.
	sameClaims := slices.EqualFunc(s.set.Status.VolumeClaims, s.set.Spec.VolumeClaimTemplates,
		func(c v1alpha1.VolumeClaimStatus, t corev1.PersistentVolumeClaim) bool {
			return c.VolumeClaimName == t.Name
		})
	return s.set.Status.ObservedGeneration != s.set.Generation &&
		(s.stored.Last.Phase != v1alpha1.RolloutComplete || !sameClaims)
}

// dryRunSpec has the API server check a pod of the spec and its claims, before any pod is deleted for that
// spec. The outcome is remembered, so most reconciles send no request.
func (r *reconciler) dryRunSpec(ctx context.Context, s *snapshot, memory *memory, needed bool) {
	s.specRefusal = memory.specCheck.Renew(needed, s.set.Generation, s.now, func() error {
		return dryRunMember(ctx, r.Client, s)
	})
}

// dryRunMember creates the claims and the pod of the lowest ordinal in a dry run.
func dryRunMember(ctx context.Context, writer client.Writer, s *snapshot) error {
	ordinal := 0
	if len(s.ordinals) > 0 {
		ordinal = s.ordinals[0]
	}
	for _, template := range s.claimTemplates {
		claim := s.newClaim(template, podName(s.set, ordinal))
		if err := dryrun.Create(ctx, writer, "claim", claim); err != nil {
			return err
		}
	}
	return dryrun.Create(ctx, writer, "pod", s.newPod(ordinal, "dry-run", &s.set.Spec.Template))
}

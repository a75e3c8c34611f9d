package podset

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/dryrun"
)

// dryRunSpec has the API server check a pod of the spec and its claims, before any pod is deleted for that
// spec. The outcome is remembered, so most reconciles send no request.
func (r *Reconciler) dryRunSpec(ctx context.Context, s *Snapshot, memory *memory, needed bool) {
	s.SpecRefusal = memory.specCheck.Renew(needed, s.Set.GetGeneration(), s.Now, func() error {
		return dryRunMember(ctx, r.Client, s)
	})
}

// needsSpecDryRun reports whether pods may be about to be updated to a spec that the API server has not yet
// accepted in a dry run.
func (s *Snapshot) needsSpecDryRun() bool {
	if s.Stored.NeedsDryRun(s.SpecRevision) || status.IsInvalid(s.Observed) {
		return true
	}
	// Claim templates are not part of a revision, but removing one can make a pod that mounts it invalid.
	return s.Observed.ObservedGeneration != s.Set.GetGeneration() &&
		(s.Stored.Last.Phase != v1alpha1.RolloutComplete || s.MayHaveOtherClaims())
}

// dryRunMember creates the claims and the pod of one member in a dry run.
func dryRunMember(ctx context.Context, writer client.Writer, s *Snapshot) error {
	name := s.SampleName()
	for _, template := range s.ClaimTemplates {
		if err := dryrun.Create(ctx, writer, "claim", s.NewClaim(template, name)); err != nil {
			return err
		}
	}
	return dryrun.Create(ctx, writer, "pod", s.NewPod(name, "dry-run", s.Template))
}

package extendeddaemonset

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/dryrun"
)

// rehearseSpec has the API server check a pod of a template that is new.
func (r *reconciler) rehearseSpec(ctx context.Context, s *snapshot, memory *memory) {
	last := s.stored.Last
	proven := last != nil && last.StableRevision == s.matchName() && !last.DryRunPending
	needed := s.stored.NeedsDryRun(s.matchName()) && !proven
	s.refusal = memory.specCheck.Renew(needed, s.eds.Generation, s.now, func() error {
		return s.dryRunSpec(ctx, r.Client)
	})
}

// dryRunNode stands for any node in a dry run.
const dryRunNode = "dry-run"

func (s *snapshot) dryRunSpec(ctx context.Context, writer client.Writer) error {
	set := s.draft()
	set.UID = s.eds.UID // An owner reference needs one.
	first := order{set: set, node: dryRunNode, variant: &variant{}}
	return dryrun.Create(ctx, writer, "pod", first.renderForDryRun())
}

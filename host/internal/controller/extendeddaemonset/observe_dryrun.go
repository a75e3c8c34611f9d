package extendeddaemonset

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/dryrun"
)

// checkSpec makes a dry run of a pod of the spec's template, unless the API server has accepted that template
// before.
func (s *snapshot) checkSpec(ctx context.Context, writer client.Writer, check *dryrun.SpecCheck) {
	last := s.stored.Last
	proven := last != nil && last.StableRevision == s.specSetName() && !last.DryRunPending
	needed := s.stored.NeedsDryRun(s.specSetName()) && !proven
	s.specRefusal = check.Renew(needed, s.eds.Generation, s.now, func() error { return s.dryRunSpec(ctx, writer) })
}

// dryRunNode stands for any node in a dry run.
const dryRunNode = "dry-run"

func (s *snapshot) dryRunSpec(ctx context.Context, writer client.Writer) error {
	set := s.renderReplicaSet()
	set.UID = s.eds.UID // The pod's owner reference needs a UID.
	return dryrun.Create(ctx, writer, "pod", newPod{set: set, node: dryRunNode}.renderForDryRun())
}

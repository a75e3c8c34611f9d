package uniteddeployment

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/expect"
	"tack.dev/tack/host/internal/podtemplate"
)

// refusalRetry is how often a dry run that the server refused is repeated. The
// cause may be an admission policy, and no watch tells when that changes.
const refusalRetry = time.Minute

// refusal is a workload that the API server would not accept.
type refusal struct {
	// condition is the one that the real write would have made False.
	condition string
	error
}

// rehearse has the API server check a new revision in every subset, and a new
// subset, before any is written. If it refuses, the spec is invalid.
func (r *reconciler) rehearse(ctx context.Context, s *snapshot) {
	if !s.specIsNew() || !s.handovers.Empty() {
		return
	}
	checked := !s.stored.NeedsDryRun(s.match)
	kind := stamp(&s.spec.Spec.Template).kind()
	for i := range s.ud.Spec.Topology.Subsets {
		subset := &s.ud.Spec.Topology.Subsets[i]
		if checked && s.subsetStatus(subset.Name) != nil {
			continue
		}
		condition, err := r.dryRunSubset(ctx, s, subset, kind)
		if podtemplate.IsRefusal(err) {
			s.invalid = refusal{condition, fmt.Errorf("the API server refuses the %s of subset %q: %w", kind, subset.Name, err)}
			return
		}
		// Any other error, such as a full quota, says nothing about the spec. The
		// real write will meet it too, and report it.
	}
}

func (r *reconciler) dryRunSubset(ctx context.Context, s *snapshot, subset *v1alpha1.Subset, kind string) (condition string, err error) {
	to, live := named{"dry-run", s.spec}, s.workloadOf(subset.Name, kind)
	if live == nil || live.kind() != kind {
		w, err := s.create(subset, to)
		if err == nil {
			err = r.Client.Create(ctx, w.object(), client.DryRunAll)
		}
		return v1alpha1.ConditionSubsetProvisioned, err
	}
	w, err := s.rewrite(live, subset, to, to.name, true)
	if err != nil {
		return "", err
	}
	patch, err := expect.Diff(live.object(), w.object())
	if err == nil {
		err = r.Client.Patch(ctx, w.object(), patch, client.DryRunAll)
	}
	return v1alpha1.ConditionSubsetUpdated, err
}

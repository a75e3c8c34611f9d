package uniteddeployment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/dryrun"
	"tack.dev/tack/host/internal/kube/expect"
)

// dryRunRevision names the spec's revision, which need not be stored yet, in a dry run.
const dryRunRevision = "dry-run"

// immutableFieldError is part of the API server's error for a change to an immutable field of a native StatefulSet.
// The error names only the fields that can change.
const immutableFieldError = "updates to statefulset spec for fields other than"

// dryRunSpec has the API server check the spec's workloads and pods before any pod is replaced. If the API
// server refuses them, the subsets continue with the last revision, so that they still scale. If a subset
// has no last revision, the spec is invalid.
func (r *reconciler) dryRunSpec(ctx context.Context, s *snapshot, memory *memory) error {
	if !s.ownershipChanges.Empty() {
		return nil
	}
	s.specRefusal = memory.specCheck.Renew(s.needsDryRun(), s.ud.Generation, s.now, func() error {
		return s.dryRunSubsets(ctx, r.Client)
	})
	if s.specRefusal.Invalid() == "" {
		return nil
	}
	var last namedRevision
	if s.stored.Last != nil {
		last = s.storedRevision(s.stored.Last.Revision)
	}
	// If a user has deleted a StatefulSet in order to change an immutable field, the set must not return
	// on the last revision.
	changesImmutable := strings.Contains(s.specRefusal.Cause, immutableFieldError)
	lacksTemplate := func(subset v1alpha1.Subset) bool {
		return s.isNew(subset.Name) || (changesImmutable && s.workloadOf(subset.Name, "") == nil)
	}
	if last.data == nil || len(s.workloads) == 0 || slices.ContainsFunc(s.ud.Spec.Topology.Subsets, lacksTemplate) {
		s.invalid = errors.New(s.specRefusal.Cause)
		return nil
	}
	s.superseded = s.stored.KeepsLastRollout(s.ud, s.specRefusal, s.specRevision)
	if !s.superseded {
		return nil
	}
	s.spec = last.data
	if err := s.compare(); err != nil {
		return err
	}
	return r.observePods(ctx, s)
}

// needsDryRun reports whether the spec asks for something that the API server has not
// been seen to accept.
func (s *snapshot) needsDryRun() bool {
	return s.stored.NeedsDryRun(s.specRevision) || status.IsInvalid(&s.ud.Status.WorkloadStatus) ||
		slices.ContainsFunc(s.emptySubsets(), s.isNew) ||
		(s.specIsNew() && s.stored.Last.Phase != v1alpha1.RolloutComplete)
}

func (s *snapshot) dryRunSubsets(ctx context.Context, writer client.Writer) error {
	for i := range s.ud.Spec.Topology.Subsets {
		subset := &s.ud.Spec.Topology.Subsets[i]
		if err := s.dryRunSubset(ctx, writer, subset); err != nil {
			return fmt.Errorf("subset %s: %w", subset.Name, err)
		}
	}
	return nil
}

func (s *snapshot) dryRunSubset(ctx context.Context, writer client.Writer, subset *v1alpha1.Subset) error {
	to := namedRevision{dryRunRevision, s.spec}
	next, err := s.create(subset, to)
	if err != nil {
		return err
	}
	live := s.workloadOf(subset.Name, next.kind())
	switch {
	case live == nil || live.kind() != next.kind():
		err = dryrun.Create(ctx, writer, next.kind(), next.clone().object())
	case !isWrittenFrom(live, subset, s.specRevision):
		next, err = s.rewrite(live, subset, to, to.name, true)
		if err == nil {
			err = dryRunUpdate(ctx, writer, live, next.clone())
		}
	default:
		next = live
	}
	// Check a pod only if running pods are at risk. A subset with no workload puts pods at risk too,
	// because it takes replicas from the other subsets.
	keepsPods := len(s.workloads) == 0 ||
		(live != nil && s.runs[live.GetUID()].spec && live.status().updated >= live.status().replicas)
	if err != nil || keepsPods {
		return err
	}
	pod, _ := samplePod(next, s.ud.UID, 0)
	return dryrun.Create(ctx, writer, "pod", pod)
}

func dryRunUpdate(ctx context.Context, writer client.Writer, live, next workload) error {
	patch, err := expect.Diff(live.object(), next.object())
	if err == nil {
		err = writer.Patch(ctx, next.object(), patch, client.DryRunAll)
	}
	if err == nil || controller.IsStale(err) {
		return nil
	}
	_, isNativeSet := live.(statefulSet)
	if isNativeSet && apierrors.IsInvalid(err) && strings.Contains(err.Error(), immutableFieldError) {
		return fmt.Errorf("the volumeClaimTemplates, serviceName and podManagementPolicy of StatefulSet %s cannot "+
			"change. Undo the change, or delete every subset's StatefulSet with --cascade=orphan: %w",
			live.GetName(), err)
	}
	return fmt.Errorf("a dry run of its %s fails: %w", next.kind(), err)
}

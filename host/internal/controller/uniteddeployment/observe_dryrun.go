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
	"tack.dev/tack/host/internal/dryrun"
	"tack.dev/tack/host/internal/expect"
	"tack.dev/tack/host/internal/status"
)

// dryRunRevision names the spec's revision, which need not be stored yet, in a dry run.
const dryRunRevision = "dry-run"

// frozenSpec is in the API server's refusal to change most fields of a native StatefulSet.
// It names only the fields that can change.
const frozenSpec = "updates to statefulset spec for fields other than"

// dryRunSpec has the API server check the spec's workloads and pods before a pod is given
// up for them. If it refuses, the subsets carry on with the last revision, so that they
// still scale. If they have none to carry on with, the spec is invalid.
func (r *reconciler) dryRunSpec(ctx context.Context, s *snapshot, memory *memory) error {
	if !s.handovers.Empty() {
		return nil
	}
	s.refusal = memory.specCheck.Renew(s.needsDryRun(), s.ud.Generation, s.now, func() error {
		return s.dryRunSubsets(ctx, r.Client)
	})
	if s.refusal.Invalid() == "" {
		return nil
	}
	var last named
	if s.stored.Last != nil {
		last = named{s.stored.Last.Revision, storedContent(s.history, s.stored.Last.Revision)}
	}
	// A StatefulSet that was deleted to make way for the spec's must not return as it was.
	makesWay := strings.Contains(s.refusal.Cause, frozenSpec)
	lacksTemplate := func(subset v1alpha1.Subset) bool {
		return s.isNew(subset) || (makesWay && s.workloadOf(subset.Name, "") == nil)
	}
	if last.content == nil || len(s.workloads) == 0 || slices.ContainsFunc(s.ud.Spec.Topology.Subsets, lacksTemplate) {
		s.invalid = errors.New(s.refusal.Cause)
		return nil
	}
	if s.superseded = s.stored.CarriesOn(s.ud, s.refusal, s.match); !s.superseded {
		return nil
	}
	s.spec = last.content
	if err := s.compare(r.Templates.For(ctx, client.ObjectKeyFromObject(s.ud))); err != nil {
		return err
	}
	return r.observePods(ctx, s)
}

// needsDryRun reports whether the spec asks for something that the API server has not
// been seen to accept.
func (s *snapshot) needsDryRun() bool {
	return s.stored.NeedsDryRun(s.match) || status.IsInvalid(&s.ud.Status.WorkloadStatus) ||
		slices.ContainsFunc(s.ud.Spec.Topology.Subsets, s.isNew) ||
		(s.specIsNew() && s.stored.Last.Phase != v1alpha1.RolloutComplete)
}

// isNew reports whether no pass has dealt with a subset yet.
func (s *snapshot) isNew(subset v1alpha1.Subset) bool {
	return s.subsetStatus(subset.Name) == nil && s.workloadOf(subset.Name, "") == nil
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
	to := named{dryRunRevision, s.spec}
	next, err := s.create(subset, to)
	if err != nil {
		return err
	}
	live := s.workloadOf(subset.Name, next.kind())
	switch {
	case live == nil || live.kind() != next.kind():
		err = dryrun.Create(ctx, writer, next.kind(), next.clone().object())
	case !stamped(live, subset, s.match):
		if next, err = s.rewrite(live, subset, to, to.name, true); err == nil {
			err = dryRunUpdate(ctx, writer, live, next.clone())
		}
	default:
		next = live
	}
	// A subset with no workload can cost pods too, as it takes replicas from the others.
	keepsPods := len(s.workloads) == 0 ||
		(live != nil && s.runs[live.GetUID()].spec && live.tally().updated >= live.tally().replicas)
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
	if set, ok := live.(statefulSet); ok && apierrors.IsInvalid(err) && strings.Contains(err.Error(), frozenSpec) {
		return fmt.Errorf("the volumeClaimTemplates, serviceName and podManagementPolicy of StatefulSet %s cannot "+
			"change. Take the change back, or delete every subset's with --cascade=orphan: %w", set.Name, err)
	}
	return fmt.Errorf("a dry run of its %s fails: %w", next.kind(), err)
}

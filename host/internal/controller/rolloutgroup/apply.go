package rolloutgroup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
)

// apply makes the writes of a plan. It returns the errors of those that fail, and the next reconcile shows
// them in status. It may bring the plan's requeue time forward.
func (r *reconciler) apply(ctx context.Context, s *snapshot, a *actions) error {
	writer, reporter := r.Writer(s.group), controller.NewReporter(r.Base, s.group, &s.group.Status)
	a.requeue.Set(s.budgets.Requeue())
	if err := a.ownershipChanges.Apply(ctx, writer, r.Live, s.group, ownKind); err != nil {
		return reporter.ReportError(ctx, err, s.now)
	}
	if a.revision.Wanted != nil {
		if err := r.confirmSets(ctx, s); err != nil {
			return reporter.ReportError(ctx, err, s.now)
		}
	}
	proceed, err := reporter.StoreRevision(ctx, ownKind, a.revision, s.stored,
		func(s *v1alpha1.RolloutGroupStatus) *int32 { return &s.CollisionCount })
	if !proceed {
		return reporter.ReportError(ctx, err, s.now)
	}
	if err := reporter.StorePaced(ctx, a.status, a.events, onlyProgress, s.now, &a.requeue); err != nil {
		return err
	}

	err = errors.Join(
		s.budgets.Prepare(ctx, a.status.Rollout),
		r.take(ctx, s, a.takes),
		s.budgets.Finish(ctx, reporter.SetFinalizer),
	)
	if a.performs {
		err = errors.Join(err, r.Perform(ctx, controller.Performance{
			Workload: s.group, Rollout: reporter.Stored().Rollout, Pods: s.pods, SetFinalizer: reporter.SetFinalizer,
		}, &a.requeue))
	}
	r.WriteFailures(s.group).Update.Record(err, s.now)
	return errors.Join(err, controller.InParallel(ctx, a.expired, func(old *appsv1.ControllerRevision) error {
		return controller.Describe("delete revision", old, writer.Delete(ctx, old))
	}))
}

// take deletes or evicts old pods, unless the group or a set has been edited since the plan read it.
func (r *reconciler) take(ctx context.Context, s *snapshot, old []*corev1.Pod) error {
	if len(old) == 0 {
		return nil
	}
	if err := errors.Join(r.Confirm(ctx, s.group, ownKind), r.confirmSets(ctx, s)); err != nil {
		return err
	}
	return controller.InParallel(ctx, old, func(pod *corev1.Pod) error {
		return controller.Describe("take pod", pod, s.budgets.Take(ctx, r.Writer(s.group), pod))
	})
}

// confirmSets checks with the API server that the group still has the same sets, with the same specs. A pod
// comes back on whatever template its set has by then, whether or not the judges have seen that template.
func (r *reconciler) confirmSets(ctx context.Context, s *snapshot) error {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(setKind.GroupVersion().WithKind(setKind.Kind + "List"))
	err := r.Live.List(ctx, list, client.InNamespace(s.group.Namespace),
		client.MatchingLabelsSelector{Selector: s.selector})
	if err != nil {
		return fmt.Errorf("list the StatefulSets: %w", err)
	}
	live := slices.DeleteFunc(list.Items, func(o metav1.PartialObjectMetadata) bool {
		return o.DeletionTimestamp != nil
	})
	changed := func(set *statefulSet) bool {
		return !slices.ContainsFunc(live, func(o metav1.PartialObjectMetadata) bool {
			return o.UID == set.UID && o.Generation == set.Generation
		})
	}
	if len(live) != len(s.sets) || slices.ContainsFunc(s.sets, changed) {
		return apierrors.NewConflict(appsv1.Resource("statefulsets"), s.group.Name,
			errors.New("the sets have been edited"))
	}
	return nil
}

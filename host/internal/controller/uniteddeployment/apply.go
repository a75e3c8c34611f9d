package uniteddeployment

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/ownership"
)

// applier makes the writes of one plan.
type applier struct {
	*reconciler
	s      *snapshot
	writer *expect.Writer
}

// apply makes the writes of a plan. It returns the errors of those that fail, and the next reconcile shows
// them in status. It may bring the plan's requeue time forward.
func (r *reconciler) apply(ctx context.Context, s *snapshot, a *actions) error {
	w := &applier{reconciler: r, s: s, writer: r.Writer(s.ud)}
	reporter := controller.NewReporter(r.Base, s.ud, &s.ud.Status)
	if err := a.ownershipChanges.Apply(ctx, w.writer, r.Live, s.ud, ownKind); err != nil {
		return reporter.ReportError(ctx, err, s.now, v1alpha1.ConditionSubsetProvisioned)
	}
	proceed, err := reporter.StoreRevision(ctx, ownKind, a.revision, s.stored,
		func(s *v1alpha1.UnitedDeploymentStatus) *int32 { return &s.CollisionCount })
	if !proceed {
		return reporter.ReportError(ctx, err, s.now, v1alpha1.ConditionSubsetProvisioned)
	}
	if err := reporter.StorePaced(ctx, a.status, a.events, onlyProgress, s.now, &a.requeue); err != nil {
		return err
	}

	var finalizerErr error
	if a.togglesFinalizer {
		finalizerErr = reporter.SetFinalizer(ctx, v1alpha1.FinalizerClaimRetention, !controller.RetainsClaims(s.ud))
	}
	provisionErr := errors.Join(
		finalizerErr,
		controller.SlowStart(ctx, a.creates, func(next workload) error { return w.create(ctx, next) }),
		controller.InParallel(ctx, a.deletes, func(old client.Object) error { return w.deleteWorkload(ctx, old) }),
		controller.InParallel(ctx, a.orphanings, func(old client.Object) error {
			return w.remove(ctx, old, client.PropagationPolicy(metav1.DeletePropagationOrphan))
		}),
	)
	updateErr := errors.Join(
		controller.InParallel(ctx, a.updates, func(c change) error {
			if err := w.orphanClaims(ctx, c.from); err != nil {
				return err
			}
			return controller.Describe("update", c.from, client.IgnoreNotFound(w.writer.Patch(ctx, c.from, c.to)))
		}),
		controller.InParallel(ctx, a.stuckPods, func(pod *corev1.Pod) error { return w.remove(ctx, pod) }),
	)
	failures := r.WriteFailures(s.ud)
	failures.Create.Record(provisionErr, s.now)
	failures.Update.Record(updateErr, s.now)
	trimErr := controller.InParallel(ctx, a.expired, func(old *appsv1.ControllerRevision) error {
		return w.remove(ctx, old)
	})
	return errors.Join(provisionErr, updateErr, trimErr)
}

// create creates a workload. If an unrelated object has the usual name, the workload gets a generated name.
func (w *applier) create(ctx context.Context, next workload) error {
	createErr := controller.Describe("create", next, w.writer.Create(ctx, next.object()))
	if !apierrors.IsAlreadyExists(createErr) {
		return createErr
	}
	existing := &metav1.PartialObjectMetadata{}
	existing.SetGroupVersionKind(next.groupVersionKind())
	switch err := w.Live.Get(ctx, client.ObjectKeyFromObject(next.object()), existing); {
	case err != nil:
		return controller.Describe("create", next, err)
	case !w.willBeAdoptedOrDeleted(existing, subsetOf(next)):
		renamed := next.clone()
		renamed.SetName("")
		return controller.Describe("create", next, w.writer.Create(ctx, renamed.object()))
	case !ownership.Claimable(existing, w.s.ud) || existing.DeletionTimestamp != nil:
		return fmt.Errorf("subset %s gets a workload once the earlier %s", subsetOf(next), describeDeletion(existing))
	}
	// The existing workload is adopted as soon as the cache shows it.
	return createErr
}

// willBeAdoptedOrDeleted reports whether an object that has a workload's name is about to become the subset's workload,
// or to disappear.
func (w *applier) willBeAdoptedOrDeleted(existing metav1.Object, subset string) bool {
	ud := w.s.ud
	if ownership.Claimable(existing, ud) {
		return existing.GetDeletionTimestamp() != nil ||
			(subsetOf(existing) == subset && w.s.selector.Matches(labels.Set(existing.GetLabels())))
	}
	// The garbage collector has yet to delete or orphan the workloads of an earlier UnitedDeployment with
	// this name.
	owner := metav1.GetControllerOfNoCopy(existing)
	return owner.APIVersion == ownKind.GroupVersion().String() && owner.Kind == ownKind.Kind && owner.Name == ud.Name
}

func (w *applier) remove(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	return controller.Describe("delete", object, w.writer.Delete(ctx, object, options...))
}

package uniteddeployment

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/expect"
	"tack.dev/tack/host/internal/ownership"
	"tack.dev/tack/host/internal/revision"
	"tack.dev/tack/host/internal/status"
)

// applier makes the writes of one plan.
type applier struct {
	*reconciler
	s        *snapshot
	writer   *expect.Writer
	reporter *controller.Reporter[v1alpha1.UnitedDeploymentStatus]
}

// apply carries a plan out. What fails is returned and also shown in status.
// It may set the plan's alarm.
func (r *reconciler) apply(ctx context.Context, s *snapshot, a *actions) error {
	w := &applier{reconciler: r, s: s, writer: r.Writer(s.ud), reporter: controller.NewReporter(r.Base, s.ud, &s.ud.Status)}

	if err := a.handovers.Apply(ctx, w.writer, r.Live, s.ud, ownKind); err != nil {
		return w.reportFailures(ctx, a, err, nil)
	}
	switch err := r.StoreRevision(ctx, s.ud, ownKind, a.revision, s.stored); {
	case errors.Is(err, revision.ErrNameTaken):
		next := s.ud.Status.DeepCopy()
		next.CollisionCount = a.revision.Collisions + 1
		return w.reporter.Store(ctx, next)
	case err != nil:
		return w.reportFailures(ctx, a, err, nil)
	}
	if err := w.reporter.StorePaced(ctx, a.status, a.events, onlyProgress, s.now, &a.alarm); err != nil {
		return err
	}

	var toggling error
	if a.togglesFinalizer {
		toggling = w.reporter.SetFinalizer(ctx, v1alpha1.FinalizerClaimRetention, !controller.RetainsClaims(s.ud))
	}
	provisioning := errors.Join(
		toggling,
		controller.SlowStart(ctx, a.creates, func(next workload) error { return w.create(ctx, next) }),
		controller.InParallel(ctx, a.deletes, func(old client.Object) error { return w.retire(ctx, old) }),
		controller.InParallel(ctx, a.orphanings, func(old client.Object) error {
			return w.remove(ctx, old, client.PropagationPolicy(metav1.DeletePropagationOrphan))
		}),
	)
	updating := errors.Join(
		controller.InParallel(ctx, a.updates, func(c change) error {
			if err := w.freeClaims(ctx, c.from); err != nil {
				return err
			}
			return controller.Describe("update", c.from, client.IgnoreNotFound(w.writer.Patch(ctx, c.from, c.to)))
		}),
		controller.InParallel(ctx, a.obstacles, func(pod *corev1.Pod) error { return w.remove(ctx, pod) }),
	)
	trimming := controller.InParallel(ctx, a.expired, func(old *appsv1.ControllerRevision) error { return w.remove(ctx, old) })
	return errors.Join(w.reportFailures(ctx, a, provisioning, updating), trimming)
}

// reportFailures puts failed writes into the stored status and returns them.
func (w *applier) reportFailures(ctx context.Context, a *actions, provisioning, updating error) error {
	stored := w.reporter.Stored()
	next, health := stored.DeepCopy(), a.health
	edit := status.Edit(&next.WorkloadStatus, next.ObservedGeneration, w.s.now)
	failures := []error{provisioning, updating}
	for i, err := range failures {
		if message := controller.Summarize(err); message != "" && ctx.Err() == nil {
			edit.Set(writeConditions[i], false, v1alpha1.ReasonError, message)
		}
	}
	if equality.Semantic.DeepEqual(stored, next) {
		return errors.Join(failures...)
	}
	health.Failure = failingWrite(next)
	edit.Summarize(health)
	events := status.Changes(&stored.WorkloadStatus, &next.WorkloadStatus)
	return errors.Join(provisioning, updating, w.reporter.Store(ctx, next, events...))
}

// create makes a workload, under another name if a stranger has the usual one.
func (w *applier) create(ctx context.Context, next workload) error {
	err := w.writer.Create(ctx, next.object())
	if apierrors.IsAlreadyExists(err) {
		holder, err := w.holderOf(ctx, next)
		if err != nil {
			return controller.Describe("create", next.object(), err)
		}
		if !w.willYield(holder, subsetOf(next)) {
			renamed := next.clone()
			renamed.SetName("")
			return controller.Describe("create", next.object(), w.writer.Create(ctx, renamed.object()))
		}
		// Any other holder is about to be adopted, which is only a matter of caches.
		if !ownership.Claimable(holder, w.s.ud) || holder.GetDeletionTimestamp() != nil {
			return fmt.Errorf("subset %s gets a workload once the earlier %s", subsetOf(next), describeDeletion(holder))
		}
	}
	return controller.Describe("create", next.object(), err)
}

// holderOf reads the metadata of the object that has a workload's name.
func (w *applier) holderOf(ctx context.Context, next workload) (metav1.Object, error) {
	kind, err := w.Client.GroupVersionKindFor(next.object())
	if err != nil {
		return nil, err
	}
	holder := &metav1.PartialObjectMetadata{}
	holder.SetGroupVersionKind(kind)
	return holder, w.Live.Get(ctx, client.ObjectKeyFromObject(next.object()), holder)
}

// willYield reports whether the holder of a name is about to be the subset's
// workload or to vanish.
func (w *applier) willYield(holder metav1.Object, subset string) bool {
	ud := w.s.ud
	if ownership.Claimable(holder, ud) {
		return holder.GetDeletionTimestamp() != nil ||
			(subsetOf(holder) == subset && w.s.selector.Matches(labels.Set(holder.GetLabels())))
	}
	// The garbage collector has yet to deal with an earlier namesake's workloads.
	owner := metav1.GetControllerOfNoCopy(holder)
	return owner.APIVersion == ownKind.GroupVersion().String() && owner.Kind == ownKind.Kind && owner.Name == ud.Name
}

func (w *applier) remove(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	return controller.Describe("delete", object, w.writer.Delete(ctx, object, options...))
}

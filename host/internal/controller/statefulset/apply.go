package statefulset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/apierror"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/ownership"
)

// applier makes the writes of one plan.
type applier struct {
	*reconciler
	s      *snapshot
	memory *memory
	writer *expect.Writer
	// serverLock guards the admission server, in which parallel writes record their failures.
	serverLock sync.Mutex
}

// apply makes the writes of a plan. It returns the errors of those that fail, and the next reconcile shows
// them in status. It may bring the plan's requeue time forward.
func (r *reconciler) apply(ctx context.Context, s *snapshot, a *actions, memory *memory) error {
	w := &applier{reconciler: r, s: s, memory: memory, writer: r.Writer(s.set)}
	reporter := controller.NewReporter(r.Base, s.set, &s.set.Status)
	write := func(writes memberWrites) error { return w.write(ctx, writes) }
	// If the API server refuses a write that all others depend on, no pod may be left out of service.
	abandonPlan := func(err error) error {
		if !apierror.IsRefusal(err) {
			return err
		}
		return errors.Join(err, controller.InParallel(ctx, s.reopenGates(), write))
	}
	if err := a.ownershipChanges.Apply(ctx, w.writer, r.Live, s.set, ownKind); err != nil {
		return abandonPlan(reporter.ReportError(ctx, err, s.now))
	}
	for _, choice := range a.restored {
		if err := choice.Apply(ctx, w.writer, r.Live); err != nil {
			// The revision may exist after all, without the label that the cache needs.
			memory.search.Store(true)
			return abandonPlan(reporter.ReportError(ctx, err, s.now))
		}
	}
	proceed, err := reporter.StoreRevision(ctx, ownKind, a.revision, s.stored,
		func(s *v1alpha1.StatefulSetStatus) *int32 { return &s.CollisionCount })
	if !proceed {
		return abandonPlan(reporter.ReportError(ctx, err, s.now))
	}
	if err := reporter.StorePaced(ctx, a.status, a.events, onlyProgress, s.now, &a.requeue); err != nil {
		return abandonPlan(err)
	}

	for _, pod := range a.undrained {
		status.EmitAbout(r.Events, s.set, pod, status.Event{
			Warning: true, Reason: "NoReadinessGate",
			Message: "Pod " + pod.Name + " is updated with no grace period because it has no readiness gate. " +
				"The pod that next replaces it will have one.",
		})
	}
	var finalizerErr error
	if a.togglesFinalizer {
		finalizerErr = reporter.SetFinalizer(ctx, v1alpha1.FinalizerClaimRetention, s.needsFinalizer())
	}
	createErr := controller.SlowStart(ctx, a.creates, write)
	updateErr := errors.Join(finalizerErr, controller.SlowStart(ctx, a.removals, write), w.update(ctx, a, reporter))
	failures := r.WriteFailures(s.set)
	failures.Create.Record(createErr, s.now)
	failures.Update.Record(updateErr, s.now)
	trimErr := controller.InParallel(ctx, a.expired, func(old *appsv1.ControllerRevision) error {
		return controller.Describe("delete revision", old, w.writer.Delete(ctx, old))
	})
	return errors.Join(createErr, updateErr, trimErr)
}

// update makes the plan's updates, with their actions and the writes of PodDisruptionBudgets.
func (w *applier) update(
	ctx context.Context, a *actions, reporter *controller.Reporter[v1alpha1.StatefulSetStatus],
) error {
	budgets := w.s.budgets
	if budgets == nil {
		return controller.InParallel(ctx, a.updates, func(m memberWrites) error { return w.write(ctx, m) })
	}
	return errors.Join(
		budgets.Prepare(ctx, a.status.Rollout),
		controller.InParallel(ctx, a.updates, func(m memberWrites) error {
			if m.from != nil && !budgets.Reserved(m.from) {
				return nil
			}
			return w.write(ctx, m)
		}),
		budgets.Finish(ctx, reporter.SetFinalizer),
		w.Perform(ctx, controller.Performance{
			Workload: w.s.set, Rollout: reporter.Stored().Rollout, Pods: w.s.pods, SetFinalizer: reporter.SetFinalizer,
		}, &a.requeue),
	)
}

// write makes the writes for one member.
func (w *applier) write(ctx context.Context, m memberWrites) error {
	for _, claim := range m.newClaims {
		err := w.createClaim(ctx, claim)
		if apierrors.IsAlreadyExists(err) && m.from == nil {
			// The claim cannot be adopted while another owner has the pod's name, so that conflict is the
			// cause to report.
			if conflict := client.IgnoreNotFound(w.checkNameConflict(ctx, m.to)); conflict != nil {
				return controller.Describe("create pod", m.to, conflict)
			}
		}
		if err != nil {
			return controller.Describe("create claim", claim, err)
		}
	}
	for _, c := range m.claims {
		// The cached set may be stale: its policy may have changed to Retain, or it may have been scaled up
		// again.
		if c.discards() {
			if err := w.Confirm(ctx, w.s.set, ownKind); err != nil {
				return err
			}
		}
		if err := w.writer.PatchUnchanged(ctx, c.from, c.to); err != nil {
			return controller.Describe("update claim", c.from, err)
		}
	}
	switch {
	case m.from == m.to:
		return nil
	case m.from == nil:
		return controller.Describe("create pod", m.to, w.createPod(ctx, m.to))
	case m.to == nil:
		return controller.Describe("delete pod", m.from, w.s.budgets.Take(ctx, w.writer, m.from))
	}
	err := writePod(ctx, w.writer, m.from, m.to)
	if expect.IsGone(err) {
		return nil
	}
	if m.dryRunKey != "" && controller.Summarize(err) != "" {
		w.serverLock.Lock()
		defer w.serverLock.Unlock()
		w.s.server.RecordFailure(m.dryRunKey, err)
	}
	return controller.Describe("update pod", m.from, err)
}

// createClaim fails if the claim exists already. The next reconcile then finds the claim, and decides whether
// a new pod may use it.
func (w *applier) createClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	createErr := w.writer.Create(ctx, claim)
	if !apierrors.IsAlreadyExists(createErr) {
		return createErr
	}
	existing := &corev1.PersistentVolumeClaim{}
	if err := w.Live.Get(ctx, client.ObjectKeyFromObject(claim), existing); err != nil {
		return err
	}
	if user, ok := existing.Labels[labelSet]; ok && user != w.s.set.Name {
		return fmt.Errorf("its label %s says that StatefulSet %q uses it; remove the label if that is no longer so",
			labelSet, user)
	}
	w.memory.search.Store(true)
	return createErr
}

// createPod creates a pod. Names are unique, so success also proves that the previous pod is gone.
func (w *applier) createPod(ctx context.Context, pod *corev1.Pod) error {
	createErr := w.writer.Create(ctx, pod)
	if !apierrors.IsAlreadyExists(createErr) {
		return createErr
	}
	return cmp.Or(w.checkNameConflict(ctx, pod), createErr)
}

// checkNameConflict returns an error that explains why an existing pod of the same name is in the way. It
// returns nil if that pod is terminating or can be adopted.
func (w *applier) checkNameConflict(ctx context.Context, pod *corev1.Pod) error {
	existing := &corev1.Pod{}
	switch err := w.Live.Get(ctx, client.ObjectKeyFromObject(pod), existing); {
	case err != nil:
		return err
	case existing.DeletionTimestamp != nil:
	case !ownership.Claimable(existing, w.s.set):
		owner := metav1.GetControllerOfNoCopy(existing)
		return fmt.Errorf("%s %s of %s has a pod of that name; "+
			"delete it with --cascade=orphan to hand its pods over",
			owner.Kind, owner.Name, owner.APIVersion)
	case !w.s.isMember(existing):
		return errors.New("a pod of that name does not match the selector; restore its labels or delete it")
	default:
		w.memory.search.Store(true)
	}
	return nil
}

package podset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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
	"tack.dev/tack/host/internal/kube/readiness"
)

// applier makes the writes of one plan.
type applier struct {
	*Reconciler
	s      *Snapshot
	memory *memory
	writer *expect.Writer
	// serverLock guards the admission server, in which parallel writes record their failures.
	serverLock sync.Mutex
}

// apply makes the writes of a plan, whose whole status is next. It returns the errors of those that fail, and the
// next reconcile shows them in status. It may bring the plan's requeue time forward.
func (steps *Steps[S]) apply(ctx context.Context, r *Reconciler, a *Actions, next *S, memory *memory) error {
	s := steps.Snapshot
	w := &applier{Reconciler: r, s: s, memory: memory, writer: r.Writer(s.Set)}
	reporter := controller.NewReporter(r.Base, s.Set, steps.Stored)
	write := func(writes MemberWrites) error { return w.write(ctx, writes) }
	// If the API server refuses a write that all others depend on, no pod may be left out of service.
	abandonPlan := func(err error) error {
		if !apierror.IsRefusal(err) {
			return err
		}
		return errors.Join(err, controller.InParallel(ctx, s.reopenGates(), write))
	}
	if err := a.adoptions.Apply(ctx, w.writer, r.Live, s.Set, s.Kind.GroupVersionKind); err != nil {
		return abandonPlan(reporter.ReportError(ctx, err, s.Now))
	}
	for _, choice := range a.restored {
		if err := choice.Apply(ctx, w.writer, r.Live); err != nil {
			// The revision may exist after all, without the label that the cache needs.
			memory.search.Store(true)
			return abandonPlan(reporter.ReportError(ctx, err, s.Now))
		}
	}
	proceed, err := reporter.StoreRevision(ctx, s.Kind.GroupVersionKind, a.Revision, s.Stored, steps.Collisions)
	if !proceed {
		return abandonPlan(reporter.ReportError(ctx, err, s.Now))
	}
	if err := reporter.StorePaced(ctx, next, a.Events, steps.OnlyProgress, s.Now, &a.Requeue); err != nil {
		return abandonPlan(err)
	}

	for _, pod := range a.undrained {
		status.EmitAbout(r.Events, s.Set, pod, status.Event{
			Warning: true, Reason: "NoReadinessGate",
			Message: "Pod " + pod.Name + " is not made unready first, because it has no readiness gate. " +
				"The pod that next replaces it will have one.",
		})
	}
	var finalizerErr error
	if name := a.TogglesFinalizer; name != "" {
		finalizerErr = reporter.SetFinalizer(ctx, name, !slices.Contains(s.Set.GetFinalizers(), name))
	}
	createAll := controller.SlowStart[MemberWrites]
	if !slices.ContainsFunc(a.Creates, func(m MemberWrites) bool { return !m.expectsSuccess }) {
		createAll = controller.InParallel
	}
	createErr := createAll(ctx, a.Creates, write)
	updateErr := errors.Join(finalizerErr, controller.SlowStart(ctx, a.Removals, write),
		w.update(ctx, a, steps.Shared(reporter.Stored()).Rollout, reporter.SetFinalizer))
	failures := r.WriteFailures(s.Set)
	failures.Create.Record(createErr, s.Now)
	failures.Update.Record(updateErr, s.Now)
	trimErr := controller.InParallel(ctx, a.expired, func(old *appsv1.ControllerRevision) error {
		return controller.Describe("delete revision", old, w.writer.Delete(ctx, old))
	})
	return errors.Join(createErr, updateErr, trimErr)
}

// update makes the plan's updates, with their actions and the writes of PodDisruptionBudgets.
func (w *applier) update(
	ctx context.Context, a *Actions, stored *v1alpha1.Rollout,
	setFinalizer func(ctx context.Context, name string, present bool) error,
) error {
	budgets := w.s.Budgets
	if budgets == nil {
		return controller.InParallel(ctx, a.Updates, func(m MemberWrites) error { return w.write(ctx, m) })
	}
	return errors.Join(
		budgets.Prepare(ctx, a.Status.Rollout),
		controller.InParallel(ctx, a.Updates, func(m MemberWrites) error {
			if m.From != nil && !budgets.Reserved(m.From) {
				return nil
			}
			return w.write(ctx, m)
		}),
		budgets.Finish(ctx, setFinalizer),
		w.Perform(ctx, controller.Performance{
			Workload: w.s.Set, Rollout: stored, Pods: w.s.Pods, SetFinalizer: setFinalizer,
		}, &a.Requeue),
	)
}

// write makes the writes for one member.
func (w *applier) write(ctx context.Context, m MemberWrites) error {
	for _, claim := range m.NewClaims {
		err := w.createClaim(ctx, claim)
		if apierrors.IsAlreadyExists(err) && m.From == nil {
			// The claim cannot be adopted while another owner has the pod's name, so that conflict is the
			// cause to report.
			if conflict := client.IgnoreNotFound(w.checkNameConflict(ctx, m.To)); conflict != nil {
				return controller.Describe("create pod", m.To, conflict)
			}
		}
		if err != nil {
			return controller.Describe("create claim", claim, err)
		}
	}
	for _, c := range m.Claims {
		// The cached set may be stale: its policy may have changed to Retain, or it may have been scaled up
		// again.
		if c.discards() {
			if err := w.Confirm(ctx, w.s.Set, w.s.Kind.GroupVersionKind); err != nil {
				return err
			}
		}
		if c.To == nil {
			if err := w.writer.Delete(ctx, c.From); err != nil {
				return controller.Describe("delete claim", c.From, err)
			}
		} else if err := w.writer.PatchUnchanged(ctx, c.From, c.To); err != nil {
			return controller.Describe("update claim", c.From, err)
		}
	}
	switch {
	case m.From == m.To:
		return nil
	case m.From == nil:
		return w.createPod(ctx, m.To, m.LateClaims)
	case m.To == nil:
		return controller.Describe("delete pod", m.From, w.s.Budgets.Take(ctx, w.writer, m.From))
	}
	err := writePod(ctx, w.writer, m.From, m.To)
	if expect.IsGone(err) {
		return nil
	}
	if m.dryRunKey != "" && controller.Summarize(err) != "" {
		w.serverLock.Lock()
		defer w.serverLock.Unlock()
		w.s.Server.RecordFailure(m.dryRunKey, err)
	}
	return controller.Describe("update pod", m.From, err)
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
	label := w.s.Kind.ClaimLabel
	if user, ok := existing.Labels[label]; ok && user != w.s.Set.GetName() {
		return fmt.Errorf("its label %s says that %s %q uses it; remove the label if that is no longer so",
			label, w.s.Kind.Kind, user)
	}
	w.memory.search.Store(true)
	return createErr
}

// createPod creates a pod, and then the claims that must follow it. Names are unique, so success also proves that
// the previous pod is gone.
func (w *applier) createPod(ctx context.Context, pod *corev1.Pod, claims []*corev1.PersistentVolumeClaim) error {
	created, err := w.writer.CreatePod(ctx, pod)
	if apierrors.IsAlreadyExists(err) {
		err = cmp.Or(w.checkNameConflict(ctx, pod), err)
	}
	if err != nil {
		return controller.Describe("create pod", pod, err)
	}
	if err := w.write(ctx, MemberWrites{NewClaims: claims, From: pod, To: pod}); err != nil {
		return err
	}
	// A pod cannot be created with its gates open. Opening them before its kubelet has started it saves a
	// reconcile, and a status update by the kubelet. The pod has no UID if the client only records writes.
	if created.UID != "" {
		// If this fails, the next reconcile plans the same write, and reports its failure.
		_, _ = readiness.Write(ctx, w.writer, created, withOpenGates(created, w.s.Now))
	}
	return nil
}

// checkNameConflict returns an error that explains why an existing pod of the same name is in the way. It
// returns nil if that pod is terminating or can be adopted.
func (w *applier) checkNameConflict(ctx context.Context, pod *corev1.Pod) error {
	existing := &corev1.Pod{}
	switch err := w.Live.Get(ctx, client.ObjectKeyFromObject(pod), existing); {
	case err != nil:
		return err
	case existing.DeletionTimestamp != nil:
	case !ownership.Claimable(existing, w.s.Set):
		owner := metav1.GetControllerOfNoCopy(existing)
		return fmt.Errorf("%s %s of %s has a pod of that name; "+
			"delete it with --cascade=orphan to hand its pods over",
			owner.Kind, owner.Name, owner.APIVersion)
	case !w.s.IsMember(existing):
		return errors.New("a pod of that name does not match the selector; restore its labels or delete it")
	default:
		w.memory.search.Store(true)
	}
	return nil
}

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
	"tack.dev/tack/host/internal/apierror"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/expect"
	"tack.dev/tack/host/internal/ownership"
	"tack.dev/tack/host/internal/revision"
	"tack.dev/tack/host/internal/status"
)

// applier makes the writes of one plan.
type applier struct {
	*reconciler
	s      *snapshot
	memory *memory
	writer *expect.Writer
	// failing guards the server's note of a failure.
	failing sync.Mutex
}

// apply carries a plan out. What fails is returned, and the next pass shows it in
// status. It may set the plan's alarm.
func (r *reconciler) apply(ctx context.Context, s *snapshot, a *actions, memory *memory) error {
	w := &applier{reconciler: r, s: s, memory: memory, writer: r.Writer(s.set)}
	reporter := controller.NewReporter(r.Base, s.set, &s.set.Status)
	take := func(s step) error { return w.take(ctx, s) }
	giveUp := func(err error) error {
		if !apierror.IsRefusal(err) {
			return err
		}
		return errors.Join(err, controller.InParallel(ctx, s.standDown(), take))
	}
	if err := a.handovers.Apply(ctx, w.writer, r.Live, s.set, ownKind); err != nil {
		return giveUp(reporter.Setback(ctx, err, s.now, common))
	}
	for _, choice := range a.restored {
		if err := choice.Apply(ctx, w.writer, r.Live); err != nil {
			// The revision may exist after all, without the label that the cache needs.
			memory.search.Store(true)
			return giveUp(reporter.Setback(ctx, err, s.now, common))
		}
	}
	switch err := r.StoreRevision(ctx, s.set, ownKind, a.revision, s.stored); {
	case errors.Is(err, revision.ErrNameTaken):
		next := s.set.Status.DeepCopy()
		next.CollisionCount = a.revision.Collisions + 1
		return reporter.Store(ctx, next)
	case err != nil:
		return giveUp(reporter.Setback(ctx, err, s.now, common))
	}
	if err := reporter.StorePaced(ctx, a.status, a.events, onlyProgress, s.now, &a.alarm); err != nil {
		return giveUp(err)
	}

	for _, pod := range a.undrained {
		status.EmitAbout(r.Events, s.set, pod, status.Event{Warning: true, Reason: "NoReadinessGate", Message: "Pod " +
			pod.Name + " is updated with no grace period, as it has no readiness gate. Its successor will have one."})
	}
	var toggling error
	if a.togglesFinalizer {
		toggling = reporter.SetFinalizer(ctx, v1alpha1.FinalizerClaimRetention, s.needsFinalizer())
	}
	creating := controller.SlowStart(ctx, a.creates, take)
	updating := errors.Join(toggling,
		controller.SlowStart(ctx, a.removals, take), controller.InParallel(ctx, a.updates, take))
	memory.failures = failures{create: controller.Summarize(creating), update: controller.Summarize(updating)}
	if memory.failures.create != "" {
		memory.failures.createSince = cmp.Or(s.failures.createSince, s.now)
	}
	trimming := controller.InParallel(ctx, a.expired, func(old *appsv1.ControllerRevision) error {
		return controller.Describe("delete revision", old, w.writer.Delete(ctx, old))
	})
	return errors.Join(creating, updating, trimming)
}

func common(s *v1alpha1.StatefulSetStatus) *v1alpha1.WorkloadStatus { return &s.WorkloadStatus }

// take makes the writes of one step.
func (w *applier) take(ctx context.Context, s step) error {
	for _, claim := range s.newClaims {
		err := w.createClaim(ctx, claim)
		if apierrors.IsAlreadyExists(err) && s.from == nil {
			// The claim stays out of reach for as long as the pod's name is taken.
			if taken := client.IgnoreNotFound(w.checkNamesake(ctx, s.to)); taken != nil {
				return controller.Describe("create pod", s.to, taken)
			}
		}
		if err != nil {
			return controller.Describe("create claim", claim, err)
		}
	}
	for _, c := range s.claims {
		// The cache may not show that the claim has just been retained, or is wanted again.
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
	case s.from == s.to:
		return nil
	case s.from == nil:
		return controller.Describe("create pod", s.to, w.createPod(ctx, s.to))
	case s.to == nil:
		return controller.Describe("delete pod", s.from, w.writer.Delete(ctx, s.from))
	}
	err := writePod(ctx, w.writer, s.from, s.to)
	if isGone(err) {
		return nil
	}
	if s.key != "" && controller.Summarize(err) != "" {
		w.failing.Lock()
		defer w.failing.Unlock()
		w.s.server.Failed(s.key, err)
	}
	return controller.Describe("update pod", s.from, err)
}

// createClaim leaves a claim that exists to the next pass, which sees whether it
// is fit for a new pod.
func (w *applier) createClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	clash := w.writer.Create(ctx, claim)
	if !apierrors.IsAlreadyExists(clash) {
		return clash
	}
	holder := &corev1.PersistentVolumeClaim{}
	if err := w.Live.Get(ctx, client.ObjectKeyFromObject(claim), holder); err != nil {
		return err
	}
	if user, taken := holder.Labels[labelSet]; taken && user != w.s.set.Name {
		return fmt.Errorf("its label %s says that StatefulSet %q uses it; remove the label if that is no longer so", labelSet, user)
	}
	w.memory.search.Store(true)
	return clash
}

// createPod relies on the pod's name to confirm that its predecessor is gone.
func (w *applier) createPod(ctx context.Context, pod *corev1.Pod) error {
	clash := w.writer.Create(ctx, pod)
	if !apierrors.IsAlreadyExists(clash) {
		return clash
	}
	return cmp.Or(w.checkNamesake(ctx, pod), clash)
}

// checkNamesake says why the pod that has this one's name is in the way, unless
// it is about to go or can be adopted.
func (w *applier) checkNamesake(ctx context.Context, pod *corev1.Pod) error {
	holder := &corev1.Pod{}
	switch err := w.Live.Get(ctx, client.ObjectKeyFromObject(pod), holder); {
	case err != nil:
		return err
	case holder.DeletionTimestamp != nil:
	case !ownership.Claimable(holder, w.s.set):
		owner := metav1.GetControllerOfNoCopy(holder)
		return fmt.Errorf("%s %s of %s has a pod of that name; delete it with --cascade=orphan to hand its pods over", owner.Kind, owner.Name, owner.APIVersion)
	case !w.s.isMember(holder):
		return errors.New("a pod of that name does not match the selector; restore its labels or delete it")
	default:
		w.memory.search.Store(true)
	}
	return nil
}

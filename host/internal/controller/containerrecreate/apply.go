package containerrecreate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/apierror"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/expect"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/readiness"
	"tack.dev/tack/host/internal/status"
	"tack.dev/tack/host/internal/stored"
)

// podRetry spaces the attempts at a write to the pod that keeps failing. The
// queue's own back-off would put off the request's deadline.
const podRetry = 5 * time.Second

// recordError is a failed write of the pod's record of requested restarts.
type recordError struct{ cause error }

func (e recordError) Error() string {
	return "cannot record the restart on the pod: " + e.cause.Error()
}
func (e recordError) Unwrap() error { return e.cause }

// apply writes the pod first, so that its hold goes before the finalizer, and a
// restart is on record before the container is released.
func (r *reconciler) apply(ctx context.Context, s *snapshot, a *actions) error {
	// No pass waits for the cache: the pod is read live, and a write that follows
	// from an old copy of the request fails on its resource version.
	w := r.UntrackedWriter()
	var err error
	if a.hold == takeHold && !isHeld(s) {
		if err := r.confirm(ctx, s); err != nil {
			return err
		}
		err = r.dryRunRecord(ctx, s.pod)
	}
	if err == nil {
		err = writePod(ctx, w, s, a)
		if err != nil && a.hold == takeHold && !apierror.NotStored(err) {
			*r.doubts.Of(client.ObjectKeyFromObject(s.crr), s.crr.UID) = r.Clock.Now().Add(expect.Patience)
		}
	}
	switch {
	case err == nil:
	case controller.IsStale(err):
		return err
	case isOver(s.crr):
		status.Emit(r.Events, s.crr, status.Event{Warning: true, Reason: v1alpha1.ReasonWriteFailed, Message: err.Error()})
		// A stale record can only hide one crash, which is not worth a request that cannot be deleted.
		if _, record := errors.AsType[recordError](err); !record || !apierror.IsRefusal(err) {
			return err
		}
	case a.status.CompletionTime == nil && apierror.IsRefusal(err):
		a = planRefusal(s, a, err)
	case a.status.CompletionTime == nil:
		a.status = withoutDecisions(&s.crr.Status, a.status)
		status.Edit(&a.status.WorkloadStatus, s.crr.Generation, s.now).Working(v1alpha1.ReasonWriteFailed, err.Error())
		a.alarm.Set(s.now.Add(podRetry))
	}

	version, err := r.writeMetadata(ctx, s.crr, a)
	if err != nil {
		return err
	}
	if !equality.Semantic.DeepEqual(&s.crr.Status, a.status) {
		if _, err := w.SetStatus(ctx, s.crr, version, a.status); err != nil {
			return fmt.Errorf("write the status: %w", err)
		}
		status.Emit(r.Events, s.crr, changes(&s.crr.Status, a.status)...)
	}
	if a.expired {
		return w.Delete(ctx, s.crr)
	}
	return nil
}

// withoutDecisions returns the status to store if the pod could not be written. It
// releases nothing, but keeps the clocks running that can end the request.
func withoutDecisions(last, planned *v1alpha1.ContainerRecreateRequestStatus) *v1alpha1.ContainerRecreateRequestStatus {
	next := last.DeepCopy()
	next.AgentProbeTime = planned.AgentProbeTime
	next.ContainerRecreateStates = planned.ContainerRecreateStates
	next.ContainerStatusSnapshot = planned.ContainerStatusSnapshot
	if next.ProgressTime == nil || steps(next) > steps(last) {
		next.ProgressTime = planned.ProgressTime
	}
	return next
}

// planRefusal ends a request whose pod the API server will not let Tack write to. The
// next pass drops its hold, if it has one.
func planRefusal(s *snapshot, planned *actions, cause error) *actions {
	p := &planner{snapshot: s, actions: actions{
		labels: planned.labels, finalizers: planned.finalizers, status: s.crr.Status.DeepCopy(),
	}}
	p.fail(v1alpha1.ReasonRefused, cause.Error())
	return &p.actions
}

func isHeld(s *snapshot) bool {
	held, err := readiness.Add(s.pod, holdOf(s.crr), s.now)
	return err == nil && held == s.pod
}

// dryRunRecord finds out, while the pod still serves, whether a restart can be recorded on it.
func (r *reconciler) dryRunRecord(ctx context.Context, pod *corev1.Pod) error {
	changed := pod.DeepCopy()
	metav1.SetMetaDataAnnotation(&changed.ObjectMeta, pods.AnnotationRequestedRestarts, "{}")
	if err := r.Client.Patch(ctx, changed, client.MergeFrom(pod), client.DryRunAll); err != nil {
		return recordError{err}
	}
	return nil
}

// confirm checks that a request whose hold is not on the pod yet is as cached. One that
// has ended since would never release the hold.
func (r *reconciler) confirm(ctx context.Context, s *snapshot) error {
	live := stored.New(ownKind)
	if err := r.Live.Get(ctx, client.ObjectKeyFromObject(s.crr), live); err != nil {
		return fmt.Errorf("read the request: %w", err)
	}
	if live.GetResourceVersion() != s.crr.ResourceVersion {
		resource := schema.GroupResource{Group: live.GroupVersionKind().Group, Resource: ownKind}
		return apierrors.NewConflict(resource, s.crr.Name, errors.New("the cache is behind"))
	}
	return nil
}

func writePod(ctx context.Context, w *expect.Writer, s *snapshot, a *actions) error {
	pod := s.pod
	if pod != nil && a.hold != leaveHold {
		change, verb := readiness.Add, "take"
		if a.hold == dropHold {
			change, verb = readiness.Remove, "release"
		}
		changed, err := change(pod, holdOf(s.crr), s.now)
		if err == nil {
			pod, err = readiness.Write(ctx, w, pod, changed)
		}
		if err != nil {
			return fmt.Errorf("cannot %s the hold on the pod's readiness: %w", verb, err)
		}
	}
	if a.restarts == nil {
		return nil
	}
	record, err := json.Marshal(a.restarts)
	if err != nil {
		return err
	}
	changed := pod.DeepCopy()
	metav1.SetMetaDataAnnotation(&changed.ObjectMeta, pods.AnnotationRequestedRestarts, string(record))
	if len(a.restarts) == 0 {
		delete(changed.Annotations, pods.AnnotationRequestedRestarts)
	}
	if err := w.PatchUnchanged(ctx, pod, changed); err != nil {
		return recordError{err}
	}
	return nil
}

// writeMetadata returns the resource version that the request then has. It sends
// and decodes no spec, which may be unreadable.
func (r *reconciler) writeMetadata(ctx context.Context, crr *request, a *actions) (string, error) {
	if maps.Equal(crr.Labels, a.labels) && slices.Equal(crr.Finalizers, a.finalizers) {
		return crr.ResourceVersion, nil
	}
	from := stored.New(ownKind)
	from.SetNamespace(crr.Namespace)
	from.SetName(crr.Name)
	from.SetResourceVersion(crr.ResourceVersion)
	to := from.DeepCopy()
	from.SetLabels(crr.Labels)
	from.SetFinalizers(crr.Finalizers)
	to.SetLabels(a.labels)
	to.SetFinalizers(a.finalizers)
	if err := r.Client.Patch(ctx, to, client.MergeFromWithOptions(from, client.MergeFromWithOptimisticLock{})); err != nil {
		return "", fmt.Errorf("write the labels and finalizers: %w", err)
	}
	return to.GetResourceVersion(), nil
}

// changes returns the events that a status write amounts to.
func changes(before, after *v1alpha1.ContainerRecreateRequestStatus) []status.Event {
	list := status.Changes(&before.WorkloadStatus, &after.WorkloadStatus)
	if c := meta.FindStatusCondition(after.Conditions, v1alpha1.ConditionPreRecreateGrace); c != nil && before.DrainTime == nil && after.DrainTime != nil {
		list = append(list, status.Event{Warning: c.Reason == v1alpha1.ReasonNoReadinessGate, Reason: c.Reason, Message: c.Message})
	}
	if c := meta.FindStatusCondition(after.Conditions, v1alpha1.ConditionReady); c != nil && after.CompletionTime != nil {
		list = append(list, status.Event{Warning: c.Status != metav1.ConditionTrue, Reason: c.Reason, Message: c.Message})
	}
	return list
}

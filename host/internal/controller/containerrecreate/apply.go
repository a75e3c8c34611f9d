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
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/apierror"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/kube/readiness"
	"tack.dev/tack/host/internal/kube/stored"
)

// podRetryInterval is the time between attempts at a pod write that keeps failing. The work queue's own
// backoff could grow long enough to miss the request's deadline.
const podRetryInterval = 5 * time.Second

// recordError is a failed write of the pod's record of requested restarts.
type recordError struct{ cause error }

func (e recordError) Error() string {
	return "cannot record the restart on the pod: " + e.cause.Error()
}
func (e recordError) Unwrap() error { return e.cause }

// apply writes the pod before the request. That way the readiness hold is removed before the finalizer is,
// and a restart is recorded on the pod before the agent is allowed to stop the container.
func (r *reconciler) apply(ctx context.Context, s *snapshot, a *actions) error {
	// No reconcile needs to wait for the cache. The pod is read from the API server, and a write that is
	// based on a stale copy of the request fails on its resource version.
	w := r.UntrackedWriter()
	var err error
	if a.hold == addHold && !isHeld(s) {
		if err := r.confirm(ctx, s); err != nil {
			return err
		}
		err = r.dryRunRecord(ctx, s.pod)
	}
	if err == nil {
		err = writePod(ctx, w, s, a)
		if err != nil && a.hold == addHold && !apierror.NotStored(err) {
			*r.pendingHolds.Of(client.ObjectKeyFromObject(s.crr), s.crr.UID) = r.Clock.Now().Add(expect.Patience)
		}
	}
	switch {
	case err == nil:
	case controller.IsStale(err):
		return err
	case isOver(s.crr):
		status.Emit(r.Events, s.crr, status.Event{
			Warning: true, Reason: v1alpha1.ReasonWriteFailed, Message: err.Error(),
		})
		// If the API server refuses to update the record of restarts, the clean-up goes on without that
		// write. A stale record can only hide one crash, which is better than a request that cannot be
		// deleted.
		_, recordFailed := errors.AsType[recordError](err)
		if !recordFailed || !apierror.IsRefusal(err) {
			return err
		}
	case a.status.CompletionTime != nil:
		// The request ends anyway, and its clean-up writes the pod again.
	case apierror.IsRefusal(err):
		a = planRefusal(s, a, err)
	default:
		a.status = withoutDecisions(&s.crr.Status, a.status)
		status.Edit(&a.status.WorkloadStatus, s.crr.Generation, s.now).Working(v1alpha1.ReasonWriteFailed, err.Error())
		a.requeue.Set(s.now.Add(podRetryInterval))
	}

	version, err := r.writeMetadata(ctx, s.crr, a)
	if err != nil {
		return err
	}
	if !equality.Semantic.DeepEqual(&s.crr.Status, a.status) {
		if _, err := w.SetStatus(ctx, s.crr, version, a.status); err != nil {
			return fmt.Errorf("write the status: %w", err)
		}
		status.Emit(r.Events, s.crr, statusEvents(&s.crr.Status, a.status)...)
	}
	if a.expired {
		return w.Delete(ctx, s.crr)
	}
	return nil
}

// withoutDecisions returns the status to store when the pod could not be written. That status approves no
// more containers, but keeps the timestamps from which the request's deadlines are measured.
func withoutDecisions(last, planned *requestStatus) *requestStatus {
	next := last.DeepCopy()
	next.AgentProbeTime = planned.AgentProbeTime
	next.ContainerRecreateStates = planned.ContainerRecreateStates
	next.ContainerStatusSnapshot = planned.ContainerStatusSnapshot
	if next.ProgressTime == nil || countSteps(next) > countSteps(last) {
		next.ProgressTime = planned.ProgressTime
	}
	return next
}

// planRefusal fails a request because the API server refuses Tack's writes to the pod. The next reconcile
// removes the request's readiness hold, if there is one.
func planRefusal(s *snapshot, planned *actions, cause error) *actions {
	p := &planner{snapshot: s, actions: actions{
		labels: planned.labels, finalizers: planned.finalizers, status: s.crr.Status.DeepCopy(),
	}}
	p.fail(v1alpha1.ReasonRefused, cause.Error())
	return &p.actions
}

// isHeld reports whether adding the request's readiness hold would leave the pod unchanged.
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

// confirm checks that the cached request is the latest version. It runs before the readiness hold is added,
// because a request that has ended in the meantime would never remove the hold.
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
	if pod != nil && a.hold != keepHold {
		change, verb := readiness.Add, "add"
		if a.hold == removeHold {
			change, verb = readiness.Remove, "remove"
		}
		changed, err := change(pod, holdOf(s.crr), s.now)
		if err == nil {
			pod, err = readiness.Write(ctx, w, pod, changed)
		}
		if err != nil {
			return fmt.Errorf("cannot %s the pod's readiness hold: %w", verb, err)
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

// writeMetadata writes the labels and finalizers, and returns the request's resource version afterwards. It
// neither sends nor decodes the spec, which may be unreadable.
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
	patch := client.MergeFromWithOptions(from, client.MergeFromWithOptimisticLock{})
	if err := r.Client.Patch(ctx, to, patch); err != nil {
		return "", fmt.Errorf("write the labels and finalizers: %w", err)
	}
	return to.GetResourceVersion(), nil
}

// statusEvents returns the events that announce a change of status.
func statusEvents(before, after *requestStatus) []status.Event {
	list := status.Changes(&before.WorkloadStatus, &after.WorkloadStatus)
	drainBegan := before.DrainTime == nil && after.DrainTime != nil
	if c := meta.FindStatusCondition(after.Conditions, v1alpha1.ConditionPreRecreateGrace); c != nil && drainBegan {
		list = append(list, status.Event{
			Warning: c.Reason == v1alpha1.ReasonNoReadinessGate, Reason: c.Reason, Message: c.Message,
		})
	}
	c := meta.FindStatusCondition(after.Conditions, v1alpha1.ConditionReady)
	if c != nil && after.CompletionTime != nil {
		list = append(list, status.Event{
			Warning: c.Status != metav1.ConditionTrue, Reason: c.Reason, Message: c.Message,
		})
	}
	return list
}

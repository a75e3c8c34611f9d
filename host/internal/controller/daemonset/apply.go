package daemonset

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/rollout"
)

// apply makes a plan's writes. It returns the errors, and also remembers them so that the next reconcile can
// show them in status.
func (r *reconciler) apply(ctx context.Context, s *snapshot, a *actions, memory *memory) error {
	writer := r.Writer(s.ds)
	if err := r.storeRecord(ctx, s, a, memory); err != nil {
		return err
	}
	if err := r.storeStatus(ctx, writer, s, a); err != nil {
		return err
	}
	err := errors.Join(
		s.budgets.Prepare(ctx, ptr.Deref(a.status, v1alpha1.WorkloadStatus{}).Rollout),
		r.perform(ctx, writer, s, a),
		r.deletePods(ctx, writer, s, a.deletes),
		controller.InParallel(ctx, a.conditionPatches, func(patch conditionPatch) error {
			return r.patchConditions(ctx, writer, patch)
		}),
		// Jobs are created without a slow start, so that one node's refused Job does not delay the others.
		controller.InParallel(ctx, a.jobs, func(job *batchv1.Job) error {
			return controller.Describe("create Job", job, r.Client.Create(ctx, job))
		}),
	)
	r.WriteFailures(s.ds).Update.Record(err, s.now)
	return err
}

// perform starts the actions and undos of the status, which is stored by now.
func (r *reconciler) perform(ctx context.Context, writer *expect.Writer, s *snapshot, a *actions) error {
	if !a.performs {
		return nil
	}
	// A DaemonSet that has opted out has no status any more, and must still lose its finalizer.
	stored := cmp.Or(ptr.Deref(a.status, v1alpha1.WorkloadStatus{}).Rollout, &v1alpha1.Rollout{})
	return r.Perform(ctx, controller.Performance{
		Workload: s.ds, Rollout: stored, Pods: s.pods,
		// If this reconcile has written the status, the version is out of date and the next one tries again.
		SetFinalizer: func(ctx context.Context, name string, present bool) error {
			_, err := writer.SetFinalizer(ctx, s.ds, s.ds.ResourceVersion, name, present)
			return err
		},
	}, &a.requeue)
}

// storeRecord puts the rollout's record on Kubernetes' own ControllerRevision, where "kubectl replace" of the
// DaemonSet cannot erase it.
func (r *reconciler) storeRecord(ctx context.Context, s *snapshot, a *actions, memory *memory) error {
	if a.record == nil {
		return nil
	}
	if err := r.confirm(ctx, s); err != nil {
		return err
	}
	from := s.revision(a.status.Rollout.Revision)
	to := from.DeepCopy()
	rollout.Mark(to, *a.record)
	patch := client.MergeFromWithOptions(from, client.MergeFromWithOptimisticLock{})
	if err := r.Client.Patch(ctx, to, patch); err != nil {
		// Revisions are not watched. Clearing the hash makes the next reconcile read them again.
		memory.hash = ""
		if !apierrors.IsConflict(err) {
			memory.recordPendingUntil = r.Clock.Now().Add(expect.Patience)
		}
		err = controller.Describe("keep the rollout's record on revision", from, err)
		if cause := controller.Summarize(err); cause != "" {
			status.Emit(r.Events, s.ds, status.Event{Warning: true, Reason: v1alpha1.ReasonWriteFailed, Message: cause})
		}
		return err
	}
	memory.revisions = slices.Clone(s.revisions)
	memory.revisions[slices.Index(s.revisions, from)] = recordMetadata(to)
	return nil
}

// storeStatus writes the status if it has changed, and then emits the events. If the plan deletes pods,
// storeStatus fails unless the plan saw the latest version of the DaemonSet.
func (r *reconciler) storeStatus(ctx context.Context, writer *expect.Writer, s *snapshot, a *actions) error {
	next := s.ds.DeepCopy()
	switch {
	case a.status == nil:
		delete(next.Annotations, v1alpha1.AnnotationStatus)
	case len(a.status.Conditions) > 0:
		data, err := json.Marshal(v1alpha1.DaemonSetStatus{UID: s.ds.UID, WorkloadStatus: *a.status})
		if err != nil {
			return fmt.Errorf("encode status: %w", err)
		}
		next.Annotations[v1alpha1.AnnotationStatus] = string(data)
	}
	write := !maps.Equal(next.Annotations, s.ds.Annotations)
	progress := write && onlyProgress(s.storedStatus(), a)
	if write {
		// Writes are paced, because each one also makes Kubernetes go through all of the DaemonSet's nodes.
		write = r.Pacer.Admit(client.ObjectKeyFromObject(s.ds), progress, s.now, &a.requeue)
	}
	if !write {
		if len(a.deletes) > 0 {
			return r.confirm(ctx, s)
		}
		return nil
	}
	version, err := writer.SetMetadata(ctx, s.ds, next)
	if err != nil {
		return fmt.Errorf("write status: %w", err)
	}
	// The finalizer of actions, and Jobs, which are not watched, are left to the reconcile after this write.
	if progress && !a.performs && len(a.jobs) == 0 {
		r.NoteProgress(s.ds, version)
	}
	status.Emit(r.Events, s.ds, a.events...)
	controller.LogPhase(ctx, s.storedStatus(), a.status)
	return nil
}

// confirm checks that the DaemonSet has not been edited. Pods arrive on a separate watch, so pods of a
// template that the cache does not show yet would look old.
func (r *reconciler) confirm(ctx context.Context, s *snapshot) error {
	return r.Confirm(ctx, s.ds, ownKind, v1alpha1.AnnotationUpdateStrategy, v1alpha1.AnnotationMaxUnavailable,
		v1alpha1.AnnotationPlugins, v1alpha1.AnnotationPodDisruptionBudgets, v1alpha1.AnnotationStatus)
}

// deletePods emits one event for the pods that were deleted, and one for all the failures.
func (r *reconciler) deletePods(ctx context.Context, writer *expect.Writer, s *snapshot, old []*corev1.Pod) error {
	var mu sync.Mutex
	var deleted []string
	err := controller.InParallel(ctx, old, func(pod *corev1.Pod) error {
		if err := s.budgets.Take(ctx, writer, pod); err != nil {
			return controller.Describe("delete pod", pod, err)
		}
		mu.Lock()
		defer mu.Unlock()
		deleted = append(deleted, pod.Name)
		return nil
	})
	if len(deleted) > 0 {
		slices.Sort(deleted)
		first := &corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: s.ds.Namespace, Name: deleted[0]}
		// The count comes first, because a long message is truncated.
		status.EmitAbout(r.Events, s.ds, first, status.Event{
			Reason:  "SuccessfulDelete",
			Message: fmt.Sprintf("Deleted %d of the old pods: %s", len(deleted), strings.Join(deleted, ", ")),
		})
	}
	if err != nil && !controller.IsStale(err) && ctx.Err() == nil {
		status.Emit(r.Events, s.ds, status.Event{Warning: true, Reason: "FailedDelete", Message: err.Error()})
	}
	return err
}

// patchConditions patches a pod's conditions by type, which leaves the kubelet's conditions alone.
func (r *reconciler) patchConditions(ctx context.Context, writer *expect.Writer, patch conditionPatch) error {
	var conditions []any
	for _, condition := range patch.set {
		// An empty reason must be sent explicitly, or the patch would keep the old reason.
		conditions = append(conditions, struct {
			corev1.PodCondition
			Reason string `json:"reason"`
		}{condition, condition.Reason})
	}
	for _, kind := range patch.remove {
		conditions = append(conditions, map[string]any{"type": kind, "$patch": "delete"})
	}
	_, err := writer.PatchPod(ctx, patch.pod, "status", map[string]any{
		"metadata": map[string]any{"uid": patch.pod.UID},
		"status":   map[string]any{"conditions": conditions},
	})
	if err != nil || patch.finishedJob == nil {
		return controller.Describe("set the conditions of pod", patch.pod, client.IgnoreNotFound(err))
	}
	// A Job that stayed would look like a failure to users, and its old result would answer the next request.
	job := &batchv1.Job{ObjectMeta: patch.finishedJob.ObjectMeta}
	err = r.Client.Delete(ctx, job, client.Preconditions{UID: &job.UID},
		client.PropagationPolicy(metav1.DeletePropagationBackground))
	return controller.Describe("delete Job", job, client.IgnoreNotFound(err))
}

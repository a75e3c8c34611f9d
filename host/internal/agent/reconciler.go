package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	grpcstatus "google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/util/text"
)

const (
	// pollInterval is the time between checks of an approved container that cannot be stopped yet.
	pollInterval = time.Second
	// maxErrorBytes bounds a runtime's error in status.
	maxErrorBytes = 1 << 10
)

// resultBackoff retries for long enough to get past conflicts with the manager's writes. If the result of a
// failed stop were lost, the agent would try the stop again.
var resultBackoff = wait.Backoff{Steps: 20, Duration: 20 * time.Millisecond, Factor: 1.2, Jitter: 1}

type agent struct {
	Env
	runtime *containerRuntime
}

// decode returns nil for a request that cannot be read. The manager fails such requests.
func decode(object client.Object) *request {
	crr := &request{}
	if u, ok := object.(*unstructured.Unstructured); !ok || stored.Decode(u, crr) != nil {
		return nil
	}
	return crr
}

// acknowledge tells the manager that the request's node has an agent, and answers each later probe.
func (a *agent) acknowledge(ctx context.Context, key reconcile.Request) (reconcile.Result, error) {
	cached := stored.New(requestKind)
	if err := a.Cache.Get(ctx, key.NamespacedName, cached); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	crr := decode(cached)
	if crr == nil {
		return reconcile.Result{}, nil
	}
	var same step
	if last := crr.Status.Agent; last != nil {
		same.message = last.Message
	}
	_, err := a.report(ctx, crr, same)
	return resultOf(false, err)
}

// resultOf turns the outcome of a reconcile into its result. A conflict is not an error, but it is requeued,
// because the write that won may not cause another reconcile.
func resultOf(poll bool, err error) (reconcile.Result, error) {
	switch {
	case apierrors.IsConflict(err), err == nil && poll:
		return reconcile.Result{RequeueAfter: pollInterval}, nil
	case apierrors.IsNotFound(err):
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, err
}

// reconcilePod takes one step for a pod. Reconciles of one pod never overlap, so its containers are stopped
// one at a time, even if a request ends in the middle of a stop.
func (a *agent) reconcilePod(ctx context.Context, pod reconcile.Request) (reconcile.Result, error) {
	list := stored.NewList(requestKind)
	err := a.Cache.List(ctx, list, client.InNamespace(pod.Namespace), client.MatchingFields{byPod: pod.Name})
	if err != nil {
		return reconcile.Result{}, err
	}
	for i := range list.Items {
		if crr := decode(&list.Items[i]); crr != nil && len(containersToStop(crr)) > 0 {
			poll, err := a.advance(ctx, crr)
			if ctx.Err() != nil {
				break
			}
			return resultOf(poll, err)
		}
	}
	return reconcile.Result{}, nil //nolint:nilerr // A reconcile that shutdown interrupts is not a failure.
}

// advance plans one step of a request, records the step in status, and then carries it out.
func (a *agent) advance(ctx context.Context, crr *request) (poll bool, err error) {
	s, err := a.observe(ctx, crr)
	if err != nil {
		_, _ = a.report(ctx, crr, step{message: err.Error()}) // The retry reports again.
		return false, err
	}
	next := plan(s)
	began := time.Now()
	// This write fails if the request has changed at all, so no container is stopped for a request that has
	// just ended. If the agent crashes after the write, the next agent finds the container's ID in status.
	recorded, err := a.report(ctx, crr, next)
	if err != nil || next.record == nil || next.record.Done {
		return next.poll, err
	}

	result := *next.record
	if isOverdue(recorded) {
		result.Error = "the deadline had passed"
	} else {
		err := a.stop(ctx, s, result, began)
		if ctx.Err() != nil || isInterruption(err) {
			return false, errors.Join(ctx.Err(), err)
		}
		if err != nil {
			failure := grpcstatus.Convert(err)
			result.Error = cmp.Or(text.Clean(failure.Message(), maxErrorBytes), failure.Code().String())
		}
	}
	result.Done = true
	retriable := func(err error) bool { return ctx.Err() == nil && !apierrors.IsNotFound(err) }
	return false, retry.OnError(a.ResultBackoff, retriable, func() error {
		latest := &request{}
		if err := a.Live.Get(ctx, client.ObjectKeyFromObject(crr), latest); err != nil || latest.UID != crr.UID {
			return err
		}
		_, err := a.report(ctx, latest, step{record: &result})
		return err
	})
}

func (a *agent) observe(ctx context.Context, crr *request) (*snapshot, error) {
	s := &snapshot{node: a.Node, runtime: a.runtime.name, crr: crr, pod: &corev1.Pod{}}
	err := a.Live.Get(ctx, client.ObjectKey{Namespace: crr.Namespace, Name: crr.Spec.PodName}, s.pod)
	if err != nil {
		return nil, fmt.Errorf("cannot read the pod: %w", err)
	}
	s.instances, err = a.runtime.instances(ctx, s.pod.UID)
	if err != nil {
		return nil, fmt.Errorf("cannot list containers on %s: %w", a.runtime.socket, err)
	}
	return s, nil
}

// report stores a step in status.agent, unless the request has changed since it
// was read, and returns the request as the server then has it.
func (a *agent) report(ctx context.Context, crr *request, next step) (*request, error) {
	message, probe := next.message, crr.Status.AgentProbeTime
	last := crr.Status.Agent
	if last == nil || message != last.Message {
		message = text.Clean(message, maxErrorBytes)
	}
	if last != nil && next.record == nil && last.Message == message && last.ProbeTime.Equal(probe) {
		return crr, nil
	}
	changed := crr.DeepCopy()
	if changed.Status.Agent == nil {
		changed.Status.Agent = &v1alpha1.RecreateAgentStatus{}
	}
	own := changed.Status.Agent
	own.NodeName, own.Message, own.ProbeTime = a.Node, message, probe
	if next.record != nil {
		if stop := pods.StopOf(changed, next.record.Name); stop != nil {
			*stop = *next.record
		} else {
			own.Stops = append(own.Stops, *next.record)
		}
	}
	patch := client.MergeFromWithOptions(crr, client.MergeFromWithOptimisticLock{})
	return changed, a.Client.Status().Patch(ctx, changed, patch)
}

// isOverdue reports whether the agent's last write came after the request's deadline. This check matters when
// no manager is running to enforce the deadline. The API server timestamps both that write and the request's
// creation, so the node's clock does not matter.
func isOverdue(crr *request) bool {
	limit := crr.Spec.ActiveDeadlineSeconds
	return limit != nil && slices.ContainsFunc(crr.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == fieldOwner && entry.Time != nil &&
			entry.Time.Sub(crr.CreationTimestamp.Time) >= time.Duration(*limit)*time.Second
	})
}

// stop runs the container's preStop hook and then stops the container, all within one grace period. A
// container may be useless after its hook has run, so the stop goes ahead even if the request ends meanwhile.
// The one exception is a request that has failed because this agent did not answer.
func (a *agent) stop(ctx context.Context, s *snapshot, target v1alpha1.ContainerStop, recorded time.Time) error {
	announce := func(event status.Event) {
		status.Emit(a.Events, s.crr, event)
		status.Emit(a.Events, s.pod, event)
		ctrl.LoggerFrom(ctx).Info(event.Message, "reason", event.Reason, "containerID", target.ContainerID)
	}
	announce(status.Event{
		Reason:  "Killing",
		Message: fmt.Sprintf("Stopping container %s for ContainerRecreateRequest %s", target.Name, s.crr.Name),
	})

	container, _ := pods.LongRunning(s.pod, target.Name)
	grace := min(pods.GraceSeconds(s.pod, s.crr.Spec.Strategy.TerminationGracePeriodSeconds), maxSeconds)
	began := time.Now()
	err := a.runtime.preStop(ctx, s.pod, container, target.ContainerID, grace)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		announce(status.Event{
			Warning: true, Reason: "FailedPreStopHook",
			Message: fmt.Sprintf("The preStop hook of container %s failed: %v", target.Name, err),
		})
	}
	if err := a.checkRequestNotFailed(ctx, s.crr, recorded); err != nil {
		return err
	}
	return a.runtime.stop(ctx, target.ContainerID, stopTimeout(grace, time.Since(began)))
}

var (
	errRequestFailed = errors.New("the request had already failed because the agent did not answer")
	errUnconfirmed   = errors.New("cannot confirm that the request still stands")
)

// isInterruption reports whether a stop should be retried.
func isInterruption(err error) bool { return isUnreachable(err) || errors.Is(err, errUnconfirmed) }

// checkRequestNotFailed protects a pod from an agent that was frozen or cut off during a preStop hook. If the
// request has failed meanwhile for lack of an agent, the pod is back in service and must not be disturbed.
func (a *agent) checkRequestNotFailed(ctx context.Context, crr *request, recorded time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	latest := &request{}
	err := a.Live.Get(ctx, client.ObjectKeyFromObject(crr), latest)
	// Recording the stop also answered the manager's probe, so the request cannot fail until AgentTimeout
	// later. During the first half of that time it is safe to go on even if the request cannot be read.
	if client.IgnoreNotFound(err) != nil && time.Since(recorded) > v1alpha1.AgentTimeout/2 {
		return fmt.Errorf("%w: %w", errUnconfirmed, err)
	}
	ready := meta.FindStatusCondition(latest.Status.Conditions, v1alpha1.ConditionReady)
	if latest.UID == crr.UID && ready != nil && ready.Reason == v1alpha1.ReasonNoAgent {
		return errRequestFailed
	}
	return nil
}

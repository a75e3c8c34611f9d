package agent

import (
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
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/status"
	"tack.dev/tack/host/internal/stored"
	"tack.dev/tack/host/internal/text"
)

const (
	// pollInterval spaces the looks at a released container that cannot go yet.
	pollInterval = time.Second
	// maxErrorBytes bounds a runtime's error in status.
	maxErrorBytes = 1 << 10
)

// persistently outlasts the manager's writes, as losing a failed stop's result
// would have that stop tried again.
var persistently = wait.Backoff{Steps: 20, Duration: 20 * time.Millisecond, Factor: 1.2, Jitter: 1}

type agent struct {
	node        string
	runtime     *containerRuntime
	cache, live client.Reader
	client      client.Client
	events      events.EventRecorder
	persistence wait.Backoff
}

// decode returns nil for a request that cannot be read. The manager fails those.
func decode(object client.Object) *request {
	crr := &request{}
	if u, ok := object.(*unstructured.Unstructured); !ok || stored.Decode(u, crr) != nil {
		return nil
	}
	return crr
}

// acknowledge tells the manager that the request's node has an agent, at first and
// at each probe.
func (a *agent) acknowledge(ctx context.Context, key reconcile.Request) (reconcile.Result, error) {
	cached := stored.New(requestKind)
	if err := a.cache.Get(ctx, key.NamespacedName, cached); err != nil {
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
	return endPass(false, err)
}

// endPass says when to look again. A write that lost a race is no failure, but it
// is repeated: a conflict does not promise a change that would bring another pass.
func endPass(poll bool, err error) (reconcile.Result, error) {
	switch {
	case apierrors.IsConflict(err), err == nil && poll:
		return reconcile.Result{RequeueAfter: pollInterval}, nil
	case apierrors.IsNotFound(err):
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, err
}

// serve takes one step for a pod. Passes for one pod never overlap, so neither
// do its stops, even if a request ends in the middle of one.
func (a *agent) serve(ctx context.Context, pod reconcile.Request) (reconcile.Result, error) {
	list := stored.NewList(requestKind)
	if err := a.cache.List(ctx, list, client.InNamespace(pod.Namespace), client.MatchingFields{byPod: pod.Name}); err != nil {
		return reconcile.Result{}, err
	}
	for i := range list.Items {
		if crr := decode(&list.Items[i]); crr != nil && len(outstanding(crr)) > 0 {
			poll, err := a.advance(ctx, crr)
			if ctx.Err() != nil {
				break
			}
			return endPass(poll, err)
		}
	}
	return reconcile.Result{}, nil //nolint:nilerr // A pass that shutdown cut short is no failure to log.
}

func (a *agent) advance(ctx context.Context, crr *request) (poll bool, err error) {
	s, err := a.observe(ctx, crr)
	if err != nil {
		_, _ = a.report(ctx, crr, step{message: err.Error()}) // The retry reports again.
		return false, err
	}
	next, began := plan(s), time.Now()
	// The write fails if the request has changed at all, so nothing is stopped for
	// one that has just ended, and a crash from here on finds the ID on record.
	recorded, err := a.report(ctx, crr, next)
	if err != nil || next.record == nil || next.record.Done {
		return next.poll, err
	}

	result := *next.record
	if isOverdue(recorded) {
		result.Error = "the deadline had passed"
	} else if err := a.stop(ctx, s, result, began); ctx.Err() != nil || isInterruption(err) {
		return false, errors.Join(ctx.Err(), err)
	} else if err != nil {
		result.Error = text.Clean(grpcstatus.Convert(err).Message(), maxErrorBytes)
		if result.Error == "" {
			result.Error = grpcstatus.Code(err).String()
		}
	}
	result.Done = true
	return false, retry.OnError(a.persistence, func(err error) bool { return ctx.Err() == nil && !apierrors.IsNotFound(err) }, func() error {
		latest := &request{}
		if err := a.live.Get(ctx, client.ObjectKeyFromObject(crr), latest); err != nil || latest.UID != crr.UID {
			return err
		}
		_, err := a.report(ctx, latest, step{record: &result})
		return err
	})
}

func (a *agent) observe(ctx context.Context, crr *request) (*snapshot, error) {
	s := &snapshot{node: a.node, runtime: a.runtime.name, crr: crr, pod: &corev1.Pod{}}
	err := a.live.Get(ctx, client.ObjectKey{Namespace: crr.Namespace, Name: crr.Spec.PodName}, s.pod)
	if err != nil {
		return nil, fmt.Errorf("cannot read the pod: %w", err)
	}
	if s.instances, err = a.runtime.instances(ctx, s.pod.UID); err != nil {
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
	own.NodeName, own.Message, own.ProbeTime = a.node, message, probe
	if next.record != nil {
		if stop := stopOf(own, next.record.Name); stop != nil {
			*stop = *next.record
		} else {
			own.Stops = append(own.Stops, *next.record)
		}
	}
	return changed, a.client.Status().Patch(ctx, changed, client.MergeFromWithOptions(crr, client.MergeFromWithOptimisticLock{}))
}

// isOverdue reports whether the agent's last write came after the deadline, which
// matters if the manager is away. The API server stamped both that write and the
// creation, so the node's clock plays no part.
func isOverdue(crr *request) bool {
	limit := crr.Spec.ActiveDeadlineSeconds
	return limit != nil && slices.ContainsFunc(crr.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == fieldOwner && entry.Time != nil &&
			entry.Time.Sub(crr.CreationTimestamp.Time) >= time.Duration(*limit)*time.Second
	})
}

// stop runs the container's hook and then stops it, within one grace period. It
// goes on if the request ends meanwhile, as a hook may leave a container of no use,
// unless the manager has given this agent up.
func (a *agent) stop(ctx context.Context, s *snapshot, target v1alpha1.ContainerStop, recorded time.Time) error {
	announce := func(event status.Event) {
		status.Emit(a.events, s.crr, event)
		status.Emit(a.events, s.pod, event)
		ctrl.LoggerFrom(ctx).Info(event.Message, "reason", event.Reason, "containerID", target.ContainerID)
	}
	announce(status.Event{Reason: "Killing", Message: fmt.Sprintf("Stopping container %s for ContainerRecreateRequest %s", target.Name, s.crr.Name)})

	container, _ := pods.LongRunning(s.pod, target.Name)
	grace, began := min(pods.GraceSeconds(s.pod, s.crr.Spec.Strategy.TerminationGracePeriodSeconds), maxSeconds), time.Now()
	err := a.runtime.preStop(ctx, s.pod, container, target.ContainerID, grace)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		announce(status.Event{Warning: true, Reason: "FailedPreStopHook", Message: fmt.Sprintf("The preStop hook of container %s failed: %v", target.Name, err)})
	}
	if err := a.checkNotGivenUp(ctx, s.crr, recorded); err != nil {
		return err
	}
	return a.runtime.stop(ctx, target.ContainerID, stopTimeout(grace, time.Since(began)))
}

var (
	errGivenUp     = errors.New("the request had failed for want of an agent")
	errUnconfirmed = errors.New("cannot confirm that the request still stands")
)

// isInterruption reports whether a stop should be taken up again.
func isInterruption(err error) bool { return isUnreachable(err) || errors.Is(err, errUnconfirmed) }

// checkNotGivenUp is for an agent that was frozen or cut off during a hook. The pod
// of a request that has failed for that is back in service.
func (a *agent) checkNotGivenUp(ctx context.Context, crr *request, recorded time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	latest := &request{}
	err := a.live.Get(ctx, client.ObjectKeyFromObject(crr), latest)
	// Recording the stop answered the manager, which waits a whole timeout for the next answer.
	if client.IgnoreNotFound(err) != nil && time.Since(recorded) > v1alpha1.AgentTimeout/2 {
		return fmt.Errorf("%w: %w", errUnconfirmed, err)
	}
	ready := meta.FindStatusCondition(latest.Status.Conditions, v1alpha1.ConditionReady)
	if latest.UID == crr.UID && ready != nil && ready.Reason == v1alpha1.ReasonNoAgent {
		return errGivenUp
	}
	return nil
}

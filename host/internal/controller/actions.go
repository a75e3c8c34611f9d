package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/podclient"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/util/requeue"
)

const (
	defaultActionTimeout = time.Minute
	// actionPoll is how often a workload is reconciled while an attempt is running.
	actionPoll = 500 * time.Millisecond
	// resultTTL is how long a result is kept for a workload that fails to store it.
	resultTTL = 10 * time.Minute
)

// attempts are this process's attempts at actions and undos, by key. A new process knows of none, and so
// repeats those that are stored as running.
type attempts struct {
	mu    sync.Mutex
	byKey map[string]attemptState
}

type attemptState struct {
	// jobSeen is when this process first read the attempt's Job. The Job's own times are by another clock.
	jobSeen time.Time
	// ended is zero while the attempt is running.
	ended time.Time
	err   error
}

func (a *attempts) get(key string) (state attemptState, known bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	state, known = a.byKey[key]
	return state, known
}

func (a *attempts) set(key string, state attemptState) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byKey == nil {
		a.byKey = map[string]attemptState{}
	}
	maps.DeleteFunc(a.byKey, func(_ string, old attemptState) bool {
		return !old.ended.IsZero() && state.ended.Sub(old.ended) > resultTTL
	})
	a.byKey[key] = state
}

func (b *Base) endAttempt(key string, err error) {
	b.attempts.set(key, attemptState{ended: b.Clock.Now(), err: err})
}

// Results returns the results of the attempts that a stored rollout, which may be nil, lists as running.
func (b *Base) Results(ctx context.Context, workload client.Object, r *v1alpha1.Rollout) (rollout.Results, error) {
	if r == nil || len(r.Preparations) == 0 {
		return nil, nil
	}
	results := rollout.Results{}
	for i := range r.Preparations {
		p := &r.Preparations[i]
		if !rollout.InFlight(p) {
			continue
		}
		state, err := b.check(ctx, workload, r, p)
		if err != nil {
			return nil, err
		}
		if !state.ended.IsZero() {
			results[p.Key] = state.err
		}
	}
	return results, nil
}

// check returns the state of a preparation's present attempt.
func (b *Base) check(
	ctx context.Context, workload client.Object, r *v1alpha1.Rollout, p *v1alpha1.Preparation,
) (attemptState, error) {
	state, _ := b.attempts.get(p.Key)
	if call, timeout, err := callOf(r, p); err == nil && call.Job != nil && state.ended.IsZero() {
		if err := b.checkJob(ctx, workload.GetNamespace(), p, timeout); err != nil {
			return state, err
		}
		state, _ = b.attempts.get(p.Key)
	}
	return state, nil
}

// callOf returns what a preparation's present attempt does, and for how long at most.
func callOf(r *v1alpha1.Rollout, p *v1alpha1.Preparation) (*v1alpha1.ActionCall, time.Duration, error) {
	action, err := rollout.Definition(r, p)
	call, timeout := &action.ActionCall, defaultActionTimeout
	if rollout.IsUndoing(p) {
		call = action.Undo
	}
	if action.Timeout != nil {
		timeout = action.Timeout.Duration
	}
	if err == nil && (call == nil || (call.HTTP == nil && call.Job == nil)) {
		err = errors.New("its stored definition has neither http nor job")
	}
	return call, timeout, err
}

// Performance is what Perform needs to know of a workload.
type Performance struct {
	Workload client.Object
	// Rollout is the rollout as it is now stored, or nil.
	Rollout *v1alpha1.Rollout
	Pods    []*corev1.Pod
	// SetFinalizer adds a finalizer to the workload or removes it.
	SetFinalizer func(ctx context.Context, name string, present bool) error
}

// Performs reports whether Perform would do anything for a rollout. It does nothing for a nil rollout: after a
// restore from backup, status has none yet, while the record on a revision may owe undos.
func Performs(workload client.Object, r *v1alpha1.Rollout) bool {
	running := func(p v1alpha1.Preparation) bool { return rollout.InFlight(&p) }
	return r != nil && (slices.ContainsFunc(r.Preparations, running) ||
		rollout.OwesUndo(r) != slices.Contains(workload.GetFinalizers(), v1alpha1.FinalizerUndo))
}

// Perform starts the attempts that a stored rollout lists as running, and sets next to when their results
// should be read. No action starts before the workload has the finalizer that guards its undo.
func (b *Base) Perform(ctx context.Context, w Performance, next *requeue.Time) (err error) {
	if !Performs(w.Workload, w.Rollout) {
		return nil
	}
	owes := rollout.OwesUndo(w.Rollout)
	if owes != slices.Contains(w.Workload.GetFinalizers(), v1alpha1.FinalizerUndo) {
		if err := w.SetFinalizer(ctx, v1alpha1.FinalizerUndo, owes); err != nil {
			return err
		}
	}
	pods := strategy.PodsByItem(w.Pods, b.descriptor().OnePerNode)
	for i := range w.Rollout.Preparations {
		if p := &w.Rollout.Preparations[i]; rollout.InFlight(p) {
			err = errors.Join(err, b.start(ctx, w.Workload, w.Rollout, p, pods))
			next.Set(b.Clock.Now().Add(actionPoll))
		}
	}
	return err
}

// start starts a preparation's present attempt, unless this process knows of it.
func (b *Base) start(
	ctx context.Context, workload client.Object, r *v1alpha1.Rollout, p *v1alpha1.Preparation,
	pods map[string]*corev1.Pod,
) error {
	if _, known := b.attempts.get(p.Key); known || b.Actions == nil {
		return nil
	}
	undo := rollout.IsUndoing(p)
	if undo && pods[p.Item] == nil {
		// The pod may still run although it is no longer the workload's.
		var err error
		if pods, err = b.listPodsOf(ctx, workload, p); err != nil {
			return err
		}
	}
	call, timeout, err := callOf(r, p)
	pod, peer := pods[p.Item], pods[p.Peer]
	if err == nil && undo && pod == nil && call.HTTP != nil && b.descriptor().Interchangeable {
		if pod, err = b.findSuccessor(ctx, workload); err != nil {
			return err
		}
	}
	switch {
	case err != nil:
	case !undo && (pod == nil || pod.UID != p.Pod.UID):
		err = fmt.Errorf("pod %s is gone", p.Pod.Name)
	case !undo && p.Peer != "" && peer == nil:
		err = fmt.Errorf("peer %s has no pod", p.Peer)
	case call.Job != nil:
		return b.startJob(ctx, newJob(workload, p, call.Job, timeout, pod, peer), p.Key)
	case pod == nil:
		err = fmt.Errorf("%s has no pod to send the request to", p.Item)
	}
	if err != nil {
		b.endAttempt(p.Key, err)
		return nil
	}
	action := podclient.Action{
		Name: p.Action, Undo: undo, HTTP: call.HTTP, Pod: pod, Workload: workload.GetName(), Peer: p.Peer,
		Key: p.Key, Timeout: timeout,
	}
	if peer != nil {
		action.Peer = peer.Name
	}
	b.attempts.set(action.Key, attemptState{})
	b.Actions.Start(action, func(err error) { b.endAttempt(action.Key, err) })
	return nil
}

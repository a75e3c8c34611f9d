// Package controller holds what the controllers of every kind share. Each kind has a package below
// this one. Its Reconcile loads the workload, and then runs the same Steps: observe the caches
// into a snapshot, plan on that snapshot alone, and apply the plan.
package controller

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/disruption"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/podtemplate"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// Base is the part of a reconciler that is the same for every kind.
type Base struct {
	Env
	Templates *podtemplate.Comparer
	Pacer     status.Pacer

	kind   string
	writes *expect.Tracker
	// stopWatches has the Stop method of each follower.
	stopWatches  []func(types.NamespacedName)
	states       StateCache[workloadState]
	readsBudgets bool
	attempts     attempts
}

// workloadState is what the base keeps for a workload from one reconcile to the next.
type workloadState struct {
	catchUp  catchUpState
	failures WriteFailures
	refusals admission.Refusals
	// awaitsQuota says that a change to a quota must queue the workload.
	awaitsQuota atomic.Bool
	// progressVersion is the resource version after the last reconcile's write, if that only reported progress.
	progressVersion atomic.Pointer[string]

	disruptions    disruption.Memory
	budgetInterest atomic.Pointer[budgetInterest]
}

func (b *Base) stateOf(workload client.Object) *workloadState {
	return b.states.Of(client.ObjectKeyFromObject(workload), workload.GetUID())
}

func (b *Base) descriptor() *kinds.Kind {
	return kinds.All[slices.IndexFunc(kinds.All, func(k *kinds.Kind) bool { return k.Kind == b.kind })]
}

// NewBase returns the base of the controller of a kind.
func NewBase(env Env, kind string) *Base {
	b := &Base{
		Env: env, Templates: podtemplate.NewComparer(env.Client), Pacer: status.Pacer{Off: env.Unpaced},
		kind: kind, writes: expect.NewTracker(env.Client, env.Live, env.Clock),
	}
	if env.NameSuffix != nil {
		b.writes.NameSuffix = env.NameSuffix
	}
	return b
}

// FollowPods returns a watcher of the pods that the caches leave out. A workload's watch ends when
// the workload is forgotten. Call FollowPods before the first reconcile.
func (b *Base) FollowPods(strip func(*corev1.Pod)) Pods {
	watcher := b.WatchPods(strip)
	b.stopWatches = append(b.stopWatches, watcher.Stop)
	return watcher
}

// FollowStatefulSets is like FollowPods, for Kubernetes' own StatefulSets.
func (b *Base) FollowStatefulSets(strip func(*appsv1.StatefulSet)) StatefulSets {
	watcher := b.WatchStatefulSets(strip)
	b.stopWatches = append(b.stopWatches, watcher.Stop)
	return watcher
}

// Load reads a workload from the cache, and reports whether the workload exists and is not being
// deleted. The workload shares memory with the cache, and must not be modified.
func (b *Base) Load(ctx context.Context, name types.NamespacedName, workload client.Object) (alive bool, err error) {
	b.passEvents(name)
	if err := b.Cache.Get(ctx, name, workload, client.UnsafeDisableDeepCopy); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	return workload.GetDeletionTimestamp() == nil, nil
}

// Forget drops all that the base and the engine keep for a workload.
func (b *Base) Forget(name types.NamespacedName) {
	b.Engine.Forget(strategy.Ref{Kind: b.kind, NamespacedName: name})
	b.writes.Forget(name)
	b.Templates.Forget(name)
	b.Pacer.Forget(name)
	b.states.Forget(name)
	for _, stop := range b.stopWatches {
		stop(name)
	}
}

// Writer returns the writer of a workload, whose next reconcile must call AwaitWrites.
func (b *Base) Writer(workload client.Object) *expect.Writer {
	return b.writes.For(client.ObjectKeyFromObject(workload))
}

// UntrackedWriter returns a writer for writes that no later reconcile needs to wait for.
func (b *Base) UntrackedWriter() *expect.Writer { return b.writes.Untracked() }

// AwaitWrites returns zero if the view shows every write made for the workload,
// and otherwise how long to wait at most.
func (b *Base) AwaitWrites(
	ctx context.Context, workload client.Object, view func() expect.View,
) (time.Duration, error) {
	return b.writes.Wait(ctx, client.ObjectKeyFromObject(workload), func() expect.View {
		if b.readsBudgets {
			return b.withBudgets(ctx, workload.GetNamespace(), view())
		}
		return view()
	})
}

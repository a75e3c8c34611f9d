// Package controller holds what the controllers of every kind share. Each kind has
// a package below this one, whose Reconcile makes the same moves:
//
//  1. Load the workload, or Forget one that is gone.
//  2. Observe the caches into a snapshot, or Postpone the pass.
//  3. Plan on that snapshot alone, with no client and no clock.
//  4. CatchUp, if the plan is this process's first to write for the workload.
//  5. Apply the plan, and turn its alarm into a Result.
package controller

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/expect"
	"tack.dev/tack/host/internal/podtemplate"
	"tack.dev/tack/host/internal/status"
	"tack.dev/tack/host/internal/strategy"
)

// Base is the part of a reconciler that is the same for every kind.
type Base struct {
	Env
	Templates *podtemplate.Comparer
	Pacer     status.Pacer

	kind       string
	writes     *expect.Tracker
	followers  []Pods
	freshness  Memories[freshness]
	admissions Memories[admissionState]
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

// FollowPods is WatchPods for watches that end when their workload is forgotten.
// Call it before the first pass.
func (b *Base) FollowPods(strip func(*corev1.Pod)) Pods {
	follower := b.WatchPods(strip)
	b.followers = append(b.followers, follower)
	return follower
}

// Load reads a workload, which then shares memory with the cache, and reports
// whether it exists and is not being deleted.
func (b *Base) Load(ctx context.Context, name types.NamespacedName, workload client.Object) (alive bool, err error) {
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
	b.freshness.Forget(name)
	b.admissions.Forget(name)
	for _, follower := range b.followers {
		follower.Stop(name)
	}
}

// Writer returns the writer of a workload, whose next pass must AwaitWrites.
func (b *Base) Writer(workload client.Object) *expect.Writer {
	return b.writes.For(client.ObjectKeyFromObject(workload))
}

// UntrackedWriter returns a writer for what no later pass needs to wait for.
func (b *Base) UntrackedWriter() *expect.Writer { return b.writes.Untracked() }

// AwaitWrites returns zero if the view shows every write made for the workload,
// and else how long to postpone the pass at most.
func (b *Base) AwaitWrites(ctx context.Context, workload client.Object, view func() expect.View) (time.Duration, error) {
	return b.writes.Wait(ctx, client.ObjectKeyFromObject(workload), view)
}

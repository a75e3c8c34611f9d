package controller

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/follow"
	"tack.dev/tack/host/internal/plugin/podclient"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// Shared is what all the controllers of one process have in common.
type Shared struct {
	Engine *strategy.Engine
	Clock  clock.PassiveClock
	// Actions makes HTTP actions. If it is nil, as for "tack explain", no action is started.
	Actions podclient.Runner
}

// Env is a controller's only access to a cluster. The manager makes an Env for a real
// cluster, and the simulation for a cluster in memory. Whoever makes an Env also queues
// the workloads that Engine.OnPluginChange names.
type Env struct {
	Shared
	// Cache may lag, and Live asks the API server.
	Cache, Live client.Reader
	Client      client.Client
	Events      events.EventRecorder
	Indexer     client.FieldIndexer
	// Watch starts watches. A reconcile may call it too.
	Watch func(...Watch) error
	// WatchPods and WatchStatefulSets return a watcher that shrinks each object with strip.
	WatchPods         func(strip func(*corev1.Pod)) Pods
	WatchStatefulSets func(strip func(*appsv1.StatefulSet)) StatefulSets
	// NameSuffix, if set, replaces the random suffix of generated names.
	NameSuffix func() string
	// Unpaced has every change of progress written to status at once, as in a simulation.
	Unpaced bool
	// FreshCache says that Cache has just been listed, so that it need not catch up.
	FreshCache bool
}

// Follower follows objects that the caches leave out. List sorts them by name. See follow.Watcher.
type Follower[T any] interface {
	List(ctx context.Context, owner types.NamespacedName, scope follow.Scope) ([]T, error)
	Stop(owner types.NamespacedName)
}

// Pods is the follower of pods that an Env offers.
type Pods = Follower[*corev1.Pod]

// StatefulSets is its follower of native StatefulSets.
type StatefulSets = Follower[*appsv1.StatefulSet]

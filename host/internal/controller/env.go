package controller

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/podwatch"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// Shared is what all the controllers of one process have in common.
type Shared struct {
	Engine *strategy.Engine
	Clock  clock.PassiveClock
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
	// WatchPods returns a watcher that shrinks each pod with strip.
	WatchPods func(strip func(*corev1.Pod)) Pods
	// NameSuffix, if set, replaces the random suffix of generated names.
	NameSuffix func() string
	// Unpaced has every change of progress written to status at once, as in a simulation.
	Unpaced bool
	// FreshCache says that Cache has just been listed, so that it need not catch up.
	FreshCache bool
}

// Pods follows pods that the caches leave out. See podwatch.Watcher.
type Pods interface {
	Pods(ctx context.Context, owner types.NamespacedName, scope podwatch.Scope) ([]*corev1.Pod, error)
	Stop(owner types.NamespacedName)
}

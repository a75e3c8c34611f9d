package controller

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/podwatch"
	"tack.dev/tack/host/internal/strategy"
)

// Shared is what all the controllers of one process have in common.
type Shared struct {
	Engine *strategy.Engine
	Clock  clock.PassiveClock
}

// Env is all that one controller has of the world. The manager makes one of a
// real cluster, and the simulation of one in memory. Whoever makes it also queues
// the workloads that Engine.OnPluginChange names.
type Env struct {
	Shared
	// Cache may lag, and Live asks the API server.
	Cache, Live client.Reader
	Client      client.Client
	Events      events.EventRecorder
	Indexer     client.FieldIndexer
	// Watch starts watches. A pass may call it too.
	Watch func(...Watch) error
	// WatchPods returns a watcher that passes each pod through strip.
	WatchPods func(strip func(*corev1.Pod)) Pods
	// NameSuffix, if set, ends generated names in place of chance.
	NameSuffix func() string
	// Unpaced has progress reported at once, for where a write costs nothing.
	Unpaced bool
	// FreshCache says that Cache has just been listed, so that it need not catch up.
	FreshCache bool
}

// Pods follows pods that the caches leave out. See podwatch.Watcher.
type Pods interface {
	Pods(ctx context.Context, owner types.NamespacedName, scope podwatch.Scope) ([]*corev1.Pod, error)
	Stop(owner types.NamespacedName)
}

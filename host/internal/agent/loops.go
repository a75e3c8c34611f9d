package agent

import (
	"context"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/events"
	criv1 "k8s.io/cri-api/pkg/apis/runtime/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/kube/stored"
)

// Env is everything that an agent uses. Run builds an Env for a real node, and the simulation builds one in
// memory.
type Env struct {
	Node    string
	Runtime criv1.RuntimeServiceClient
	// RuntimeName is what the kubelet puts in front of container IDs. Socket is
	// only for messages.
	RuntimeName, Socket string
	// Cache holds the requests that Selector selects, and Live asks the API server.
	Cache, Live client.Reader
	Indexer     client.FieldIndexer
	Client      client.Client
	Events      events.EventRecorder
	// ResultBackoff is the backoff between attempts to store the result of a stop.
	ResultBackoff wait.Backoff
}

// Selector selects the unfinished requests of a node.
func Selector(node string) fields.Selector {
	return fields.AndSelectors(
		fields.OneTermEqualSelector("status.nodeName", node),
		fields.OneTermNotEqualSelector("status.phase", string(v1alpha1.RecreateCompleted)))
}

// Loop is one of an agent's work queues.
type Loop struct {
	Name    string
	Workers int
	// MapFunc maps a changed request to the keys to reconcile.
	MapFunc   handler.MapFunc
	Reconcile reconcile.Func
}

// NewLoops returns the agent's work queues with their reconcilers.
func NewLoops(ctx context.Context, env Env) ([]Loop, error) {
	a := &agent{env, &containerRuntime{service: env.Runtime, name: env.RuntimeName, socket: env.Socket}}
	enqueuePod := func(_ context.Context, object client.Object) []reconcile.Request {
		if crr := decode(object); crr != nil {
			return controller.RequestInNamespace(crr, crr.Spec.PodName)
		}
		return nil
	}
	err := env.Indexer.IndexField(ctx, stored.New(requestKind), byPod, func(object client.Object) []string {
		if crr := decode(object); crr != nil {
			return []string{crr.Spec.PodName}
		}
		return nil
	})
	return []Loop{
		// Acknowledging has its own queue, so that a long stop cannot make the agent seem absent.
		{"acknowledge", 2, controller.EnqueueSelf, a.acknowledge},
		{"stop", maxConcurrentStops, enqueuePod, a.reconcilePod},
	}, err
}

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
	"tack.dev/tack/host/internal/stored"
)

// Env is all that an agent has of the world. Run makes one of a real node, and
// the fault simulation of one in memory.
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
	// Persistence spaces the attempts to store the result of a stop.
	Persistence wait.Backoff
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
	// Keys names the passes that a change to a request calls for.
	Keys handler.MapFunc
	Pass reconcile.Func
}

// NewLoops returns all that an agent does.
func NewLoops(ctx context.Context, env Env) ([]Loop, error) {
	a := &agent{
		node: env.Node, runtime: &containerRuntime{service: env.Runtime, name: env.RuntimeName, socket: env.Socket},
		cache: env.Cache, live: env.Live, client: env.Client, events: env.Events, persistence: env.Persistence,
	}
	itsPod := func(_ context.Context, object client.Object) []reconcile.Request {
		if crr := decode(object); crr != nil {
			return controller.Neighbour(crr, crr.Spec.PodName)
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
		// A queue of its own, so that no long stop makes the agent seem absent.
		{"acknowledge", 2, controller.Itself, a.acknowledge},
		{"stop", podsAtOnce, itsPod, a.serve},
	}, err
}

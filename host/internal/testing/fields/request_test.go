package fields

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	grpcstatus "google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	criv1 "k8s.io/cri-api/pkg/apis/runtime/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/agent"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/registry"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

func requestSuites() []suite {
	ordered := values{"strategy.orderedRecreate": "true"}
	failing := values{"containers.*.name": "stuck", "strategy.orderedRecreate": "true"}
	// The containers restart by themselves while the request waits.
	overtaken := values{"strategy.unreadyGracePeriodSeconds": "2700"}
	restartAll := func(w *world) {
		for _, pod := range apiserver.List[*corev1.Pod](w.Store) {
			for _, c := range pod.Status.ContainerStatuses {
				w.StopContainer(client.ObjectKeyFromObject(pod), c.ContainerID)
			}
		}
		w.rest()
	}
	return []suite{{
		name: "ContainerRecreateRequest", kind: v1alpha1.KindContainerRecreateRequest,
		manifest: `{apiVersion: apps.tack.dev/v1alpha1, kind: ContainerRecreateRequest, metadata: {name: app},
			spec: {podName: web-0, containers: [{name: a}, {name: b}]}}`,
		before: func(w *world) {
			w.startAgent("n0")
			w.create(`{apiVersion: apps.tack.dev/v1alpha1, kind: StatefulSet, metadata: {name: web}, spec: {
				replicas: 2, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {
					nodeName: n0,
					containers: [{name: a, image: v1}, {name: b, image: v1}, {name: stuck, image: v1}]}}}}`)
		},
		changes: append(each(slices.Concat(pluginListChanges, []change{
			{field: "podName", value: "web-1"},
			{field: "podUID", value: "other"},
			{field: "containers.*.name", value: "stuck"},
			{field: "activeDeadlineSeconds", value: "10", given: values{"strategy.unreadyGracePeriodSeconds": "30"}},
			{field: "ttlSecondsAfterFinished", value: "10", reaches: "ContainerRecreateRequest gone"},
			{field: "strategy.failurePolicy", value: "Ignore", given: failing},
			{field: "strategy.orderedRecreate", value: "true"},
			{field: "strategy.forceRecreate", value: "true", given: overtaken, life: restartAll},
			{field: "strategy.minStartedSeconds", value: "30", given: ordered},
			{field: "strategy.terminationGracePeriodSeconds", value: "77", reaches: "within 77 s"},
			{field: "strategy.unreadyGracePeriodSeconds", value: "30"},
		}), func(c *change) { c.fixed = true }), under("containers.*.",
			change{field: "preStop", value: "{exec: {command: [sync]}}", refused: true},
			change{field: "ports", value: "[{containerPort: 80}]", refused: true},
			change{field: "statusContext", value: "{restartCount: 1}", refused: true},
		)...),
	}}
}

// runtimeName is what the simulated kubelet puts in front of container IDs.
const runtimeName = "simulated"

// startAgent runs the agent's own loops, on a runtime that stops the simulated containers.
func (w *world) startAgent(node string) {
	var loops []registry.Controller
	for _, name := range []string{"acknowledge", "stop"} {
		build := func(env controller.Env) (reconcile.Reconciler, error) {
			all, err := agent.NewLoops(w.Context(), agent.Env{
				Node: node, Runtime: containerRuntime{world: w}, RuntimeName: runtimeName,
				ResultBackoff: wait.Backoff{Steps: 1},
				Cache:         env.Cache, Live: env.Live, Indexer: env.Indexer, Client: env.Client, Events: env.Events,
			})
			w.must(err)
			loop := all[slices.IndexFunc(all, func(l agent.Loop) bool { return l.Name == name })]
			requests := stored.New(v1alpha1.KindContainerRecreateRequest)
			return loop.Reconcile, env.Watch(controller.Watch{Object: requests, MapFunc: loop.MapFunc})
		}
		loops = append(loops, registry.Controller{Name: "agent/" + name, New: build})
	}
	w.StartManager(simulation.ManagerOptions{Kinds: loops, Fields: agent.Selector(node)})
}

// containerRuntime cannot stop a container that is named "stuck".
type containerRuntime struct {
	criv1.RuntimeServiceClient
	world *world
}

func (r containerRuntime) ListContainers(
	context.Context, *criv1.ListContainersRequest, ...grpc.CallOption,
) (*criv1.ListContainersResponse, error) {
	response := &criv1.ListContainersResponse{}
	for _, pod := range apiserver.List[*corev1.Pod](r.world.Store) {
		for _, c := range pod.Status.ContainerStatuses {
			response.Containers = append(response.Containers, &criv1.Container{
				Id: strings.TrimPrefix(c.ContainerID, runtimeName+"://"), State: criv1.ContainerState_CONTAINER_RUNNING,
				Labels: map[string]string{
					"io.kubernetes.pod.uid": string(pod.UID), "io.kubernetes.container.name": c.Name,
				},
			})
		}
	}
	return response, nil
}

func (r containerRuntime) StopContainer(
	_ context.Context, request *criv1.StopContainerRequest, _ ...grpc.CallOption,
) (*criv1.StopContainerResponse, error) {
	if strings.Contains(request.GetContainerId(), "stuck") {
		return nil, grpcstatus.Error(codes.Unknown, "device or resource busy")
	}
	r.world.noteEffect(fmt.Sprintf("stop %s within %d s", request.GetContainerId(), request.GetTimeout()))
	for _, pod := range apiserver.List[*corev1.Pod](r.world.Store) {
		r.world.StopContainer(client.ObjectKeyFromObject(pod), runtimeName+"://"+request.GetContainerId())
	}
	return &criv1.StopContainerResponse{}, nil
}

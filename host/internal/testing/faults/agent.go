package faults

import (
	"context"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	grpcstatus "google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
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

// runtimeName is what the simulated kubelet puts in front of container IDs.
const runtimeName = "simulated"

// cri is the part of a node's container runtime that an agent uses.
type cri struct {
	criv1.RuntimeServiceClient
	*run
	agent  *simulation.Manager
	exited map[string]bool
	// cause is the request for which the agent last announced a stop.
	cause *request
}

// startAgent runs the real agent's loops as a process beside the manager.
func (r *run) startAgent(node string) {
	c := &cri{run: r, exited: map[string]bool{}}
	loop := func(name string) registry.Controller {
		return registry.Controller{Name: "agent/" + name, New: func(env controller.Env) (reconcile.Reconciler, error) {
			loops, err := agent.NewLoops(background, agent.Env{
				Node: node, Runtime: c, RuntimeName: runtimeName, ResultBackoff: wait.Backoff{Steps: 3},
				Cache: env.Cache, Live: env.Live, Indexer: env.Indexer, Client: env.Client, Events: env.Events,
			})
			for _, loop := range loops {
				if loop.Name == name && err == nil {
					watch := controller.Watch{
						Object: stored.New(v1alpha1.KindContainerRecreateRequest), MapFunc: loop.MapFunc,
					}
					return loop.Reconcile, env.Watch(watch)
				}
			}
			return nil, err
		}}
	}
	c.agent = r.startProcess(simulation.ManagerOptions{
		Kinds: []registry.Controller{loop("acknowledge"), loop("stop")}, Fields: agent.Selector(node),
		Event: func(object runtime.Object, _, _, _ string) {
			if crr, ok := object.(*request); ok {
				c.cause = crr
			}
		},
	})
	r.Store.Subscribe(func(change apiserver.Change) {
		if _, ok := change.New.(*request); ok && r.injecting && r.oneIn(20) {
			r.After(r.upTo(time.Second), c.vanish)
		}
	})
}

// vanish stops the agent for far longer than a request may wait for it.
func (c *cri) vanish() {
	if !c.injecting || !c.agent.Running() {
		return
	}
	c.journal.note("fault: the agent vanishes")
	c.agent.Crash(30 * time.Minute)
	c.awaitGivingUp(2*time.Minute, 0)
}

// awaitGivingUp checks, after a wait, that the manager has given up on the
// agent. If the manager's clock has jumped, it extends the wait by
// that much.
func (c *cri) awaitGivingUp(wait, jumps time.Duration) {
	c.After(wait, func() {
		if c.checker.jumps > jumps {
			c.awaitGivingUp(c.checker.jumps-jumps+2*time.Minute, c.checker.jumps)
		} else if !c.agent.Running() {
			c.checker.gaveUp()
		}
	})
}

var errUnavailable = grpcstatus.Error(codes.Unavailable, "the runtime is unavailable")

func (c *cri) ListContainers(
	context.Context, *criv1.ListContainersRequest, ...grpc.CallOption,
) (*criv1.ListContainersResponse, error) {
	if c.injecting && c.oneIn(2*c.odds) {
		return nil, errUnavailable
	}
	response := &criv1.ListContainersResponse{}
	for _, pod := range ownPods(c.Store) {
		for _, s := range pod.Status.ContainerStatuses {
			state := criv1.ContainerState_CONTAINER_RUNNING
			if s.State.Running == nil || c.exited[s.ContainerID] || pod.Status.Phase != corev1.PodRunning {
				state = criv1.ContainerState_CONTAINER_EXITED
			}
			response.Containers = append(response.Containers, &criv1.Container{
				Id: strings.TrimPrefix(s.ContainerID, runtimeName+"://"), State: state,
				Labels: map[string]string{
					"io.kubernetes.pod.uid": string(pod.UID), "io.kubernetes.container.name": s.Name,
				},
			})
		}
	}
	return response, nil
}

// ExecSync runs a preStop hook.
func (c *cri) ExecSync(
	ctx context.Context, in *criv1.ExecSyncRequest, _ ...grpc.CallOption,
) (*criv1.ExecSyncResponse, error) {
	c.checker.hooked[runtimeName+"://"+in.GetContainerId()] = true
	switch {
	case !c.injecting || c.oneIn(2):
	case c.oneIn(2):
		c.journal.note("fault: a preStop hook fails")
		return &criv1.ExecSyncResponse{ExitCode: 1}, nil
	default:
		c.journal.note("fault: a preStop hook is followed by a crash")
		c.agent.Crash(c.upTo(10 * time.Second))
	}
	return &criv1.ExecSyncResponse{}, ctx.Err()
}

// StopContainer fails far more often than a write does, because a history has
// few stops.
func (c *cri) StopContainer(
	ctx context.Context, in *criv1.StopContainerRequest, _ ...grpc.CallOption,
) (*criv1.StopContainerResponse, error) {
	id, outcome := runtimeName+"://"+in.GetContainerId(), "succeeds"
	if c.injecting && c.oneIn(2) {
		outcome = pick(c.rng, "is lost", "fails", "is slow", "loses its answer", "is followed by a crash",
			"is followed by a crash")
		c.journal.note("fault: a stop %s", outcome)
	}
	switch outcome {
	case "is lost":
		return nil, errUnavailable
	case "fails":
		return nil, grpcstatus.Error(codes.Unknown, "device or resource busy")
	}
	for _, pod := range ownPods(c.Store) {
		for _, s := range pod.Status.ContainerStatuses {
			if s.ContainerID == id {
				c.checker.stopped(c.cause, pod, &s)
				c.exited[id] = true
				c.Models.StopContainer(client.ObjectKeyFromObject(pod), id)
			}
		}
	}
	switch outcome {
	case "is slow":
		c.RunUntil(c.Now().Add(c.upTo(10 * time.Second)))
	case "loses its answer":
		return nil, errUnavailable
	case "is followed by a crash":
		c.agent.Crash(c.upTo(10 * time.Second))
	}
	return &criv1.StopContainerResponse{}, ctx.Err()
}

package agenttest

import (
	"context"
	"fmt"
	"net"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	criv1 "k8s.io/cri-api/pkg/apis/runtime/v1"
)

// StartRuntime serves the CRI again after StopRuntime.
func (n *Node) StartRuntime() {
	n.tb.Helper()
	listener, err := (&net.ListenConfig{}).Listen(n.tb.Context(), "unix", n.Socket)
	if err != nil {
		n.tb.Fatal(err)
	}
	server := grpc.NewServer()
	criv1.RegisterRuntimeServiceServer(server, service{node: n})
	n.server = server
	go func() { _ = server.Serve(listener) }() // It ends with StopRuntime.
}

// StopRuntime cuts every call off and removes the socket. Containers run on.
func (n *Node) StopRuntime() { n.server.Stop() }

type service struct {
	criv1.UnimplementedRuntimeServiceServer
	node *Node
}

func (service) Version(context.Context, *criv1.VersionRequest) (*criv1.VersionResponse, error) {
	return &criv1.VersionResponse{RuntimeName: runtimeName, RuntimeApiVersion: "v1"}, nil
}

func (s service) ListContainers(
	_ context.Context, request *criv1.ListContainersRequest,
) (*criv1.ListContainersResponse, error) {
	s.node.mu.Lock()
	defer s.node.mu.Unlock()
	response := &criv1.ListContainersResponse{}
	for _, i := range s.node.instances {
		c := &criv1.Container{
			Id: i.id(), State: criv1.ContainerState_CONTAINER_RUNNING,
			Labels: map[string]string{"io.kubernetes.pod.uid": string(i.uid), "io.kubernetes.container.name": i.name},
		}
		if i.exited {
			c.State = criv1.ContainerState_CONTAINER_EXITED
		}
		matches := true
		for key, value := range request.GetFilter().GetLabelSelector() {
			matches = matches && c.Labels[key] == value
		}
		if matches {
			response.Containers = append(response.Containers, c)
		}
	}
	return response, nil
}

func (s service) ExecSync(ctx context.Context, request *criv1.ExecSyncRequest) (*criv1.ExecSyncResponse, error) {
	response := &criv1.ExecSyncResponse{}
	if slices.Equal(request.GetCmd(), []string{"false"}) {
		response.ExitCode = 1
	}
	return response, s.node.call(ctx, "exec", request.GetContainerId(), fmt.Sprint(" ", request.GetCmd()),
		func(*instance) error { return nil })
}

func (s service) StopContainer(
	ctx context.Context, request *criv1.StopContainerRequest,
) (*criv1.StopContainerResponse, error) {
	return &criv1.StopContainerResponse{}, s.node.call(ctx, "stop", request.GetContainerId(), "",
		func(i *instance) error {
			if i.image == Unstoppable {
				return status.Error(codes.Unknown, "device or resource busy")
			}
			i.exited = true
			return nil
		})
}

// call carries out a call on an instance, if the interceptor lets it.
func (n *Node) call(ctx context.Context, verb, id, detail string, do func(*instance) error) error {
	n.mu.Lock()
	at, intercept := slices.IndexFunc(n.instances, func(i *instance) bool { return i.id() == id }), n.intercept
	if at < 0 {
		n.mu.Unlock()
		return status.Errorf(codes.NotFound, "no container %q", id)
	}
	target := n.instances[at]
	n.mu.Unlock()

	call := fmt.Sprintf("%s %s/%s#%d%s", verb, target.pod, target.name, target.restarts, detail)
	if intercept != nil {
		if err := intercept(ctx, call); err != nil {
			return err
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.calls = append(n.calls, call)
	return do(target)
}

//go:build linux && realnode

package realnode_test

import (
	"context"
	"net"
	"path"
	"slices"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"

	"tack.dev/tack/host/internal/testing/realnode"
)

const proxySocket = "/run/cri-proxy.sock"

// criProxy stands between the agent and containerd. It notes what the agent does
// to each container, and lets a test step in at an exact point.
type criProxy struct {
	// runtime and images are for the tests' own questions to containerd.
	runtime runtimeapi.RuntimeServiceClient
	images  runtimeapi.ImageServiceClient

	containerd *grpc.ClientConn

	mu    sync.Mutex
	calls map[string][]string
	traps map[criCall]trap
}

// criCall is a method, such as StopContainer, and the ID that it is called with.
type criCall struct{ method, containerID string }

// trap takes the place of one call. It may forward that to containerd.
type trap func(forward func() error) error

func startCRIProxy(ctx context.Context) (*criProxy, error) {
	containerd, err := grpc.NewClient("unix://"+realnode.Socket,
		grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", proxySocket)
	if err != nil {
		return nil, err
	}
	p := &criProxy{
		runtime: runtimeapi.NewRuntimeServiceClient(containerd), images: runtimeapi.NewImageServiceClient(containerd),
		containerd: containerd, calls: map[string][]string{}, traps: map[criCall]trap{},
	}
	go func() { _ = grpc.NewServer(grpc.UnknownServiceHandler(p.serve)).Serve(listener) }() // Until the process ends.
	return p, nil
}

// serve relays any call. A message keeps the fields that it does not know, so an
// empty one can carry every other.
func (p *criProxy) serve(_ any, stream grpc.ServerStream) error {
	method, _ := grpc.MethodFromServerStream(stream)
	var request proto.Message = &emptypb.Empty{}
	switch path.Base(method) {
	case "StopContainer":
		request = &runtimeapi.StopContainerRequest{}
	case "ExecSync":
		request = &runtimeapi.ExecSyncRequest{}
	}
	if err := stream.RecvMsg(request); err != nil {
		return err
	}
	response := &emptypb.Empty{}
	forward := func() error { return p.containerd.Invoke(stream.Context(), method, request, response) }
	handle := trap(func(forward func() error) error { return forward() })
	if act, ok := request.(interface{ GetContainerId() string }); ok {
		call := criCall{path.Base(method), act.GetContainerId()}
		p.mu.Lock()
		p.calls[call.containerID] = append(p.calls[call.containerID], call.method)
		if trap, ok := p.traps[call]; ok {
			handle = trap
			delete(p.traps, call)
		}
		p.mu.Unlock()
	}
	if err := handle(forward); err != nil {
		return err
	}
	return stream.SendMsg(response)
}

// setTrap applies to the next such call only.
func (p *criProxy) setTrap(call criCall, t trap) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.traps[call] = t
}

// callsOn lists the agent's StopContainer and ExecSync calls on a container.
func (p *criProxy) callsOn(containerID string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.calls[containerID])
}

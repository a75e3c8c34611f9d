package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	grpcstatus "google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/types"
	criv1 "k8s.io/cri-api/pkg/apis/runtime/v1"
)

// The kubelet's labels on a container.
const (
	labelPodUID        = "io.kubernetes.pod.uid"
	labelContainerName = "io.kubernetes.container.name"
)

const (
	// readTimeout bounds a call that only reads.
	readTimeout = 10 * time.Second
	// stopMargin is how long past its grace period a stop may take. The kubelet allows the same.
	stopMargin = 2 * time.Minute
	// maxMessageBytes is the kubelet's limit, which a preStop hook's output may reach.
	maxMessageBytes = 16 << 20
)

// UsualSockets returns where containerd and CRI-O listen on common distributions.
// A distribution's own runtime comes first, because the machine may also run another.
func UsualSockets() []string {
	return []string{
		"/run/k3s/containerd/containerd.sock",
		"/run/k0s/containerd.sock",
		"/var/snap/microk8s/common/run/containerd.sock",
		"/run/crio/crio.sock",
		"/run/containerd/containerd.sock",
	}
}

// containerRuntime is a connection to the CRI. It dials again whenever it must,
// so it outlives a restart of the runtime.
type containerRuntime struct {
	*grpc.ClientConn
	service criv1.RuntimeServiceClient
	// name is what the kubelet puts in front of the runtime's container IDs.
	name, socket string
}

// findRuntime connects to the first socket that serves the CRI. A socket can answer without serving the CRI,
// as that of Docker's own containerd does.
func findRuntime(ctx context.Context, sockets []string) (*containerRuntime, error) {
	var tried strings.Builder
	for _, socket := range sockets {
		r, err := connect(ctx, strings.TrimPrefix(socket, "unix://"))
		if err == nil {
			return r, nil
		}
		fmt.Fprintf(&tried, "\n  %s: %v", socket, err)
	}
	return nil, fmt.Errorf("found no container runtime; name its socket with --cri-socket and mount the socket's "+
		"directory, or set agent.criSocket in the chart. Tried:%s", tried.String())
}

func connect(ctx context.Context, socket string) (*containerRuntime, error) {
	info, err := os.Stat(socket)
	if err != nil {
		return nil, errors.Unwrap(err) // The caller already names the path.
	}
	if info.Mode().Type() != fs.ModeSocket {
		return nil, errors.New("not a socket")
	}
	conn, err := grpc.NewClient("passthrough:///localhost",
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return (&net.Dialer{}).DialContext(ctx, "unix", socket)
		}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessageBytes)),
		// gRPC's own back-off grows to two minutes.
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff: backoff.Config{
				BaseDelay: 100 * time.Millisecond, Multiplier: 2, MaxDelay: 2 * time.Second,
			},
			MinConnectTimeout: readTimeout,
		}))
	if err != nil {
		return nil, err
	}
	r := &containerRuntime{ClientConn: conn, service: criv1.NewRuntimeServiceClient(conn), socket: socket}
	r.name, err = r.version(ctx)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return r, nil
}

// version returns the runtime's name.
func (r *containerRuntime) version(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	response, err := r.service.Version(ctx, &criv1.VersionRequest{})
	if grpcstatus.Code(err) == codes.Unimplemented {
		return "", errors.New("it answers, but does not serve CRI v1")
	}
	return response.GetRuntimeName(), err
}

// instance is one run of a container, as the runtime knows it.
type instance struct {
	name, id string
	running  bool
}

// instances returns a pod's containers, including exited ones, with IDs in the form that the pod's status
// uses. It makes a single call, so a container that is removed meanwhile causes no error.
func (r *containerRuntime) instances(ctx context.Context, pod types.UID) ([]instance, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	response, err := r.service.ListContainers(ctx, &criv1.ListContainersRequest{
		Filter: &criv1.ContainerFilter{LabelSelector: map[string]string{labelPodUID: string(pod)}},
	})
	var list []instance
	for _, c := range response.GetContainers() {
		if c.GetLabels()[labelPodUID] == string(pod) {
			list = append(list, instance{
				name: c.GetLabels()[labelContainerName], id: r.name + "://" + c.GetId(),
				running: c.GetState() == criv1.ContainerState_CONTAINER_RUNNING,
			})
		}
	}
	return list, err
}

func (r *containerRuntime) runtimeID(id string) string { return strings.TrimPrefix(id, r.name+"://") }

// exec runs a command in a container. The output is discarded, because it may contain secrets that readers of
// events must not see.
func (r *containerRuntime) exec(ctx context.Context, id string, command []string, timeoutSeconds int64) error {
	response, err := r.service.ExecSync(ctx, &criv1.ExecSyncRequest{
		ContainerId: r.runtimeID(id), Cmd: command, Timeout: timeoutSeconds,
	})
	if err == nil && response.GetExitCode() != 0 {
		return fmt.Errorf("it exited with status %d", response.GetExitCode())
	}
	return err
}

// stop returns once the container has exited or is gone.
func (r *containerRuntime) stop(ctx context.Context, id string, timeoutSeconds int64) error {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(timeoutSeconds)*time.Second+stopMargin)
	defer cancel()
	_, err := r.service.StopContainer(ctx, &criv1.StopContainerRequest{
		ContainerId: r.runtimeID(id), Timeout: timeoutSeconds,
	})
	if grpcstatus.Code(err) == codes.NotFound {
		return nil
	}
	return err
}

// isUnreachable reports whether an error says only that the runtime cannot be reached.
func isUnreachable(err error) bool { return grpcstatus.Code(err) == codes.Unavailable }

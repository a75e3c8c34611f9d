package agent

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	grpcstatus "google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/tools/events"
	criv1 "k8s.io/cri-api/pkg/apis/runtime/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

type versionOnly struct {
	criv1.UnimplementedRuntimeServiceServer
}

func (versionOnly) Version(context.Context, *criv1.VersionRequest) (*criv1.VersionResponse, error) {
	return &criv1.VersionResponse{RuntimeName: "cri-o"}, nil
}

func TestFindRuntime(t *testing.T) {
	t.Chdir(t.TempDir()) // The whole path may be too long for a socket.
	for _, name := range []string{"docker.sock", "crio.sock"} {
		listener, err := (&net.ListenConfig{}).Listen(t.Context(), "unix", name)
		if err != nil {
			t.Fatal(err)
		}
		server := grpc.NewServer()
		if name == "crio.sock" {
			criv1.RegisterRuntimeServiceServer(server, versionOnly{})
		}
		go func() { _ = server.Serve(listener) }()
		defer server.Stop()
	}
	if err := os.WriteFile("file", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	useless := []string{filepath.Join("none", "cri.sock"), "file", "docker.sock"}

	_, err := findRuntime(t.Context(), useless)
	for _, want := range []string{"--cri-socket", "none/cri.sock: no such file", "file: not a socket",
		"docker.sock: it answers, but does not serve CRI"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	found, err := findRuntime(t.Context(), append(useless, "unix://crio.sock"))
	if err != nil || found.name != "cri-o" {
		t.Fatalf("got %+v, %v", found, err)
	}
	defer found.Close()
}

// slowService takes its time over a command, on a test's virtual clock.
type slowService struct {
	criv1.RuntimeServiceClient
	execTakes time.Duration
	began     time.Time
	stopped   string
}

func (s *slowService) ExecSync(
	ctx context.Context, _ *criv1.ExecSyncRequest, _ ...grpc.CallOption,
) (*criv1.ExecSyncResponse, error) {
	select {
	case <-time.After(s.execTakes):
		return &criv1.ExecSyncResponse{}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *slowService) StopContainer(
	_ context.Context, r *criv1.StopContainerRequest, _ ...grpc.CallOption,
) (*criv1.StopContainerResponse, error) {
	s.stopped = fmt.Sprintf("%s at %s with %d s", r.GetContainerId(), time.Since(s.began), r.GetTimeout())
	return nil, grpcstatus.Error(codes.NotFound, "gone, which is as good as stopped")
}

func TestHookAndStopShareTheGracePeriod(t *testing.T) {
	exec := &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"sync"}}}
	for name, tc := range map[string]struct {
		hook          *corev1.LifecycleHandler
		grace         *int64
		takes         time.Duration
		want, warning string
	}{
		"the pod's period is the default": {nil, nil, 0, "id at 0s with 45 s", ""},
		"a hook's whole seconds are taken off": {
			exec, new(int64(30)), 12700 * time.Millisecond, "id at 12.7s with 18 s", "",
		},
		"a hook that hangs is cut off": {
			exec, new(int64(10)), time.Hour, "id at 10s with 2 s", "within the grace period of 10 s",
		},
		"no grace means no hook": {exec, new(int64(0)), time.Hour, "id at 0s with 2 s", ""},
		"a sleep is slept": {
			&corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 5}}, nil, 0, "id at 5s with 40 s", "",
		},
		"for at most the period": {
			&corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 9}}, new(int64(3)), 0, "id at 3s with 2 s", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				service, recorder := &slowService{execTakes: tc.takes, began: time.Now()}, events.NewFakeRecorder(4)
				a := &agent{
					runtime: &containerRuntime{service: service, name: "cri"}, Env: Env{
						Events: recorder, Live: liveRequest{},
					},
				}
				s := &snapshot{crr: &request{}, pod: &corev1.Pod{Spec: corev1.PodSpec{
					TerminationGracePeriodSeconds: new(int64(45)),
					Containers: []corev1.Container{
						{Name: "a", Lifecycle: &corev1.Lifecycle{PreStop: tc.hook}},
					},
				}}}
				s.crr.Spec.Strategy.TerminationGracePeriodSeconds = tc.grace
				target := v1alpha1.ContainerStop{
					Name: "a", ContainerInstance: v1alpha1.ContainerInstance{ContainerID: "cri://id"},
				}
				err := a.stop(t.Context(), s, target, time.Now())
				close(recorder.Events)
				var last string
				for event := range recorder.Events {
					last = event
				}
				if err != nil || service.stopped != tc.want ||
					strings.HasPrefix(last, "Warning") != (tc.warning != "") || !strings.Contains(last, tc.warning) {
					t.Errorf("stopped %q with %v and event %q; want %q and warning %q", service.stopped, err, last,
						tc.want, tc.warning)
				}
			})
		})
	}
}

// liveRequest is an API server that has a request with that reason, or fails.
type liveRequest struct {
	client.Reader
	reason string
	err    error
}

func (l liveRequest) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if crr, ok := into.(*request); ok && l.err == nil {
		crr.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReady, Reason: l.reason}}
	}
	return l.err
}

func TestAnAgentThatMayHaveBeenGivenUpStopsNothingAfterTheHook(t *testing.T) {
	cutOff := liveRequest{err: errors.New("no route to host")}
	for name, tc := range map[string]struct {
		live        liveRequest
		hookSeconds int64
		want        error
	}{
		"the request has failed for want of it":   {liveRequest{reason: v1alpha1.ReasonNoAgent}, 100, errRequestFailed},
		"it cannot tell":                          {cutOff, 100, errUnconfirmed},
		"it cannot ask, but it is too early":      {cutOff, 10, nil},
		"another end does not cut the stop short": {liveRequest{reason: v1alpha1.ReasonDeadlineExceeded}, 100, nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				service := &slowService{}
				a := &agent{
					runtime: &containerRuntime{service: service}, Env: Env{
						Events: events.NewFakeRecorder(4), Live: tc.live,
					},
				}
				hook := &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: tc.hookSeconds}}
				s := &snapshot{crr: &request{}, pod: &corev1.Pod{Spec: corev1.PodSpec{
					TerminationGracePeriodSeconds: new(int64(600)),
					Containers: []corev1.Container{
						{Name: "a", Lifecycle: &corev1.Lifecycle{PreStop: hook}},
					},
				}}}
				err := a.stop(t.Context(), s, v1alpha1.ContainerStop{Name: "a"}, time.Now())
				if !errors.Is(err, tc.want) || (service.stopped != "") != (tc.want == nil) {
					t.Errorf("stopped %q with %v, want %v", service.stopped, err, tc.want)
				}
			})
		})
	}
}

func TestNetworkHooks(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/hang":
			<-r.Context().Done()
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/missing", http.StatusFound)
		case r.URL.Path == "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case r.URL.Path == "/away":
			// It is this server again, under another name.
			_, port, _ := net.SplitHostPort(fmt.Sprint(r.Context().Value(http.LocalAddrContextKey)))
			http.Redirect(w, r, "https://localhost:"+port+"/missing", http.StatusFound)
		case r.URL.RequestURI() != "/drain?now=1" || r.Host != "web" || r.Header.Get("X-Why") != "restart":
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	address, _ := server.Listener.Addr().(*net.TCPAddr)
	get := func(path, port string) corev1.LifecycleHandler {
		return corev1.LifecycleHandler{HTTPGet: &corev1.HTTPGetAction{
			Scheme: corev1.URISchemeHTTPS, Path: path, Port: intstr.Parse(port),
			HTTPHeaders: []corev1.HTTPHeader{{Name: "host", Value: "web"}, {Name: "X-Why", Value: "restart"}},
		}}
	}
	for name, tc := range map[string]struct {
		hook  corev1.LifecycleHandler
		grace int64
		want  string
	}{
		"a GET goes to the pod's IP, with its query and headers": {get("/drain?now=1", "admin"), 600, ""},
		"a port may be a number": {
			get("drain?now=1", fmt.Sprint(address.Port)), 600, "",
		},
		"a redirect on the same host is followed": {get("/moved", "admin"), 600, "status 404"},
		"but not for ever":                        {get("/loop", "admin"), 600, "redirected 10 times"},
		"one to another host is not":              {get("/away", "admin"), 600, ""},
		"an error status is a failure":            {get("/missing", "admin"), 600, "status 404"},
		"an unknown port is named":                {get("/", "http"), 600, `no port "http"`},
		"a GET that hangs is cut off":             {get("/hang", "admin"), 1, "within the grace period"},
		"a TCP hook connects": {
			corev1.LifecycleHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.Parse("admin")}}, 600, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			pod := &corev1.Pod{Status: corev1.PodStatus{PodIP: address.IP.String()}}
			c := &corev1.Container{
				Ports:     []corev1.ContainerPort{{Name: "admin", ContainerPort: int32(address.Port)}},
				Lifecycle: &corev1.Lifecycle{PreStop: &tc.hook},
			}
			err := (&containerRuntime{}).preStop(t.Context(), pod, c, "", tc.grace)
			if (err == nil) != (tc.want == "") || (err != nil && !strings.Contains(err.Error(), tc.want)) {
				t.Errorf("got %v, want %q", err, tc.want)
			}
		})
	}
}

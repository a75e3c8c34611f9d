package cli

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"
	criv1 "k8s.io/cri-api/pkg/apis/runtime/v1"

	"tack.dev/tack/host/internal/agent"
)

// mockRuntime serves the CRI's version, and reports its path when it is asked.
type mockRuntime struct {
	criv1.UnimplementedRuntimeServiceServer
	path  string
	asked chan<- string
}

func (r mockRuntime) Version(context.Context, *criv1.VersionRequest) (*criv1.VersionResponse, error) {
	r.asked <- r.path
	return &criv1.VersionResponse{RuntimeName: "mock"}, nil
}

func TestTheAgentSearchesUnderItsHostRoot(t *testing.T) {
	t.Parallel()
	const (
		k3s        = "host/run/k3s/containerd/containerd.sock"
		crio       = "host/run/crio/crio.sock"
		containerd = "host/run/containerd/containerd.sock"
	)
	// The API server passes the first check and no more, so the agent ends after its search.
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/apis/apps.tack.dev/v1alpha1" {
			http.Error(w, "", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"kind":"APIResourceList","apiVersion":"v1","resources":[{"name":"containerrecreaterequests"}]}`)
	}))
	defer api.Close()
	for name, tc := range map[string]struct {
		// runtimes serve the CRI, and others answer without it.
		runtimes, others, flags []string
		want                    string
	}{
		"containerd":                 {runtimes: []string{containerd}, want: containerd},
		"a distribution's own first": {runtimes: []string{containerd, k3s}, want: k3s},
		"past one without the CRI":   {runtimes: []string{containerd}, others: []string{crio}, want: containerd},
		"none":                       {},
		"a named socket is taken as it is": {
			runtimes: []string{containerd, "own.sock"}, flags: []string{"--cri-socket=own.sock"}, want: "own.sock",
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir, err := os.MkdirTemp("", "") //nolint:usetesting // A test's own folder is too long for a socket.
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = os.RemoveAll(dir) })
			asked := make(chan string, 8)
			for _, path := range tc.runtimes {
				server := grpc.NewServer()
				criv1.RegisterRuntimeServiceServer(server, mockRuntime{path: path, asked: asked})
				serveOnSocket(t, server, filepath.Join(dir, path))
			}
			for _, path := range tc.others {
				serveOnSocket(t, grpc.NewServer(), filepath.Join(dir, path))
			}
			cmd := exec.CommandContext(t.Context(), "tack", append([]string{
				"agent", "--node-name=n1", "--host-root=host", "--health-probe-bind-address=0",
				"--kubeconfig=" + os.DevNull, "--server=" + api.URL,
			}, tc.flags...)...)
			cmd.Dir = dir
			output, _ := cmd.CombinedOutput() // It fails in every case.

			if tc.want == "" {
				for _, usual := range agent.UsualSockets() {
					if !strings.Contains(string(output), "  host"+usual+": no such file") {
						t.Errorf("it does not say that it tried host%s:\n%s", usual, output)
					}
				}
			} else if len(asked) != 1 || <-asked != tc.want || !strings.Contains(string(output), "setting up") {
				t.Errorf("it did not settle on %s:\n%s", tc.want, output)
			}
		})
	}
}

func serveOnSocket(t *testing.T, server *grpc.Server, path string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "unix", path)
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
}

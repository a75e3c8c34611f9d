package agent_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/agent"
	"tack.dev/tack/host/internal/agent/agenttest"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/manager"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
	"tack.dev/tack/host/internal/testing/testcluster/shipped"
)

var rig, stopRig = e2e.Shared(e2e.Options{
	Cluster: testcluster.Options{APIOnly: true},
	Manager: manager.Options{Controllers: []string{"crr"}},
})

func TestMain(m *testing.M) {
	code := m.Run()
	stopRig()
	os.Exit(code)
}

// site is a namespace with a node and an agent of its own.
type site struct {
	*e2e.Namespace
	node      *agenttest.Node
	config    *rest.Config
	stopAgent func()
	// probes is the address of the next agent's health checks, if it has any.
	probes string
}

func newSite(t *testing.T) *site {
	s := &site{Namespace: rig(t).Namespace(t)}
	s.node = agenttest.Start(t, s.Client, s.NS)
	user, err := shipped.Agent(t.Context(), s.Cluster, s.node.Name)
	s.Must(err)
	s.config = user.Config
	s.startAgent()
	return s
}

// startAgent starts an agent that remembers nothing.
func (s *site) startAgent() {
	ctx, cancel := context.WithCancel(s.Context())
	var running sync.WaitGroup
	running.Go(func() {
		err := agent.Run(ctx, s.config, agent.Options{
			NodeName: s.node.Name, Sockets: []string{s.node.Socket}, HealthProbeBindAddress: s.probes,
			Logger: hclog.NewNullLogger(),
		})
		if err != nil {
			s.Error(err)
		}
	})
	s.stopAgent = func() {
		cancel()
		running.Wait()
	}
	s.Cleanup(s.stopAgent)
}

const threeContainers = `containers: [{name: a, image: i}, {name: b, image: i}, {name: c, image: i}]`

// run creates a pod on the node, and waits until it is ready.
func (s *site) run(name, spec string) *corev1.Pod {
	s.Helper()
	s.Create(oneLine(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {nodeName: %s, %s}}`, name,
		s.node.Name, spec)))
	return s.awaitReady(name)
}

func (s *site) awaitReady(name string) *corev1.Pod {
	s.Helper()
	pod := &corev1.Pod{}
	s.Eventually(func() error {
		if s.Must(s.API.Get(s.Context(), s.Key(name), pod)); !pods.IsReady(pod) {
			return fmt.Errorf("pod %s is not ready: %v", name, pod.Status.Conditions)
		}
		return nil
	})
	return pod
}

func (s *site) request(name, spec string) {
	s.Helper()
	s.Create(oneLine(fmt.Sprintf(`{apiVersion: apps.tack.dev/v1alpha1, kind: ContainerRecreateRequest, `+
		`metadata: {name: %s}, spec: {%s}}`, name, spec)))
}

// await waits until a request's Ready condition has that reason and says that.
func (s *site) await(name, reason, part string) *v1alpha1.ContainerRecreateRequest {
	s.Helper()
	crr := &v1alpha1.ContainerRecreateRequest{}
	s.Eventually(func() error {
		s.Must(s.API.Get(s.Context(), s.Key(name), crr))
		err := e2e.Condition(crr.Status.Conditions, v1alpha1.ConditionReady, reason, part)
		if crr.Status.CompletionTime != nil {
			s.Must(err)
		}
		return err
	})
	return crr
}

// block keeps the runtime from carrying out a call. The channel tells of the
// first attempt, and release lets every attempt through.
func (s *site) block(call string) (arrived <-chan struct{}, release func()) {
	seen, open := make(chan struct{}), make(chan struct{})
	announce := sync.OnceFunc(func() { close(seen) })
	s.node.Intercept(func(ctx context.Context, got string) error {
		if got != call {
			return nil
		}
		announce()
		select {
		case <-open:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	return seen, func() { close(open) }
}

func (s *site) wait(arrived <-chan struct{}) {
	s.Helper()
	s.Eventually(func() error {
		select {
		case <-arrived:
			return nil
		default:
			return fmt.Errorf("the runtime has only had %q", s.node.Calls())
		}
	})
}

func (s *site) wantCalls(want ...string) {
	s.Helper()
	if got := s.node.Calls(); !slices.Equal(got, want) {
		s.Errorf("the runtime had %q, want %q", got, want)
	}
}

// awaitAge waits until a request is that many seconds old.
func (s *site) awaitAge(name string, seconds float64) {
	s.Helper()
	crr := &v1alpha1.ContainerRecreateRequest{}
	s.Must(s.API.Get(s.Context(), s.Key(name), crr))
	s.Eventually(func() error {
		if age := time.Since(crr.CreationTimestamp.Time); age.Seconds() < seconds {
			return fmt.Errorf("%s is %s old", name, age)
		}
		return nil
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// oneLine removes the tabs that indent a manifest here, as YAML allows none.
func oneLine(manifest string) string { return strings.Join(strings.Fields(manifest), " ") }

package agent_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
)

func TestOnlyTheNamedContainersRestartAfterTheirHooks(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var hooked atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hooked.Add(1) }))
	defer server.Close()
	address, err := url.Parse(server.URL)
	s.Must(err)
	s.run("web", `readinessGates: [{conditionType: KruisePodReady}],
		initContainers: [{name: proxy, image: i, restartPolicy: Always,
			lifecycle: {preStop: {exec: {command: ["false"]}}}}],
		containers: [{name: other, image: i},
			{name: app, image: i, ports: [{name: admin, containerPort: `+address.Port()+`}],
				lifecycle: {preStop: {httpGet: {port: admin}}}}]`)
	s.node.Intercept(func(ctx context.Context, call string) error {
		pod := &corev1.Pod{}
		if err := s.API.Get(ctx, s.Key("web"), pod); err != nil || pods.IsReady(pod) || len(pods.Requested(pod)) != 2 {
			t.Errorf("at %q the pod is ready, or lacks the record of its restarts: %v, %v", call, pod.Annotations, err)
		}
		return nil
	})

	s.request("r", `podName: web, containers: [{name: app}, {name: proxy}], `+
		`strategy: {unreadyGracePeriodSeconds: 1, minStartedSeconds: 1}`)
	crr := s.await("r", v1alpha1.ReasonSucceeded, "restarted app, proxy")
	s.wantCalls("stop web/app#0", "exec web/proxy#0 [false]", "stop web/proxy#0")
	if hooked.Load() != 1 || crr.Status.Rollout != nil || crr.Labels[v1alpha1.LabelRecreateNodeName] != s.node.Name {
		t.Errorf("the HTTP hook ran %d times, and the request is %+v", hooked.Load(), crr)
	}
	if got := s.awaitReady("web").Annotations[pods.AnnotationRequestedRestarts]; got != `{"app":[1],"proxy":[1]}` {
		t.Errorf("the pod records %s", got)
	}
	s.AwaitEvent("FailedPreStopHook", "exited with status 1")
	s.Eventually(func() error {
		if crr = s.await("r", v1alpha1.ReasonSucceeded, ""); len(crr.Finalizers) > 0 ||
			crr.Labels[v1alpha1.LabelRecreateActive] != "" {
			return fmt.Errorf("the request keeps %v and %v", crr.Finalizers, crr.Labels)
		}
		return nil
	})
}

func TestAPluginChoosesTheOrder(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.run("web", threeContainers)
	s.request("r", `podName: web, containers: [{name: a}, {name: b}, {name: c}],
		plugins: [{name: `+s.NS+`, settings: {order: [c before a before b]}}]`)
	s.await("r", string(v1alpha1.RolloutHolding), "no Plugin of that name")
	s.wantCalls()
	// The copy is new even if the test is repeated.
	s.Install("container-order")
	installed := &v1alpha1.Plugin{}
	s.Must(s.API.Get(t.Context(), client.ObjectKey{Name: "container-order"}, installed))
	s.Must(s.API.Create(t.Context(), &v1alpha1.Plugin{ObjectMeta: metav1.ObjectMeta{Name: s.NS}, Spec: installed.Spec}))
	s.await("r", v1alpha1.ReasonSucceeded, "")
	s.wantCalls("stop web/c#0", "stop web/a#0", "stop web/b#0")
}

func TestRequestsForOnePodTakeTurnsAndALongStopHidesNoAgent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.run("web", threeContainers)
	arrived, release := s.block("stop web/a#0")
	const spec = `podName: web, containers: [{name: a}], strategy: {forceRecreate: true}`
	s.request("r1", spec)
	s.wait(arrived)
	s.request("r2", spec)
	s.request("r3", spec)
	s.await("r3", v1alpha1.ReasonQueued, "r1")
	// The manager would send this probe only after 30 s.
	probe := metav1.NewTime(time.Now().Add(time.Second)).Rfc3339Copy() // Admission sent one too.
	patch := fmt.Appendf(nil, `{"status":{"agentProbeTime":%q}}`, probe.UTC().Format(time.RFC3339))
	stopping := s.await("r1", v1alpha1.ReasonRecreating, "a: stopping")
	s.Must(s.API.Status().Patch(t.Context(), stopping, client.RawPatch(types.MergePatchType, patch)))
	s.Eventually(func() error {
		if agent := s.await("r1", v1alpha1.ReasonRecreating,
			"a: stopping").Status.Agent; !agent.ProbeTime.Equal(&probe) {
			return fmt.Errorf("the agent has not answered the probe: %+v", agent)
		}
		return nil
	})
	release()
	for i := range 3 {
		crr := s.await(fmt.Sprint("r", i+1), v1alpha1.ReasonSucceeded, "")
		if stops := crr.Status.Agent.Stops; len(stops) != 1 || int(stops[0].RestartCount) != i {
			t.Errorf("%s stopped %+v", crr.Name, stops)
		}
	}
	s.wantCalls("stop web/a#0", "stop web/a#1", "stop web/a#2")
}

func TestRequestsMadeAtOnceAllCompleteInTurn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.run("web", threeContainers)
	s.node.Intercept(func(ctx context.Context, call string) error {
		running := &v1alpha1.ContainerRecreateRequestList{}
		err := s.API.List(ctx, running, client.InNamespace(s.NS), client.MatchingFields{
			"status.phase": string(v1alpha1.RecreateRecreating),
		})
		if err != nil || len(running.Items) != 1 {
			t.Errorf("at %q, %d requests are under way: %v", call, len(running.Items), err)
		}
		return nil
	})
	// Each ranks ahead of those that were made before it in the same second.
	names := []string{"r3", "r2", "r1"}
	for _, name := range names {
		s.request(name, `podName: web, containers: [{name: a}], strategy: {forceRecreate: true}`)
	}
	for _, name := range names {
		s.await(name, v1alpha1.ReasonSucceeded, "")
	}
	s.wantCalls("stop web/a#0", "stop web/a#1", "stop web/a#2")
}

func TestAnInterruptedStopRestartsNothingTwice(t *testing.T) {
	t.Parallel()
	const forced = `podName: web, containers: [{name: a}], strategy: {forceRecreate: true}`
	t.Run("the agent ends between recording and stopping", func(t *testing.T) {
		t.Parallel()
		s := newSite(t)
		before := s.run("web", threeContainers)
		arrived, _ := s.block("stop web/a#0")
		s.request("r", forced)
		s.wait(arrived)
		s.stopAgent()
		crr := s.await("r", v1alpha1.ReasonRecreating, "a: stopping")
		if stop := crr.Status.Agent.Stops[0]; stop.ContainerID != before.Status.ContainerStatuses[0].ContainerID ||
			stop.Done {
			t.Errorf("the record is %+v", stop)
		}
		s.node.Intercept(nil)
		s.startAgent()
		s.await("r", v1alpha1.ReasonSucceeded, "")
		s.wantCalls("stop web/a#0")
	})
	t.Run("the agent ends before it hears that the container has stopped", func(t *testing.T) {
		t.Parallel()
		s := newSite(t)
		s.run("web", threeContainers)
		arrived := make(chan struct{})
		s.node.Intercept(func(ctx context.Context, _ string) error {
			s.node.Intercept(nil)
			close(arrived)
			<-ctx.Done()
			return nil
		})
		s.request("r", `podName: web, containers: [{name: a}, {name: b}], strategy: {forceRecreate: true}`)
		s.wait(arrived)
		s.stopAgent()
		s.Eventually(func() error {
			if phase := s.await("r", v1alpha1.ReasonRecreating,
				"").Status.ContainerRecreateStates[0].Phase; phase != v1alpha1.RecreateSucceeded {
				return fmt.Errorf("a is %s", phase)
			}
			return nil
		})
		s.startAgent()
		s.await("r", v1alpha1.ReasonSucceeded, "")
		s.wantCalls("stop web/a#0", "stop web/b#0")
	})
	t.Run("the runtime restarts", func(t *testing.T) {
		t.Parallel()
		s := newSite(t)
		s.run("web", threeContainers)
		arrived, _ := s.block("stop web/a#0")
		s.request("r", forced)
		s.wait(arrived)
		s.node.StopRuntime()
		s.await("r", v1alpha1.ReasonRecreating, "cannot list containers on "+s.node.Socket)
		s.node.Intercept(nil)
		s.node.StartRuntime()
		s.await("r", v1alpha1.ReasonSucceeded, "")
		s.wantCalls("stop web/a#0")
	})
}

func TestARequestThatEndsWhileTheAgentDecidesStopsNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.run("web", threeContainers)
	s.stopAgent()
	deciding, ended := make(chan struct{}), make(chan struct{})
	announce := sync.OnceFunc(func() { close(deciding) })
	s.config = rest.CopyConfig(s.config)
	s.config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if strings.HasSuffix(r.URL.Path, "/pods/web") {
				// The agent is left with the pod and the request as they were.
				defer func() {
					announce()
					select {
					case <-ended:
					case <-r.Context().Done():
					}
				}()
			}
			return next.RoundTrip(r)
		})
	})
	s.startAgent()

	s.request("cancelled", `podName: web, containers: [{name: a}]`)
	s.wait(deciding)
	crr := s.await("cancelled", v1alpha1.ReasonRecreating, "a: waiting for the agent")
	// It stays, so only its resource version can refuse the agent's record.
	s.Patch(crr, `[{op: add, path: /metadata/finalizers/-, value: example.com/keep}]`)
	s.Must(s.API.Delete(t.Context(), crr))
	close(ended)

	s.request("next", `podName: web, containers: [{name: b}]`)
	s.await("next", v1alpha1.ReasonSucceeded, "")
	s.wantCalls("stop web/b#0")
	s.Eventually(func() error {
		if record := pods.Requested(s.awaitReady("web")); len(record) != 1 {
			return fmt.Errorf("the pod records %v, and only b restarted", record)
		}
		return nil
	})
}

func TestAFailedStopIsPlainAndNotRepeated(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.run("web", `containers: [{name: a, image: unstoppable}, {name: b, image: i}]`)
	s.request("fail", `podName: web, containers: [{name: a}, {name: b}]`)
	crr := s.await("fail", v1alpha1.ReasonStopFailed, "container a could not be stopped: device or resource busy")
	if !meta.IsStatusConditionTrue(crr.Status.Conditions, v1alpha1.ConditionStalled) || crr.Status.Message == "" {
		t.Errorf("the status is %+v", crr.Status)
	}
	if record := pods.Requested(s.awaitReady("web")); record != nil {
		t.Errorf("the pod records %v, and nothing restarted", record)
	}
	s.request("ignore", `podName: web, containers: [{name: a}, {name: b}], strategy: {failurePolicy: Ignore}`)
	s.await("ignore", v1alpha1.ReasonStopFailed, "container a")
	s.wantCalls("stop web/a#0", "stop web/a#0", "stop web/b#0")
}

func TestThePodReturnsToServiceHoweverADrainEnds(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.run("web", `readinessGates: [{conditionType: KruisePodReady}], `+threeContainers)
	const spec = `podName: web, containers: [{name: a}], strategy: {unreadyGracePeriodSeconds: 3600}`
	awaitGone := func(name string) {
		s.Eventually(func() error {
			if err := s.API.Get(t.Context(), s.Key(name),
				&v1alpha1.ContainerRecreateRequest{}); !apierrors.IsNotFound(err) {
				return fmt.Errorf("%s is still there: %w", name, err)
			}
			return nil
		})
		s.awaitReady("web")
	}
	s.request("deleted", spec)
	s.Must(s.API.Delete(t.Context(), s.await("deleted", v1alpha1.ReasonDraining, "held unready")))
	awaitGone("deleted")
	s.request("late", spec+`, activeDeadlineSeconds: 3, ttlSecondsAfterFinished: 1`)
	s.AwaitEvent(v1alpha1.ReasonDeadlineExceeded, "deadline of 3 s")
	awaitGone("late")
	s.wantCalls()
}

func TestAListOfHoldsThatCannotBeReadIsKeptAndReported(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	pod := s.run("web", `readinessGates: [{conditionType: KruisePodReady}], `+threeContainers)
	setHolds := func(list string) {
		patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":"KruisePodReady","message":%q}]}}`, list)
		s.Must(s.API.Status().Patch(t.Context(), pod, client.RawPatch(types.StrategicMergePatchType, patch)))
	}
	setHolds("[{")
	s.request("r", `podName: web, containers: [{name: a}], strategy: {unreadyGracePeriodSeconds: 0}`)
	s.await("r", v1alpha1.ReasonWriteFailed, "not a JSON list of holds")
	s.wantCalls()
	setHolds("[]")
	s.await("r", v1alpha1.ReasonSucceeded, "")
}

func TestTheAgentIsReadyWhileItsRuntimeAnswers(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.stopAgent()
	placeholder := httptest.NewServer(nil)
	s.probes = placeholder.Listener.Addr().String()
	placeholder.Close()
	s.startAgent()
	await := func(path string, want int) {
		s.Eventually(func() error {
			response, err := http.Get(placeholder.URL + path) //nolint:noctx // Eventually bounds it.
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if response.StatusCode != want {
				return fmt.Errorf("%s answers %s", path, response.Status)
			}
			return nil
		})
	}
	await("/readyz", http.StatusOK)
	s.node.StopRuntime()
	await("/readyz", http.StatusInternalServerError)
	await("/healthz", http.StatusOK)
	s.node.StartRuntime()
	await("/readyz", http.StatusOK)
}

// The manager would correct such a status, so this test does without it.
func TestAnAgentOnItsOwn(t *testing.T) {
	s := newSite(t)
	const hooked = `containers: [{name: a, image: i, lifecycle: {preStop: {exec: {command: [sync]}}}}, ` +
		`{name: b, image: i}]`
	own, other := s.run("own", hooked), s.run("other", hooked)
	s.Patch(own, `{metadata: {annotations: {`+pods.AnnotationRequestedRestarts+`: '{"a":[1],"b":[1]}'}}}`)
	// write gives a new request a status, waits for the agent's answer and deletes it.
	write := func(name, spec string, edit func(*v1alpha1.ContainerRecreateRequestStatus),
		answered func(*v1alpha1.RecreateAgentStatus) bool) {
		s.request(name, `podName: own, containers: [{name: a}], strategy: {forceRecreate: true}, `+spec)
		crr := &v1alpha1.ContainerRecreateRequest{}
		s.Must(retry.RetryOnConflict(retry.DefaultRetry, func() error {
			s.Must(s.API.Get(t.Context(), s.Key(name), crr))
			crr.Status = v1alpha1.ContainerRecreateRequestStatus{
				Phase: v1alpha1.RecreateRecreating, NodeName: s.node.Name, PodUID: own.UID,
				Released: []string{"b", "a"},
				ContainerRecreateStates: []v1alpha1.ContainerRecreateState{
					{Name: "a", Phase: v1alpha1.RecreatePending}, {Name: "b", Phase: v1alpha1.RecreatePending},
				},
			}
			edit(&crr.Status)
			return s.API.Status().Update(t.Context(), crr)
		}))
		s.Eventually(func() error {
			s.Must(s.API.Get(t.Context(), s.Key(name), crr))
			if crr.Status.Agent == nil || !answered(crr.Status.Agent) {
				return fmt.Errorf("%s: the agent reports %+v", name, crr.Status.Agent)
			}
			return nil
		})
		s.Must(s.API.Delete(t.Context(), crr))
	}
	s.RestartManager(t, func() {
		write("uid", "", func(status *v1alpha1.ContainerRecreateRequestStatus) { status.PodUID = other.UID },
			func(a *v1alpha1.RecreateAgentStatus) bool {
				return strings.Contains(a.Message, "not the one that was admitted")
			})
		write("id", "", func(status *v1alpha1.ContainerRecreateRequestStatus) {
			status.Agent = &v1alpha1.RecreateAgentStatus{Stops: []v1alpha1.ContainerStop{
				{
					Name: "a", ContainerInstance: v1alpha1.ContainerInstance{
						ContainerID: other.Status.ContainerStatuses[0].ContainerID,
					},
				},
			}}
		}, func(a *v1alpha1.RecreateAgentStatus) bool { return a.Stops[0].Done })
		write("late", "activeDeadlineSeconds: 3",
			func(*v1alpha1.ContainerRecreateRequestStatus) { s.awaitAge("late", 3) },
			func(a *v1alpha1.RecreateAgentStatus) bool {
				return slices.ContainsFunc(a.Stops, func(stop v1alpha1.ContainerStop) bool {
					return stop.Error == "the deadline had passed"
				})
			})
		s.wantCalls()
	})
}

//go:build linux && realnode

package realnode_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/testing/e2e"
)

// The requests force a restart, so only the agent's record tells it that a
// running container is already the replacement.
func TestAKilledAgentRestartsNoContainerTwice(t *testing.T) {
	cases := map[string]struct {
		// stopped lets the agent's stop through before it is killed.
		stopped bool
		// exits has the container end by other means while the agent is away.
		exits bool
		stops int
	}{
		"between recording and stopping":                {stops: 2},
		"just after stopping":                           {stopped: true, stops: 1},
		"before stopping a container that then crashes": {exits: true, stops: 1},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			pod := f.startPod("web", journaling("app", "other"))
			target := containerID(pod, "app")
			killed := make(chan error, 1)
			cri.setTrap(criCall{"StopContainer", target}, func(forward func() error) (err error) {
				if tc.stopped {
					err = forward()
				}
				killed <- errors.Join(err, agent.Kill())
				return errors.New("the caller is gone")
			})
			t.Cleanup(func() { f.Must(agent.revive()) })

			f.request("restart", `{podName: web, containers: [{name: app}], strategy: {forceRecreate: true}}`)
			f.Must(receive(f, killed))

			crr := &request{}
			f.Must(f.API.Get(t.Context(), f.Key("restart"), crr))
			report := crr.Status.Agent
			if report == nil || len(report.Stops) != 1 || report.Stops[0].ContainerID != "containerd://"+target {
				t.Fatalf("the agent called StopContainer on %s with this on record: %s", target, asYAML(report))
			}
			if tc.exits {
				_, err := cri.runtime.StopContainer(t.Context(),
					&runtimeapi.StopContainerRequest{ContainerId: target, Timeout: 30})
				f.Must(err)
			}
			if tc.stopped || tc.exits {
				f.awaitPod("web", func(pod *corev1.Pod) error {
					if app := container(pod, "app"); app.RestartCount == 0 || !app.Ready {
						return fmt.Errorf("no replacement is ready: %s", asYAML(app))
					}
					return nil
				})
			}
			f.Must(agent.revive())
			f.awaitSuccess("restart")
			// The manager can complete a request on its own. An agent serves a pod's
			// requests in turn, so one more shows that it is done with the first.
			f.request("next", `{podName: web, containers: [{name: other}]}`)
			f.awaitSuccess("next")

			f.expectRestarted(pod, "app", "other")
			f.expectEvents(pod, "stop app", "start app", "stop other", "start other")
			if got := cri.callsOn(target); !slices.Equal(got, slices.Repeat([]string{"StopContainer"}, tc.stops)) {
				t.Errorf("the agents called %v on the container, want %d stops", got, tc.stops)
			}
			f.expectNoCalls(f.pod("web"))
		})
	}
}

// The agent is frozen and not killed, so it comes back with its old view of the requests.
func TestAVanishedAgentFailsItsRequestsAndThePodsServeAgain(t *testing.T) {
	draining, hooked := newFixture(t), newFixture(t)
	// The hook must not use up the grace period while the agent is away.
	const spec = `{podName: db-0, containers: [{name: app}],
  strategy: {unreadyGracePeriodSeconds: %d, terminationGracePeriodSeconds: 600}}`
	template := journaling("app", "other")
	template.Containers[0].Lifecycle = &corev1.Lifecycle{
		PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"sleep", "0"}}},
	}
	before := map[fixture]*corev1.Pod{}
	for _, f := range []fixture{draining, hooked} {
		f.createStatefulSet(v1alpha1.PodUpdateRecreate, template)
		before[f] = f.awaitPod(member, ready)
	}
	frozen := make(chan error, 1)
	cri.setTrap(criCall{"ExecSync", containerID(before[hooked], "app")}, func(forward func() error) error {
		frozen <- agent.Signal(syscall.SIGSTOP)
		return forward()
	})
	t.Cleanup(func() { hooked.Must(agent.Signal(syscall.SIGCONT)) })

	draining.request("restart", fmt.Sprintf(spec, 20))
	draining.awaitRequest("restart", func(crr *request) bool { return crr.Status.DrainTime != nil })
	hooked.request("restart", fmt.Sprintf(spec, 0))
	hooked.Must(receive(hooked, frozen))
	vanished := time.Now()

	for f := range before {
		f.Must(hasCondition(f.pod(member), corev1.PodReady, corev1.ConditionFalse))
	}
	for f := range before {
		crr := f.awaitRequest("restart", func(crr *request) bool { return crr.Status.CompletionTime != nil })
		f.Must(e2e.Condition(crr.Status.Conditions, v1alpha1.ConditionStalled, v1alpha1.ReasonNoAgent,
			"has not answered"))
		f.awaitPod(member, ready)
	}
	took := time.Since(vanished)
	if t.Logf("the pods served again after %s", took); took > 2*time.Minute {
		t.Error("that is more than 2 minutes")
	}
	account, err := hooked.run("tack", "explain", "crr/restart")
	if hooked.Must(err); !strings.Contains(account, v1alpha1.ReasonNoAgent) {
		t.Errorf("tack explain does not name the cause:\n%s", account)
	}

	hooked.Must(agent.Signal(syscall.SIGCONT))
	// An agent serves a pod's requests in turn, so one more shows that it is done with the first.
	for f := range before {
		f.request("next", `{podName: db-0, containers: [{name: other}]}`)
	}
	for f, pod := range before {
		f.awaitSuccess("next")
		f.expectRestarted(pod, "other")
		f.expectEvents(pod, "stop other", "start other")
	}
}

//go:build linux && realnode

package realnode_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

type request = v1alpha1.ContainerRecreateRequest

// request creates a ContainerRecreateRequest with a spec written as YAML.
func (f fixture) request(name, spec string) client.Object {
	f.Helper()
	return f.create(fmt.Sprintf(`{apiVersion: apps.tack.dev/v1alpha1, kind: ContainerRecreateRequest, `+
		`metadata: {name: %s}, spec: %s}`, name, spec))
}

func (f fixture) awaitRequest(name string, done func(*request) bool) (crr *request) {
	f.Helper()
	f.Eventually(func() error {
		crr = &request{}
		f.Must(f.API.Get(f.Context(), f.Key(name), crr))
		if !done(crr) {
			return fmt.Errorf("request %s has status %s", name, asYAML(crr.Status))
		}
		return nil
	})
	return crr
}

func (f fixture) awaitSuccess(name string) {
	f.Helper()
	crr := f.awaitRequest(name, func(crr *request) bool { return crr.Status.CompletionTime != nil })
	if !meta.IsStatusConditionTrue(crr.Status.Conditions, v1alpha1.ConditionReady) {
		f.Fatalf("request %s failed: %s", name, asYAML(crr.Status))
	}
}

func TestOnlyTheNamedContainersRestartInThePluginsOrder(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Must(f.API.Create(t.Context(), &v1alpha1.Plugin{
		ObjectMeta: metav1.ObjectMeta{Name: f.NS},
		Spec:       v1alpha1.PluginSpec{Source: v1alpha1.PluginSource{Bundled: "container-order"}},
	}))
	pod := f.startPod("web", journaling("app", "cache", "proxy", "other"))

	f.request("restart", fmt.Sprintf(`{
		podName: web, containers: [{name: app}, {name: cache}, {name: proxy}],
		plugins: [{name: %s, settings: {order: [proxy before app before cache]}}]}`, f.NS))
	f.awaitSuccess("restart")

	f.expectRestarted(pod, "app", "cache", "proxy")
	f.expectEvents(pod, "stop proxy", "start proxy", "stop app", "start app", "stop cache", "start cache")
}

func TestANativeSidecarRestarts(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	spec := journaling("sidecar", "app")
	spec.InitContainers, spec.Containers = spec.Containers[:1], spec.Containers[1:]
	spec.InitContainers[0].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	pod := f.startPod("web", spec)

	f.request("restart", `{podName: web, containers: [{name: sidecar}]}`)
	f.awaitSuccess("restart")

	f.expectRestarted(pod, "sidecar")
	f.expectEvents(pod, "stop sidecar", "start sidecar")
}

func TestPreStopHooks(t *testing.T) {
	t.Parallel()
	exec := func(script string) corev1.LifecycleHandler {
		return corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"sh", "-c", script}}}
	}
	cases := map[string]struct {
		hook corev1.LifecycleHandler
		// grace is in seconds. The rest is what the hook should leave.
		grace                 int
		events                []string
		request, failureEvent string
	}{
		"a command ends before the stop": {
			hook: exec("sleep 1; echo hook >>/journal/events"), grace: 60, events: []string{"hook"},
		},
		"an HTTP request goes to the pod's address and named port": {
			hook: corev1.LifecycleHandler{
				HTTPGet: &corev1.HTTPGetAction{Path: "/version", Port: intstr.FromString("app")},
			},
			grace: 60, request: "url:/version",
		},
		"a failure is reported and the stop goes on": {
			hook: exec("exit 3"), grace: 60, failureEvent: "status 3",
		},
		"the grace period ends a command that hangs": {
			hook: exec("sleep 600"), grace: 2, failureEvent: "grace period",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			spec := journaling("app")
			spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &tc.hook}
			pod := f.startPod("web", spec)

			f.request("restart", fmt.Sprintf(`{podName: web, containers: [{name: app}], `+
				`strategy: {terminationGracePeriodSeconds: %d}}`, tc.grace))
			f.awaitSuccess("restart")

			f.expectRestarted(pod, "app")
			f.expectEvents(pod, append(tc.events, "stop app", "start app")...)
			if requests := strings.Join(f.journal(pod, "requests"), "\n"); !strings.Contains(requests, tc.request) {
				t.Errorf("the container served %q, want %q", requests, tc.request)
			}
			if tc.failureEvent != "" {
				f.AwaitEvent("FailedPreStopHook", tc.failureEvent)
			}
		})
	}
}

func TestADrainedPodIsUnreadyWhenItsContainerStops(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.createStatefulSet(v1alpha1.PodUpdateRecreate, journaling("app"))
	pod := f.awaitPod(member, ready)
	atStop := make(chan error, 1)
	cri.setTrap(criCall{"StopContainer", containerID(pod, "app")}, func(forward func() error) error {
		live := &corev1.Pod{}
		err := f.API.Get(t.Context(), f.Key(member), live)
		if err == nil {
			err = hasCondition(live, corev1.PodReady, corev1.ConditionFalse)
		}
		atStop <- err
		return forward()
	})

	f.request("restart", `{podName: `+member+`, containers: [{name: app}], strategy: {unreadyGracePeriodSeconds: 3}}`)
	f.awaitSuccess("restart")

	f.Must(receive(f, atStop))
	f.awaitPod(member, ready)
	f.expectRestarted(pod, "app")
}

func TestTackRecreateWalksADeployment(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	labels := map[string]string{"app": "web"}
	deployment := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.NS, Name: "web"},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(2)),
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       journaling("app", "other"),
			},
		},
	}
	f.Must(f.API.Create(t.Context(), deployment))
	_, err := f.run("kubectl", "rollout", "status", "deployment/web")
	f.Must(err)
	before := f.Pods()
	if len(before) != 2 {
		t.Fatalf("the Deployment has %d pods", len(before))
	}
	finish := f.WatchPods(func(pods []*corev1.Pod) error {
		if !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return ready(pod) == nil }) {
			return fmt.Errorf("all %d pods were unready at once", len(pods))
		}
		return nil
	})

	_, err = f.run("tack", "recreate", "deploy/web", "-c", "app", "--max-unavailable", "1")
	f.Must(err)

	finish()
	for i := range before {
		f.expectRestarted(&before[i], "app")
	}
}

package containerrecreate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/readiness"
	"tack.dev/tack/host/internal/strategy"
	"tack.dev/tack/host/internal/strategy/strategytest"
)

var epoch = time.Date(2026, 1, 1, 10, 0, 0, 0, time.UTC)

// tester is a *testing.T or a *rapid.T.
type tester interface {
	Helper()
	Fatalf(string, ...any)
}

// world is one pod and one request on a virtual clock. The test plays the agent
// and the kubelet.
type world struct {
	snapshot
	t       tester
	plugins *strategytest.Source
	engine  *strategy.Engine
	// wake is the last plan's alarm.
	wake    time.Time
	deleted bool
	// silent says that the agent answers no probe.
	silent bool
	// unwritable says that the record of restarts cannot be written to the pod.
	unwritable bool
}

// newWorld has a gated pod with containers a, b and c and sidecar s, and a request
// for a and b with the given YAML fields on top.
func newWorld(t tester, spec string) *world {
	w := &world{t: t, plugins: strategytest.NewSource()}
	w.engine = strategy.NewEngine(w.plugins)
	w.now, w.node, w.pod, w.crr = epoch, &corev1.Node{}, &corev1.Pod{}, &request{}
	w.must(yaml.Unmarshal([]byte(`
metadata: {name: web, uid: uid}
spec:
  nodeName: n1
  restartPolicy: Always
  readinessGates: [{conditionType: KruisePodReady}]
  initContainers: [{name: setup}, {name: s, restartPolicy: Always}]
  containers: [{name: a}, {name: b}, {name: c}]
status:
  phase: Running
  initContainerStatuses: [{name: s, restartCount: -1}]
  containerStatuses: [{name: a, restartCount: -1}, {name: b, restartCount: -1}, {name: c, restartCount: -1}]`), w.pod))
	for _, name := range []string{"a", "b", "c", "s"} {
		w.replace(name, true)
	}
	w.crr.Namespace, w.crr.Name, w.crr.CreationTimestamp = "ns", "r", metav1.NewTime(epoch)
	w.must(yaml.UnmarshalStrict([]byte(`{podName: web, containers: [{name: a}, {name: b}]}`), &w.crr.Spec))
	w.must(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &w.crr.Spec))
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v", err)
	}
}

// settle applies plans until one changes nothing.
func (w *world) settle() *world {
	w.t.Helper()
	for range 10 {
		crr, pod := w.crr.DeepCopy(), w.pod.DeepCopy()
		a, err := plan(context.Background(), w.engine, &w.snapshot)
		w.must(err)
		unchanged := func() bool { return equality.Semantic.DeepEqual(crr, w.crr) && equality.Semantic.DeepEqual(pod, w.pod) }
		if !unchanged() {
			w.t.Fatalf("the plan modified its snapshot")
		}
		if w.apply(a); unchanged() {
			return w
		}
	}
	w.t.Fatalf("the plans never settle: %+v", w.crr.Status)
	return nil
}

func (w *world) apply(a *actions) {
	var err error
	switch {
	case a.hold == takeHold:
		w.pod, err = readiness.Add(w.pod, holdOf(w.crr), w.now)
	case a.hold == dropHold && w.pod != nil:
		w.pod, err = readiness.Remove(w.pod, holdOf(w.crr), w.now)
	}
	w.must(err)
	if a.restarts != nil && w.unwritable && a.status.CompletionTime == nil {
		a.status = withoutDecisions(&w.crr.Status, a.status)
	} else if a.restarts != nil {
		record, err := json.Marshal(a.restarts)
		w.must(err)
		w.pod.Annotations = map[string]string{pods.AnnotationRequestedRestarts: string(record)}
	}
	w.crr.Labels, w.crr.Finalizers, w.crr.Status = a.labels, a.finalizers, *a.status
	w.wake, w.deleted = a.alarm.At(), a.expired
	w.answer()
}

// answer plays an agent that sees a probe.
func (w *world) answer() {
	if agent := w.crr.Status.Agent; agent != nil && !w.silent {
		agent.ProbeTime = w.crr.Status.AgentProbeTime
	}
}

// start has the request admitted and acknowledged.
func (w *world) start() *world {
	w.settle().crr.Status.Agent = &v1alpha1.RecreateAgentStatus{NodeName: "n1"}
	w.answer()
	return w.settle()
}

// until lets time pass to a second since creation. Only alarms bring passes.
func (w *world) until(second int) *world {
	end := epoch.Add(time.Duration(second) * time.Second)
	for !w.wake.IsZero() && !w.wake.After(end) {
		w.now = w.wake
		w.settle()
	}
	w.now = end
	return w
}

func (w *world) container(name string) *corev1.ContainerStatus {
	_, c := pods.LongRunning(w.pod, name)
	return c
}

// stop plays the agent. The stop fails if there is a cause.
func (w *world) stop(name, cause string) *world {
	w.t.Helper()
	c := w.container(name)
	if !slices.Contains(w.crr.Status.Released, name) || !slices.Contains(pods.Requested(w.pod)[name], c.RestartCount+1) {
		w.t.Fatalf("%s may not be stopped: released %v, on record %v", name, w.crr.Status.Released, pods.Requested(w.pod))
	}
	agent := w.crr.Status.Agent
	agent.Stops = append(agent.Stops, v1alpha1.ContainerStop{Name: name, ContainerInstance: instanceOf(c), Done: true, Error: cause})
	if cause == "" {
		w.exit(name)
	}
	return w.settle()
}

// beginStop plays an agent that is in a container's hook.
func (w *world) beginStop(name string) *world {
	agent := w.crr.Status.Agent
	agent.Stops = append(agent.Stops, v1alpha1.ContainerStop{Name: name, ContainerInstance: instanceOf(w.container(name))})
	return w.settle()
}

func (w *world) vanish() *world {
	w.silent = true
	return w
}

func (w *world) exit(name string) *world {
	c := w.container(name)
	c.Ready, c.State = false, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
	return w
}

// replace plays a kubelet whose clock is an hour slow.
func (w *world) replace(name string, ready bool) *world {
	c := w.container(name)
	c.RestartCount++
	c.ContainerID, c.Ready = fmt.Sprintf("cri://%s%d", name, c.RestartCount), ready
	c.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(w.now.Add(-time.Hour))}}
	return w
}

func (w *world) held() bool {
	holds, err := readiness.Holds(w.pod)
	w.must(err)
	return len(holds) > 0
}

// want compares with a summary such as "Recreating/Draining a=Pending [a]": the
// phase and reason, the states (a star is isKilled) and the released names.
func (w *world) want(summary string, inMessage ...string) *world {
	w.t.Helper()
	status := &w.crr.Status
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	var states strings.Builder
	for _, s := range status.ContainerRecreateStates {
		if fmt.Fprintf(&states, " %s=%s", s.Name, s.Phase); s.IsKilled {
			states.WriteString("*")
		}
	}
	got := fmt.Sprintf("%s/%s%s", status.Phase, ready.Reason, &states)
	if got += fmt.Sprint(" ", status.Released); got != summary {
		w.t.Fatalf("at %s\n got %s (%s)\nwant %s", w.now.Sub(epoch), got, ready.Message, summary)
	}
	for _, part := range inMessage {
		if !strings.Contains(ready.Message, part) {
			w.t.Fatalf("the message is %q, and should have %q", ready.Message, part)
		}
	}
	failed := status.CompletionTime != nil && ready.Reason != v1alpha1.ReasonSucceeded
	if meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionStalled) != failed || (status.Message != "") != failed {
		w.t.Fatalf("failure and success cannot be told apart: %+v", status)
	}
	return w
}

func (w *world) check(ok bool, promise string) {
	w.t.Helper()
	if !ok {
		w.t.Fatalf("at %s, not true: %s\nrequest: %+v\npod: %+v", w.now.Sub(epoch), promise, w.crr, w.pod)
	}
}

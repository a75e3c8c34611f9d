package containerrecreate_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/kube/readiness"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
	"tack.dev/tack/host/internal/testing/simtest"
)

type request = v1alpha1.ContainerRecreateRequest

// fixture is one request and its pod on a simulated cluster, with the real reconciler. The test plays the
// agent and the kubelet, so that it can stop either of them at any point.
type fixture struct {
	*simtest.Cluster
	// crr, pod and node are copies of the stored objects. A test edits them, or sets pod or node to nil, and
	// the next step stores the edits. Once the request has been deleted, crr keeps its last state.
	crr  *request
	pod  *corev1.Pod
	node *corev1.Node

	began   time.Time
	deleted bool
	// silent says that the agent answers none of the request's probes.
	silent bool
}

// newFixture has a gated pod with containers a, b and c and sidecar s, and a request for a and b with the
// given YAML fields on top. Nothing is stored until the first step.
func newFixture(t simtest.T, spec string) *fixture {
	f := &fixture{Cluster: simtest.New(t, simtest.Options{}), crr: &request{}, pod: &corev1.Pod{}, node: &corev1.Node{}}
	f.Paused, f.began = kube.Everything, f.Now()
	f.Decode(`metadata: {name: n1, uid: node}`, f.node)
	f.Decode(`
metadata: {namespace: ns, name: web, uid: uid}
spec:
  nodeName: n1
  restartPolicy: Always
  readinessGates: [{conditionType: KruisePodReady}]
  initContainers: [{name: setup}, {name: s, restartPolicy: Always}]
  containers: [{name: a}, {name: b}, {name: c}]
status:
  phase: Running
  initContainerStatuses: [{name: s, restartCount: -1}]
  containerStatuses: [{name: a, restartCount: -1}, {name: b, restartCount: -1}, {name: c, restartCount: -1}]`, f.pod)
	for _, name := range []string{"a", "b", "c", "s"} {
		f.replace(name, true)
	}
	f.Decode(`
metadata: {namespace: ns, name: r, uid: request, generation: 1}
spec: {podName: web, containers: [{name: a}, {name: b}]}`, f.crr)
	f.Decode("{"+spec+"}", &f.crr.Spec)
	f.crr.CreationTimestamp = metav1.NewTime(f.began)

	f.Store.Subscribe(func(change apiserver.Change) {
		if _, ok := change.New.(*request); ok {
			f.After(0, f.answerProbe)
		}
	})
	return f
}

// answerProbe plays an agent that has acknowledged the request, and echoes its latest probe.
func (f *fixture) answerProbe() {
	crr := simtest.Get[*request](f.Cluster, f.crr.Name)
	if f.silent || crr == nil || crr.Status.Agent == nil ||
		crr.Status.Agent.ProbeTime.Equal(crr.Status.AgentProbeTime) {
		return
	}
	simtest.Overwrite(f.Cluster, crr, func(crr *request) { crr.Status.Agent.ProbeTime = crr.Status.AgentProbeTime })
}

// step stores the test's edits, runs a part of the cluster, and then refreshes the copies.
func (f *fixture) step(run func()) *fixture {
	f.T.Helper()
	if f.node != nil {
		f.Put(f.node)
	}
	if f.pod != nil {
		f.Put(f.pod)
	} else if stored := simtest.Get[*corev1.Pod](f.Cluster, "web"); stored != nil {
		f.Remove(stored)
	}
	if !f.deleted {
		f.Put(f.crr)
	}

	run()

	f.pod = simtest.Get[*corev1.Pod](f.Cluster, "web").DeepCopy()
	stored := simtest.Get[*request](f.Cluster, f.crr.Name)
	f.deleted = stored == nil
	if stored != nil {
		f.crr = stored.DeepCopy()
	}
	return f
}

// settle reconciles until nothing is queued. No time passes.
func (f *fixture) settle() *fixture {
	f.T.Helper()
	return f.step(f.Settle)
}

// reconcileOnce runs exactly one reconcile of the request.
func (f *fixture) reconcileOnce() *fixture {
	f.T.Helper()
	return f.step(func() { f.Reconcile(f.crr) })
}

// until lets time pass up to a number of seconds since the request was created.
func (f *fixture) until(second int) *fixture {
	f.T.Helper()
	return f.step(func() { f.Advance(time.Duration(second)*time.Second - f.Now().Sub(f.began)) })
}

// start has the request admitted and acknowledged.
func (f *fixture) start() *fixture {
	f.settle().crr.Status.Agent = &v1alpha1.RecreateAgentStatus{NodeName: "n1"}
	return f.settle()
}

// queueBehindAnother creates the request "first" for the same pod. Its plugin keeps it running, without
// touching the pod, until endOther is called.
func (f *fixture) queueBehindAnother() {
	f.Plugins.Set("wait", &strategytest.Plugin{Select: func(*abi.SelectRequest) abi.SelectResponse {
		return abi.SelectResponse{Reason: "not now"}
	}})
	f.Put(f.node)
	f.Put(f.pod)
	first := &request{}
	f.Create(first, `{metadata: {name: first}, spec: {podName: web, containers: [{name: c}], plugins: [{name: wait}]}}`)
	f.Settle()
	simtest.Overwrite(f.Cluster, first, func(crr *request) { crr.Status.Agent = &v1alpha1.RecreateAgentStatus{} })
}

func (f *fixture) endOther() *fixture {
	f.Store.Delete(simulation.User, simtest.Get[*request](f.Cluster, "first"))
	return f
}

// deleteRequest deletes the request, which stays until its finalizers are removed.
func (f *fixture) deleteRequest() *fixture {
	f.crr.DeletionTimestamp = &metav1.Time{Time: f.Now()}
	return f
}

func (f *fixture) hasRequeue() bool { return !f.RequeueTime(f.crr).IsZero() }

// writesPod matches the writes to the pod, other than those to its status.
func writesPod(write apiserver.Write) bool {
	return write.Kind.Kind == "Pod" && write.Subresource == ""
}

func instanceOf(c *corev1.ContainerStatus) v1alpha1.ContainerInstance {
	return v1alpha1.ContainerInstance{ContainerID: c.ContainerID, RestartCount: c.RestartCount}
}

func hasResult(state v1alpha1.ContainerRecreateState) bool {
	return state.Phase == v1alpha1.RecreateSucceeded || state.Phase == v1alpha1.RecreateFailed
}

func (f *fixture) container(name string) *corev1.ContainerStatus {
	_, c := pods.LongRunning(f.pod, name)
	return c
}

// stop plays the agent. The stop fails if there is a cause.
func (f *fixture) stop(name, cause string) *fixture {
	f.T.Helper()
	c := f.container(name)
	if !slices.Contains(f.crr.Status.Released, name) ||
		!slices.Contains(pods.Requested(f.pod)[name], c.RestartCount+1) {
		f.T.Fatalf("%s may not be stopped: released %v, on record %v", name, f.crr.Status.Released,
			pods.Requested(f.pod))
	}
	agent := f.crr.Status.Agent
	agent.Stops = append(agent.Stops, v1alpha1.ContainerStop{
		Name: name, ContainerInstance: instanceOf(c), Done: true, Error: cause,
	})
	if cause == "" {
		f.exit(name)
	}
	return f.settle()
}

// beginStop plays an agent that is in a container's hook.
func (f *fixture) beginStop(name string) *fixture {
	agent := f.crr.Status.Agent
	agent.Stops = append(agent.Stops, v1alpha1.ContainerStop{
		Name: name, ContainerInstance: instanceOf(f.container(name)),
	})
	return f.settle()
}

func (f *fixture) vanish() *fixture {
	f.silent = true
	return f
}

func (f *fixture) exit(name string) *fixture {
	c := f.container(name)
	c.Ready, c.State = false, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
	return f
}

// replace plays a kubelet whose clock is an hour slow.
func (f *fixture) replace(name string, ready bool) *fixture {
	c := f.container(name)
	c.RestartCount++
	c.ContainerID, c.Ready = fmt.Sprintf("cri://%s%d", name, c.RestartCount), ready
	c.State = corev1.ContainerState{
		Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(f.Now().Add(-time.Hour))},
	}
	return f
}

func (f *fixture) held() bool {
	holds, err := readiness.Holds(f.pod)
	f.Must(err)
	return len(holds) > 0
}

// want compares with a summary such as "Recreating/Draining a=Pending [a]": the
// phase and reason, the states (a star is isKilled) and the released names.
func (f *fixture) want(summary string, inMessage ...string) *fixture {
	f.T.Helper()
	status := &f.crr.Status
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	var states strings.Builder
	for _, s := range status.ContainerRecreateStates {
		fmt.Fprintf(&states, " %s=%s", s.Name, s.Phase)
		if s.IsKilled {
			states.WriteString("*")
		}
	}
	got := fmt.Sprintf("%s/%s%s %s", status.Phase, ready.Reason, &states, status.Released)
	if got != summary {
		f.T.Fatalf("at %s\n got %s (%s)\nwant %s", f.Now().Sub(f.began), got, ready.Message, summary)
	}
	for _, part := range inMessage {
		if !strings.Contains(ready.Message, part) {
			f.T.Fatalf("the message is %q, and should have %q", ready.Message, part)
		}
	}
	failed := status.CompletionTime != nil && ready.Reason != v1alpha1.ReasonSucceeded
	if meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionStalled) != failed ||
		(status.Message != "") != failed {
		f.T.Fatalf("failure and success cannot be told apart: %+v", status)
	}
	return f
}

func (f *fixture) check(ok bool, promise string) {
	f.T.Helper()
	if !ok {
		f.T.Fatalf("at %s, not true: %s\nrequest: %+v\npod: %+v", f.Now().Sub(f.began), promise, f.crr, f.pod)
	}
}

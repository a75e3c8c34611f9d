package kube

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/util/requeue"
)

// A container that crashes is started again after firstBackoff, doubling to maxBackoff.
const (
	firstBackoff = 10 * time.Second
	maxBackoff   = 5 * time.Minute
)

// podRuntime is what a kubelet knows about a pod beyond its status.
type podRuntime struct {
	containers map[string]*container
	// failing says that the readiness probes fail.
	failing bool
	// ends is when a deleted pod will have stopped.
	ends time.Time
}

type container struct {
	behavior Behavior
	status   corev1.ContainerStatus
	// started is the start time, without the node's clock skew. stopping, if
	// set, is when the container will have stopped so that its replacement can
	// start.
	started, stopping time.Time
	// firstStarted is when the container first ran its current image.
	firstStarted time.Time
	// killed means that StopContainer was called for the container.
	killed  bool
	backoff time.Duration
}

func (m *Models) runtimeOf(pod *corev1.Pod) *podRuntime {
	if m.runtimes[pod.UID] == nil {
		m.runtimes[pod.UID] = &podRuntime{containers: map[string]*container{}}
	}
	return m.runtimes[pod.UID]
}

// SetProbesFailing makes a pod unready, or lets it recover.
func (m *Models) SetProbesFailing(key client.ObjectKey, failing bool) {
	if pod := apiserver.Get[*corev1.Pod](m.store, key); pod != nil {
		m.runtimeOf(pod).failing = failing
		m.pods.Add(key)
	}
}

// StopContainer stops a container as the runtime would for Tack's agent, after
// which the kubelet starts a new container. It returns false if the pod has no
// container with that ID, or if the container was stopped before.
func (m *Models) StopContainer(key client.ObjectKey, id string) bool {
	if pod := apiserver.Get[*corev1.Pod](m.store, key); pod != nil {
		for _, c := range m.runtimeOf(pod).containers {
			if c.status.ContainerID == id && !c.killed {
				c.killed = true
				m.pods.Add(key)
				return true
			}
		}
	}
	return false
}

// FailPod moves a running pod to the phase Failed, as an eviction by its
// kubelet does.
func (m *Models) FailPod(key client.ObjectKey) {
	if pod := apiserver.Get[*corev1.Pod](m.store, key); pod != nil && pod.Status.Phase == corev1.PodRunning {
		m.finish(pod, corev1.PodFailed)
		m.pods.Add(key)
	}
}

func (m *Models) finish(pod *corev1.Pod, phase corev1.PodPhase) *corev1.Pod {
	ended := *pod
	ended.Status.Phase = phase
	for _, kind := range []corev1.PodConditionType{corev1.ContainersReady, corev1.PodReady} {
		ended.Status.Conditions = withCondition(ended.Status.Conditions, kind, false, m.nodeStamp(pod))
	}
	m.store.Put(Kubelet, &ended)
	return &ended
}

// nodeStamp returns the time by the clock of the pod's node.
func (m *Models) nodeStamp(pod *corev1.Pod) metav1.Time { return m.stampOn(pod.Spec.NodeName) }

func (m *Models) stampOn(node string) metav1.Time {
	if m.options.NodeSkew == nil {
		return m.stamp()
	}
	return metav1.NewTime(m.loop.Now().Add(m.options.NodeSkew(node)).Truncate(time.Second))
}

// runPod brings a pod's containers in line with its spec, and reports on them.
func (m *Models) runPod(pod *corev1.Pod, next *requeue.Time) {
	r := m.runtimeOf(pod)
	if pod.DeletionTimestamp != nil {
		m.stopPod(pod, r, next)
	}
	if !pods.IsActive(pod) {
		return
	}
	now, status := m.nodeStamp(pod), pod.Status
	ready, infeasible := true, false
	status.Phase, status.ObservedGeneration = corev1.PodRunning, pod.Generation
	if status.StartTime == nil {
		m.lastAddress = m.lastAddress.Next()
		status.StartTime, status.PodIP = &now, m.lastAddress.String()
	}
	report := func(specs []corev1.Container, init bool) (statuses []corev1.ContainerStatus) {
		for i := range specs {
			spec := &specs[i]
			if init && ptr.Deref(spec.RestartPolicy, "") != corev1.ContainerRestartPolicyAlways {
				statuses = append(statuses, corev1.ContainerStatus{
					Name: spec.Name, Image: spec.Image, Ready: true, State: ended(0, *status.StartTime),
				})
				continue
			}
			granted := m.granted(spec, r.containers[spec.Name])
			statuses = append(statuses, m.runContainer(pod, r, granted, next))
			ready = ready && statuses[i].Ready
			infeasible = infeasible || granted != spec
		}
		return statuses
	}
	status.InitContainerStatuses = report(pod.Spec.InitContainers, true)
	status.ContainerStatuses = report(pod.Spec.Containers, false)

	breaks := false
	for _, c := range r.containers {
		if after := c.behavior.BreaksNodeAfter; after != nil && next.Due(c.firstStarted.Add(*after), m.loop.Now()) {
			breaks = true
		}
	}
	m.setBreaksNode(pod, breaks)

	gateClosed := slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		c := pods.Condition(pod, gate.ConditionType)
		return c == nil || c.Status != corev1.ConditionTrue
	})
	status.Conditions = withCondition(withResizeCondition(pod, infeasible), corev1.PodInitialized, true, now)
	// A pod that was created with a nodeName has not been through the
	// scheduler.
	status.Conditions = withCondition(status.Conditions, corev1.PodScheduled, true, now)
	status.Conditions = withCondition(status.Conditions, corev1.ContainersReady, ready, now)
	status.Conditions = withCondition(status.Conditions, corev1.PodReady, ready && !gateClosed, now)
	if !reflect.DeepEqual(&status, &pod.Status) {
		reported := *pod
		reported.Status = status
		m.store.Put(Kubelet, &reported)
	}
}

// stopPod removes a terminating pod once its containers have stopped.
func (m *Models) stopPod(pod *corev1.Pod, r *podRuntime, next *requeue.Time) {
	if r.ends.IsZero() {
		var longest time.Duration
		for _, c := range r.containers {
			longest = max(longest, c.behavior.ShutDown)
		}
		r.ends = m.loop.Now().Add(min(longest, time.Duration(*pod.DeletionGracePeriodSeconds)*time.Second))
	}
	if !next.Due(r.ends, m.loop.Now()) {
		return
	}
	if len(pod.Finalizers) > 0 && pod.Status.Phase == corev1.PodRunning {
		pod = m.finish(pod, corev1.PodSucceeded)
	}
	m.store.DeleteWithin(Kubelet, pod, 0)
}

func (m *Models) runContainer(
	pod *corev1.Pod, r *podRuntime, spec *corev1.Container, next *requeue.Time,
) corev1.ContainerStatus {
	now, c := m.loop.Now(), r.containers[spec.Name]
	switch {
	case c == nil:
		c = &container{}
		r.containers[spec.Name] = c
		m.start(pod, spec, c)
	case c.killed || c.status.Image != spec.Image || resizeRestarts(spec, c.status.Resources):
		if c.stopping.IsZero() {
			c.stopping = now.Add(c.behavior.ShutDown)
		}
		if c.behavior.Crashes || next.Due(c.stopping, now) {
			m.start(pod, spec, c)
		}
	case c.behavior.Crashes && !now.Before(c.started.Add(c.backoff)):
		m.start(pod, spec, c)
	default:
		c.stopping, c.status.Resources = time.Time{}, &spec.Resources
	}
	if c.behavior.Crashes {
		next.Set(c.started.Add(c.backoff))
	}
	healthy := !c.behavior.Crashes && !c.behavior.Unready && !r.failing
	c.status.Ready = healthy && next.Due(c.started.Add(c.behavior.StartUp), now)
	return c.status
}

// start starts or restarts a container.
func (m *Models) start(pod *corev1.Pod, spec *corev1.Container, c *container) {
	now, last := m.nodeStamp(pod), c.status
	if last.Image != spec.Image {
		c.behavior, c.backoff, c.firstStarted = m.options.Behavior(pod, spec), 0, m.loop.Now()
	}
	c.started, c.stopping, c.killed = m.loop.Now(), time.Time{}, false
	c.status = corev1.ContainerStatus{
		Name: spec.Name, Image: spec.Image, ImageID: "simulated://" + spec.Image, Resources: &spec.Resources,
		Started: new(!c.behavior.Crashes), State: corev1.ContainerState{
			Running: &corev1.ContainerStateRunning{StartedAt: now},
		},
	}
	if last.ContainerID != "" {
		c.status.RestartCount, c.status.LastTerminationState = last.RestartCount+1, ended(0, now)
		c.status.LastTerminationState.Terminated.ContainerID = last.ContainerID
	}
	c.status.ContainerID = fmt.Sprintf("simulated://%s-%s-%d", pod.UID, spec.Name, c.status.RestartCount)
	if c.behavior.Crashes {
		c.backoff = min(max(2*c.backoff, firstBackoff), maxBackoff)
		c.status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
		c.status.LastTerminationState = ended(1, now)
	}
}

func ended(code int32, at metav1.Time) corev1.ContainerState {
	state := &corev1.ContainerStateTerminated{ExitCode: code, Reason: "Completed", FinishedAt: at}
	if code != 0 {
		state.Reason = "Error"
	}
	return corev1.ContainerState{Terminated: state}
}

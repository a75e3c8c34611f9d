//go:build linux && realnode

package realnode_test

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"

	"tack.dev/tack/host/internal/kube/pods"
)

// awaitPod waits until the pod exists and check has no objection, and returns it.
func (f fixture) awaitPod(name string, check func(*corev1.Pod) error) (pod *corev1.Pod) {
	f.Helper()
	f.Eventually(func() error {
		pod = &corev1.Pod{}
		if err := f.API.Get(f.Context(), f.Key(name), pod); err != nil {
			return err
		}
		return check(pod)
	})
	return pod
}

func (f fixture) pod(name string) *corev1.Pod {
	f.Helper()
	pod := &corev1.Pod{}
	f.Must(f.API.Get(f.Context(), f.Key(name), pod))
	return pod
}

func ready(pod *corev1.Pod) error {
	return hasCondition(pod, corev1.PodReady, corev1.ConditionTrue)
}

func hasCondition(pod *corev1.Pod, kind corev1.PodConditionType, want corev1.ConditionStatus) error {
	if c := pods.Condition(pod, kind); c == nil || c.Status != want {
		return fmt.Errorf("pod %s: want %s to be %s, got %+v", pod.Name, kind, want, c)
	}
	return nil
}

func statuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

// container returns a container's status, which is empty if there is none yet.
func container(pod *corev1.Pod, name string) corev1.ContainerStatus {
	for _, status := range statuses(pod) {
		if status.Name == name {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

// containerID returns the runtime's name for a container.
func containerID(pod *corev1.Pod, name string) string {
	return strings.TrimPrefix(container(pod, name).ContainerID, "containerd://")
}

// expectRestarted fails the test unless it is still the same pod, in which the
// named containers have restarted once each and the others not at all.
func (f fixture) expectRestarted(before *corev1.Pod, names ...string) {
	f.Helper()
	after := f.expectSamePod(before)
	for _, was := range statuses(before) {
		is, want := container(after, was.Name), was.RestartCount
		restarted := slices.Contains(names, was.Name)
		if restarted {
			want++
		}
		if is.RestartCount != want || (is.ContainerID != was.ContainerID) != restarted {
			f.Errorf("container %s of %s went from %s to %s with %d restarts, want %d",
				was.Name, before.Name, was.ContainerID, is.ContainerID, is.RestartCount, want)
		}
		// The pod's status trails the runtime, so it could hide one more stop.
		live, err := cri.runtime.ContainerStatus(f.Context(),
			&runtimeapi.ContainerStatusRequest{ContainerId: containerID(after, was.Name)})
		f.Must(err)
		if state := live.GetStatus().GetState(); state != runtimeapi.ContainerState_CONTAINER_RUNNING {
			f.Errorf("container %s of %s is in state %s", was.Name, before.Name, state)
		}
	}
}

func (f fixture) expectSamePod(before *corev1.Pod) *corev1.Pod {
	f.Helper()
	after := f.pod(before.Name)
	if after.UID != before.UID || after.Status.PodIP != before.Status.PodIP ||
		after.Status.PodIP == "" || after.DeletionTimestamp != nil {
		f.Fatalf("pod %s was %s at %s, and is %s at %s with deletion time %v",
			before.Name, before.UID, before.Status.PodIP, after.UID, after.Status.PodIP, after.DeletionTimestamp)
	}
	return after
}

// shell runs a script in a container and returns its output.
func (f fixture) shell(pod, container, script string) string {
	f.Helper()
	output, err := f.run("kubectl", "exec", pod, "--container", container, "--", "sh", "-c", script)
	f.Must(err)
	return strings.TrimSpace(output)
}

// expectNoCalls fails the test if the agent has stopped, or run a command in, one
// of the containers that the pod's status lists.
func (f fixture) expectNoCalls(pod *corev1.Pod) {
	f.Helper()
	for _, status := range statuses(pod) {
		if calls := cri.callsOn(containerID(pod, status.Name)); len(calls) > 0 {
			f.Errorf("the agent called %v on container %s of %s", calls, status.Name, pod.Name)
		}
	}
}

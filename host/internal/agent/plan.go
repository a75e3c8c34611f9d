package agent

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/kube/readiness"
)

// maxAttempts limits how often an interrupted stop, including its preStop hook, is started again.
const maxAttempts = 5

type request = v1alpha1.ContainerRecreateRequest

// snapshot is everything that plan may read.
type snapshot struct {
	node, runtime string
	crr           *request
	// pod comes from the API server, and instances are the runtime's containers with that pod's UID.
	pod       *corev1.Pod
	instances []instance
}

// step is what to do next for a request.
type step struct {
	// record, if set, is stored in status. Unless record.Done is set, the agent then stops that container.
	record *v1alpha1.ContainerStop
	// message says what is in the way.
	message string
	// poll asks for a requeue, because the agent watches neither the runtime nor the pod.
	poll bool
}

// containersToStop returns the approved containers that the agent may still have to stop, in order.
func containersToStop(crr *request) []string {
	status := &crr.Status
	active := status.Phase == v1alpha1.RecreateRecreating && status.CompletionTime == nil &&
		crr.DeletionTimestamp == nil
	if !active || status.Agent == nil {
		return nil
	}
	failed := slices.ContainsFunc(status.Agent.Stops, func(s v1alpha1.ContainerStop) bool { return s.Error != "" })
	if failed && crr.Spec.Strategy.FailurePolicy != v1alpha1.RecreateIgnore {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(status.Released), func(name string) bool {
		named := func(c v1alpha1.RecreateContainer) bool { return c.Name == name }
		if !slices.ContainsFunc(crr.Spec.Containers, named) {
			return true
		}
		if stop := pods.StopOf(crr, name); stop != nil {
			return stop.Done
		}
		return pods.StateOf(crr, name).Phase != v1alpha1.RecreatePending
	})
}

// plan decides the next step. It has no client and no clock.
func plan(s *snapshot) step {
	switch uid := s.crr.Spec.PodUID; {
	case s.pod.Spec.NodeName != s.node:
		return step{message: "the pod is not on node " + s.node}
	case s.pod.UID != s.crr.Status.PodUID || (uid != "" && uid != s.pod.UID):
		return step{message: "the pod is not the one that was admitted"}
	case !pods.IsActive(s.pod):
		return step{message: "the pod has ended"}
	}
	var next step
	for _, name := range containersToStop(s.crr) {
		var skip bool
		next, skip = s.planContainer(name)
		if !skip {
			break
		}
	}
	return next
}

// planContainer returns the step for one container. skip says that the container is restarting for some other
// reason, so that later containers need not wait for it.
func (s *snapshot) planContainer(name string) (next step, skip bool) {
	earlier := pods.StopOf(s.crr, name)
	failure := func(format string, args ...any) step {
		record := v1alpha1.ContainerStop{Name: name}
		if earlier != nil {
			record = *earlier
		}
		record.Done, record.Error = true, fmt.Sprintf(format, args...)
		return step{record: &record}
	}
	spec, current := pods.LongRunning(s.pod, name)
	if spec != nil && (current == nil || current.ContainerID == "") {
		return step{message: "the pod reports no instance of " + name, poll: true}, false
	}
	if err := pods.CheckRestartable(s.pod, name); err != nil {
		return failure("%v", err), false
	}
	if runtime, _, _ := strings.Cut(current.ContainerID, "://"); runtime != s.runtime {
		return failure("it runs on %s, and the agent's socket is that of %s; correct the agent's --cri-socket",
			runtime, s.runtime), false
	}
	running := slices.Contains(s.instances, instance{name: name, id: current.ContainerID, running: true})

	if earlier != nil {
		record := *earlier
		switch {
		// The interrupted stop has taken effect, or the container has exited by itself.
		case !running || earlier.ContainerID != current.ContainerID:
			record.Done = true
		case earlier.Attempts >= maxAttempts:
			return failure("the stop was interrupted %d times; see the logs of the agent and the runtime",
				maxAttempts), false
		default:
			record.Attempts++
		}
		return step{record: &record}, false
	}
	strategy := &s.crr.Spec.Strategy
	restartedSinceAdmission := current.ContainerID != pods.StateOf(s.crr, name).StatusContext.ContainerID
	switch {
	case !slices.ContainsFunc(s.instances, func(i instance) bool { return i.name == name }):
		return step{message: "the runtime has no instance of " + name, poll: true}, false
	case !running:
		return step{message: "container " + name + " is not running", poll: true}, true
	case restartedSinceAdmission && !strategy.ForceRecreate:
		return step{poll: true}, true
	case strategy.UnreadyGracePeriodSeconds != nil && readiness.HasGate(s.pod) && pods.IsReady(s.pod):
		return step{message: "the pod is still in service", poll: true}, false
	case !slices.Contains(pods.Requested(s.pod)[name], current.RestartCount+1):
		return step{message: "the manager has not recorded the restart of " + name + " on the pod", poll: true}, false
	}
	return step{record: &v1alpha1.ContainerStop{
		Name: name, Attempts: 1,
		ContainerInstance: v1alpha1.ContainerInstance{
			ContainerID: current.ContainerID, RestartCount: current.RestartCount,
		},
	}}, false
}

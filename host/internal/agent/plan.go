package agent

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/readiness"
)

// maxAttempts bounds how often an interrupted stop, with its hook, is begun.
const maxAttempts = 5

type request = v1alpha1.ContainerRecreateRequest

// snapshot is all that a plan may rely on.
type snapshot struct {
	node, runtime string
	crr           *request
	// pod is the live one, and instances are the runtime's for its UID.
	pod       *corev1.Pod
	instances []instance
}

// step is what to do next for a request.
type step struct {
	// record is stored. Unless it is Done, that instance is then stopped.
	record *v1alpha1.ContainerStop
	// message says what is in the way.
	message string
	// poll asks for another look, as the runtime and the pod are not watched.
	poll bool
}

// outstanding returns the released containers that the agent may still have to
// stop, in order.
func outstanding(crr *request) []string {
	status := &crr.Status
	if status.Phase != v1alpha1.RecreateRecreating || status.CompletionTime != nil || crr.DeletionTimestamp != nil || status.Agent == nil {
		return nil
	}
	failed := slices.ContainsFunc(status.Agent.Stops, func(s v1alpha1.ContainerStop) bool { return s.Error != "" })
	if failed && crr.Spec.Strategy.FailurePolicy != v1alpha1.RecreateIgnore {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(status.Released), func(name string) bool {
		if !slices.ContainsFunc(crr.Spec.Containers, func(c v1alpha1.RecreateContainer) bool { return c.Name == name }) {
			return true
		}
		if stop := stopOf(status.Agent, name); stop != nil {
			return stop.Done
		}
		return stateOf(crr, name).Phase != v1alpha1.RecreatePending
	})
}

func stopOf(agent *v1alpha1.RecreateAgentStatus, name string) *v1alpha1.ContainerStop {
	if i := slices.IndexFunc(agent.Stops, func(s v1alpha1.ContainerStop) bool { return s.Name == name }); i >= 0 {
		return &agent.Stops[i]
	}
	return nil
}

func stateOf(crr *request, name string) v1alpha1.ContainerRecreateState {
	states := crr.Status.ContainerRecreateStates
	if i := slices.IndexFunc(states, func(s v1alpha1.ContainerRecreateState) bool { return s.Name == name }); i >= 0 {
		return states[i]
	}
	return v1alpha1.ContainerRecreateState{}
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
	for _, name := range outstanding(s.crr) {
		var passOver bool
		if next, passOver = s.consider(name); !passOver {
			break
		}
	}
	return next
}

// consider returns the step for one container, and whether those after it may
// go first because it is between two runs.
func (s *snapshot) consider(name string) (next step, passOver bool) {
	earlier := stopOf(s.crr.Status.Agent, name)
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
		return failure("it runs on %s, and the agent's socket is that of %s; correct the agent's --cri-socket", runtime, s.runtime), false
	}
	running := slices.Contains(s.instances, instance{name: name, id: current.ContainerID, running: true})

	if earlier != nil {
		record := *earlier
		switch {
		case !running || earlier.ContainerID != current.ContainerID:
			record.Done = true
		case earlier.Attempts >= maxAttempts:
			return failure("the stop was interrupted %d times; see the logs of the agent and the runtime", maxAttempts), false
		default:
			record.Attempts++
		}
		return step{record: &record}, false
	}
	switch {
	case !slices.ContainsFunc(s.instances, func(i instance) bool { return i.name == name }):
		return step{message: "the runtime has no instance of " + name, poll: true}, false
	case !running:
		return step{message: "container " + name + " is not running", poll: true}, true
	case !s.crr.Spec.Strategy.ForceRecreate && current.ContainerID != stateOf(s.crr, name).StatusContext.ContainerID:
		return step{poll: true}, true
	case s.crr.Spec.Strategy.UnreadyGracePeriodSeconds != nil && readiness.HasGate(s.pod) && pods.IsReady(s.pod):
		return step{message: "the pod is still in service", poll: true}, false
	case !slices.Contains(pods.Requested(s.pod)[name], current.RestartCount+1):
		return step{message: "the manager has not recorded the restart of " + name + " on the pod", poll: true}, false
	}
	return step{record: &v1alpha1.ContainerStop{
		Name: name, Attempts: 1,
		ContainerInstance: v1alpha1.ContainerInstance{ContainerID: current.ContainerID, RestartCount: current.RestartCount},
	}}, false
}

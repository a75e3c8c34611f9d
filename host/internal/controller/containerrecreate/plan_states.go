package containerrecreate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/alarm"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/text"
)

// maxMessageBytes bounds a message that quotes the agent or a runtime.
const maxMessageBytes = 2 << 10

type state = v1alpha1.ContainerRecreateState

func instanceOf(c *corev1.ContainerStatus) v1alpha1.ContainerInstance {
	return v1alpha1.ContainerInstance{ContainerID: c.ContainerID, RestartCount: c.RestartCount}
}

func isSettled(s state) bool {
	return s.Phase == v1alpha1.RecreateSucceeded || s.Phase == v1alpha1.RecreateFailed
}

// messageStopping is the message of a container whose hook or grace period is running.
const messageStopping = "stopping"

func isStopping(s state) bool {
	return s.Phase == v1alpha1.RecreateRecreating && s.Message == messageStopping
}

// stopOf returns the agent's record of a container, or nil.
func (p *planner) stopOf(name string) *v1alpha1.ContainerStop {
	if agent := p.status.Agent; agent != nil {
		if i := slices.IndexFunc(agent.Stops, func(s v1alpha1.ContainerStop) bool { return s.Name == name }); i >= 0 {
			return &agent.Stops[i]
		}
	}
	return nil
}

// assess brings each container's state up to date with the pod and the agent.
func (p *planner) assess() {
	known := p.status.ContainerRecreateStates
	p.status.ContainerRecreateStates, p.status.ContainerStatusSnapshot = nil, nil
	for _, c := range p.crr.Spec.Containers {
		s := state{Name: c.Name}
		if i := slices.IndexFunc(known, func(s state) bool { return s.Name == c.Name }); i >= 0 {
			s = known[i]
		}
		if !isSettled(s) {
			stop := p.stopOf(c.Name)
			s.IsKilled = stop != nil && stop.Error == ""
			s.Phase, s.Message = p.phaseOf(s, stop)
		} else if last := p.lastReplacement(c.Name); last != nil {
			p.status.ContainerStatusSnapshot = append(p.status.ContainerStatusSnapshot, *last)
		}
		p.status.ContainerRecreateStates = append(p.status.ContainerRecreateStates, s)
	}
}

// phaseOf knows a replacement by its ID, and never by a time from the node.
func (p *planner) phaseOf(s state, stop *v1alpha1.ContainerStop) (v1alpha1.RecreatePhase, string) {
	old := s.StatusContext.ContainerID
	if stop != nil {
		old = stop.ContainerID
	}
	_, current := pods.LongRunning(p.pod, s.Name)
	if current == nil {
		current = &corev1.ContainerStatus{}
	}
	running := current.State.Running != nil
	switch {
	case stop != nil && stop.Error != "":
		return v1alpha1.RecreateFailed, text.Clean(stop.Error, maxMessageBytes)
	case stop == nil && (p.crr.Spec.Strategy.ForceRecreate || (running && current.ContainerID == old)):
		return v1alpha1.RecreatePending, ""
	case running && current.ContainerID != old:
		return p.watchReplacement(current)
	case stop != nil && !stop.Done:
		return v1alpha1.RecreateRecreating, messageStopping
	case current.State.Waiting != nil && current.State.Waiting.Reason != "":
		return v1alpha1.RecreateRecreating, "waiting for a replacement: " + text.Clean(current.State.Waiting.Reason, maxMessageBytes)
	}
	return v1alpha1.RecreateRecreating, "waiting for a replacement"
}

func (p *planner) lastReplacement(name string) *v1alpha1.ContainerReplacement {
	list := p.crr.Status.ContainerStatusSnapshot
	if i := slices.IndexFunc(list, func(r v1alpha1.ContainerReplacement) bool { return r.Name == name }); i >= 0 {
		return &list[i]
	}
	return nil
}

// watchReplacement records a running replacement, and times it from first sight.
func (p *planner) watchReplacement(current *corev1.ContainerStatus) (v1alpha1.RecreatePhase, string) {
	seen := v1alpha1.ContainerReplacement{
		Name: current.Name, ContainerInstance: instanceOf(current), Ready: current.Ready, FirstSeen: metav1.NewMicroTime(p.now),
	}
	if last := p.lastReplacement(current.Name); last != nil && last.ContainerID == seen.ContainerID {
		seen.FirstSeen = last.FirstSeen
	}
	p.status.ContainerStatusSnapshot = append(p.status.ContainerStatusSnapshot, seen)
	switch minimum := p.crr.Spec.Strategy.MinStartedSeconds; {
	case !current.Ready:
		return v1alpha1.RecreateRecreating, "the replacement is not ready"
	case minimum > 0 && !p.alarm.Due(seen.FirstSeen.Add(seconds(minimum)), p.now):
		return v1alpha1.RecreateRecreating, fmt.Sprintf("the replacement must run for %d s", minimum)
	}
	return v1alpha1.RecreateSucceeded, ""
}

// conclude completes the request if its containers' states call for that, and
// reports whether they do.
func (p *planner) conclude() bool {
	var names, failures []string
	settled := true
	for _, s := range p.status.ContainerRecreateStates {
		names, settled = append(names, s.Name), settled && isSettled(s)
		if s.Phase == v1alpha1.RecreateFailed {
			failures = append(failures, fmt.Sprintf("container %s could not be stopped: %s", s.Name, s.Message))
		}
	}
	switch {
	case len(failures) > 0 && (settled || p.crr.Spec.Strategy.FailurePolicy != v1alpha1.RecreateIgnore):
		p.complete()
		p.reportFailure(v1alpha1.ReasonStopFailed, strings.Join(failures, "; "))
	case settled:
		p.complete()
		p.edit().Succeeded("restarted " + strings.Join(names, ", "))
	default:
		return false
	}
	return true
}

// fail ends the request early. Its unfinished containers fail with it, each
// keeping what it was waiting for.
func (p *planner) fail(reason, cause string) {
	var unfinished []string
	for i := range p.status.ContainerRecreateStates {
		if s := &p.status.ContainerRecreateStates[i]; !isSettled(*s) {
			s.Phase, s.Message = v1alpha1.RecreateFailed, cmp.Or(s.Message, "not stopped")
			unfinished = append(unfinished, fmt.Sprintf("%s (%s)", s.Name, s.Message))
		}
	}
	if len(unfinished) > 0 && reason != v1alpha1.ReasonRefused {
		cause += "; unfinished: " + strings.Join(unfinished, ", ")
	}
	p.complete()
	p.reportFailure(reason, cause)
}

func (p *planner) complete() {
	p.status.Phase, p.status.CompletionTime, p.alarm = v1alpha1.RecreateCompleted, p.timestamp(), alarm.Alarm{}
}

func (p *planner) reportFailure(reason, message string) {
	p.status.Message = text.Clean(message, maxMessageBytes)
	p.edit().Failed(reason, p.status.Message)
}

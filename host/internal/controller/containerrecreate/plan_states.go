package containerrecreate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/util/requeue"
	"tack.dev/tack/host/internal/util/text"
)

// maxMessageBytes bounds a message that quotes the agent or a runtime.
const maxMessageBytes = 2 << 10

type (
	state         = v1alpha1.ContainerRecreateState
	requestStatus = v1alpha1.ContainerRecreateRequestStatus
)

func instanceOf(c *corev1.ContainerStatus) v1alpha1.ContainerInstance {
	return v1alpha1.ContainerInstance{ContainerID: c.ContainerID, RestartCount: c.RestartCount}
}

func hasResult(s state) bool {
	return s.Phase == v1alpha1.RecreateSucceeded || s.Phase == v1alpha1.RecreateFailed
}

// messageStopping is the message of a container whose preStop hook or grace period is running.
const messageStopping = "stopping"

func isStopping(s state) bool {
	return s.Phase == v1alpha1.RecreateRecreating && s.Message == messageStopping
}

// updateStates brings each container's state up to date with the pod and with the agent's records.
func (p *planner) updateStates() {
	p.status.ContainerRecreateStates, p.status.ContainerStatusSnapshot = nil, nil
	for _, c := range p.crr.Spec.Containers {
		s := pods.StateOf(p.crr, c.Name)
		if !hasResult(s) {
			stop := pods.StopOf(p.crr, c.Name)
			s.IsKilled = stop != nil && stop.Error == ""
			s.Phase, s.Message = p.phaseOf(s, stop)
		} else if last := p.lastReplacement(c.Name); last != nil {
			p.status.ContainerStatusSnapshot = append(p.status.ContainerStatusSnapshot, *last)
		}
		p.status.ContainerRecreateStates = append(p.status.ContainerRecreateStates, s)
	}
}

// phaseOf returns the phase and message of a container that has no result yet. It recognises a replacement by
// its container ID, and never by a timestamp, because the node's clock may be wrong.
func (p *planner) phaseOf(s state, stop *v1alpha1.ContainerStop) (v1alpha1.RecreatePhase, string) {
	oldID := s.StatusContext.ContainerID
	if stop != nil {
		oldID = stop.ContainerID
	}
	_, current := pods.LongRunning(p.pod, s.Name)
	if current == nil {
		current = &corev1.ContainerStatus{}
	}
	running := current.State.Running != nil
	switch {
	case stop != nil && stop.Error != "":
		return v1alpha1.RecreateFailed, text.Clean(stop.Error, maxMessageBytes)
	case stop == nil && (p.crr.Spec.Strategy.ForceRecreate || (running && current.ContainerID == oldID)):
		return v1alpha1.RecreatePending, ""
	case running && current.ContainerID != oldID:
		return p.observeReplacement(current)
	case stop != nil && !stop.Done:
		return v1alpha1.RecreateRecreating, messageStopping
	case current.State.Waiting != nil && current.State.Waiting.Reason != "":
		reason := text.Clean(current.State.Waiting.Reason, maxMessageBytes)
		return v1alpha1.RecreateRecreating, "waiting for a replacement: " + reason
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

// observeReplacement records a running replacement and returns the container's phase and message.
// minStartedSeconds is measured from when the manager first saw the replacement.
func (p *planner) observeReplacement(current *corev1.ContainerStatus) (v1alpha1.RecreatePhase, string) {
	seen := v1alpha1.ContainerReplacement{
		Name: current.Name, ContainerInstance: instanceOf(current), Ready: current.Ready,
		FirstSeen: metav1.NewMicroTime(p.now),
	}
	if last := p.lastReplacement(current.Name); last != nil && last.ContainerID == seen.ContainerID {
		seen.FirstSeen = last.FirstSeen
	}
	p.status.ContainerStatusSnapshot = append(p.status.ContainerStatusSnapshot, seen)
	if !current.Ready {
		return v1alpha1.RecreateRecreating, "the replacement is not ready"
	}
	minimum := p.crr.Spec.Strategy.MinStartedSeconds
	oldEnough := minimum <= 0 || p.requeue.Due(seen.FirstSeen.Add(seconds(minimum)), p.now)
	if !oldEnough {
		return v1alpha1.RecreateRecreating, fmt.Sprintf("the replacement must run for %d s", minimum)
	}
	return v1alpha1.RecreateSucceeded, ""
}

// concludeIfDone completes the request once every container has a result. Unless the failure policy is
// Ignore, one failed container is enough.
func (p *planner) concludeIfDone() {
	var names, failures []string
	allDone := true
	for _, s := range p.status.ContainerRecreateStates {
		names = append(names, s.Name)
		allDone = allDone && hasResult(s)
		if s.Phase == v1alpha1.RecreateFailed {
			failures = append(failures, fmt.Sprintf("container %s could not be stopped: %s", s.Name, s.Message))
		}
	}
	switch {
	case len(failures) > 0 && (allDone || p.crr.Spec.Strategy.FailurePolicy != v1alpha1.RecreateIgnore):
		p.completeAsFailed(v1alpha1.ReasonStopFailed, strings.Join(failures, "; "))
	case allDone:
		p.complete()
		p.edit().Succeeded("restarted " + strings.Join(names, ", "))
	}
}

// fail ends the request early. Its unfinished containers fail too, and their messages still say what they
// were waiting for.
func (p *planner) fail(reason, cause string) {
	var unfinished []string
	for i := range p.status.ContainerRecreateStates {
		if s := &p.status.ContainerRecreateStates[i]; !hasResult(*s) {
			s.Phase, s.Message = v1alpha1.RecreateFailed, cmp.Or(s.Message, "not stopped")
			unfinished = append(unfinished, fmt.Sprintf("%s (%s)", s.Name, s.Message))
		}
	}
	if len(unfinished) > 0 && reason != v1alpha1.ReasonRefused {
		cause += "; unfinished: " + strings.Join(unfinished, ", ")
	}
	p.completeAsFailed(reason, cause)
}

func (p *planner) complete() {
	p.status.Phase, p.status.CompletionTime = v1alpha1.RecreateCompleted, p.timestamp()
	p.requeue = requeue.Time{}
}

func (p *planner) completed() bool { return p.status.CompletionTime != nil }

func (p *planner) completeAsFailed(reason, message string) {
	p.complete()
	p.status.Message = text.Clean(message, maxMessageBytes)
	p.edit().Failed(reason, p.status.Message)
}

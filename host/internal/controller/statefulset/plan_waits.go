package statefulset

import (
	"fmt"
	"slices"
	"strings"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/inplace"
	"tack.dev/tack/host/internal/lifecycle"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/rollout"
)

// holdup names the pod that the set is waiting for, and says why. A pod that a lifecycle
// hook keeps comes first, as only its user can end that wait.
func (p *planner) holdup() rollout.Wait {
	for _, m := range p.members {
		if m.pod == nil || m.terminating() {
			continue
		}
		if hook := p.hooks.Awaited(m.pod); hook != "" {
			reason := fmt.Sprintf("pod %s waits for its %s hook", m.name, hook)
			return rollout.Wait{Cause: v1alpha1.CauseLifecycleHook, Reason: reason}
		}
	}
	// An empty slot is usually waiting for a pod that exists.
	for _, exists := range []bool{true, false} {
		for _, m := range p.members {
			if (m.pod != nil) == exists && (!m.available || m.storage.growing) {
				return rollout.Wait{Cause: v1alpha1.CauseUpdating, Reason: "pod " + m.name + " " + p.trouble(m)}
			}
		}
	}
	return rollout.Wait{}
}

// trouble says, after a pod's name, why it is not available.
func (p *planner) trouble(m *member) string {
	phase := m.progress.Phase
	switch {
	case m.pod == nil:
		return "has yet to be created"
	case m.terminating():
		return pods.WhyUnready(m.pod)
	case m.storage.growing:
		return m.storage.awaited
	case m.progress.Cause != "":
		return "waits, as " + m.progress.Cause
	case phase == inplace.Draining:
		return "is in its grace period"
	case phase == inplace.Stopping:
		return "waits for node " + m.pod.Spec.NodeName + " to restart a container"
	case phase == inplace.Resizing:
		return "waits for node " + m.pod.Spec.NodeName + " to resize it"
	case !m.serving:
		return pods.WhyUnready(m.pod)
	case m.state != lifecycle.Normal:
		return fmt.Sprintf("is in lifecycle state %s", m.state)
	}
	return "has not been ready for minReadySeconds"
}

// waiting says what keeps the set from being ready, if anything does.
func (p *planner) waiting() string {
	if p.delay != "" {
		return p.delay
	}
	var counts string
	available := 0
	for _, m := range p.slots {
		if !m.spent() {
			available++
		}
	}
	switch {
	case available < len(p.ordinals):
		counts = fmt.Sprintf("%d of %d pods are available", available, len(p.ordinals))
	case len(p.surplus) > 0:
		counts = fmt.Sprintf("%d of %d pods are yet to be scaled away", len(p.surplus), len(p.pods))
	}
	return strings.Join(slices.DeleteFunc([]string{counts, p.holdup().Reason}, func(s string) bool { return s == "" }), "; ")
}

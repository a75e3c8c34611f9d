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
	for _, m := range p.members {
		if trouble := p.trouble(m); trouble != "" {
			return rollout.Wait{Cause: v1alpha1.CauseUpdating, Reason: "pod " + m.name + " " + trouble}
		}
	}
	return rollout.Wait{}
}

// trouble says, after a pod's name, why it is not available. It says nothing of a pod that is
// simply on its way.
func (p *planner) trouble(m *member) string {
	phase := m.progress.Phase
	late := func() bool { return p.alarm.Due(m.progress.Since.Add(pods.SlowStart), p.now) }
	switch {
	case m.pod == nil, m.available && !m.storage.growing:
	case m.terminating():
		if pods.IsLate(m.pod, p.now, &p.alarm) {
			return pods.WhyUnready(m.pod)
		}
	case m.storage.growing:
		return m.storage.awaited
	case phase == inplace.Draining:
		return "is in its grace period"
	case m.progress.Cause != "" && (m.progress.Cause != inplace.CauseUnfinished || late()):
		return "waits, as " + m.progress.Cause
	case phase == inplace.Stopping && late():
		return "waits for node " + m.pod.Spec.NodeName + " to restart a container"
	case !m.serving && (m.progress.Since.IsZero() || late()) && pods.IsLate(m.pod, p.now, &p.alarm):
		return pods.WhyUnready(m.pod)
	case m.serving && phase == inplace.Done && m.state != lifecycle.Normal:
		return fmt.Sprintf("is in lifecycle state %s", m.state)
	}
	return ""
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
		if p.minReady > 0 {
			counts += fmt.Sprintf(", which takes being ready for %s", p.minReady)
		}
	case len(p.surplus) > 0:
		counts = fmt.Sprintf("%d of %d pods are yet to be scaled away", len(p.surplus), len(p.pods))
	}
	parts := slices.DeleteFunc([]string{counts, p.holdup().Reason}, func(s string) bool { return s == "" })
	return strings.Join(parts, "; ")
}

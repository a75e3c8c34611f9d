package statefulset

import (
	"fmt"
	"slices"
	"strings"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout"
)

// findPodWait names the pod that the set is waiting for, and says why. A pod that waits for a lifecycle
// hook comes first, because only the hook's own controller can end that wait.
func (p *planner) findPodWait() rollout.Wait {
	for _, m := range p.members {
		if !m.hasLivePod() {
			continue
		}
		if hook := p.hooks.Awaited(m.pod); hook != "" {
			reason := fmt.Sprintf("pod %s waits for its %s hook", m.name, hook)
			return rollout.Wait{Cause: v1alpha1.CauseLifecycleHook, Reason: reason}
		}
	}
	for _, m := range p.members {
		if why := p.whyUnavailable(m); why != "" {
			return rollout.Wait{Cause: v1alpha1.CauseUpdating, Reason: "pod " + m.name + " " + why}
		}
	}
	return rollout.Wait{}
}

// whyUnavailable returns the words that follow a pod's name to say why the pod is not available. It returns
// "" for a pod that is starting, stopping or updating at a normal pace, and requeues the set for the time
// when that pod would be slow.
func (p *planner) whyUnavailable(m *member) string {
	phase, cause := m.progress.Phase, m.progress.Cause
	switch {
	case m.pod == nil, m.available && !m.storage.growing:
		return ""
	case m.terminating():
		return p.whyLate(m)
	case m.storage.growing:
		return m.storage.growthMessage
	case phase == inplace.Draining:
		return "is in its grace period"
	case cause != "" && cause != inplace.CauseUnfinished:
		return "is waiting because " + cause
	}

	neverUpdated := m.progress.Since.IsZero()
	awaitsNode := cause != "" || phase == inplace.Stopping || (!m.serving && !neverUpdated)
	updateIsSlow := awaitsNode && p.requeue.Due(m.progress.Since.Add(pods.SlowStart), p.now)
	switch {
	case updateIsSlow && cause != "":
		return "is waiting because " + cause
	case updateIsSlow && phase == inplace.Stopping:
		return "waits for node " + m.pod.Spec.NodeName + " to restart a container"
	case !m.serving && (neverUpdated || updateIsSlow):
		return p.whyLate(m)
	case m.serving && phase == inplace.Done && m.state != lifecycle.Normal:
		return "is in lifecycle state " + string(m.state)
	}
	return ""
}

// whyLate is whyUnavailable for a pod that is starting or terminating.
func (p *planner) whyLate(m *member) string {
	late := pods.IsLate(m.pod, p.now, &p.requeue)
	if !late {
		return ""
	}
	return pods.WhyUnready(m.pod)
}

// whyNotReady says what keeps the set from being ready, or returns "" if nothing does.
func (p *planner) whyNotReady() string {
	if p.claimWait != "" {
		return p.claimWait
	}
	var counts string
	available := len(p.desired) - countFunc(p.desired, (*member).countsAsUnavailable)
	switch {
	case available < len(p.ordinals):
		counts = fmt.Sprintf("%d of %d pods are available", available, len(p.ordinals))
		if p.minReady > 0 {
			counts += "; a pod is available once it has been ready for " + p.minReady.String()
		}
	case len(p.surplus) > 0:
		counts = fmt.Sprintf("%d of %d pods have yet to be deleted by the scale-down", len(p.surplus), len(p.pods))
	}
	parts := slices.DeleteFunc([]string{counts, p.podWait.Reason}, func(s string) bool { return s == "" })
	return strings.Join(parts, "; ")
}

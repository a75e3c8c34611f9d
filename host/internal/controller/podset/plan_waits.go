package podset

import (
	"fmt"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout"
)

// findPodWait names the pod that the set is waiting for, and says why. A pod that waits for a lifecycle
// hook comes first, because only the hook's own controller can end that wait.
func (p *Planner) findPodWait() rollout.Wait {
	for _, m := range p.Members {
		if !m.HasLivePod() {
			continue
		}
		if hook := p.Hooks.Awaited(m.Pod); hook != "" {
			reason := fmt.Sprintf("pod %s waits for its %s hook", m.Name, hook)
			return rollout.Wait{Cause: v1alpha1.CauseLifecycleHook, Reason: reason}
		}
	}
	for _, m := range p.Members {
		if why := p.whyUnavailable(m); why != "" {
			return rollout.Wait{Cause: v1alpha1.CauseUpdating, Reason: "pod " + m.Name + " " + why}
		}
	}
	return rollout.Wait{}
}

// whyUnavailable returns the words that follow a pod's name to say why the pod is not available. It returns
// "" for a pod that is starting, stopping or updating at a normal pace, and requeues the set for the time
// when that pod would be slow.
func (p *Planner) whyUnavailable(m *Member) string {
	phase, cause := m.Progress.Phase, m.Progress.Cause
	switch {
	case m.Pod == nil, m.Available && !m.Claims.Growing:
		return ""
	case m.Terminating():
		return p.whyLate(m)
	case m.Claims.Growing:
		return m.Claims.GrowthMessage
	case phase == inplace.Draining:
		return "is in its grace period"
	case cause != "" && cause != inplace.CauseUnfinished:
		return "is waiting because " + cause
	}

	neverUpdated := m.Progress.Since.IsZero()
	awaitsNode := cause != "" || phase == inplace.Stopping || (!m.Serving && !neverUpdated)
	updateIsSlow := awaitsNode && p.Requeue.Due(m.Progress.Since.Add(pods.SlowStart), p.Now)
	switch {
	case updateIsSlow && cause != "":
		return "is waiting because " + cause
	case updateIsSlow && phase == inplace.Stopping:
		return "waits for node " + m.Pod.Spec.NodeName + " to restart a container"
	case !m.Serving && (neverUpdated || updateIsSlow):
		return p.whyLate(m)
	case m.Serving && phase == inplace.Done && m.State != lifecycle.Normal:
		return "is in lifecycle state " + string(m.State)
	}
	return ""
}

// whyLate is whyUnavailable for a pod that is starting or terminating.
func (p *Planner) whyLate(m *Member) string {
	late := pods.IsLate(m.Pod, p.Now, &p.Requeue)
	if !late {
		return ""
	}
	return pods.WhyUnready(m.Pod)
}

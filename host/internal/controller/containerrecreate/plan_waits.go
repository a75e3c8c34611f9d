package containerrecreate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/readiness"
)

const (
	// probeInterval is how long an agent's answer stays valid. The manager notices that an agent has gone
	// within probeInterval plus v1alpha1.AgentTimeout.
	probeInterval = 30 * time.Second
	// progressDeadline is how long a step may take beyond the periods that the
	// request asks for. It is twice the kubelet's longest back-off.
	progressDeadline = 10 * time.Minute
)

// enforceDeadline fails the request if its activeDeadlineSeconds have passed.
func (p *planner) enforceDeadline() {
	limit := p.crr.Spec.ActiveDeadlineSeconds
	overdue := limit != nil && p.requeue.Due(p.crr.CreationTimestamp.Add(seconds(*limit)), p.now)
	if overdue {
		p.fail(v1alpha1.ReasonDeadlineExceeded, fmt.Sprintf("the deadline of %d s has passed", *limit)+p.lastWait())
	}
}

// lastWait says what the request was waiting for. It returns "" if the containers' states already say so.
func (p *planner) lastWait() string {
	for _, c := range p.status.Conditions {
		if c.Type == v1alpha1.ConditionReady && c.Reason != v1alpha1.ReasonRecreating {
			return fmt.Sprintf(" (%s: %s)", c.Reason, c.Message)
		}
	}
	if agent := p.status.Agent; agent != nil && agent.Message != "" {
		return " (the agent reports: " + agent.Message + ")"
	}
	return ""
}

// hasAnswer reports whether the agent has answered the last probe. The first probe is sent on admission. An
// agent that acknowledges a request without echoing the probe's time does not support probes. It always
// counts as having answered, and only the deadlines end a wait for it.
func (p *planner) hasAnswer() bool {
	agent := p.status.Agent
	return agent != nil && (agent.ProbeTime == nil || agent.ProbeTime.Equal(p.status.AgentProbeTime))
}

// probeAgent sends a new probe if the last answer is old, and fails the request if a probe goes unanswered.
//
// The agent only echoes the probe's time, so the node's clock does not matter. A manager that has been down
// sends a new probe before it gives up on the agent.
func (p *planner) probeAgent() {
	sent := cmp.Or(p.status.AgentProbeTime, p.status.AdmissionTime)
	if p.hasAnswer() {
		answerIsOld := p.requeue.Due(sent.Add(probeInterval), p.now)
		if !answerIsOld {
			return
		}
		sent = p.timestamp()
		p.status.AgentProbeTime = sent
	}
	timedOut := p.requeue.Due(sent.Add(v1alpha1.AgentTimeout), p.now)
	if !timedOut {
		return
	}
	cause := "no agent on node %s answered within %.0f s; check that tack agent runs there"
	if p.status.Agent != nil {
		cause = "the agent on node %s has not answered for %.0f s; check that tack agent runs there"
	}
	if slices.ContainsFunc(p.status.ContainerRecreateStates, isStopping) {
		cause += ", and request the restart again, because a preStop hook may have run"
	}
	p.fail(v1alpha1.ReasonNoAgent, fmt.Sprintf(cause, p.status.NodeName, v1alpha1.AgentTimeout.Seconds()))
}

// awaitAgent reports that the request cannot go on until the agent answers, or fails it if the wait is over.
func (p *planner) awaitAgent() {
	p.probeAgent()
	if !p.completed() {
		p.edit().Working(v1alpha1.ReasonWaitingForAgent, "waiting for the agent on node "+p.status.NodeName)
	}
}

// drainHasBegun reports whether the request has begun to take its pod out of service.
func (p *planner) drainHasBegun() bool { return p.status.DrainTime != nil || p.podHasHold() }

func (p *planner) podHasHold() bool {
	holds, _ := readiness.Holds(p.pod) // If the list cannot be read, adding the hold reports the error.
	return slices.Contains(holds, holdOf(p.crr))
}

// checkAgent probes the agent while the pod or a container depends on it: a stop is in progress, or a
// container that has yet to be stopped is approved or belongs to a drained pod.
func (p *planner) checkAgent() {
	draining := p.drainHasBegun()
	needsAgent := slices.ContainsFunc(p.status.ContainerRecreateStates, func(s state) bool {
		return isStopping(s) || p.awaitsStop(s) || (draining && s.Phase == v1alpha1.RecreatePending)
	})
	if needsAgent {
		p.probeAgent()
	}
}

// awaitsStop reports whether a container is approved and the agent has not begun to stop it.
func (p *planner) awaitsStop(s state) bool {
	return s.Phase == v1alpha1.RecreatePending && slices.Contains(p.status.Released, s.Name)
}

// countSteps measures how far the containers have come. Each container takes four steps: it is approved,
// begins to stop, has stopped, and gets its result.
func countSteps(status *requestStatus) int {
	count := len(status.Released)
	for _, s := range status.ContainerRecreateStates {
		switch {
		case hasResult(s):
			count += 3
		case isStopping(s):
			count++
		case s.IsKilled:
			count += 2
		}
	}
	return count
}

// noteProgress restarts the progress deadline if this reconcile has seen a container take a step.
func (p *planner) noteProgress() {
	if countSteps(p.status) > countSteps(&p.crr.Status) {
		p.status.ProgressTime = p.timestamp()
	}
}

// enforceProgressDeadline fails a request that has no deadline of its own and has stopped making progress.
func (p *planner) enforceProgressDeadline() {
	spec := &p.crr.Spec
	if spec.ActiveDeadlineSeconds != nil || p.status.ProgressTime == nil {
		return
	}
	limit := progressDeadline + seconds(spec.Strategy.MinStartedSeconds)
	if drain := spec.Strategy.UnreadyGracePeriodSeconds; drain != nil && len(p.status.Released) == 0 {
		limit += seconds(*drain)
	}
	stopping := slices.ContainsFunc(p.status.ContainerRecreateStates, isStopping)
	if grace := p.status.TerminationGracePeriodSeconds; grace != nil && stopping {
		limit += seconds(min(*grace, math.MaxInt32))
	}
	overdue := p.requeue.Due(p.status.ProgressTime.Add(limit), p.now)
	if overdue {
		cause := fmt.Sprintf("there was no progress for %.0f s", limit.Seconds())
		p.fail(v1alpha1.ReasonProgressDeadlineExceeded, cause+p.lastWait())
	}
}

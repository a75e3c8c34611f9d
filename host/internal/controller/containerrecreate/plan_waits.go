package containerrecreate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/readiness"
)

const (
	// probeInterval is how long an agent's answer is good for. An agent that
	// vanishes is missed within this and v1alpha1.AgentTimeout together.
	probeInterval = 30 * time.Second
	// progressDeadline is how long a step may take beyond the periods that the
	// request asks for. It is twice the kubelet's longest back-off.
	progressDeadline = 10 * time.Minute
)

// overdue fails the request if its deadline has passed, and reports whether it has.
func (p *planner) overdue() bool {
	limit := p.crr.Spec.ActiveDeadlineSeconds
	if limit == nil || !p.alarm.Due(p.crr.CreationTimestamp.Add(seconds(*limit)), p.now) {
		return false
	}
	p.fail(v1alpha1.ReasonDeadlineExceeded, fmt.Sprintf("the deadline of %d s has passed", *limit)+p.lastWait())
	return true
}

// lastWait says what the request was waiting for, unless its containers' states do.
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

// hasAnswer reports whether the agent has answered the last probe. Admission sends
// the first. An agent that acknowledges without repeating it makes no promise to
// answer, so its silence means nothing and only the deadlines end a wait for it.
func (p *planner) hasAnswer() bool {
	agent := p.status.Agent
	return agent != nil && (agent.ProbeTime == nil || agent.ProbeTime.Equal(p.status.AgentProbeTime))
}

// probeAgent renews the probe if its answer has grown old, and fails the request if
// there is none in time. It reports whether the request goes on.
//
// The agent only repeats the probe, so its node's clock plays no part, and a manager
// that was away asks again before it gives up.
func (p *planner) probeAgent() bool {
	sent := cmp.Or(p.status.AgentProbeTime, p.status.AdmissionTime)
	if p.hasAnswer() {
		if !p.alarm.Due(sent.Add(probeInterval), p.now) {
			return true
		}
		sent = p.timestamp()
		p.status.AgentProbeTime = sent
	}
	if !p.alarm.Due(sent.Add(v1alpha1.AgentTimeout), p.now) {
		return true
	}
	cause := "no agent on node %s answered within %.0f s; check that tack agent runs there"
	if p.status.Agent != nil {
		cause = "the agent on node %s has not answered for %.0f s; check that tack agent runs there"
	}
	if slices.ContainsFunc(p.status.ContainerRecreateStates, isStopping) {
		cause += ", and request the restart again, as a preStop hook may have run"
	}
	p.fail(v1alpha1.ReasonNoAgent, fmt.Sprintf(cause, p.status.NodeName, v1alpha1.AgentTimeout.Seconds()))
	return false
}

// awaitAgent is for a request that cannot go on without an answer.
func (p *planner) awaitAgent() {
	if p.probeAgent() {
		p.edit().Working(v1alpha1.ReasonWaitingForAgent, "waiting for the agent on node "+p.status.NodeName)
	}
}

// drains reports whether the request has begun to drain its pod.
func (p *planner) drains() bool {
	holds, _ := readiness.Holds(p.pod) // Taking the hold reports a list that cannot be read.
	return p.status.DrainTime != nil || slices.Contains(holds, holdOf(p.crr))
}

// needsAgent reports whether the request keeps its pod or a container waiting, and
// has a stop left to make or to finish.
func (p *planner) needsAgent() bool {
	drains := p.drains()
	return slices.ContainsFunc(p.status.ContainerRecreateStates, func(s state) bool {
		released := slices.Contains(p.status.Released, s.Name)
		return isStopping(s) || (s.Phase == v1alpha1.RecreatePending && (drains || released))
	})
}

// steps counts how far the containers have come. Each is released, begins to stop,
// has stopped and gets its result.
func steps(status *v1alpha1.ContainerRecreateRequestStatus) int {
	count := len(status.Released)
	for _, s := range status.ContainerRecreateStates {
		switch {
		case isSettled(s):
			count += 3
		case isStopping(s):
			count++
		case s.IsKilled:
			count += 2
		}
	}
	return count
}

// noteProgress starts the progress deadline again after a step.
func (p *planner) noteProgress() {
	if steps(p.status) > steps(&p.crr.Status) {
		p.status.ProgressTime = p.timestamp()
	}
}

// stuck fails a request that has no deadline of its own and has stopped making
// progress, and reports whether it has.
func (p *planner) stuck() bool {
	spec := &p.crr.Spec
	if spec.ActiveDeadlineSeconds != nil || p.status.ProgressTime == nil {
		return false
	}
	limit := progressDeadline + seconds(spec.Strategy.MinStartedSeconds)
	if drain := spec.Strategy.UnreadyGracePeriodSeconds; drain != nil && len(p.status.Released) == 0 {
		limit += seconds(*drain)
	}
	stopping := slices.ContainsFunc(p.status.ContainerRecreateStates, isStopping)
	if grace := p.status.TerminationGracePeriodSeconds; grace != nil && stopping {
		limit += seconds(min(*grace, math.MaxInt32))
	}
	if !p.alarm.Due(p.status.ProgressTime.Add(limit), p.now) {
		return false
	}
	cause := fmt.Sprintf("there was no progress for %.0f s", limit.Seconds())
	p.fail(v1alpha1.ReasonProgressDeadlineExceeded, cause+p.lastWait())
	return true
}

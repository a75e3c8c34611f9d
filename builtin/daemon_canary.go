package builtin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"tack.dev/tack/abi"
)

// Canary is what Judge takes as settings while an ExtendedDaemonSet's canary
// runs: the spec's limits with their defaults filled in, and what the host has
// on record. Each time limit is in seconds, and nil means none.
type Canary struct {
	// Replicas is how many nodes the canary should have.
	Replicas int `json:"replicas"`
	// Manual is true if only a user may promote the canary.
	Manual bool `json:"manual,omitempty"`
	// Seconds is how long the canary runs from FirstPod, and NoRestartsSeconds how
	// long from LastRestart.
	Seconds           float64 `json:"seconds,omitempty"`
	NoRestartsSeconds float64 `json:"noRestartsSeconds,omitempty"`
	// AutoPause and AutoFail are nil if they are off.
	AutoPause *AutoPause `json:"autoPause,omitempty"`
	AutoFail  *AutoFail  `json:"autoFail,omitempty"`

	// FirstPod is when the canary first had a pod, and FirstRestart and
	// LastRestart when its containers stopped. Each is zero until that happens.
	FirstPod     time.Time `json:"firstPod,omitzero"`
	FirstRestart time.Time `json:"firstRestart,omitzero"`
	LastRestart  time.Time `json:"lastRestart,omitzero"`
	// Pause is a user's reason for pausing the canary now, if there is one.
	Pause string `json:"pause,omitempty"`
	// Validated is true if a user has declared the canary valid.
	Validated bool `json:"validated,omitempty"`
}

// AutoPause says when a canary pauses by itself. It no longer applies once a user has resumed the
// rollout.
type AutoPause struct {
	MaxRestarts int `json:"maxRestarts"`
	// MaxSlowStartSeconds is how long a pod may take to start. Without it, an error
	// pauses at once and a slow start never does.
	MaxSlowStartSeconds *float64 `json:"maxSlowStartSeconds,omitempty"`
}

// AutoFail says when a canary is rolled back.
type AutoFail struct {
	MaxRestarts int `json:"maxRestarts"`
	// MaxRestartsSeconds limits the time from FirstRestart to LastRestart.
	MaxRestartsSeconds *float64 `json:"maxRestartsSeconds,omitempty"`
	// TimeoutSeconds limits the time since the rollout started.
	TimeoutSeconds *float64 `json:"timeoutSeconds,omitempty"`
}

// PausedOnRequest follows Canary.Pause in the reason of the pause.
const PausedOnRequest = ": the canary was paused on request"

// CannotStart reports whether a container's waiting reason means that the kubelet
// has failed to start it.
func CannotStart(reason string) bool { return slices.Contains(cannotStart, reason) }

var cannotStart = []string{
	"CreateContainerConfigError", "CreateContainerError", "ErrImageNeverPull", "ErrImagePull",
	"ImageInspectError", "ImagePullBackOff", "InvalidImageName", "PostStartHookError",
	"PreCreateHookError", "PreStartHookError", "RegistryUnavailable",
}

// judgeCanary gives the first of these that applies:
//
//  1. abort, if AutoFail says so;
//  2. proceed, if a user has validated the canary;
//  3. pause, if a user or AutoPause says so;
//  4. proceed up to the canary's size, until it is all ready and its time is up;
//  5. proceed.
//
// The reason of an abort or a pause starts with one word and a colon. It names
// limits and not counts, so that it stays the same while its cause lasts.
func judgeCanary(req *abi.JudgeRequest) (abi.JudgeResponse, error) {
	t := canaryCheck{req: req}
	if err := json.Unmarshal(req.Settings, &t.Canary); err != nil {
		return abi.JudgeResponse{}, fmt.Errorf("the canary's settings: %w", err)
	}
	for i := range req.Items {
		if item := &req.Items[i]; item.Canary && item.Updated {
			t.pods = append(t.pods, item)
		}
	}
	slices.SortFunc(t.pods, func(a, b *abi.Item) int { return cmp.Compare(a.Name, b.Name) })

	if reason := t.failure(); reason != "" {
		return abi.JudgeResponse{Verdict: abi.VerdictAbort, Reason: reason}, nil
	}
	if t.Validated {
		return abi.JudgeResponse{Verdict: abi.VerdictProceed}, nil
	}
	if reason := t.pause(); reason != "" {
		return abi.JudgeResponse{Verdict: abi.VerdictPause, Reason: reason, RequeueAfterSeconds: t.requeue}, nil
	}
	if reason := t.wait(); reason != "" {
		return abi.JudgeResponse{
			Verdict: abi.VerdictProceed, Target: &t.Replicas, Reason: reason, RequeueAfterSeconds: t.requeue,
		}, nil
	}
	// A plugin may keep the canary going, and then its limits still apply.
	return abi.JudgeResponse{Verdict: abi.VerdictProceed, RequeueAfterSeconds: t.requeue}, nil
}

// canaryCheck is one evaluation of a canary. pods has the canary's updated pods, by name.
type canaryCheck struct {
	Canary
	req  *abi.JudgeRequest
	pods []*abi.Item
	// requeue is the number of seconds to the nearest deadline that was tested.
	requeue int
}

// checkDeadline reports whether a deadline has passed. If not, it schedules a requeue for then.
func (t *canaryCheck) checkDeadline(deadline time.Time) bool {
	if t.req.Now.After(deadline) {
		return true
	}
	if seconds := int(deadline.Sub(t.req.Now)/time.Second) + 1; t.requeue == 0 || seconds < t.requeue {
		t.requeue = seconds
	}
	return false
}

// failure returns why AutoFail aborts the canary, or "".
func (t *canaryCheck) failure() string {
	limits := t.AutoFail
	if limits == nil {
		return ""
	}
	if reason := t.restartedOver(limits.MaxRestarts); reason != "" {
		return reason
	}
	if limit := limits.MaxRestartsSeconds; limit != nil && t.LastRestart.Sub(t.FirstRestart) > span(*limit) {
		return fmt.Sprintf("RestartsTimeoutExceeded: the canary kept restarting for more than %s", span(*limit))
	}
	if limit := limits.TimeoutSeconds; limit != nil {
		timedOut := t.checkDeadline(t.req.Workload.RolloutStarted.Add(span(*limit)))
		if timedOut {
			return fmt.Sprintf("TimeoutExceeded: the canary was not promoted within %s", span(*limit))
		}
	}
	return ""
}

// pause returns why the canary must pause, or "".
func (t *canaryCheck) pause() string {
	if t.Pause != "" {
		return t.Pause + PausedOnRequest
	}
	limits := t.AutoPause
	if limits == nil || t.req.Workload.ResumedAt != nil {
		return ""
	}
	limit := limits.MaxSlowStartSeconds
	// firstOverdue returns the first of the waiting pods that has run out of time to start.
	firstOverdue := func(waiting func(reason string) bool) *abi.Item {
		for _, pod := range t.pods {
			if !waiting(pod.WaitingReason) {
				continue
			}
			overdue := limit == nil || t.checkDeadline(cmp.Or(pod.Started, pod.Created).Add(span(*limit)))
			if overdue {
				return pod
			}
		}
		return nil
	}
	if pod := firstOverdue(CannotStart); pod != nil {
		return fmt.Sprintf("%s: the canary pod on node %s cannot start", pod.WaitingReason, pod.Name)
	}
	slow := func(reason string) bool { return limit != nil && reason == "ContainerCreating" }
	if pod := firstOverdue(slow); pod != nil {
		return fmt.Sprintf("SlowStartTimeoutExceeded: the canary pod on node %s has not started within %s",
			pod.Name, span(*limit))
	}
	return t.restartedOver(limits.MaxRestarts)
}

// restartedOver describes the first pod that has restarted too often, or returns "". Restarts that
// a ContainerRecreateRequest caused do not count.
func (t *canaryCheck) restartedOver(limit int) string {
	for _, pod := range t.pods {
		if pod.Restarts-pod.RequestedRestarts > limit {
			return fmt.Sprintf("%s: the canary pod on node %s has restarted too often; maxRestarts is %d",
				cmp.Or(pod.TerminationReason, "Unknown"), pod.Name, limit)
		}
	}
	return ""
}

// wait says what keeps a healthy canary from being promoted, if anything.
func (t *canaryCheck) wait() string {
	ready := 0
	for _, pod := range t.pods {
		if pod.Available {
			ready++
		}
	}
	switch {
	case t.Manual:
		return "the canary will not continue until you promote it"
	case t.Replicas == 0:
		return "the canary has no nodes, so it will not continue until you promote it"
	case ready < t.Replicas:
		return fmt.Sprintf("%d of %d canary pods are ready", ready, t.Replicas)
	}
	end := cmp.Or(t.FirstPod, t.req.Now).Add(span(t.Seconds))
	if t.Seconds == 0 {
		end = time.Time{}
	}
	if quiet := t.LastRestart.Add(span(t.NoRestartsSeconds)); !t.LastRestart.IsZero() && quiet.After(end) {
		end = quiet
	}
	finished := t.checkDeadline(end)
	if !finished {
		return "the canary runs until " + end.UTC().Format(time.RFC3339)
	}
	return ""
}

func span(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

package main

import (
	"fmt"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

// progress is the plugin's state. It holds moments and not durations, so time
// goes on counting while the manager is down.
type progress struct {
	// Step counts the steps that have passed.
	Step int `json:"step"`
	// Soak is the running soak, if any.
	Soak soak `json:"soak,omitzero"`
	// Reached is when this step first began to soak.
	Reached time.Time `json:"reached,omitzero"`
	// Waiting is since when members have been unavailable with no more than Done
	// of them available.
	Waiting time.Time `json:"waiting,omitzero"`
	Done    int       `json:"done,omitempty"`
}

type soak struct {
	Since time.Time `json:"since"`
	// Members and Latest are the census's watched and latest at that time. They
	// reveal a failure that came and went between two decisions.
	Members int       `json:"members,omitempty"`
	Latest  time.Time `json:"latest,omitzero"`
}

// Tack snapshots a plugin after init, so encoding/json studies the state's type
// once here instead of in every decision.
func init() { recall(&abi.JudgeRequest{Common: abi.Common{State: sdk.EncodeState(progress{})}}) }

// recall treats state that it cannot read as none, which repeats the soaks.
func recall(req *abi.JudgeRequest) progress {
	p, err := sdk.DecodeState[progress](req)
	if err != nil || p.Step < 0 {
		return progress{}
	}
	return p
}

type decision struct {
	settings `json:"-"`
	progress
	census
	req *abi.JudgeRequest
	// wake is the earliest moment at which the answer changes by itself.
	wake time.Time
}

func judge(req *abi.JudgeRequest, s settings) (abi.JudgeResponse, error) {
	steps, err := s.steps()
	if err != nil || req.Total == 0 {
		return abi.JudgeResponse{Verdict: abi.VerdictProceed}, err
	}
	d := decision{settings: s, progress: recall(req), req: req}
	d.census = takeCensus(req, d.progress.Soak.Since)
	if reason := d.failure(steps); reason != "" {
		return abi.JudgeResponse{Verdict: abi.VerdictAbort, Reason: reason}, nil
	}
	resp := d.advance(steps)
	resp.State = sdk.EncodeState(d.progress)
	if !d.wake.IsZero() {
		resp.RequeueAfterSeconds = sdk.Seconds(d.wake.Sub(req.Now))
	}
	return resp, nil
}

// failure says why the rollout must be aborted, if it must. The deadline runs
// only while a member is awaited, so a pause, a partition or another plugin's
// wait never uses it up.
func (d *decision) failure(steps []step) string {
	if d.lost != nil {
		return "node " + d.lost.Name + " stopped being ready soon after it got the new revision"
	}
	if d.crashing != nil && crashes(d.crashing) > d.MaxRestarts {
		return fmt.Sprintf("%s restarted more than the %d times that maxRestarts allows%s", d.crashing.Name, d.MaxRestarts, cause(d.crashing))
	}
	if d.awaited == nil || d.Deadline.Duration == 0 {
		d.Waiting, d.Done = time.Time{}, 0
		return ""
	}
	if d.Waiting.IsZero() || d.done > d.Done {
		d.Waiting, d.Done = d.req.Now, d.done
	}
	if d.due(d.Waiting.Add(d.Deadline.Duration)) {
		return fmt.Sprintf("%s was not available within the deadline of %s%s", d.awaited.Name, d.Deadline, cause(d.awaited))
	}
	// A member that flaps starts both the soak and the wait again, for ever.
	if d.relapsed && !d.Reached.IsZero() && d.Step < len(steps) && d.due(d.Reached.Add(steps[d.Step].soak).Add(d.Deadline.Duration)) {
		return fmt.Sprintf("%s did not stay available, and the soak overran by the deadline of %s", d.awaited.Name, d.Deadline)
	}
	return ""
}

// advance passes the steps that have soaked, and answers for the one after them.
func (d *decision) advance(steps []step) abi.JudgeResponse {
	if d.members <= 0 {
		d.progress.Soak, d.Reached = soak{}, time.Time{}
		return abi.JudgeResponse{
			Verdict: abi.VerdictProceed, Target: new(0), Reason: "no subset has pods to try the revision on",
		}
	}
	if reason := d.wrongUnit(steps[0]); reason != "" {
		return abi.JudgeResponse{Verdict: abi.VerdictHold, Reason: reason}
	}
	for d.Step < len(steps) {
		size := steps[d.Step].size(d.members)
		if doing, busy := d.work(steps[d.Step], size); busy {
			return abi.JudgeResponse{
				Verdict: abi.VerdictProceed,
				Target:  new(size + d.hollow),
				Reason:  fmt.Sprintf("step %d of %d (%d of %d): %s", d.Step+1, len(steps), size, d.members, doing),
			}
		}
		// In a small workload the next steps may add nobody, and nothing to learn.
		passed := steps[d.Step]
		for d.Step++; d.Step < len(steps); d.Step++ {
			if next := steps[d.Step]; next.size(d.members) > size || next.soak > passed.soak {
				break
			}
		}
		d.progress.Soak, d.Reached = soak{}, time.Time{}
	}
	return abi.JudgeResponse{Verdict: abi.VerdictProceed, Reason: "every step has passed"}
}

// wrongUnit says why the first step must not start, if it covers every subset but
// would not cover every pod. Whoever wrote it wanted a canary, and would get none.
func (d *decision) wrongUnit(s step) string {
	if d.Step > 0 || d.left == 0 || s.size(d.members) < d.members || s.size(d.pods) >= d.pods {
		return ""
	}
	remedy := "spread the pods over more subsets"
	if d.members > 1 {
		remedy = fmt.Sprintf("make it less than the %d subsets that have pods", d.members)
	}
	return fmt.Sprintf(`steps count subsets, not pods, so the first step (%s) would update all %d pods at once; `+
		`%s, or set steps to ["100%%"] if that is what you want`, s, d.pods, remedy)
}

// work starts or restarts a step's soak, and says what keeps it from passing.
func (d *decision) work(s step, size int) (doing string, busy bool) {
	running := &d.progress.Soak
	// A few members may leave, as nodes do, but half of them takes the evidence along.
	if !running.Since.IsZero() && (d.relapsed || d.latest.After(running.Latest) || d.watched < running.Members && 2*d.watched <= running.Members) {
		*running = soak{}
	}
	if running.Since.IsZero() {
		switch {
		case d.awaited != nil:
			return "waiting for " + d.awaited.Name + " to be available", true
		case d.taken < size && (d.left > 0 || d.taken == 0):
			return "updating", true
		}
		all := takeCensus(d.req, time.Time{})
		*running = soak{Since: d.req.Now, Members: all.watched, Latest: all.latest}
		if d.Reached.IsZero() {
			d.Reached = d.req.Now
		}
	}
	end := running.Since.Add(s.soak)
	return "soaking until " + end.UTC().Format(time.RFC3339), !d.due(end)
}

// due reports whether a moment has come, and otherwise asks to be woken for it.
func (d *decision) due(at time.Time) bool {
	if !d.req.Now.Before(at) {
		return true
	}
	if d.wake.IsZero() || at.Before(d.wake) {
		d.wake = at
	}
	return false
}

func cause(item *abi.Item) string {
	switch {
	case item.NodeNotReady:
		return " (its node is not ready)"
	case item.WaitingReason != "":
		return " (" + item.WaitingReason + ")"
	}
	return ""
}

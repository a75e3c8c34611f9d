package main

import (
	"fmt"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

// progress is the plugin's state. It stores times rather than durations, so the time during which
// the manager is down counts too.
type progress struct {
	// Step counts the steps that have passed.
	Step int `json:"step"`
	// Soak is the running soak, if any.
	Soak soak `json:"soak,omitzero"`
	// Reached is when this step first began to soak.
	Reached time.Time `json:"reached,omitzero"`
	// Waiting is when the deadline started: an updated member has been unavailable since then, and
	// the number of available ones has not risen above Done.
	Waiting time.Time `json:"waiting,omitzero"`
	Done    int       `json:"done,omitempty"`
}

type soak struct {
	Since time.Time `json:"since"`
	// Members and Latest are counts.watched and counts.latest at the start of the soak. They reveal
	// a failure that came and went between two decisions.
	Members int       `json:"members,omitempty"`
	Latest  time.Time `json:"latest,omitzero"`
}

// Tack snapshots a plugin after init. Decoding a state here makes encoding/json analyse the type
// once, instead of in every decision.
func init() { recall(&abi.JudgeRequest{Common: abi.Common{State: sdk.EncodeState(progress{})}}) }

// recall returns the stored progress. Unreadable state counts as none, which repeats the soaks.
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
	counts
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
	d.counts = countMembers(req, d.progress.Soak.Since)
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
		times := "once"
		if n := crashes(d.crashing); n > 1 {
			times = fmt.Sprintf("%d times", n)
		}
		return fmt.Sprintf("%s restarted %s%s; maxRestarts is %d",
			d.crashing.Name, times, cause(d.crashing), d.MaxRestarts)
	}
	if d.awaited == nil || d.Deadline.Duration == 0 {
		d.Waiting, d.Done = time.Time{}, 0
		return ""
	}
	if d.Waiting.IsZero() || d.done > d.Done {
		d.Waiting, d.Done = d.req.Now, d.done
	}
	late := d.checkDeadline(d.Waiting.Add(d.Deadline.Duration))
	if late {
		return fmt.Sprintf("%s was not available within the deadline of %s%s",
			d.awaited.Name, d.Deadline, cause(d.awaited))
	}
	// A member that flaps would restart both the soak and the deadline for ever.
	if d.relapsed && !d.Reached.IsZero() && d.Step < len(steps) {
		overran := d.checkDeadline(d.Reached.Add(steps[d.Step].soak).Add(d.Deadline.Duration))
		if overran {
			return fmt.Sprintf("%s did not stay available, and the soak overran by the deadline of %s",
				d.awaited.Name, d.Deadline)
		}
	}
	return ""
}

// advance moves past the steps that have finished their soak, and answers for the next step.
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
				Target:  new(size + d.empty),
				Reason:  fmt.Sprintf("step %d of %d (%d of %d): %s", d.Step+1, len(steps), size, d.members, doing),
			}
		}
		// In a small workload the next steps may add no member. Skip those, unless they soak for
		// longer.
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

// wrongUnit says why the first step must not start, if the step covers every subset but would not
// cover every pod. The user then wanted a canary, and would get none.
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
	// A few members may leave during a soak, as nodes do. If half of them leave, too little has
	// been watched, so the soak starts again.
	halfLeft := d.watched < running.Members && 2*d.watched <= running.Members
	if !running.Since.IsZero() && (d.relapsed || d.latest.After(running.Latest) || halfLeft) {
		*running = soak{}
	}
	if running.Since.IsZero() {
		switch {
		case d.awaited != nil:
			return "waiting for " + d.awaited.Name + " to be available", true
		case d.begun < size && (d.left > 0 || d.begun == 0):
			return "updating", true
		}
		all := countMembers(d.req, time.Time{})
		*running = soak{Since: d.req.Now, Members: all.watched, Latest: all.latest}
		if d.Reached.IsZero() {
			d.Reached = d.req.Now
		}
	}
	end := running.Since.Add(s.soak)
	return "soaking until " + end.UTC().Format(time.RFC3339), !d.checkDeadline(end)
}

// checkDeadline reports whether a time has come. If not, it schedules a requeue for then.
func (d *decision) checkDeadline(at time.Time) bool {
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

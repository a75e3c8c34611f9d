package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

// breaches is the plugin's state. It maps a signal to the time at which it went out of bounds.
type breaches map[string]time.Time

// judge quotes a signal's value only when it aborts, so that a new sample causes
// no status write.
func judge(req *abi.JudgeRequest, s settings) (abi.JudgeResponse, error) {
	c := countMembers(req)
	if slices.ContainsFunc(s.names(), func(name string) bool { return forEachItem(req, name) }) {
		s.Canary = max(s.Canary, 1)
	}
	size := min(s.Canary, c.members)
	canary := abi.JudgeResponse{
		Verdict: abi.VerdictProceed, Target: new(size + c.empty),
		Reason: fmt.Sprintf("starting with a canary of %d", size),
	}
	switch {
	case c.members <= 0 && req.Total > 0:
		return abi.JudgeResponse{
			Verdict: abi.VerdictProceed, Target: new(0), Reason: "no subset has pods to try the revision on",
		}, nil
	case size == c.members && c.begun < c.members && s.Canary < c.pods:
		return abi.JudgeResponse{Verdict: abi.VerdictHold, Reason: fmt.Sprintf(
			"canary counts subsets, not pods, so a canary of %d would update all %d pods whatever the signals say; "+
				"lower it, or spread the pods over more subsets", s.Canary, c.pods)}, nil
	case size > 0 && c.updated == 0:
		return canary, nil // The signals still describe the old revision.
	}

	// Treat unreadable state as no state.
	before, _ := sdk.DecodeState[breaches](req)
	running, missing := breaches{}, ""
	resp := abi.JudgeResponse{Verdict: abi.VerdictHold}
	for _, name := range s.names() {
		r := read(req, name, s.Signals[name])
		since, known := before[name]
		if r.breach == "" && r.missing != "" {
			missing = cmp.Or(missing, fmt.Sprintf("no data for %s: %s", name, r.missing))
			if known {
				running[name] = since // A gap in the data is no recovery.
			}
		}
		if r.breach == "" {
			continue
		}
		if !known {
			since = req.Now
		}
		end := since.Add(s.For.Duration)
		if !req.Now.Before(end) {
			reason := fmt.Sprintf("%s is %s, %s", r.subject, r.value, r.breach)
			return abi.JudgeResponse{Verdict: abi.VerdictAbort, Reason: reason}, nil
		}
		running[name] = since
		if wait := sdk.Seconds(end.Sub(req.Now)); resp.Reason == "" || wait < resp.RequeueAfterSeconds {
			resp.RequeueAfterSeconds = wait
			resp.Reason = fmt.Sprintf("%s is %s; aborting at %s unless it recovers",
				r.subject, r.breach, end.UTC().Format(time.RFC3339))
		}
	}

	switch {
	case resp.Reason != "":
	case c.available < size:
		resp = canary
	case missing != "":
		resp.Reason = missing
	default:
		resp = abi.JudgeResponse{Verdict: abi.VerdictProceed, Reason: "every signal is within bounds"}
	}
	if len(running) > 0 {
		resp.State = sdk.EncodeState(running)
	} else if len(req.State) > 0 {
		resp.State = sdk.EncodeState(nil)
	}
	return resp, nil
}

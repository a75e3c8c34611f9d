// Plugin my-plugin updates one pod or subset as a canary, and the rest once that
// has stayed available for a while. It aborts if the new revision keeps crashing.
package main

import (
	"fmt"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

type settings struct {
	// Soak is how long the canary must be available.
	Soak sdk.Duration `json:"soak"`
	// MaxRestarts is how often an updated container may crash.
	MaxRestarts uint `json:"maxRestarts"`
}

var plugin = sdk.Plugin[settings]{
	Name:    "my-plugin",
	Version: "0.1.0",
	// List the label keys that you read, such as "topology.kubernetes.io/zone".
	Labels:     sdk.None,
	NodeLabels: sdk.None,
	Defaults:   func() settings { return settings{Soak: sdk.Duration{Duration: time.Minute}, MaxRestarts: 2} },
	Judge:      judge,
}

// judge is asked when an item changes, and after RequeueAfterSeconds.
func judge(req *abi.JudgeRequest, s settings) (abi.JudgeResponse, error) {
	var canary *abi.Item // the updated item that has been available longest
	for _, item := range req.Items {
		if crashes := item.Restarts - item.RequestedRestarts; item.Updated && uint(crashes) > s.MaxRestarts {
			reason := fmt.Sprintf("%s crashed %d times", item.Name, crashes)
			return abi.JudgeResponse{Verdict: abi.VerdictAbort, Reason: reason}, nil
		}
		if item.Updated && item.Available && (canary == nil || item.AvailableSince.Before(canary.AvailableSince)) {
			canary = &item
		}
	}
	resp := abi.JudgeResponse{Verdict: abi.VerdictProceed}
	if canary == nil {
		resp.Target, resp.Reason = new(1), "waiting for the canary"
	} else if end := canary.AvailableSince.Add(s.Soak.Duration); end.After(req.Now) {
		resp.Target, resp.Reason = new(1), "the canary soaks until "+end.Format(time.RFC3339)
		resp.RequeueAfterSeconds = sdk.Seconds(end.Sub(req.Now))
	}
	return resp, nil
}

// A module's main never runs, so register in init.
func init() { sdk.Register(plugin) }

func main() {}

// Maintenance-window is a Tack plugin that starts updates and restarts only on
// certain days and hours, and never during a freeze. A rollback goes through at
// any time.
package main

import (
	"time"
	_ "time/tzdata" // a guest has no zone files

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

var plugin = sdk.Plugin[settings]{
	Name:    "maintenance-window",
	Version: "1.1.0",
	// PurposeCreate is left out, because a new node needs its daemon at once.
	Purposes:   []abi.Purpose{abi.PurposeUpdate, abi.PurposeCanary, abi.PurposeRecreate},
	Labels:     sdk.None,
	NodeLabels: sdk.None,
	Validate: func(s settings) error {
		_, err := s.calendar()
		return err
	},
	Select: choose,
}

// longestWait keeps the timer for a distant date from overflowing.
const longestWait = 365 * day

func init() { sdk.Register(plugin) }

func main() {}

func choose(req *abi.SelectRequest, s settings) (abi.SelectResponse, error) {
	c, err := s.calendar()
	if err != nil {
		return abi.SelectResponse{}, err
	}
	var resp abi.SelectResponse
	if req.Workload.Rollback {
		resp.Names, resp.Reason = candidates(req), "a rollback does not wait for a window"
		return resp, nil
	}
	frozen := c.freezeAt(req.Now)
	switch {
	case frozen != nil:
		resp.Reason = "frozen"
	case c.open(req.Now):
		resp.Names, resp.Reason = candidates(req), "open"
	default:
		resp.Reason = "closed"
	}
	// Tack reuses an answer until it expires, so an open window must say when it closes.
	if change, ok := c.nextChange(req.Now); ok {
		resp.Reason += " until " + change.In(c.hours.zone).Format("Mon "+time.DateOnly+" 15:04 MST")
		resp.RequeueAfterSeconds = sdk.Seconds(min(change.Sub(req.Now), longestWait))
	}
	if frozen != nil && frozen.reason != "" {
		resp.Reason += ": " + frozen.reason
	}
	return resp, nil
}

func candidates(req *abi.SelectRequest) []string {
	var names []string
	for i := range req.Items {
		if req.Items[i].Candidate {
			names = append(names, req.Items[i].Name)
		}
	}
	return names
}

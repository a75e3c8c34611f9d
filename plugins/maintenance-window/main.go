// Maintenance-window is a Tack plugin that starts updates and restarts only on
// certain days and hours. A rollback goes through at any time.
package main

import (
	"time"
	_ "time/tzdata" // a guest has no zone files

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

var plugin = sdk.Plugin[settings]{
	Name:    "maintenance-window",
	Version: "1.0.0",
	// PurposeCreate is left out, because a new node needs its daemon at once.
	Purposes:   []abi.Purpose{abi.PurposeUpdate, abi.PurposeCanary, abi.PurposeRecreate},
	Labels:     sdk.None,
	NodeLabels: sdk.None,
	Validate: func(s settings) error {
		_, err := s.schedule()
		return err
	},
	Select: choose,
}

func init() { sdk.Register(plugin) }

func main() {}

func choose(req *abi.SelectRequest, s settings) (abi.SelectResponse, error) {
	hours, err := s.schedule()
	if err != nil {
		return abi.SelectResponse{}, err
	}
	var resp abi.SelectResponse
	if req.Workload.Rollback {
		resp.Names, resp.Reason = candidates(req), "a rollback does not wait for a window"
		return resp, nil
	}
	resp.Reason = "closed"
	if hours.open(req.Now) {
		resp.Names, resp.Reason = candidates(req), "open"
	}
	// Tack reuses an answer until it expires, so an open window must say when it closes.
	if change, ok := hours.nextChange(req.Now); ok {
		resp.Reason += " until " + change.In(hours.zone).Format("Mon "+time.DateOnly+" 15:04 MST")
		resp.RequeueAfterSeconds = sdk.Seconds(change.Sub(req.Now))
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

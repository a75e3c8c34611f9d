// Spinner selects every candidate, unless a workload's settings make it select
// none or loop for ever.
package main

import (
	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

type settings struct {
	// Mode is "hold", "spin" or "roll".
	Mode string `json:"mode"`
}

var laps int

func choose(req *abi.SelectRequest, s settings) (resp abi.SelectResponse, _ error) {
	for s.Mode == "spin" {
		laps++
	}
	for _, item := range req.Items {
		if item.Candidate && s.Mode != "hold" {
			resp.Names = append(resp.Names, item.Name)
		}
	}
	return resp, nil
}

func init() { sdk.Register(sdk.Plugin[settings]{Name: "spinner", Select: choose}) }

func main() {}

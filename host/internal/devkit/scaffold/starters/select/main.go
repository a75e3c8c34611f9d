// Plugin my-plugin updates the youngest pods or subsets first, a batch at a
// time.
package main

import (
	"fmt"
	"slices"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

type settings struct {
	// Batch is how many may go together.
	Batch int `json:"batch"`
}

var plugin = sdk.Plugin[settings]{
	Name:    "my-plugin",
	Version: "0.1.0",
	// List the label keys that you read, such as "topology.kubernetes.io/zone".
	Labels:     sdk.None,
	NodeLabels: sdk.None,
	Defaults:   func() settings { return settings{Batch: 1} },
	Validate: func(s settings) error {
		if s.Batch < 1 {
			return fmt.Errorf("batch is %d; it must be at least 1", s.Batch)
		}
		return nil
	},
	Select: choose,
}

// choose only proposes: Tack applies the workload's own budget afterwards, and
// asks again when an item changes.
func choose(req *abi.SelectRequest, s settings) (abi.SelectResponse, error) {
	slices.SortStableFunc(req.Items, func(a, b abi.Item) int { return b.Created.Compare(a.Created) })
	var names []string
	for _, item := range req.Items {
		// A node that is down could keep the rollout waiting for ever.
		if moving := item.Terminating || item.Updated && !item.Available; moving && !item.NodeNotReady {
			return abi.SelectResponse{Reason: "waiting for " + item.Name}, nil
		}
		if item.Candidate && len(names) < s.Batch {
			names = append(names, item.Name)
		}
	}
	sdk.Logf("chose %v", names)
	return abi.SelectResponse{Names: names}, nil
}

// A module's main never runs, so register in init.
func init() { sdk.Register(plugin) }

func main() {}

// Leader-last is a Tack plugin that updates the followers, youngest first, and
// the leader only once they are updated and available. It also guards the leader
// from node drains. A label or a signal says who leads. If the Plugin object
// declares them, another signal says who is caught up, and an action moves the
// leader before its pod goes.
package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

type settings struct {
	// Label is the key of the label that marks a leader.
	Label string `json:"label"`
	// Values are the values of that label that mark a leader.
	Values []string `json:"values"`
	// Failover is how long to wait for a leader that is down or gone to recover
	// or be replaced.
	Failover sdk.Duration `json:"failover"`
}

var plugin = sdk.Plugin[settings]{
	Name:     "leader-last",
	Version:  "1.2.0",
	Purposes: []abi.Purpose{abi.PurposeUpdate, abi.PurposeCanary, abi.PurposeEvict},
	// The label's key is a setting, so the plugin needs all of the pod's labels, and none of the
	// node's.
	NodeLabels: sdk.None,
	Defaults: func() settings {
		return settings{
			Label: "role", Values: []string{"leader", "primary", "master"},
			Failover: sdk.Duration{Duration: time.Minute},
		}
	},
	Validate: func(s settings) error {
		if s.Label == "" || strings.ContainsAny(s.Label, "=: ") {
			return fmt.Errorf("label is %q; give only the key, as in {label: role, values: [primary]}", s.Label)
		}
		if len(s.Values) == 0 {
			return errors.New("values is empty; list what the label says on a leader, such as [primary]")
		}
		return nil
	},
	Select: choose,
	Judge:  judge,
}

func init() { sdk.Register(plugin) }

func main() {}

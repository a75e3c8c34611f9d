// Waves is a Tack plugin that lets a rollout through in steps, watches each
// step for a while, and aborts if the new revision crashes, never comes up or
// takes a node down.
package main

import (
	"time"

	"tack.dev/tack/abi/sdk"
)

var plugin = sdk.Plugin[settings]{
	Name:       "waves",
	Version:    "1.0.0",
	Labels:     sdk.None,
	NodeLabels: sdk.None,
	Defaults: func() settings {
		return settings{
			Soak:        sdk.Duration{Duration: time.Minute},
			MaxRestarts: 2,
			Deadline:    sdk.Duration{Duration: 30 * time.Minute},
		}
	},
	Validate: func(s settings) error {
		_, err := s.steps()
		return err
	},
	Judge: judge,
}

func init() { sdk.Register(plugin) }

func main() {}

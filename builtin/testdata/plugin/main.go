// This plugin is the built-in strategies, compiled to WebAssembly.
package main

import (
	"encoding/json"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
	"tack.dev/tack/builtin"
)

func init() {
	sdk.Register(sdk.Plugin[json.RawMessage]{
		Name: "builtin",
		Purposes: []abi.Purpose{
			abi.PurposeUpdate, abi.PurposeCanary, abi.PurposeCreate, abi.PurposeRecreate, abi.PurposeEvict,
			abi.PurposeRemove,
		},
		Annotations: []string{"controller.kubernetes.io/pod-deletion-cost"},
		Allocate:    adapt(builtin.Allocate),
		Select:      adapt(builtin.Select),
		Judge:       adapt(builtin.Judge),
	})
}

// adapt drops the settings, which a built-in reads from its request.
func adapt[Request, Response any](
	hook func(Request) (Response, error),
) func(Request, json.RawMessage) (Response, error) {
	return func(req Request, _ json.RawMessage) (Response, error) { return hook(req) }
}

func main() {}

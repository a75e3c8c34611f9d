// This plugin shows what the SDK gave it. Its select answers with the request
// as its state and asks for every action, and its judge answers with what its settings say.
package main

import (
	"encoding/json"
	"fmt"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

type settings struct {
	Note  string `json:"note"`
	State string `json:"state"`
	// Garbage is how many MiB to allocate and drop.
	Garbage int `json:"garbage"`
}

var sink []byte

func init() {
	sdk.Register(sdk.Plugin[settings]{
		Name: "mirror", Version: "v1\x1b[2J", Purposes: []abi.Purpose{abi.PurposeCanary},
		Labels: []string{"role", "app", "role"}, NodeAnnotations: []string{"drained"},
		Conditions: []string{"Synced"},
		Select: func(req *abi.SelectRequest, _ settings) (abi.SelectResponse, error) {
			sdk.Logf("it is %s", time.Now().UTC().Format(time.RFC3339))
			// Writing the raw fields as JSON again would hide how they were spelt.
			reason := fmt.Sprintf("%q %q %v", req.Settings, req.State, req.State == nil)
			resp := abi.SelectResponse{State: sdk.EncodeState(req), Reason: reason, Actions: []abi.Action{}}
			for _, name := range req.Actions {
				resp.Actions = append(resp.Actions, abi.Action{Name: name, Item: "a", Peer: "b"})
			}
			return resp, nil
		},
		Judge: func(_ *abi.JudgeRequest, s settings) (abi.JudgeResponse, error) {
			for range s.Garbage << 4 {
				sink = make([]byte, 64<<10)
			}
			return abi.JudgeResponse{
				Verdict: abi.VerdictHold, Target: new(0), State: json.RawMessage(s.State),
				Reason: s.Note + "\xff\xfe\n", RequeueAfterSeconds: 1 << 60,
			}, nil
		},
	})
}

func main() {}

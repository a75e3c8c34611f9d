package guest_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/packed"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/sandbox/wasmtest"
)

// module has a describe with the given output, and hooks that write nothing.
func module(description string, hooks ...string) wasmtest.Module {
	var code strings.Builder
	fmt.Fprintf(&code, "i64.const %d call $alloc local.set 0 ", len(description))
	for i := range len(description) {
		fmt.Fprintf(&code, "local.get 0 i64.const %d i64.add i32.const %d call $store_u8 ", i, description[i])
	}
	fmt.Fprintf(&code, "local.get 0 i64.const %d call $output_set i32.const 0", len(description))
	m := wasmtest.Module{
		Imports: []string{
			"extism:host/env alloc i64 -> i64",
			"extism:host/env store_u8 i64 i32 ->",
			"extism:host/env output_set i64 i64 ->",
		},
		Funcs:  []wasmtest.Func{{Name: "describe", Type: "-> i32", Locals: "i64", Code: code.String()}},
		Memory: []int{1},
	}
	for _, hook := range hooks {
		m.Funcs = append(m.Funcs, wasmtest.Func{Name: hook, Type: "-> i32", Code: "i32.const 0"})
	}
	return m
}

func TestLoadRefuses(t *testing.T) {
	var greedy abi.Description
	for i := range abi.MaxKeys + 1 {
		greedy.NodeLabels = append(greedy.NodeLabels, fmt.Sprint(i))
	}
	tooManyKeys, _ := json.Marshal(greedy)
	trapping := module("{}", "judge")
	trapping.Funcs[0].Code = "unreachable"

	for name, tc := range map[string]struct {
		module wasmtest.Module
		want   string
	}{
		"a module with no hook":       {module("{}"), "serves no hook"},
		"a hook that is not exported": {module(`{"hooks":["select"]}`, "judge"), "serves no hook"},
		"a later ABI":                 {module(`{"abi":2}`, "judge"), "written for ABI 2 and this Tack speaks 1"},
		"a garbled description": {
			module(`{"labels":"zone"}`, "judge"),
			"describe: in the answer, labels has a JSON string where an array belongs",
		},
		"a describe that traps": {trapping, "describe: "},
		"too many keys":         {module(string(tooManyKeys), "judge"), "257 keys, over the limit of 256"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := guest.Load(t.Context(), newSandbox(t), tc.module.Bytes(), guest.Options{Limits: patient})
			wantFailure(t, err, guest.ReasonFailed, tc.want)
		})
	}
}

func TestADamagedPackedAnswerIsAnInvalidDecision(t *testing.T) {
	m := module("{}", "judge")
	m.Funcs = append(m.Funcs,
		wasmtest.Func{Name: packed.ExportBuffer, Type: "i32 -> i32", Code: "i32.const 0"},
		wasmtest.Func{Name: packed.ExportDecide, Type: "-> i64", Code: "i64.const 7"})
	_, err := load(t, m.Bytes(), guest.Options{Limits: patient}).Decide(t.Context(), &abi.JudgeRequest{})
	wantFailure(t, err, guest.ReasonInvalidDecision, "packed answer cannot be read")
}

package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/casefile"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/plugin/sandbox/wasmtest"
)

// constantModule serves one hook. It hands the text to that Extism function and
// returns the status.
func constantModule(hook, text, function string, status int) []byte {
	var stores strings.Builder
	for i, b := range []byte(text) {
		fmt.Fprintf(&stores, "local.get 0 i64.const %d i64.add i32.const %d call $store_u8 ", i, b)
	}
	code := fmt.Sprintf("i64.const %d call $alloc local.set 0 %s", len(text), &stores) + map[string]string{
		"output": fmt.Sprintf("local.get 0 i64.const %d call $output_set i64.const 1 call $alloc call $log_info ",
			len(text)),
		"error": "local.get 0 call $error_set ",
		"trap":  "unreachable ",
	}[function]
	const env = "extism:host/env "
	return wasmtest.Module{
		Imports: []string{
			env + "alloc i64 -> i64", env + "store_u8 i64 i32 ->", env + "output_set i64 i64 ->",
			env + "error_set i64 ->", env + "log_info i64 ->",
		},
		Funcs: []wasmtest.Func{
			{Name: hook, Type: "-> i32", Locals: "i64", Code: fmt.Sprint(code, "i32.const ", status)},
		},
		Memory: []int{1},
	}.Bytes()
}

// The scripts in testdata/kit have Go, with the user's caches, and a command
// that makes a module: "module FILE HOOK output|error|trap TEXT".
func TestAuthorsScripts(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOPROXY",
		"GOTOOLCHAIN").Output()
	var goEnv map[string]string
	if err != nil || json.Unmarshal(output, &goEnv) != nil {
		t.Fatalf("go env: %v: %s", err, output)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/kit",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			for name, value := range goEnv {
				env.Setenv(name, value)
			}
			// Go keeps telemetry in the home folder. Root could create testscript's
			// /no-home, but nobody can make a folder in this one.
			env.Setenv("HOME", os.DevNull)
			shareCode(env)
			shipped, err := filepath.Abs("../../plugins")
			env.Setenv("SHIPPED", shipped)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"module": func(ts *testscript.TestScript, _ bool, args []string) {
				status := map[string]int{"error": 1}[args[2]]
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), constantModule(args[1], args[3], args[2], status), 0o600))
			},
		},
	})
}

func TestBenchMakesExactlyThatManyDecisions(t *testing.T) {
	box := sandbox.New(sandbox.Options{})
	defer box.Close()
	calls := 0
	plugin, err := guest.Load(t.Context(), box, constantModule("select", `{"names": ["a"]}`, "output", 0),
		guest.Options{
			Limits: lenientLimits, Log: func(guest.LogLine) { calls++ },
		})
	if err != nil {
		t.Fatal(err)
	}
	legal := casefile.Case{Request: &abi.SelectRequest{Items: []abi.Item{{Name: "a", Candidate: true}}}}
	if times, err := timeDecisions(t.Context(), plugin, []casefile.Case{legal, legal}, 7); err != nil ||
		len(times) != 7 || calls != 7 {
		t.Errorf("got %d times from %d calls, and %v", len(times), calls, err)
	}
	_, err = timeDecisions(t.Context(), plugin, []casefile.Case{legal, {Request: &abi.SelectRequest{}}}, 7)
	if err == nil || !strings.Contains(err.Error(), "decision 2 of 7") ||
		!strings.Contains(err.Error(), "InvalidDecision") {
		t.Errorf("an illegal answer gave %v", err)
	}
}

package sandbox

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"tack.dev/tack/host/internal/plugin/sandbox/wasmtest"
)

func newSandbox(tb testing.TB, options Options) *Sandbox {
	tb.Helper()
	s := New(options)
	tb.Cleanup(func() { _ = s.Close() })
	return s
}

func loadInto(tb testing.TB, s *Sandbox, wasm []byte, limits Limits) *Module {
	tb.Helper()
	m, err := s.Load(tb.Context(), wasm, limits)
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

func load(tb testing.TB, wasm []byte, limits Limits) *Module {
	tb.Helper()
	return loadInto(tb, newSandbox(tb, Options{}), wasm, limits)
}

func mustCall(tb testing.TB, m *Module, call Call) Result {
	tb.Helper()
	result, err := m.Call(tb.Context(), call)
	if err != nil {
		tb.Fatalf("%v\nlog: %q", err, result.Log)
	}
	return result
}

func wantFailure(tb testing.TB, err error, kind Kind, text string) {
	tb.Helper()
	if e, ok := errors.AsType[*Error](err); !ok || e.Kind != kind || !strings.Contains(e.Message, text) {
		tb.Errorf("got %#v, want a failure of kind %s that says %q", err, kind, text)
	}
}

const (
	extism = "extism:host/env "
	wasip1 = "wasi_snapshot_preview1 "
)

// plugin completes m with a memory, the host functions that tests call, and an
// export run that runs code, with two i32 locals, and returns 0.
func plugin(m wasmtest.Module, code string) []byte {
	m.Imports = append(m.Imports,
		extism+"alloc i64 -> i64", extism+"free i64 ->", extism+"length i64 -> i64",
		extism+"load_u64 i64 -> i64", extism+"store_u64 i64 i64 ->",
		extism+"input_length -> i64", extism+"input_offset -> i64", extism+"input_load_u8 i64 -> i32",
		extism+"output_set i64 i64 ->", extism+"error_set i64 ->", extism+"log_info i64 ->",
		extism+"var_get i64 -> i64", extism+"var_set i64 i64 ->", extism+"http_request i64 i64 -> i64",
		wasip1+"fd_write i32 i32 i32 i32 -> i32", wasip1+"random_get i32 i32 -> i32", wasip1+"proc_exit i32 ->",
		wasip1+"poll_oneoff i32 i32 i32 i32 -> i32")
	if m.Memory == nil {
		m.Memory = []int{1}
	}
	m.Funcs = append(slices.Clip(m.Funcs),
		wasmtest.Func{Name: "run", Type: "-> i32", Locals: "i32 i32", Code: code + " i32.const 0"},
		// box puts a number in a new block, and answer makes that the output.
		wasmtest.Func{Name: "box", Type: "i32 -> i64", Locals: "i64", Code: `
			i64.const 8 call $alloc local.tee 1 local.get 0 i64.extend_i32_u call $store_u64 local.get 1`},
		wasmtest.Func{Name: "answer", Type: "i32 ->", Code: "local.get 0 call $box i64.const 8 call $output_set"})
	return m.Bytes()
}

func simple(code string) []byte { return plugin(wasmtest.Module{}, code) }

var run = Call{Export: "run"}

// answer calls run and returns the number that it passed to answer.
func answer(tb testing.TB, m *Module) uint64 {
	tb.Helper()
	return le.Uint64(mustCall(tb, m, run).Output)
}

// eventually waits for a condition.
func eventually(tb testing.TB, what string, condition func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting until %s", what)
		}
	}
}

// patient is for tests that are not about the deadline, on a busy machine.
var patient = Limits{Timeout: MaxTimeout}

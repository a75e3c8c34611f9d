package sandbox

import (
	"bytes"
	"strings"
	"testing"

	"tack.dev/tack/host/internal/plugin/sandbox/wasmtest"
)

func TestEachCallStartsClean(t *testing.T) {
	seven := wasmtest.Func{Name: "seven", Type: "-> i32", Code: "i32.const 7"}
	initialiser := func(name, code string) []wasmtest.Func { return []wasmtest.Func{seven, {Name: name, Code: code}} }
	// Each module answers with some state, then spoils it.
	cases := map[string]struct {
		module wasmtest.Module
		code   string
		want   uint64
	}{
		"data": {
			wasmtest.Module{Data: "\x07"},
			"i32.const 0 i32.load 0 call $answer i32.const 0 i32.const 9 i32.store 0", 7,
		},
		"memory that was zero": {
			wasmtest.Module{Data: "\x07"},
			"i32.const 65532 i32.load 0 call $answer i32.const 65532 i32.const -1 i32.store 0", 0,
		},
		"the size of memory": {wasmtest.Module{}, "i32.const 3 memory.grow call $answer", 1},
		"an empty memory":    {wasmtest.Module{Memory: []int{0}}, "i32.const 3 memory.grow call $answer", 0},
		"a memory grown to its maximum": {
			wasmtest.Module{Memory: []int{1, 4}},
			"i32.const 3 memory.grow i32.const 1 memory.grow i32.sub call $answer", 2,
		},
		"grown memory": {
			wasmtest.Module{},
			"i32.const 2 memory.grow drop i32.const 150000 i32.load 0 call $answer i32.const 150000 i32.const " +
				"9 i32.store 0", 0,
		},
		"a number global": {
			wasmtest.Module{Globals: []string{"i32 i32.const 7"}},
			"global.get 0 call $answer i32.const 9 global.set 0", 7,
		},
		"a vector global": {
			wasmtest.Module{Globals: []string{"v128 v128.const #00000000000000000000000007000000"}},
			"global.get 0 i32x4.extract_lane 3 call $answer i32.const 9 i32x4.splat global.set 0", 7,
		},
		"a reference global": {
			wasmtest.Module{Globals: []string{"funcref ref.null"}},
			"global.get 0 ref.is_null call $answer ref.func $run global.set 0", 1,
		},
		"a table's entries": {
			wasmtest.Module{Tables: []int{1}},
			"i32.const 0 table.get 0 ref.is_null call $answer i32.const 0 ref.func $run table.set 0", 1,
		},
		"a table's size": {wasmtest.Module{Tables: []int{7}}, "ref.null i32.const 2 table.grow 0 call $answer", 7},
		"a dropped data segment": {
			wasmtest.Module{Passive: []string{"\x07"}},
			"i32.const 0 i32.const 0 i32.const 1 memory.init 0 0 data.drop 0 i32.const 0 i32.load 0 call $answer", 7,
		},
		"a dropped element segment": {
			wasmtest.Module{
				Types: []string{"-> i32"}, Tables: []int{1}, Elements: []string{"1 0 1 $seven"},
				Funcs: []wasmtest.Func{seven},
			},
			"i32.const 0 i32.const 0 i32.const 1 table.init 0 0 elem.drop 0 i32.const 0 call_indirect 0 0 call $answer",
			7,
		},
		"a variable": {
			wasmtest.Module{},
			"i32.const 1 call $box call $var_get i32.wrap_i64 call $answer i32.const 1 call $box i32.const 9 " +
				"call $box call $var_set", 0,
		},
		"a new block": {
			wasmtest.Module{}, "i64.const 8 call $alloc call $load_u64 i32.const 9 call $box drop " +
				"i32.wrap_i64 call $answer i64.const 8 i64.const -1 call $store_u64", 0,
		},
		"what a start function did": {
			wasmtest.Module{
				Start: "start",
				Funcs: initialiser("start", "i32.const 1 memory.grow drop i32.const 70000 i32.const 7 i32.store 0"),
			},
			"i32.const 70000 i32.load 0 call $answer i32.const 70000 i32.const 9 i32.store 0", 7,
		},
		"a table that a reactor set up": {
			wasmtest.Module{
				Types: []string{"-> i32"}, Tables: []int{1},
				Funcs: initialiser("_initialize", "i32.const 0 ref.func $seven table.set 0"),
			},
			"i32.const 0 call_indirect 0 0 call $answer i32.const 0 ref.null table.set 0", 7,
		},
		"a command's constructors, without its main": {
			wasmtest.Module{Globals: []string{"i32 i32.const 0"}, Funcs: append(
				initialiser("__wasm_call_ctors", "i32.const 7 global.set 0"),
				wasmtest.Func{Name: "_start", Code: "unreachable"})},
			"global.get 0 call $answer i32.const 9 global.set 0", 7,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			m := load(t, plugin(tc.module, tc.code), patient)
			for i := range 4 {
				if i == 2 {
					m.sandbox.idle.drop(m) // A new instance must be no different.
				}
				if got := answer(t, m); got != tc.want {
					t.Errorf("call %d answered %d, want %d", i, got, tc.want)
				}
			}
		})
	}
}

func TestMemoryGrownInOneCallIsOutOfBoundsInTheNext(t *testing.T) {
	m := load(t, simple("call $input_length i32.wrap_i64 memory.grow drop i32.const 70000 i32.load 0 drop"), patient)
	instance := m.sandbox.idle.idle[0].instance
	if got := mustCall(t, m, Call{Export: "run", Input: []byte{1}}).Memory; got != 2<<16 {
		t.Errorf("the call used %d bytes, want two pages", got)
	}
	if len(m.sandbox.idle.idle) != 1 || m.sandbox.idle.idle[0].instance != instance {
		t.Error("the instance was not kept after it grew")
	}
	_, err := m.Call(t.Context(), run)
	wantFailure(t, err, KindTrap, "out of bounds memory access")
}

func TestCallFailures(t *testing.T) {
	direct := func(address, answer string) []byte {
		return plugin(wasmtest.Module{Memory: []int{100}, Funcs: []wasmtest.Func{
			{Name: "buffer", Type: "i32 -> i32", Code: "i32.const " + address},
			{Name: "direct", Type: "-> i64", Code: "i64.const " + answer},
		}}, "")
	}
	directCall := Call{Export: "direct", Buffer: "buffer", Input: []byte("four")}
	cases := map[string]struct {
		wasm []byte
		call Call
		kind Kind
		want string
	}{
		"a non-zero return": {simple("i32.const -2 return"), run, KindRefused, "returned -2"},
		"an error with return 0": {
			simple("i32.const 0x6f6e call $box call $error_set"), run, KindRefused, `no\x00`,
		},
		"unreachable": {simple("unreachable"), run, KindTrap, "the plugin trapped: unreachable"},
		"a division by zero": {
			simple("i32.const 1 local.get 0 i32.div_u drop"), run, KindTrap, "divide by zero",
		},
		"an exit with code 0": {simple("i32.const 0 call $proc_exit"), run, KindTrap, "exited with code 0"},
		"an HTTP request": {
			simple("i64.const 0 i64.const 0 call $http_request drop"), run, KindTrap, "no network",
		},
		"a read past the input": {
			simple("i64.const -1 call $input_load_u8 drop"), run, KindTrap, "past the end of its input",
		},
		"a write past a block": {
			simple("i64.const 7 call $alloc i64.const 0 call $store_u64"), run, KindTrap, "outside its Extism blocks",
		},
		"an output past its block": {
			simple("i32.const 1 call $box i64.const 9 call $output_set"), run, KindTrap, "outside its Extism blocks",
		},
		"a log of no block": {simple("i64.const 99 call $log_info"), run, KindTrap, "does not exist"},
		"a WASI range that wraps": {
			simple("i32.const -1 i32.const 2 call $random_get drop"), run, KindTrap, "outside its memory",
		},
		"a missing export":           {simple(""), Call{Export: "absent"}, KindTrap, `does not export "absent"`},
		"one of the meter's exports": {simple(""), Call{Export: "tack:fuel"}, KindTrap, "does not export"},
		"an export of another type":  {simple(""), Call{Export: "box"}, KindTrap, "must have type () -> (i32)"},
		"a buffer outside memory":    {direct("6553597", "0"), directCall, KindTrap, "buffer outside its memory"},
		"an answer outside memory": {
			direct("0", "0x7fffffff00000001"), directCall, KindTrap, "answer outside its memory",
		},
		"a direct answer too large": {direct("0", "0x400001"), directCall, KindLimit, "limit of 4 MiB"},
		"a negative direct answer":  {direct("0", "-1"), directCall, KindRefused, "returned -1"},
		"a read of a freed block": {
			simple("i32.const 1 call $box i32.const 2 call $box drop call $free i64.const 8 call $load_u64 drop"),
			run, KindTrap, "outside its Extism blocks",
		},
		"a Rust panic": {
			plugin(wasmtest.Module{Data: "\x08\x00\x00\x00\x28\x00\x00\x00thread 'main' panicked at a.rs:1:\noops\n\n"},
				"i32.const 2 i32.const 0 i32.const 1 i32.const 100 call $fd_write unreachable"),
			run, KindTrap, "panicked at a.rs:1: oops",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			result, err := load(t, tc.wasm, patient).Call(t.Context(), tc.call)
			wantFailure(t, err, tc.kind, tc.want)
			if result.Output != nil {
				t.Errorf("a failed call has output %q", result.Output)
			}
		})
	}
}

func TestOutputMayReachItsLimit(t *testing.T) {
	m := load(t, simple("call $input_offset call $input_length call $output_set"), patient)
	input := bytes.Repeat([]byte("tack"), MaxOutputBytes/4)
	first := mustCall(t, m, Call{Export: "run", Input: input})
	mustCall(t, m, Call{Export: "run", Input: []byte("this must not show in the first result")})
	if !bytes.Equal(first.Output, input) {
		t.Error("the output differs from the input")
	}
	_, err := m.Call(t.Context(), Call{Export: "run", Input: append(input, '!')})
	wantFailure(t, err, KindLimit, "limit of 4 MiB")
}

func TestLongTextIsCut(t *testing.T) {
	input := []byte(strings.Repeat("é\x1b", 100_000))
	_, err := load(t, simple("call $input_offset call $error_set"), patient).Call(t.Context(),
		Call{Export: "run", Input: input})
	if want := strings.Repeat(`é\x1b`, MaxMessageBytes/6) + "é"; err == nil || err.Error() != want {
		t.Errorf("got %q, want %q", err, want)
	}

	logs := map[string]string{
		"one long line": "call $input_offset call $log_info",
		"many short lines": "loop i32.const 65 call $box call $log_info local.get 0 i32.const 1 i32.add " +
			"local.tee 0 i32.const 9999 i32.lt_u br_if 0 end",
	}
	for name, code := range logs {
		log := mustCall(t, load(t, simple(code), patient), Call{Export: "run", Input: input}).Log
		total := 0
		for _, line := range log {
			total += len(line.Text)
		}
		if total > MaxLogBytes || total < MaxLogBytes/2 || log[len(log)-1] != droppedLine {
			t.Errorf("%s: the log has %d bytes and ends with %.80q", name, total, log[len(log)-1].Text)
		}
	}
}

func TestOneBudgetCoversEverything(t *testing.T) {
	// Each of these fits in 4 MiB, but not beside 3 MiB of linear memory.
	uses := map[string]string{
		"linear memory":       "i32.const 40 memory.grow drop ",
		"an Extism block":     "i64.const 2600000 call $alloc drop ",
		"a table":             "ref.null i32.const 54000 table.grow 0 drop ",
		"a deeper call stack": "i32.const 20000 call $descend ",
	}
	module := wasmtest.Module{Tables: []int{0}, Funcs: []wasmtest.Func{{Name: "descend", Type: "i32 ->", Code: `
		local.get 0 if local.get 0 i32.const 1 i32.sub call $descend end ` + strings.Repeat("nop ", 100)}}}
	limits := Limits{Timeout: MaxTimeout, Memory: 4 << 20}
	for purpose, code := range uses {
		t.Run(purpose, func(t *testing.T) {
			m := load(t, plugin(module, code), limits)
			for range 3 {
				if used := mustCall(t, m, run).Memory; used < 1<<20 || used > limits.Memory {
					t.Errorf("the call used %d bytes", used)
				}
			}
			_, err := load(t, plugin(module, "i32.const 50 memory.grow drop "+code), limits).Call(t.Context(), run)
			wantFailure(t, err, KindLimit, "memory limit of 4 MiB, asking for "+purpose)
		})
	}
	t.Run("an Extism variable", func(t *testing.T) {
		code := "i32.const 50 memory.grow drop i32.const 1 call $box i64.const 600000 call $alloc call $var_set"
		_, err := load(t, simple(code), limits).Call(t.Context(), run)
		wantFailure(t, err, KindLimit, "asking for an Extism variable")
	})
	t.Run("freed blocks are used again", func(t *testing.T) {
		mustCall(t, load(t, simple(strings.Repeat("i64.const 2600000 call $alloc call $free ", 5)), limits), run)
	})
}

//go:build linux || darwin

package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"tack.dev/tack/host/internal/plugin/sandbox/wasmtest"
	"tack.dev/tack/host/internal/testing/cputime"
)

const childVariable = "TACK_SANDBOX_TEST_CHILD"

// isolated reports whether t has a process to itself. If not, it runs t again in
// one that has, so that the process's peak memory is the test's.
func isolated(t *testing.T) bool {
	t.Helper()
	if os.Getenv(childVariable) != "" {
		return true
	}
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.timeout=2m", "-test.run="+pattern)
	// The peak depends on GOGC, which CI raises.
	cmd.Env = append(os.Environ(), childVariable+"=1", "GORACE=atexit_sleep_ms=0", "GOGC=100")
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Logf("%s", regexp.MustCompile("used .*").Find(out))
	return false
}

// peakMiB returns the most memory that the process has had resident.
func peakMiB(t *testing.T) int {
	t.Helper()
	if runtime.GOOS == "darwin" {
		var r syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &r); err != nil {
			t.Fatal(err)
		}
		return int(r.Maxrss >> 20)
	}
	// On Linux, Maxrss starts from the parent's peak.
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		t.Fatal(err)
	}
	kib, _ := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	return kib >> 10
}

type runaway struct {
	module func() []byte
	limits Limits
	want   string
}

func forever(code string) string { return "loop " + code + " br 0 end" }

// spinners are stopped by the deadline. Most get a short one, to keep the tests
// quick; what matters is by how much they overrun it.
func spinners() map[string]runaway {
	const timeout = 100 * time.Millisecond
	spinner := func(m wasmtest.Module, code string) runaway {
		return runaway{func() []byte { return plugin(m, code) }, Limits{Timeout: timeout}, "timed out after 100ms"}
	}
	recursive := func(code string) wasmtest.Module {
		return wasmtest.Module{
			Types: []string{"i32 ->"}, Tables: []int{1}, Elements: []string{"0 i32.const 0 end 1 $f"},
			Funcs: []wasmtest.Func{{Name: "f", Type: "i32 ->", Code: code}},
		}
	}
	const less = "local.get 0 i32.const 1 i32.sub "
	large, small := wasmtest.Module{Memory: []int{1600}}, wasmtest.Module{}
	return map[string]runaway{
		"a loop, with the default limits": {func() []byte {
			return simple(forever(""))
		}, Limits{}, "timed out after 1s"},
		"a loop through a branch table": spinner(small, "loop local.get 0 br_table 1 0 0 end"),
		"a loop in the shape of Go's": spinner(small,
			"loop block local.get 0 br_table 0 0 end i32.const 0 local.set 0 br 0 end"),
		"recursion without a loop": spinner(recursive("local.get 0 if "+less+"call $f "+less+"call $f end"),
			"i32.const 60 call $f"),
		"indirect recursion": spinner(
			recursive("local.get 0 if "+strings.Repeat(less+"i32.const 0 call_indirect 0 0 ", 2)+"end"),
			"i32.const 60 call $f"),
		"a start function that spins": spinner(wasmtest.Module{Start: "s",
			Funcs: []wasmtest.Func{{Name: "s", Code: forever("")}}}, ""),
		"an initialiser that spins": spinner(wasmtest.Module{Funcs: []wasmtest.Func{{Name: "_initialize",
			Code: forever("")}}}, ""),
		"huge fills": spinner(large,
			forever("i32.const 0 i32.const 1 i32.const 100000000 memory.fill")),
		"huge copies": spinner(large,
			forever("i32.const 1 i32.const 0 i32.const 100000000 memory.copy")),
		"huge table fills": spinner(wasmtest.Module{Tables: []int{2_000_000}},
			forever("i32.const 0 ref.func $run i32.const 2000000 table.fill 0")),
		"endless references": spinner(wasmtest.Module{Tables: []int{1}},
			forever("i32.const 0 ref.func $run table.set 0")),
		"endless randomness":    spinner(large, forever("i32.const 0 i32.const 100000000 call $random_get drop")),
		"a flood of logs":       spinner(small, forever("i64.const 1000000 call $alloc call $log_info")),
		"blocks made and freed": spinner(small, forever("i64.const 100000000 call $alloc call $free")),
		"one write of 100 GB": spinner(
			wasmtest.Module{Memory: []int{1600}, Data: strings.Repeat("\x00\x00\x00\x00\x00\x00\x00\x06", 1024)},
			forever("i32.const 1 i32.const 0 i32.const 1024 i32.const 9000 call $fd_write drop")),
	}
}

func hogs() map[string]runaway {
	hog := func(m wasmtest.Module, code, want string) runaway {
		return runaway{func() []byte { return plugin(m, code) }, patient, want}
	}
	const (
		overBudget = "memory limit of 128 MiB, asking for "
		count      = "local.get 0 i32.const 1 i32.add local.tee 0 "
		growAndUse = "i32.const 1 memory.grow i32.const 65536 i32.mul i32.const 1 i32.const 65536 memory.fill "
	)
	recursive := func(code string) wasmtest.Module {
		return wasmtest.Module{Funcs: []wasmtest.Func{{Name: "f", Code: code}}}
	}
	none, table := wasmtest.Module{}, wasmtest.Module{Tables: []int{0}}
	return map[string]runaway{
		"memory grown page by page": hog(none, forever(growAndUse), overBudget+"linear memory"),
		"a huge initial memory":     hog(wasmtest.Module{Memory: []int{65536}}, "", "needs 4 GiB of linear memory"),
		"a huge initial table":      hog(wasmtest.Module{Tables: []int{100_000_000}}, "", "memory limit is 128 MiB"),
		"a table grown at once": hog(table,
			"ref.null i32.const 1000000000 table.grow 0 drop", overBudget+"a table"),
		"a table grown bit by bit": hog(table, forever("ref.func $run i32.const 1000 table.grow 0 drop"),
			overBudget+"a table"),
		"one huge block":        hog(none, "i64.const -1 call $alloc drop", overBudget+"an Extism block"),
		"countless tiny blocks": hog(none, forever("i32.const 1 call $box drop"), overBudget+"an Extism block"),
		"countless variables": hog(none, forever(count+"call $box i32.const 1 call $box call $var_set"),
			"variables are larger than the limit of 1 MiB"),
		"a huge answer": hog(none, "i64.const 99000000 call $alloc i64.const 99000000 call $output_set",
			"limit of 4 MiB"),
		"endless recursion": hog(recursive("call $f"), "call $f", "call stack, whose limit is 16 MiB"),
		"recursion with large frames": hog(
			recursive(strings.Repeat("memory.size v128.load 0 ", 2000)+"call $f "+
				strings.Repeat("i32x4.extract_lane 0 i32.load 0 drop ", 2000)),
			"call $f", "call stack, whose limit is 16 MiB"),
		"recursion on a full memory": hog(
			recursive("call $f"), "loop "+growAndUse+count+"i32.const 2000 i32.lt_u br_if 0 end call $f",
			overBudget+"a deeper call stack"),
		"a long sleep": hog(
			wasmtest.Module{Data: strings.Repeat("\x00", 31) + "\x01"},
			"i32.const 0 i32.const 100 i32.const 1 i32.const 200 call $poll_oneoff drop", "tried to sleep"),
	}
}

// bombs would exhaust the decoder or the compiler.
func bombs() map[string]runaway {
	bomb := func(functions, locals, n int, before, after, want string) runaway {
		return runaway{func() []byte {
			m := wasmtest.Module{Memory: []int{1}}
			code := "#" + strings.Repeat(before, n) + strings.Repeat(after, n)
			for i := range functions {
				m.Funcs = append(m.Funcs, wasmtest.Func{
					Name: fmt.Sprint(i), Locals: strings.Repeat("i32 ", locals), Code: code,
				})
			}
			return m.Bytes()
		}, Limits{}, want}
	}
	const block, loop, end, nop, load, branch = "0240", "0340", "0b", "01", "20002800001a", "20000d00"
	return map[string]runaway{
		"a false count": {
			func() []byte {
				return []byte("\x00asm\x01\x00\x00\x00\x01\x05\xff\xff\xff\xff\x0f")
			}, Limits{}, "promises 4294967295 types",
		},
		"3 MB of nested blocks":       bomb(1, 0, 1_000_000, block, end, "bytes in one function"),
		"deeply nested blocks":        bomb(1, 0, 100_000, block, end, "nested blocks and the limit is 10000"),
		"too many functions":          bomb(100_001, 0, 1, nop, "", "100001 functions"),
		"too many locals":             bomb(1, 20_000, 1, nop, "", "locals in one function"),
		"too much code":               bomb(17, 0, 1_000_000, nop, "", "bytes of code"),
		"a function of many loads":    bomb(1, 1, 100_000, load, "", "too complex"),
		"a function of many blocks":   bomb(1, 0, 40_000, block+end, "", "too complex"),
		"many locals across branches": bomb(1, 5000, 2000, branch, "", "too complex"),
		"many locals in nested loops": bomb(1, 200, 200, loop, branch+end, "too complex"),
		"many costly functions":       bomb(100, 0, 20_000, block+end, "", "its code is too complex"),
	}
}

func TestRunawaysAreStopped(t *testing.T) {
	for _, group := range []map[string]runaway{spinners(), hogs(), bombs()} {
		for name, tc := range group {
			t.Run(name, func(t *testing.T) {
				if !isolated(t) {
					return
				}
				wasm := tc.module()
				before := cputime.Used(t)
				m, err := newSandbox(t, Options{}).Load(t.Context(), wasm, tc.limits)
				if err == nil {
					_, err = m.Call(t.Context(), run)
				}
				if err == nil || !strings.Contains(err.Error(), tc.want) {
					t.Errorf("got %v, want an error that says %q", err, tc.want)
				}
				after, peak := cputime.Used(t), peakMiB(t)
				t.Logf("used %s and %d MiB", (after - before).Round(time.Millisecond), peak)
				if after-before > 2*time.Second*raceSlowdown || peak > 320*raceSlowdown {
					t.Error("that is more than 2 s or 320 MiB")
				}
			})
		}
	}
}

// Each frame has paid for its tail on the way down, so only a check on the way
// up can see the deadline.
func TestLongTailsAfterDeepRecursionAreStopped(t *testing.T) {
	tail := "i32.const 0 local.get 0 " + strings.Repeat("local.get 0 i32.mul ", 20_000) + "i32.store 0"
	m := load(t, plugin(wasmtest.Module{Funcs: []wasmtest.Func{{
		Name: "f", Type: "i32 ->", Code: "local.get 0 if local.get 0 i32.const 1 i32.sub call $f end " + tail,
	}}}, "i32.const 100000 call $f"), Limits{Timeout: 50 * time.Millisecond})
	_, err := m.Call(t.Context(), run)
	wantFailure(t, err, KindTimeout, "50ms")
}

func TestTheCollectorRunsWhileAGuestSpins(t *testing.T) {
	m := load(t, simple(forever("")), patient)
	stop := spinning(t, m)
	for range 3 {
		runtime.GC()
	}
	// This fails if the collector had to wait for the call to time out.
	stop()
}

func TestSwapsLeaveTheProcessFlat(t *testing.T) {
	if !isolated(t) {
		return
	}
	s := newSandbox(t, Options{})
	var closed []*Module // Holding on to a closed Module must not hold its memory.
	swap := func(version int) {
		m := loadInto(t, s,
			plugin(wasmtest.Module{Memory: []int{32}, Data: strings.Repeat(fmt.Sprintf("%8d", version), 1<<17)},
				strings.Repeat("local.get 0 i32.load 0 i32.const 4 i32.and local.set 0 ", 500)+
					"i32.const 0 i32.const 1 i32.const 2000000 memory.fill"), patient)
		mustCall(t, m, run)
		m.Close()
		closed = append(closed, m)
	}
	for version := range 20 {
		swap(version)
	}
	before := peakMiB(t)
	for version := range 200 {
		swap(version)
	}
	after := peakMiB(t)
	t.Logf("used %d MiB after 20 swaps and %d MiB after %d", before, after, len(closed))
	// Each version takes over 4 MiB while it is loaded.
	if after-before > 32*raceSlowdown {
		t.Error("the process grew")
	}
	wantEmpty(t, s)
}

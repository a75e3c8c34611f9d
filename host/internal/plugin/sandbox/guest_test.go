package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"tack.dev/tack/host/internal/plugin/sandbox/codecache"
)

// buildGuest compiles testdata/guest with the given flags.
func buildGuest(flags ...string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "guest")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	file := filepath.Join(dir, "guest.wasm")
	args := slices.Concat([]string{"build", "-buildvcs=false", "-o", file}, flags, []string{"./testdata/guest"})
	cmd := exec.CommandContext(context.Background(), "go", args...)
	cmd.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, out)
	}
	return os.ReadFile(file)
}

var guestWasm = sync.OnceValues(func() ([]byte, error) { return buildGuest("-buildmode=c-shared") })

// sharedGuest is compiled once for all tests. Its timeout allows for a busy machine.
var sharedGuest = sync.OnceValues(func() (*Module, error) {
	wasm, err := guestWasm()
	if err != nil {
		return nil, err
	}
	return New(Options{Code: codecache.User()}).Load(context.Background(), wasm, patient)
})

func goGuest(tb testing.TB) *Module {
	tb.Helper()
	m, err := sharedGuest()
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

var noon = time.Date(2031, 5, 6, 12, 0, 0, 7, time.UTC)

func act(what string) Call { return Call{Export: "act", Input: []byte(what), Now: noon} }

func TestGoGuestAnswers(t *testing.T) {
	cases := map[string]struct {
		call Call
		want string
	}{
		"state and variables are as after initialisation": {act("remember"), `1 hello ""`},
		"the clock is the call's":                         {act("clock"), "2031-05-06T12:00:00.000000007Z true"},
		"no time is not an earlier time": {
			Call{Export: "act", Input: []byte("clock")}, "1970-01-01T00:00:00.000000001Z true",
		},
		"there is no environment, file or configuration": {act("look around"), "0 true false"},
		"goroutines, deep stacks and the collector work": {act("collect"), "20000"},
		"the direct convention copies in and out": {
			Call{Export: "reverse", Buffer: "buffer", Input: []byte("stressed")}, "desserts",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			for range 3 {
				if got := mustCall(t, goGuest(t), tc.call); string(got.Output) != tc.want {
					t.Fatalf("got %q, want %q", got.Output, tc.want)
				}
			}
		})
	}
}

func TestGoGuestFailures(t *testing.T) {
	cases := map[string]struct {
		call Call
		kind Kind
		want string
	}{
		"its error text is passed on, cleaned": {act("refuse"), KindRefused, `no zone\nlabel`},
		"so it is in the direct convention": {
			Call{Export: "reverse", Buffer: "buffer"}, KindRefused, "nothing to reverse",
		},
		"a panic gives its message": {act("panic"), KindTrap, "panic: the sky fell"},
		"even when the log is full": {
			act("panic after a flood"), KindTrap, "assignment to entry in nil map",
		},
		"an exit gives its code":          {act("exit"), KindTrap, "exited with code 3"},
		"it cannot sleep":                 {act("sleep"), KindTrap, "tried to sleep"},
		"a deadlock is reported":          {act("deadlock"), KindTrap, "deadlock"},
		"it has no network":               {act("fetch"), KindTrap, "http_request"},
		"endless recursion meets a limit": {act("recurse"), KindLimit, "call stack"},
		"hoarding meets the memory limit": {act("hoard"), KindLimit, "memory limit of 128 MiB"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			m := goGuest(t)
			_, first := m.Call(t.Context(), tc.call)
			wantFailure(t, first, tc.kind, tc.want)
			if _, again := m.Call(t.Context(), tc.call); !reflect.DeepEqual(again, first) {
				t.Errorf("the failure changed from %q to %q", first, again)
			}
			if got := mustCall(t, m, act("remember")); string(got.Output) != `1 hello ""` {
				t.Errorf("the next call answered %q", got.Output)
			}
		})
	}
}

func TestGoGuestSpinningIsStopped(t *testing.T) {
	wasm, _ := guestWasm()
	m, err := goGuest(t).sandbox.Load(t.Context(), wasm, Limits{})
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	_, err = m.Call(t.Context(), act("spin"))
	wantFailure(t, err, KindTimeout, "timed out after 1s")
}

func TestGoGuestLog(t *testing.T) {
	got := mustCall(t, goGuest(t), act("talk")).Log
	want := []LogLine{{LevelDebug, `two\nlines`}, {LevelInfo, `\x1b[2Jout`}, {LevelWarn, "unfinished"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	result, _ := goGuest(t).Call(t.Context(), act("panic"))
	if !slices.ContainsFunc(result.Log, func(l LogLine) bool { return strings.Contains(l.Text, "guest/main.go") }) {
		t.Errorf("the log of a panic has no stack trace: %q", result.Log)
	}
}

func TestGoGuestReplaysExactly(t *testing.T) {
	used := goGuest(t)
	first := mustCall(t, used, act("dice"))
	mustCall(t, used, act("collect"))
	wasm, _ := guestWasm()
	fresh, err := used.sandbox.Load(t.Context(), wasm, used.Limits())
	if err != nil {
		t.Fatal(err)
	}
	defer fresh.Close()
	for _, m := range []*Module{used, fresh} {
		if got := mustCall(t, m, act("dice")); !reflect.DeepEqual(got, first) {
			t.Errorf("got %+v, want %+v", got, first)
		}
	}
}

func TestGoProgramIsToldToBeALibrary(t *testing.T) {
	wasm, err := buildGuest()
	if err != nil {
		t.Fatal(err)
	}
	_, err = loadInto(t, newSandbox(t, Options{Code: codecache.User()}), wasm, patient).Call(t.Context(), act("clock"))
	wantFailure(t, err, KindTrap, "-buildmode=c-shared")
}

// pickCall returns a request for the guest's pick, and the right answer.
func pickCall(n int) (Call, string) {
	var items []string
	var zones [3][]string
	for i := range n {
		name, zone, ready := fmt.Sprintf("pod-%d", i), i%3, i%5 != 0
		items = append(items, fmt.Sprintf(`{"name":%q,"ready":%t,"labels":{"zone":"zone-%d"}}`, name, ready, zone))
		if ready {
			zones[zone] = append(zones[zone], name)
		}
	}
	want, _ := json.Marshal(slices.Concat(zones[:]...))
	return Call{Export: "pick", Input: []byte("[" + strings.Join(items, ",") + "]"), Now: noon}, string(want)
}

func TestGoGuestDecidesInJSON(t *testing.T) {
	for _, n := range []int{10, 20_000, 10} {
		call, want := pickCall(n)
		if got := mustCall(t, goGuest(t), call); string(got.Output) != want {
			t.Errorf("%d items: got %.80s, want %.80s", n, got.Output, want)
		}
	}
}

func BenchmarkGoGuest(b *testing.B) {
	bench := func(name string, call Call) {
		b.Run(name, func(b *testing.B) {
			m := goGuest(b)
			for b.Loop() {
				mustCall(b, m, call)
			}
		})
	}
	bench("empty", act(""))
	bench("direct/1MiB", Call{Export: "reverse", Buffer: "buffer", Input: make([]byte, 1<<20)})
	for _, n := range []int{10, 500, 5000} {
		call, _ := pickCall(n)
		bench(fmt.Sprintf("json/%d", n), call)
	}
}

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"tack.dev/tack/host/internal/plugin/sandbox/wasmtest"
)

// spinOnInput spins if it gets any input, and otherwise answers 7.
var (
	spinOnInput = simple("loop call $input_length i32.wrap_i64 br_if 0 end i32.const 7 call $answer")
	spin        = Call{Export: "run", Input: []byte{1}}
)

func TestLoadRefuses(t *testing.T) {
	importing := func(imp string) []byte { return wasmtest.Module{Imports: []string{imp}}.Bytes() }
	cases := map[string]struct {
		wasm   []byte
		limits Limits
		want   string
	}{
		"a file over the limit": {make([]byte, MaxModuleBytes+1), Limits{}, "the limit is 32 MiB"},
		"a negative timeout":    {simple(""), Limits{Timeout: -1}, "between 1ms and 30s"},
		"too much memory":       {simple(""), Limits{Memory: 3 << 30}, "between 1 MiB and 2 GiB"},
		"an unknown import":     {importing("env \x1b[2Jopen ->"), Limits{}, `imports "\x1b[2Jopen" from "env"`},
		"the meter's import":    {importing("tack:meter refuel -> i32"), Limits{}, "does not offer"},
		"an import of another type": {
			importing(extism + "alloc i32 -> i32"), Limits{}, "must have type (i64) -> (i64)",
		},
		"ill-typed code": {simple("i32.add"), Limits{}, "not valid WebAssembly"},
		"data outside memory": {
			plugin(wasmtest.Module{Memory: []int{0}, Data: "x"}, ""), Limits{}, "out of bounds",
		},
		"a failing initialiser": {
			plugin(wasmtest.Module{Funcs: []wasmtest.Func{{Name: "_initialize", Code: "unreachable"}}}, ""),
			patient, "failed to start: the plugin trapped: unreachable",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t, Options{})
			if _, err := s.Load(t.Context(), tc.wasm, tc.limits); err == nil ||
				!strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want an error that says %q", err, tc.want)
			}
			wantEmpty(t, s)
		})
	}
}

// holdings counts the programs, idle instances, and calls running or waiting.
func (s *Sandbox) holdings() (programs, idle, calls, waiting int) {
	for _, mu := range []*sync.Mutex{&s.programs.mu, &s.idle.mu, &s.gate.mu} {
		mu.Lock()
		defer mu.Unlock()
	}
	return len(s.programs.byDigest), len(s.idle.idle), s.gate.calls, len(s.gate.waiting)
}

func wantEmpty(t *testing.T, s *Sandbox) {
	t.Helper()
	if programs, idle, calls, waiting := s.holdings(); programs+idle+calls+waiting != 0 {
		t.Errorf("left behind: %d programs, %d instances, %d calls, %d waiting", programs, idle, calls, waiting)
	}
}

func TestModulesShareCodeButNotLimits(t *testing.T) {
	s, wasm := newSandbox(t, Options{}), simple("i32.const 32 memory.grow call $answer")
	small, large := loadInto(t, s, wasm, Limits{Timeout: MaxTimeout, Memory: MinMemory}), loadInto(t, s, wasm, Limits{})
	if small.program != large.program {
		t.Error("the same bytes were compiled twice")
	}
	if want := (Limits{DefaultTimeout, DefaultMemory}); large.Limits() != want {
		t.Errorf("the limits are %v, want %v", large.Limits(), want)
	}
	if !large.Exports("run") || large.Exports("absent") {
		t.Error("Exports is wrong")
	}
	_, err := small.Call(t.Context(), run)
	wantFailure(t, err, KindLimit, "1 MiB")
	small.Close()
	small.Close()
	if got := answer(t, large); got != 1 {
		t.Errorf("got %d after the other module closed, want 1", got)
	}
	large.Close()
	wantEmpty(t, s)
}

// spinning starts a call that runs until the returned function cancels it.
func spinning(t *testing.T, m *Module) (stop func()) {
	t.Helper()
	_, _, before, _ := m.sandbox.holdings()
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		_, err := m.Call(ctx, spin)
		done <- err
	}()
	eventually(t, "the call runs", func() bool {
		_, _, calls, _ := m.sandbox.holdings()
		return calls > before
	})
	return func() {
		cancel()
		if err := <-done; !errors.Is(err, context.Canceled) {
			t.Errorf("the call ended with %v, want it cancelled", err)
		}
	}
}

func TestCloseLetsCallsFinish(t *testing.T) {
	s := New(Options{})
	m := loadInto(t, s, spinOnInput, patient)
	stop := spinning(t, m)
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := m.Call(t.Context(), run); !errors.Is(err, ErrClosed) {
		t.Errorf("a later call got %v", err)
	}
	if _, err := s.Load(t.Context(), spinOnInput, patient); !errors.Is(err, ErrClosed) {
		t.Errorf("a later load got %v", err)
	}
	stop()
	wantEmpty(t, s)
}

func TestABusyModuleLeavesOthersAlone(t *testing.T) {
	s := newSandbox(t, Options{MaxCallsPerModule: 1})
	busy, other := loadInto(t, s, spinOnInput, patient), loadInto(t, s, spinOnInput, patient)
	stop := spinning(t, busy)
	done := make(chan error)
	go func() {
		_, err := busy.Call(t.Context(), run)
		done <- err
	}()
	eventually(t, "the second call waits", func() bool {
		_, _, _, waiting := s.holdings()
		return waiting == 1
	})
	mustCall(t, other, run)
	stop()
	if err := <-done; err != nil {
		t.Errorf("the call that waited ended with %v", err)
	}
}

func TestIdleInstancesAreBounded(t *testing.T) {
	idle := func(s *Sandbox) int {
		_, n, _, _ := s.holdings()
		return n
	}
	for name, options := range map[string]Options{"by number": {MaxIdle: 2}, "by size": {MaxIdleBytes: 150_000}} {
		s := newSandbox(t, options)
		first := loadInto(t, s, spinOnInput, patient)
		for range 3 {
			loadInto(t, s, spinOnInput, patient)
		}
		if got := answer(t, first); got != 7 || idle(s) != 2 {
			t.Errorf("%s: answered %d with %d instances idle, want 7 with 2", name, got, idle(s))
		}
	}
	s := newSandbox(t, Options{IdleTimeout: time.Millisecond})
	m := loadInto(t, s, spinOnInput, patient)
	for range 2 {
		mustCall(t, m, run)
		eventually(t, "the idle instance is closed", func() bool { return idle(s) == 0 })
	}
}

func TestSmallCallsDoNotKeepALargeCallsMemory(t *testing.T) {
	s := newSandbox(t, Options{IdleTimeout: time.Hour})
	m := loadInto(t, s, simple("call $input_length i32.wrap_i64 memory.grow drop"), patient)
	mustCall(t, m, Call{Export: "run", Input: make([]byte, 160)})
	mustCall(t, m, run)
	if s.idle.bytes < 10<<20 {
		t.Fatalf("only %d bytes were kept for the next large call", s.idle.bytes)
	}
	s.idle.idle[0].lastFilled = time.Now().Add(-2 * time.Hour)
	mustCall(t, m, run)
	mustCall(t, m, run)
	if s.idle.bytes != 1<<16 {
		t.Errorf("%d bytes are idle, want one page", s.idle.bytes)
	}
}

func TestConcurrentCallsTimeoutsAndSwaps(t *testing.T) {
	s := New(Options{MaxCalls: 6, IdleTimeout: time.Millisecond})
	// It counts its calls, so an instance that is shared or stale shows.
	counter := func(version int) []byte {
		return plugin(wasmtest.Module{Data: fmt.Sprint("    ", version)}, `
			i32.const 1 memory.grow drop i32.const 0 i32.const 0 i32.load8_u 0 i32.const 1 i32.add i32.store8 0
			loop call $input_length i32.wrap_i64 br_if 0 end i32.const 0 i32.load8_u 0 call $answer`)
	}
	var swappers sync.WaitGroup
	for range 3 {
		swappers.Go(func() {
			for version := range 8 {
				if version%4 == 3 {
					ctx, cancel := context.WithTimeout(t.Context(), 200*time.Microsecond)
					if m, err := s.Load(ctx, counter(-version), Limits{}); err == nil {
						m.Close()
					}
					cancel()
				}
				m, err := s.Load(t.Context(), counter(version), Limits{Timeout: 5 * time.Millisecond})
				if err != nil {
					t.Error(err)
					return
				}
				hammer(t, m)
			}
		})
	}
	swappers.Wait()
	eventually(t, "abandoned compilations end", func() bool { return len(s.programs.compiling) == 0 })
	wantEmpty(t, s)
}

// hammer calls m from several goroutines, one of which closes it.
func hammer(t *testing.T, m *Module) {
	var callers sync.WaitGroup
	for caller := range 4 {
		callers.Go(func() {
			c := m.sandbox.NewCaller(CallerOptions{Wake: func() {}})
			defer c.Release()
			for i := range 10 {
				call := run
				if (caller+i)%7 == 6 {
					call = spin
				}
				result, err := m.Call(c.Context(t.Context()), call)
				switch {
				case errors.Is(err, ErrBusy), errors.Is(err, ErrClosed), kindOf(err) == KindTimeout:
				case err != nil || le.Uint64(result.Output) != ' '+1:
					t.Errorf("got %v, %v", result.Output, err)
				}
			}
			if caller == 0 {
				m.Close()
			}
		})
	}
	callers.Wait()
}

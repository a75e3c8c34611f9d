package sandbox

import (
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"

	"tack.dev/tack/host/internal/plugin/sandbox/codecache"
	"tack.dev/tack/host/internal/plugin/sandbox/wasmtest"
)

func TestCachedCode(t *testing.T) {
	large := wasmtest.Module{Memory: []int{2}, Data: strings.Repeat("x", largeModuleBytes)}
	cache := codecache.Cache{Dir: t.TempDir()}
	loadAndAsk := func(cache codecache.Cache) {
		t.Helper()
		m := loadInto(t, newSandbox(t, Options{Code: cache}), plugin(large, "i32.const 7 call $answer"), patient)
		if got := answer(t, m); got != 7 {
			t.Errorf("got %d, want 7", got)
		}
	}
	stored := func() (string, os.FileInfo) {
		t.Helper()
		files, err := filepath.Glob(filepath.Join(cache.Dir, "*", "wazero*", "*"))
		if len(files) != 1 {
			t.Fatalf("the cache holds %q (%v), want one file of code", files, err)
		}
		info, err := os.Stat(files[0])
		if err != nil {
			t.Fatal(err)
		}
		return files[0], info
	}

	loadAndAsk(cache)
	file, first := stored()
	loadAndAsk(cache)
	if _, second := stored(); !second.ModTime().Equal(first.ModTime()) {
		t.Error("the second load compiled the module again")
	}

	if err := os.WriteFile(file, []byte("damaged"), 0o600); err != nil {
		t.Fatal(err)
	}
	loadAndAsk(cache)
	if _, repaired := stored(); repaired.Size() != first.Size() {
		t.Errorf("the damaged file now has %d bytes, want %d", repaired.Size(), first.Size())
	}

	loadAndAsk(codecache.Cache{Dir: filepath.Join(os.DevNull, "unwritable")})

	_, err := newSandbox(t, Options{Code: cache}).Load(t.Context(), plugin(large, "i64.const 7 call $answer"), patient)
	if err == nil || !strings.Contains(err.Error(), "not valid WebAssembly") {
		t.Errorf("got %v, want the module refused as without a cache", err)
	}
}

func TestCompilingDropsTheFunctionBodies(t *testing.T) {
	m := load(t, simple("i32.const 7 call $answer"), patient)
	bodies := functionBodies(m.program.compiled)
	if len(bodies) == 0 {
		t.Error("this version of wazero keeps the bodies elsewhere")
	}
	for _, body := range bodies {
		if *body != nil {
			t.Fatalf("a body of %d bytes was kept", len(*body))
		}
	}
	m.sandbox.idle.drop(m)
	if got := answer(t, m); got != 7 {
		t.Errorf("a new instance answered %d, want 7", got)
	}
}

func TestClosingALargeModuleFreesItsCodeInAProcessAtRest(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	m := load(t, plugin(wasmtest.Module{Memory: []int{2}, Data: strings.Repeat("x", largeModuleBytes)}, ""), patient)
	mustCall(t, m, run)
	// wazero's machine code refers to the decoded module, so it is gone if that is.
	// Polling a weak pointer would keep it alive during the one collection.
	var collected atomic.Bool
	runtime.AddCleanup(functionBodies(m.program.compiled)[0], func(c *atomic.Bool) { c.Store(true) }, &collected)
	m.Close()
	eventually(t, "the code is collected", collected.Load)
}

package plugins

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/oci/ocitest"
	"tack.dev/tack/host/internal/plugin/sandbox/wasmtest"
	"tack.dev/tack/host/plugintest"
)

// The module compiles in no time, but is large enough that to keep a copy of
// each version, on the heap or off it, would cost 100 MiB.
func TestSwapsLeaveMemoryFlat(t *testing.T) {
	const answer = `{"verdict":"hold"}`
	code := fmt.Appendf(nil, "i64.const %d call $alloc local.set 0 ", len(answer))
	for i, c := range answer {
		code = fmt.Appendf(code, "local.get 0 i64.const %d i64.add i32.const %d call $store_u8 ", i, c)
	}
	swap := swapper(t, wasmtest.Module{
		Imports: []string{
			"extism:host/env alloc i64 -> i64",
			"extism:host/env store_u8 i64 i32 ->",
			"extism:host/env output_set i64 i64 ->",
		},
		Funcs: []wasmtest.Func{{
			Name: "judge", Type: "-> i32", Locals: "i64",
			Code: string(code) + fmt.Sprintf("local.get 0 i64.const %d call $output_set i32.const 0", len(answer)),
		}},
		Memory: []int{8},
		Data:   strings.Repeat("x", 512<<10),
	}.Bytes())
	for range 10 {
		swap()
	}
	before := measure(t)
	for range 200 {
		swap()
	}
	after := measure(t)
	t.Logf("before %+v, after %+v", before, after)
	if after.HeapMiB > before.HeapMiB+10 || after.ResidentMiB > before.ResidentMiB+50 ||
		after.Goroutines > before.Goroutines+50 {
		t.Error("the process has grown")
	}
}

// BenchmarkSwap does the same with a Go plugin. Use -benchtime 200x.
func BenchmarkSwap(b *testing.B) {
	swap := swapper(b, plugintest.Build(b, "testdata/v1"))
	for range 10 {
		swap()
	}
	before := measure(b)
	for b.Loop() {
		swap()
	}
	after := measure(b)
	b.ReportMetric(before.HeapMiB, "heap-MiB-before")
	b.ReportMetric(after.HeapMiB, "heap-MiB-after")
	b.ReportMetric(before.ResidentMiB, "resident-MiB-before")
	b.ReportMetric(after.ResidentMiB, "resident-MiB-after")
}

// swapper holds a rollout with a module. Its result pushes the module under a
// new digest, and waits until the manager has decided with that.
func swapper(tb testing.TB, wasm []byte) func() {
	n, registry, count := rig(tb).Namespace(tb), ocitest.New(tb), 0
	push := func() (spec, digest string) {
		count++
		// A custom section of 9 bytes, whose name is a number.
		next := fmt.Appendf(slices.Clip(wasm), "\x00\x09\x08%08d", count)
		digest = fmt.Sprintf("%x", sha256.Sum256(next))
		return artifact(registry.Push("swapped:latest", next), digest), digest
	}
	spec, _ := push()
	plugin := declare(n, n.NS, spec)
	a := deploy(n, "[{name: "+n.NS+"}]")
	a.setImage("v2")
	return func() {
		spec, digest := push()
		a.Patch(plugin, "{spec: {"+spec+"}}")
		set := &v1alpha1.StatefulSet{}
		if err := wait.PollUntilContextTimeout(tb.Context(), 20*time.Millisecond, 3*time.Minute, false,
			func(ctx context.Context) (bool, error) {
				err := a.API.Get(ctx, a.Key("db"), set)
				s := &set.Status
				return err == nil && s.Plugins[0].SHA256 == digest && s.Plugins[0].Reason == "" &&
					s.Rollout.Phase == v1alpha1.RolloutHolding, err
			}); err != nil {
			tb.Fatalf("%v, at version %d: %+v", err, count, set.Status)
		}
	}
}

// usage is that of this process, in which the manager runs.
type usage struct {
	HeapMiB, ResidentMiB float64
	Goroutines           int
}

func measure(tb testing.TB) usage {
	runtime.GC() // The second collection empties the pools.
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)

	status, err := os.ReadFile("/proc/self/status")
	_, resident, _ := strings.Cut(string(status), "VmRSS:")
	if err != nil {
		status, err = exec.CommandContext(tb.Context(), "ps", "-o", "rss=", "-p", fmt.Sprint(os.Getpid())).Output()
		resident = string(status)
	}
	var kib float64
	if _, scanErr := fmt.Sscan(resident, &kib); err != nil || scanErr != nil {
		tb.Fatal("cannot tell the resident size:", err, scanErr)
	}
	return usage{float64(stats.HeapAlloc) / (1 << 20), kib / (1 << 10), runtime.NumGoroutine()}
}

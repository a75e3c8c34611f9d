package guest_test

import (
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/prometheus/procfs"

	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/plugintest"
)

// BenchmarkResident measures the resident memory that each of several Go plugins adds while it is in
// use, after decisions for 500 nodes, and what it leaves behind once it is closed. It also reports
// the part that is Go's heap, for which a busy process holds as much garbage again.
func BenchmarkResident(b *testing.B) {
	const plugins = 4
	wasm, req, box := plugintest.Build(b, zoneByZone), fleet(500), sandbox.New(sandbox.Options{})
	defer box.Close()
	use := func(n int) *guest.Plugin {
		// A custom section makes the module distinct, so that it shares no code.
		distinct := slices.Concat(wasm, []byte{0, 2, 1, byte('a' + n)})
		p, err := guest.Load(b.Context(), box, distinct, guest.Options{Limits: patient})
		for i := 0; i < 3 && err == nil; i++ {
			_, err = p.Decide(b.Context(), req)
		}
		if err != nil {
			b.Fatal(err)
		}
		return p
	}
	use(plugins) // The first brings in the compiler's own code.
	for b.Loop() {
		residentBefore, heapBefore := memoryAtRest(b)
		var loaded []*guest.Plugin
		for n := range plugins {
			loaded = append(loaded, use(n))
		}
		resident, heap := memoryAtRest(b)
		b.ReportMetric((resident-residentBefore)/plugins, "MiB/plugin")
		b.ReportMetric((heap-heapBefore)/plugins, "heap-MiB/plugin")
		for _, p := range loaded {
			p.Close()
		}
		resident, _ = memoryAtRest(b)
		b.ReportMetric((resident-residentBefore)/plugins, "MiB/closed-plugin")
		runtime.KeepAlive(loaded)
	}
}

// memoryAtRest returns the process's resident memory and its live heap, in MiB.
func memoryAtRest(b *testing.B) (resident, heap float64) {
	runtime.GC() // Finalizers unmap compiled code.
	runtime.GC()
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	self, err := procfs.Self()
	if err != nil {
		b.Fatal(err)
	}
	status, err := self.NewStatus()
	if err != nil {
		b.Fatal(err)
	}
	return float64(status.VmRSS) / (1 << 20), float64(stats.HeapAlloc) / (1 << 20)
}

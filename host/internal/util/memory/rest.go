// Package memory keeps a long-running process small while it has nothing to do.
package memory

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// The process is at rest after a restInterval in which it has allocated less
	// than restBytes.
	restInterval = 5 * time.Second
	restBytes    = 1 << 20
)

// ReleaseAtRest returns memory to the system once a burst of work is over, and then calls each of also. Go
// collects only as it allocates, so a process at rest would keep its peak for minutes.
func ReleaseAtRest(ctx context.Context, also ...func()) {
	ticker := time.NewTicker(restInterval)
	defer ticker.Stop()
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	for watch := (burstWatch{}); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		metrics.Read(samples)
		if watch.ended(samples[0].Value.Uint64(), max(samples[1].Value.Uint64(), restBytes)) {
			runtime.GC() // What lies in a sync.Pool outlasts one collection.
			debug.FreeOSMemory()
			for _, release := range also {
				release()
			}
		}
	}
}

// burstWatch follows the total of bytes that the process has allocated.
type burstWatch struct{ last, atEnd uint64 }

// ended reports whether a burst has just ended, and is called every restInterval. A burst must
// allocate as many bytes as the heap holds, so the extra collections add little to Go's own.
func (w *burstWatch) ended(allocated, live uint64) bool {
	resting := allocated-w.last < restBytes
	w.last = allocated
	if !resting || allocated-w.atEnd < live {
		return false
	}
	w.atEnd = allocated
	return true
}

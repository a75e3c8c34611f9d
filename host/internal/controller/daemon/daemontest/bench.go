// Package daemontest times the plans of both daemon controllers alike.
package daemontest

import (
	"fmt"
	"testing"

	"tack.dev/tack/host/internal/testing/cputime"
)

// Bench times one plan at 500 and at 5,000 nodes. Stage makes a fleet, and returns
// what plans on it.
//
// One fleet of 500 that is planned over and over stays in the processor's caches,
// which a fleet of 5,000 does not fit. Ten fleets in turn take as much memory as
// the large one, and so show how the work itself grows.
func Bench(b *testing.B, stage func(b *testing.B, nodes int) (plan func())) {
	for _, size := range []struct{ nodes, fleets int }{{500, 1}, {500, 10}, {5000, 1}} {
		b.Run(fmt.Sprintf("nodes=%d/fleets=%d", size.nodes, size.fleets), func(b *testing.B) {
			plans := make([]func(), size.fleets)
			for i := range plans {
				plans[i] = stage(b, size.nodes)
			}
			b.ReportAllocs()
			turn := 0
			cputime.Loop(b, func() {
				plans[turn%len(plans)]()
				turn++
			})
		})
	}
}

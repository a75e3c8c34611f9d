package memory

import "testing"

func TestMemoryIsReturnedOnceAfterEachBurst(t *testing.T) {
	const live = 20 * restBytes
	var watch burstWatch
	var total uint64
	for i, step := range []struct {
		allocated uint64
		want      bool
	}{
		{0, false},
		{5 * live, false}, {restBytes, false}, {restBytes / 2, true}, {0, false},
		{live / 2, false}, {0, false},
		{live / 2, false}, {0, true},
	} {
		total += step.allocated
		if got := watch.ended(total, live); got != step.want {
			t.Errorf("step %d: ended is %t, want %t", i, got, step.want)
		}
	}
}

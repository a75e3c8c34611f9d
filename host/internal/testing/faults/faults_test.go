package faults_test

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"tack.dev/tack/host/internal/testing/faults"
)

var (
	seeds = flag.Uint64("seeds", fixedSeeds, "how many histories to play")
	from  = flag.Uint64("from", 0, "the first seed")
	step  = flag.Uint64("step", 1, "the distance between seeds; the number of kinds keeps to one kind")
)

const (
	fixedSeeds = 2000
	// shortHistory is how many lines a failure shows, unless it is the only seed.
	shortHistory = 30
	maxFailures  = 20
)

func TestMain(m *testing.M) {
	// A history keeps almost nothing alive, so with the default the collector
	// would run constantly.
	debug.SetGCPercent(1000)
	os.Exit(m.Run())
}

func report(seed uint64, result faults.Result) string {
	lines := result.Journal.Lines()
	if *seeds > 1 {
		lines = lines[max(len(lines)-shortHistory, 0):]
	}
	return fmt.Sprintf("seed %d (%s) breaks %q: %s\n"+
		"Repeat it, with its whole history: make soak SEEDS=1 FROM=%[1]d\n%[5]s",
		seed, result.Kind, result.Violation.Invariant, result.Violation.Detail, strings.Join(lines, "\n"))
}

func TestTheInvariantsHoldInEveryHistory(t *testing.T) {
	var next, failures atomic.Uint64
	drawn := newChecklist(requiredPatterns)
	play := func(seed uint64) {
		defer func() {
			if cause := recover(); cause != nil {
				failures.Add(1)
				t.Errorf("seed %d panics: %v\nRepeat it: make soak SEEDS=1 FROM=%[1]d\n%[3]s",
					seed, cause, debug.Stack())
			}
		}()
		result := faults.Play(seed, nil)
		drawn.tick(result.Journal)
		if result.Violation != nil {
			failures.Add(1)
			t.Error(report(seed, result))
		}
	}
	var players sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		players.Go(func() {
			for failures.Load() < maxFailures {
				n := next.Add(1)
				if n > *seeds {
					return
				}
				play(*from + (n-1)**step)
			}
		})
	}
	players.Wait()
	if *from == 0 && *step == 1 && *seeds >= fixedSeeds && !t.Failed() && len(drawn.missing) > 0 {
		t.Errorf("no history has %q", drawn.missing)
	}
	t.Logf("played %d histories from seed %d, and %d failed", min(next.Load(), *seeds), *from, failures.Load())
}

func TestAHistoryFollowsFromItsSeedAlone(t *testing.T) {
	var last string
	for seed := range uint64(100) {
		first, second := faults.Play(seed, nil).Journal.Digest(), faults.Play(seed, nil).Journal.Digest()
		if first != second || first == last {
			t.Errorf("seed %d: two plays differ, or equal the seed before", seed)
		}
		last = first
	}
}

func BenchmarkAHistory(b *testing.B) {
	for seed := uint64(0); b.Loop(); seed++ {
		faults.Play(seed, nil)
	}
}

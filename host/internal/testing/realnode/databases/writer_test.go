//go:build linux && realnode

package databases_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	writeInterval = 50 * time.Millisecond
	// writeTimeout is how long a client that can turn to another member waits for one.
	writeTimeout = 2 * time.Second
)

// writer is a client that stores one number after another.
type writer struct {
	*scenario

	stop func()

	mu           sync.Mutex
	acknowledged []int
	// outage adds up the times from a failed write to the next acknowledged one.
	outage time.Duration
	// longestGap is the longest time between two acknowledgements, so it shows a write that only waits.
	longestGap time.Duration
	lastAt     time.Time
}

// String sums up a writer that has finished.
func (w *writer) String() string {
	return fmt.Sprintf("%d writes succeeded, writes failed for %.1f s, and the longest gap was %.1f s",
		len(w.acknowledged), w.outage.Seconds(), w.longestGap.Seconds())
}

// startWriter returns once the first write has been acknowledged.
func (s *scenario) startWriter() *writer {
	s.Helper()
	ctx, cancel := context.WithCancel(s.Context())
	var running sync.WaitGroup
	w := &writer{scenario: s, stop: func() { cancel(); running.Wait() }}
	s.Cleanup(w.stop)
	var failingSince time.Time
	running.Go(func() {
		wait.UntilWithContext(ctx, func(context.Context) {
			s.lastNumber++
			began := time.Now()
			// The connection outlasts this writer, so it gets the test's context.
			err := s.db.write(s.Context(), s.lastNumber)
			switch {
			case err == nil:
				w.acknowledge(s.lastNumber, failingSince)
				failingSince = time.Time{}
			case failingSince.IsZero():
				failingSince = began
			}
		}, writeInterval)
	})
	w.awaitWrites(1)
	return w
}

func (w *writer) acknowledge(number int, failingSince time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// What comes before the first write is not an outage.
	if len(w.acknowledged) > 0 {
		w.longestGap = max(w.longestGap, time.Since(w.lastAt))
		if !failingSince.IsZero() {
			w.outage += time.Since(failingSince)
		}
	}
	w.acknowledged, w.lastAt = append(w.acknowledged, number), time.Now()
}

func (w *writer) count() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.acknowledged)
}

// awaitWrites waits until that many more writes have been acknowledged.
func (w *writer) awaitWrites(more int) {
	w.Helper()
	want := w.count() + more
	w.Eventually(func() error {
		if got := w.count(); got < want {
			return fmt.Errorf("%d of %d writes have been acknowledged", got, want)
		}
		return nil
	})
}

// finish stops the writer once it succeeds again, and fails the test if the leader lacks a write that
// was acknowledged.
func (w *writer) finish(leader string) {
	w.Helper()
	w.awaitWrites(1)
	w.stop()
	stored, err := w.db.read(w.Context(), leader)
	w.Must(err)
	if lost := slices.DeleteFunc(slices.Clone(w.acknowledged), sets.New(stored...).Has); len(lost) > 0 {
		w.Errorf("%d of %d acknowledged writes are lost: %v", len(lost), len(w.acknowledged), lost)
	}
}

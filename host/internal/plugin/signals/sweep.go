package signals

import (
	"errors"
	"slices"
	"time"
)

const (
	// requestRate is how many requests a second go to the pods of all workloads together. It keeps
	// sampling well under a fifth of a core: see BenchmarkSampling5000Pods.
	requestRate = 500
	// requestBatch is how many requests a workload sends before it is the next workload's turn.
	requestBatch = 50
)

var errNoPods = errors.New("only the manager sends requests to pods")

// request is one HTTP signal of one member.
type request struct {
	member *member
	signal int
}

// startSweep begins to send the requests that are due, those that have waited longest first. A sweep
// always runs to its end, so every pod gets its turn however often the samples become void.
func (s *sampler) startSweep(now time.Time) {
	if s.sweeping {
		return
	}
	var due []request
	for _, m := range s.members {
		for i := range s.signals {
			if s.signals[i].HTTP != nil && s.isDue(m, i, now) {
				due = append(due, request{m, i})
			}
		}
	}
	if len(due) == 0 {
		return
	}
	slices.SortFunc(due, func(a, b request) int {
		return a.member.slots[a.signal].askedAt.Compare(b.member.slots[b.signal].askedAt)
	})
	s.sweeping = true
	go func() {
		s.sweep(due)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.sweeping = false
	}()
}

// sweep reserves one batch at a time, and the limiter serves reservations in order. So workloads
// take turns, and a small one waits for at most one batch of each other.
func (s *sampler) sweep(due []request) {
	for batch := range slices.Chunk(due, requestBatch) {
		if s.fetcher.pace.WaitN(s.running, len(batch)) != nil {
			return
		}
		for _, r := range batch {
			if !s.send(r) {
				return
			}
		}
	}
}

// send waits for a slot and starts a request. It reports whether the sweep should go on.
func (s *sampler) send(r request) bool {
	release, err := s.share.Acquire(s.running)
	if err != nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	needed := s.idleSince.IsZero() && s.running.Err() == nil
	if !needed || r.member.dropped {
		release()
		return needed
	}
	pod, now, slot := r.member.pod, time.Now(), &r.member.slots[r.signal]
	slot.askedAt, slot.pending = now, true
	go func() {
		defer release()
		got := result{member: r.member, err: errNoPods}
		if s.fetcher.sample != nil {
			got.value, got.err = s.fetcher.sample(s.running, s.signals[r.signal].HTTP, pod, s.workload.Name)
		}
		s.record(r.signal, now, got)
	}()
	return true
}

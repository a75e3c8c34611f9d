package signals

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/podclient"
)

const (
	// A sampler takes each sample again after its period, which is periodPerSample for each sample
	// that it keeps, within these bounds.
	minPeriod       = 2 * time.Second
	maxPeriod       = 30 * time.Second
	periodPerSample = 4 * time.Millisecond
	// lateness is how much older than two periods a value may be. It covers one timeout.
	lateness = 15 * time.Second
	// tick is how often a sampler looks for work.
	tick = 250 * time.Millisecond
	// maxUnread ends a sampler whose workload was woken and has not read it. Its list of pods, and
	// so of addresses, may be out of date.
	maxUnread = 30 * time.Second
)

// sampler keeps the signals of one workload's items current.
type sampler struct {
	fetcher  *Fetcher
	signals  []Signal
	workload abi.Workload
	wake     func()
	share    podclient.Share
	// running ends when the sampler stops.
	running context.Context
	stop    context.CancelFunc
	// poked makes the sampler look for work before its next tick.
	poked chan struct{}

	mu      sync.Mutex
	members map[string]*member
	// view is what read returns. It is nil if it has to be built again.
	view       map[string]map[string]abi.Signal
	voidBefore time.Time
	// void counts the samples that are missing or void.
	void int
	// changed is true if there is news since the last read or wake.
	changed bool
	// wokenAt is the last wake, and expiredAt the last search for old values.
	wokenAt, expiredAt time.Time
	// unreadSince is the first wake since the last read, and idleSince the first Idle. Each is zero
	// if there was none.
	unreadSince, idleSince time.Time
	// sweeping is true while requests wait to be sent.
	sweeping bool
	// queries has an entry for each signal, which only those with a query use.
	queries []queryState
}

func newSampler(fetcher *Fetcher, signals []Signal, workload abi.Workload, wake func()) *sampler {
	s := &sampler{
		fetcher: fetcher, signals: signals, workload: workload, wake: wake, share: fetcher.pool.NewShare(),
		poked: make(chan struct{}, 1), members: map[string]*member{}, queries: make([]queryState, len(signals)),
	}
	s.running, s.stop = context.WithCancel(context.Background())
	return s
}

// read takes a reconcile's pods, and returns their samples. It fails if the sampler has stopped.
func (s *sampler) read(
	pods map[string]*corev1.Pod, voidBefore time.Time,
) (samples map[string]map[string]abi.Signal, running bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if s.stopIfUnused(now) {
		return nil, false
	}
	s.voidBefore = voidBefore
	s.follow(pods)
	s.expire(now)
	s.changed, s.unreadSince, s.idleSince = false, time.Time{}, time.Time{}
	if s.void > 0 {
		select {
		case s.poked <- struct{}{}:
		default:
		}
	}
	if s.view == nil {
		s.view = make(map[string]map[string]abi.Signal, len(s.members))
		for item, m := range s.members {
			if m.samples != nil {
				s.view[item] = m.samples
			}
		}
	}
	return s.view, true
}

// follow makes the members match the pods, and counts the void samples. An item whose pod is new
// starts with no samples. This is the only work of a reconcile that grows with the workload, apart
// from building the view.
func (s *sampler) follow(pods map[string]*corev1.Pod) {
	s.void = 0
	for item, m := range s.members {
		pod := pods[item]
		if pod == nil || !samplesCarryOver(m.pod, pod) {
			m.dropped, s.view = true, nil
			delete(s.members, item)
			continue
		}
		m.pod = pod
		for i := range m.slots {
			if m.isVoid(i, s.voidBefore) {
				s.void++
			}
		}
	}
	if len(s.members) == len(pods) {
		return
	}
	for item, pod := range pods {
		if pod != nil && s.members[item] == nil {
			s.members[item] = &member{pod: pod, slots: make([]slot, len(s.signals))}
			s.void += len(s.signals)
		}
	}
}

// expire turns old values into errors, at most once a second. It goes by the wall clock, because the
// monotonic clock may stop while a process is suspended.
func (s *sampler) expire(now time.Time) {
	now = now.Round(0)
	if now.Sub(s.expiredAt).Abs() < time.Second {
		return
	}
	s.expiredAt = now
	limit := 2*s.period() + lateness
	tooOld := failed(fmt.Errorf("the value is more than %.0f s old", limit.Seconds()))
	for _, m := range s.members {
		for i, slot := range m.slots {
			if slot.hasValue && now.Sub(slot.sampledAt) > limit+s.margin(i) {
				tooOld.SampledAt = slot.sampledAt
				m.set(i, s.signals[i].Name, tooOld)
				s.changed, s.view = true, nil
			}
		}
	}
}

// idle stops new requests at once. The samples are kept for a period, so that one reconcile which
// asks no plugin does not cost a large workload a whole sweep.
func (s *sampler) idle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.idleSince.IsZero() {
		s.idleSince = time.Now()
	}
}

// stopIfUnused stops a sampler that nothing has needed for a while, and reports whether it is stopped.
func (s *sampler) stopIfUnused(now time.Time) bool {
	if !s.idleSince.IsZero() && now.Sub(s.idleSince) > s.period() ||
		!s.unreadSince.IsZero() && now.Sub(s.unreadSince) > maxUnread {
		s.stop()
	}
	if s.running.Err() == nil {
		return false
	}
	s.members, s.view = nil, nil
	return true
}

func (s *sampler) period() time.Duration {
	return min(max(time.Duration(len(s.members)*len(s.signals))*periodPerSample, minPeriod), maxPeriod)
}

// margin is how much earlier than its request a signal's sample may have been measured.
func (s *sampler) margin(signal int) time.Duration {
	if s.signals[signal].HTTP != nil {
		return 0
	}
	return s.fetcher.margin
}

// isDue reports whether to take a sample: at first, after a period, or after a short pause if it is
// void. The pause bounds the cost of a voidBefore that never stops advancing. No sample is repeated
// while the new one would be void too.
func (s *sampler) isDue(m *member, signal int, now time.Time) bool {
	slot := &m.slots[signal]
	if slot.pending || slot.askedAt.IsZero() {
		return !slot.pending
	}
	age, period := now.Sub(slot.askedAt), s.period()
	return (age >= period || age >= period/20 && m.isVoid(signal, s.voidBefore)) &&
		!now.Add(-s.margin(signal)).Before(s.voidBefore)
}

func (s *sampler) run() {
	defer s.stop()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		wake, running := s.step(time.Now())
		if !running {
			return
		}
		if wake {
			s.wake()
		}
		select {
		case <-ticker.C:
		case <-s.poked:
		case <-s.running.Done():
		case <-s.fetcher.closed:
			return
		}
	}
}

// step starts the work that is due, and says whether to wake the workload. Changes are reported at
// most ten times in a period, because a reconcile of a large workload costs more than its samples.
func (s *sampler) step(now time.Time) (wake, running bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopIfUnused(now) {
		return false, false
	}
	if !s.idleSince.IsZero() {
		return false, true
	}
	s.expire(now)
	s.startSweep(now)
	s.startQueries(now)
	return now.Sub(s.wokenAt) >= s.period()/10 && s.takeNews(now), true
}

// takeNews reports whether there is a change to wake the workload for, which the caller must then do.
func (s *sampler) takeNews(now time.Time) bool {
	if !s.changed || !s.idleSince.IsZero() || s.running.Err() != nil {
		return false
	}
	s.changed, s.wokenAt = false, now
	if s.unreadSince.IsZero() {
		s.unreadSince = now
	}
	return true
}

// result is the outcome of one request, or one member's part of the outcome of a query.
type result struct {
	member *member
	value  float64
	err    error
}

// record stores one signal's results. If they replace the last void sample, it wakes the workload
// at once.
func (s *sampler) record(signal int, sampledAt time.Time, results ...result) {
	s.mu.Lock()
	hadVoid := s.void > 0
	for _, r := range results {
		m := r.member
		if m.dropped {
			continue
		}
		sample := abi.Signal{Value: new(r.value)}
		if r.err != nil {
			sample = failed(r.err)
		}
		sample.SampledAt = sampledAt.UTC()
		wasVoid := m.isVoid(signal, s.voidBefore)
		changed := m.set(signal, s.signals[signal].Name, sample)
		switch isVoid := m.isVoid(signal, s.voidBefore); {
		case wasVoid && !isVoid:
			s.void--
			changed = true
		case isVoid && !wasVoid:
			s.void++
		}
		m.slots[signal].pending = false
		s.changed, s.view = s.changed || changed, nil
	}
	wake := hadVoid && s.void == 0 && s.takeNews(time.Now())
	s.mu.Unlock()
	if wake {
		s.wake()
	}
}

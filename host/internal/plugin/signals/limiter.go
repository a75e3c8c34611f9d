package signals

import (
	"context"
	"slices"
	"sync"
)

const (
	// maxQueries bounds the queries in flight.
	maxQueries = 16
	// maxPerNamespace leaves room for the others when one namespace's queries hang.
	maxPerNamespace = maxQueries / 2
	// maxSlow bounds the queries in flight that timed out the last time.
	maxSlow = maxQueries / 4
)

// limiter bounds the queries in flight. Among the waiting queries that are within the bounds, it
// admits the one whose namespace has the fewest in flight, and in a tie the one that came first.
// The zero value is ready for use.
type limiter struct {
	mu               sync.Mutex
	running, waiting []*claim
}

type claim struct {
	namespace string
	slow      bool
	admitted  chan struct{}
}

// acquire waits until a query may be sent, and returns what to call after it.
func (l *limiter) acquire(ctx context.Context, namespace string, slow bool) (release func(), err error) {
	c := &claim{namespace, slow, make(chan struct{})}
	release = func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		same := func(other *claim) bool { return other == c }
		l.running, l.waiting = slices.DeleteFunc(l.running, same), slices.DeleteFunc(l.waiting, same)
		l.dispatch()
	}
	l.mu.Lock()
	l.waiting = append(l.waiting, c)
	l.dispatch()
	l.mu.Unlock()
	select {
	case <-c.admitted:
		return release, nil
	case <-ctx.Done():
		release()
		return nil, ctx.Err()
	}
}

func (l *limiter) dispatch() {
	for len(l.running) < maxQueries {
		inFlight, slow := map[string]int{}, 0
		for _, c := range l.running {
			inFlight[c.namespace]++
			if c.slow {
				slow++
			}
		}
		next, fewest := -1, maxPerNamespace
		for i, c := range l.waiting {
			if inFlight[c.namespace] < fewest && (!c.slow || slow < maxSlow) {
				next, fewest = i, inFlight[c.namespace]
			}
		}
		if next < 0 {
			return
		}
		close(l.waiting[next].admitted)
		l.running = append(l.running, l.waiting[next])
		l.waiting = slices.Delete(l.waiting, next, next+1)
	}
}

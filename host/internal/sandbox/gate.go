package sandbox

import (
	"context"
	"slices"
	"sync"
)

// gate bounds the short calls in flight. Calls wait for a slot in order of
// arrival. The wait is brief, because a caller's call gives its slot back as soon
// as it turns out to be long: see scheduler.
type gate struct {
	options Options

	mu      sync.Mutex
	calls   int
	waiting []*slot
}

// slot is one call's claim. The gate's lock guards it, and its module's calls.
type slot struct {
	module   *Module
	held     bool
	admitted chan struct{}
}

func (g *gate) enter(ctx context.Context, m *Module) (*slot, error) {
	s := &slot{module: m}
	g.mu.Lock()
	if g.admit(s) {
		g.mu.Unlock()
		return s, nil
	}
	s.admitted = make(chan struct{})
	g.waiting = append(g.waiting, s)
	g.mu.Unlock()
	select {
	case <-s.admitted:
		return s, nil
	case <-ctx.Done():
		g.leave(s)
		return nil, ctx.Err()
	}
}

// admit gives s a slot if there is one for its module.
func (g *gate) admit(s *slot) bool {
	if s.held = g.calls < g.options.MaxCalls && s.module.calls < g.options.MaxCallsPerModule; s.held {
		g.calls++
		s.module.calls++
	}
	return s.held
}

// leave gives up a slot, or the wait for one. A repeat does nothing.
func (g *gate) leave(s *slot) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if s.held {
		s.held = false
		g.calls--
		s.module.calls--
	}
	g.waiting = slices.DeleteFunc(g.waiting, func(next *slot) bool {
		if next != s && g.admit(next) {
			close(next.admitted)
			return true
		}
		return next == s
	})
}

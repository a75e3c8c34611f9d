package sandbox

import (
	"context"
	"slices"
	"sync"
)

// gate bounds the short calls in flight. Calls wait for a permit in order of arrival. The wait is
// brief, because a Caller's call gives its permit back as soon as it turns out to be long: see
// scheduler.
type gate struct {
	options Options

	mu      sync.Mutex
	calls   int
	waiting []*permit
}

// permit is one call's place at the gate. The gate's lock guards its fields and Module.calls.
type permit struct {
	module   *Module
	held     bool
	admitted chan struct{}
}

func (g *gate) enter(ctx context.Context, m *Module) (*permit, error) {
	s := &permit{module: m}
	g.mu.Lock()
	admitted := g.admit(s)
	if admitted {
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

// admit grants s if neither the sandbox nor the module is at its limit of calls.
func (g *gate) admit(s *permit) bool {
	s.held = g.calls < g.options.MaxCalls && s.module.calls < g.options.MaxCallsPerModule
	if s.held {
		g.calls++
		s.module.calls++
	}
	return s.held
}

// leave gives back a permit, or ends the wait for one. A second call does nothing.
func (g *gate) leave(s *permit) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if s.held {
		s.held = false
		g.calls--
		s.module.calls--
	}
	g.waiting = slices.DeleteFunc(g.waiting, func(next *permit) bool {
		if next == s {
			return true
		}
		admitted := g.admit(next)
		if admitted {
			close(next.admitted)
		}
		return admitted
	})
}

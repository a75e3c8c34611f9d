package strategy

import (
	"slices"
	"sync"
)

// maxShadowCalls bounds the shadows' calls in flight, which leaves nearly all of the sandbox to the
// enforcing plugins.
const maxShadowCalls = 2

// shadowQueue runs the shadows' calls in the background, serving plugins in rotation. Each plugin
// has at most one call in flight. A plugin that loops for ever therefore delays neither the other
// shadows nor the workloads that use the same plugin in mode Enforce.
//
// The zero value is ready for use, and has no goroutine while it is empty.
type shadowQueue struct {
	mu sync.Mutex
	// lines has the waiting shadows of each plugin. turns lists the plugins that have waiting
	// shadows and no call in flight, and busy lists the plugins with a call in flight.
	lines  map[string][]*shadow
	turns  []string
	queued map[*shadow]bool
	busy   []string
}

func (q *shadowQueue) add(s *shadow) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.queued[s] {
		return
	}
	if q.queued == nil {
		q.queued, q.lines = map[*shadow]bool{}, map[string][]*shadow{}
	}
	q.queued[s] = true
	q.lines[s.name] = append(q.lines[s.name], s)
	q.dispatch(s.name)
}

func (q *shadowQueue) remove(s *shadow) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.queued[s] {
		q.take(s)
	}
}

func (q *shadowQueue) take(s *shadow) {
	delete(q.queued, s)
	q.lines[s.name] = slices.DeleteFunc(q.lines[s.name], func(other *shadow) bool { return other == s })
	if len(q.lines[s.name]) == 0 {
		delete(q.lines, s.name)
		q.turns = slices.DeleteFunc(q.turns, func(name string) bool { return name == s.name })
	}
}

// dispatch adds a plugin to the rotation if it has waiting shadows, and starts as many calls as the
// bound allows. The caller holds the lock.
func (q *shadowQueue) dispatch(plugin string) {
	if len(q.lines[plugin]) > 0 && !slices.Contains(q.turns, plugin) && !slices.Contains(q.busy, plugin) {
		q.turns = append(q.turns, plugin)
	}
	for len(q.turns) > 0 && len(q.busy) < maxShadowCalls {
		s := q.lines[q.turns[0]][0]
		q.turns = q.turns[1:]
		q.busy = append(q.busy, s.name)
		q.take(s)
		if start := s.engine.services.Go; start != nil {
			start(func() { q.run(s) })
		} else {
			go q.run(s)
		}
	}
}

func (q *shadowQueue) run(s *shadow) {
	s.step()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.busy = slices.DeleteFunc(q.busy, func(name string) bool { return name == s.name })
	q.dispatch(s.name)
}

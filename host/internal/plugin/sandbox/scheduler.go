package sandbox

import (
	"slices"
	"sync"
	"time"
)

// scheduler hands out turns for long calls, so that a caller whose calls loop for ever delays
// neither other callers nor the goroutines that reconcile them:
//
//  1. A module has two turns. One is for proven callers, whose last long call returned normally.
//     The other is for all other callers. Options.MaxLongCalls bounds each of the two sorts of
//     turn over all modules.
//  2. No goroutine waits for a turn. The caller joins a queue, and is woken when its turn comes.
//  3. Groups of callers are served in rotation, and each group in order of arrival. So a caller
//     with n callers ahead of it in its group waits for at most n+1 turns of each other group.
type scheduler struct {
	options Options

	mu          sync.Mutex
	held, queue []*turn
}

// standing is how a caller's latest long call ended.
type standing int

const (
	untried standing = iota
	proven
	failed
)

// group identifies the callers that share one place in the rotation. Callers that have failed form
// a group of their own, so that their retries do not delay first calls for long.
type group struct {
	module     *Module
	namespace  string
	standing   standing
	background bool
}

// turn is one caller's claim to make long calls of one module.
type turn struct {
	group
	caller *Caller
	// running is true during a long call.
	running bool
	// expiry is set while the turn is held and no call runs.
	expiry *time.Timer
}

// forProven reports whether this is the module's turn for proven callers.
func (t *turn) forProven() bool { return t.standing == proven && !t.background }

// begin returns the turn in which a long call may continue. If no turn is free, it queues the
// caller and returns nil.
func (s *scheduler) begin(c *Caller, m *Module) *turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.turn != nil && c.turn.module != m {
		s.release(c)
	}
	t := c.turn
	switch {
	case t == nil:
		t = &turn{group: group{m, c.options.Namespace, c.standing, c.options.Background}, caller: c}
		c.turn = t
		// No queued turn fits at this point, so taking a free turn overtakes no caller that could
		// run.
		if t.background || !s.fits(t) {
			s.queue = append(s.queue, t)
			s.dispatch()
			return nil
		}
		s.held = append(s.held, t)
	case !slices.Contains(s.held, t):
		return nil
	}
	t.stopExpiry()
	t.running, c.missed = true, 0
	return t
}

// end notes how the long call of a turn ended.
func (s *scheduler) end(t *turn, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := t.caller
	if answered(err) {
		c.standing = proven
	} else if kindOf(err) != "" {
		c.standing = failed
	}
	t.running = false
	if c.turn == t && answered(err) && !t.background {
		s.startExpiry(t)
	} else {
		s.drop(t)
	}
}

// release takes a caller's turn away. If a call is running, the turn is dropped when the call ends.
func (s *scheduler) release(c *Caller) {
	t := c.turn
	c.turn = nil
	if t != nil && !t.running {
		s.drop(t)
	}
}

// drop ends a turn or the wait for it, and serves the callers for which that makes room.
func (s *scheduler) drop(t *turn) {
	if t.caller.turn == t {
		t.caller.turn = nil
	}
	t.stopExpiry()
	same := func(other *turn) bool { return other == t }
	s.held, s.queue = slices.DeleteFunc(s.held, same), slices.DeleteFunc(s.queue, same)
	s.dispatch()
}

// fits reports whether a turn can be granted beside the turns that are held.
func (s *scheduler) fits(t *turn) bool {
	alike := 0
	for _, other := range s.held {
		if other.forProven() != t.forProven() {
			continue
		}
		alike++
		if other.module == t.module {
			return false
		}
	}
	return alike < s.options.MaxLongCalls
}

// dispatch grants every turn that is free. After serving a caller, it moves the rest of that
// caller's group to the back of the queue.
func (s *scheduler) dispatch() {
	for {
		i := slices.IndexFunc(s.queue, s.fits)
		if i < 0 {
			return
		}
		next := s.queue[i]
		var others, served []*turn
		for _, t := range slices.Delete(s.queue, i, i+1) {
			if t.group == next.group {
				served = append(served, t)
			} else {
				others = append(others, t)
			}
		}
		s.held, s.queue = append(s.held, next), slices.Concat(others, served)
		s.startExpiry(next)
		go next.caller.options.Wake()
	}
}

// startExpiry starts the timer that ends an unused turn, so that a caller which never repeats its
// call blocks nobody.
func (s *scheduler) startExpiry(t *turn) {
	var timer *time.Timer
	timer = time.AfterFunc(t.caller.expiry(), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if t.expiry == timer {
			t.caller.missed++
			s.drop(t)
		}
	})
	t.expiry = timer
}

func (t *turn) stopExpiry() {
	if t.expiry != nil {
		t.expiry.Stop()
		t.expiry = nil
	}
}

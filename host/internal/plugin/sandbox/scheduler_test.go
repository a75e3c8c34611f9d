package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

var errTimedOut = &Error{Kind: KindTimeout}

// rotation is a scheduler on a synctest bubble's clock, with named callers.
type rotation struct {
	*scheduler
	t       *testing.T
	module  *Module
	callers map[string]*Caller
	woken   chan string
}

func withRotation(t *testing.T, test func(*rotation)) {
	synctest.Test(t, func(t *testing.T) {
		s := &scheduler{options: Options{}.withDefaults()}
		test(&rotation{s, t, &Module{}, map[string]*Caller{}, make(chan string, 1000)})
	})
}

// caller returns the caller of a name, whose first letter is its namespace.
func (r *rotation) caller(name string) *Caller {
	if r.callers[name] == nil {
		options := CallerOptions{Namespace: name[:1], Wake: func() { r.woken <- name }}
		r.callers[name] = &Caller{scheduler: r.scheduler, options: options}
	}
	return r.callers[name]
}

func (r *rotation) run(name string) *turn {
	r.t.Helper()
	turn := r.begin(r.caller(name), r.module)
	if turn == nil {
		r.t.Fatalf("%s got no turn", name)
	}
	return turn
}

func (r *rotation) enqueue(names ...string) {
	r.t.Helper()
	for _, name := range names {
		if r.begin(r.caller(name), r.module) != nil || !r.caller(name).Waiting() {
			r.t.Fatalf("%s does not wait", name)
		}
	}
}

// next returns the one caller that has been woken since the last time, if any.
func (r *rotation) next() string {
	r.t.Helper()
	synctest.Wait()
	if len(r.woken) > 1 {
		r.t.Fatalf("%d callers were woken for one turn", len(r.woken))
	} else if len(r.woken) == 0 {
		return ""
	}
	return <-r.woken
}

func (r *rotation) expectNext(want string) {
	r.t.Helper()
	if got := r.next(); got != want {
		r.t.Fatalf("woke %q, want %q", got, want)
	}
}

// timeOut ends a call in a timeout, and then the calls of up to n callers that
// follow. It returns their names.
func (r *rotation) timeOut(running *turn, n int) (order []string) {
	for r.end(running, errTimedOut); len(order) < n; r.end(running, errTimedOut) {
		name := r.next()
		if name == "" {
			break
		}
		order, running = append(order, name), r.run(name)
	}
	return order
}

func hundred(namespace string) (names []string) {
	for i := range 100 {
		names = append(names, fmt.Sprint(namespace, i))
	}
	return names
}

func TestNamespacesTakeTurnsAndEveryWaitEnds(t *testing.T) {
	withRotation(t, func(r *rotation) {
		running := r.run("a")
		r.enqueue(hundred("a")...)
		r.enqueue("b0", "b1", "c0")
		r.enqueue("a0") // Asking again neither gains nor loses a place.
		want := slices.Concat([]string{"a0", "b0", "c0", "a1", "b1"}, hundred("a")[2:])
		if got := r.timeOut(running, 1000); !slices.Equal(got, want) {
			r.t.Errorf("the order is %v, want %v", got, want)
		}
		if len(r.held)+len(r.queue) != 0 {
			r.t.Errorf("%d turns are held and %d queued", len(r.held), len(r.queue))
		}
	})
}

func TestRetriesAndFirstCallsAlternate(t *testing.T) {
	withRotation(t, func(r *rotation) {
		for _, name := range hundred("a") {
			r.end(r.run(name), errTimedOut)
		}
		running := r.run("a")
		r.enqueue(hundred("a")...)
		r.enqueue("a-new", "a-newer")
		want := []string{"a0", "a-new", "a1", "a-newer", "a2"}
		if got := r.timeOut(running, 5); !slices.Equal(got, want) {
			r.t.Errorf("the order is %v, want %v", got, want)
		}
	})
}

func TestAProvenCallerWaitsForNoneThatTimeOut(t *testing.T) {
	withRotation(t, func(r *rotation) {
		r.end(r.run("a-slow"), nil)
		r.caller("a-slow").Release()
		r.run("a")
		r.enqueue(hundred("a")...)
		r.end(r.run("a-slow"), errTimedOut)
		r.enqueue("a-slow") // It is proven no longer.
	})
}

func TestModulesHaveTurnsOfTheirOwnUpToTheBound(t *testing.T) {
	withRotation(t, func(r *rotation) {
		var running *turn
		for _, name := range []string{"a0", "a1", "a2", "a3"} {
			running, r.module = r.run(name), &Module{}
		}
		r.enqueue("a4")
		r.end(running, errTimedOut)
		r.expectNext("a4")
	})
}

func TestATurnLastsUntilItIsReleased(t *testing.T) {
	withRotation(t, func(r *rotation) {
		running := r.run("a")
		r.enqueue("b", "c")
		r.end(running, nil)
		r.end(r.run("a"), nil)
		r.expectNext("")
		r.caller("b").Release()
		r.caller("a").Release()
		r.expectNext("c")
	})
}

func TestATurnThatIsReleasedInMidCallEndsWithTheCall(t *testing.T) {
	withRotation(t, func(r *rotation) {
		running := r.run("a")
		r.enqueue("b")
		r.caller("a").Release()
		time.Sleep(time.Hour)
		r.expectNext("")
		r.end(running, nil)
		r.expectNext("b")
	})
}

func TestAnUnusedTurnPassesOnAndIsKeptLongerNextTime(t *testing.T) {
	withRotation(t, func(r *rotation) {
		running := r.run("a")
		for _, expiry := range []time.Duration{2 * time.Second, 4 * time.Second} {
			r.enqueue("late", "a-next")
			r.end(running, context.Canceled)
			r.expectNext("late")
			time.Sleep(expiry - time.Millisecond)
			r.expectNext("")
			time.Sleep(time.Millisecond)
			r.expectNext("a-next")
			r.caller("a-next").Release()
			running = r.run("a")
		}
	})
}

func TestABackgroundCallerQueuesFirstAndNeverTakesTheProvenTurn(t *testing.T) {
	withRotation(t, func(r *rotation) {
		shadow := r.caller("shadow")
		shadow.options.Background = true
		if r.begin(shadow, r.module) != nil {
			r.t.Fatal("it ran without queueing")
		}
		r.expectNext("shadow")
		r.end(r.run("shadow"), nil)
		r.run("a")
		r.enqueue("shadow")
	})
}

func TestWhenACallBecomesLong(t *testing.T) {
	cases := map[string]struct {
		input  int
		gap    time.Duration
		memory int64
		checks int
	}{
		"after 10 ms":                       {gap: time.Millisecond, checks: 10},
		"later if the request is large":     {input: 160 << 10, gap: time.Millisecond, checks: 20},
		"after 100 ms, however large":       {input: 1 << 30, gap: time.Millisecond, checks: 100},
		"not because the process was stuck": {gap: time.Minute, checks: 5},
		"once it has taken over 64 MiB":     {memory: 1 << 20, checks: 65},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			now, used, checks := time.Unix(0, 0), int64(100<<20), 0
			a := newAllowance(tc.input, used, now, func() bool { return false })
			for ; a.permits(now, used); checks++ {
				now, used = now.Add(tc.gap), used+tc.memory
			}
			if checks != tc.checks {
				t.Errorf("after %d checks, want %d", checks, tc.checks)
			}
		})
	}
}

func TestCallersThatSpinLeaveTheirModuleToOthers(t *testing.T) {
	s := newSandbox(t, Options{MaxCallsPerModule: 1})
	m, woken := loadInto(t, s, spinOnInput, patient), make(chan int, 20)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error)
	go func() {
		_, err := m.Call(s.NewCaller(CallerOptions{}).Context(ctx), spin)
		done <- err
	}()
	eventually(t, "the first call is long", func() bool {
		s.scheduler.mu.Lock()
		defer s.scheduler.mu.Unlock()
		return len(s.scheduler.held) == 1
	})

	healthy := s.NewCaller(CallerOptions{}).Context(t.Context())
	for i := range cap(woken) {
		c := s.NewCaller(CallerOptions{Wake: func() { woken <- i }})
		defer c.Release()
		if _, err := m.Call(c.Context(t.Context()), spin); !errors.Is(err, ErrBusy) {
			t.Fatalf("a call that spins ended with %v, want ErrBusy", err)
		}
		// Even a caller that is queued may make short calls.
		for _, ctx := range []context.Context{healthy, c.Context(t.Context())} {
			if result, err := m.Call(ctx, run); err != nil || le.Uint64(result.Output) != 7 {
				t.Fatalf("a short call gave %v, %v", result.Output, err)
			}
		}
	}
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("the long call ended with %v, want it cancelled", err)
	}
	if first := <-woken; first != 0 {
		t.Errorf("caller %d was woken first", first)
	}
}

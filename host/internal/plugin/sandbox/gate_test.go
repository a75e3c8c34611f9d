package sandbox

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
)

func TestTheGateAdmitsInOrderWithinItsBounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := &gate{options: Options{MaxCalls: 3}.withDefaults()}
		a, b, c := &Module{}, &Module{}, &Module{}
		slots := make([]*permit, 6)
		for i, m := range []*Module{a, a, a, b, c, b} {
			go func() { slots[i], _ = g.enter(t.Context(), m) }()
			synctest.Wait()
		}
		expect := func(want ...int) {
			t.Helper()
			synctest.Wait()
			var got []int
			for i, s := range slots {
				if s != nil && s.held {
					got = append(got, i)
				}
			}
			if !slices.Equal(got, want) {
				t.Fatalf("calls %v run, want %v", got, want)
			}
		}
		expect(0, 1, 3)
		g.leave(slots[3])
		g.leave(slots[3])
		expect(0, 1, 4) // The third call of a module is passed over.
		g.leave(slots[0])
		expect(1, 2, 4)
		g.leave(slots[1])
		expect(2, 4, 5)
	})
}

func TestACancelledWaitLeavesNothingBehind(t *testing.T) {
	g, m := &gate{options: Options{MaxCalls: 1}.withDefaults()}, &Module{}
	first, _ := g.enter(t.Context(), m)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := g.enter(ctx, m); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if g.leave(first); g.calls+m.calls+len(g.waiting) != 0 {
		t.Errorf("%d calls run and %d wait", g.calls, len(g.waiting))
	}
}

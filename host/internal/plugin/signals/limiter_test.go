package signals

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"tack.dev/tack/abi"
)

func TestQueriesThatHangLeaveRoomForOthers(t *testing.T) {
	cases := map[string]struct {
		namespace func(i int) string
		// after is how long they have been hanging. Each such time is that of a new fetch.
		after time.Duration
	}{
		"in another namespace, at once": {func(int) string { return "other" }, 0},
		"in the same one, once known":   {func(int) string { return web.Namespace }, 30 * DefaultInterval},
		"in many, once known":           {func(i int) string { return fmt.Sprint("ns", i) }, 30 * DefaultInterval},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				fetcher, err := New(Options{})
				must(t, err)
				defer fetcher.Close()
				fetcher.query = func(ctx context.Context, query string) (float64, error) {
					if query == "hang" {
						<-ctx.Done()
					}
					return 1, ctx.Err()
				}
				for i := range 100 {
					var feed *Feed
					read := func() { feed.Read(abi.Workload{Namespace: tc.namespace(i), Name: fmt.Sprint(i)}) }
					feed = fetcher.Feed(func() []Signal { return []Signal{{Name: "s", Query: "hang"}} }, read)
					t.Cleanup(feed.Close)
					read()
				}
				time.Sleep(tc.after)
				synctest.Wait()
				began := time.Now()
				wantPart(t, askOf(t, fetcher, "up", web), "value 1.")
				if waited := time.Since(began); waited > 0 {
					t.Errorf("a quick query waited %s", waited)
				}
			})
		})
	}
}

// feedOf starts a feed of n signals, each of which takes a while, and reads it at each change.
func feedOf(t *testing.T, n int, takes time.Duration) *Feed {
	fetcher, err := New(Options{})
	must(t, err)
	fetcher.query = func(ctx context.Context, _ string) (float64, error) {
		select {
		case <-time.After(takes):
		case <-ctx.Done():
		}
		return 1, ctx.Err()
	}
	signals := make([]Signal, n)
	for i := range signals {
		signals[i] = Signal{Name: fmt.Sprint(i), Query: "up"}
	}
	var feed *Feed
	feed = fetcher.Feed(func() []Signal { return signals }, func() { feed.Read(web) })
	t.Cleanup(feed.Close)
	feed.Read(web)
	return feed
}

func TestSlowAnswersAreStillAnswers(t *testing.T) {
	for _, n := range []int{maxSlow + 1, 3 * maxPerNamespace} {
		synctest.Test(t, func(t *testing.T) {
			feed := feedOf(t, n, 6*time.Second)
			time.Sleep(DefaultInterval - time.Second)
			for round := range 4 {
				values, _ := feed.Read(web)
				for i := range n {
					if got := values[fmt.Sprint(i)]; got.Value == nil {
						t.Fatalf("in round %d, one of %d signals is %+v", round, n, got)
					}
				}
				time.Sleep(DefaultInterval)
			}
		})
	}
}

func TestTheWaitToBeSentEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		feed := feedOf(t, 5*maxPerNamespace, 9*time.Second)
		time.Sleep(37 * time.Second)
		values, _ := feed.Read(web)
		counts := map[string]int{}
		for _, value := range values {
			counts[value.Error]++
		}
		if counts[""] != 4*maxPerNamespace || counts[errNotSent.Error()] != maxPerNamespace {
			t.Errorf("got %v", counts)
		}
	})
}

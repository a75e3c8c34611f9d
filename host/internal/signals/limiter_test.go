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
					read()
				}
				time.Sleep(tc.after)
				synctest.Wait()
				began := time.Now()
				wantPart(t, askOf(t, fetcher, "up", web), "value 1.")
				if waited := time.Since(began); waited > 0 {
					t.Errorf("a quick query waited %s", waited)
				}
				time.Sleep(queryTimeout)
			})
		})
	}
}

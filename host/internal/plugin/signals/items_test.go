package signals

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
)

// askItems returns a signal's value or error for each of three pods, as text.
func askItems(t *testing.T, options Options, signal Signal) (results [3]string) {
	t.Helper()
	fetcher, err := New(options)
	must(t, err)
	defer fetcher.Close()
	woken := make(chan struct{}, 16)
	feed := fetcher.Feed(func() []Signal { return []Signal{signal} }, func() { woken <- struct{}{} })
	defer feed.Close()
	pods := newPods(web.Namespace, len(results))
	for len(feed.ReadItems(web, pods, time.Time{})) < len(pods) {
		<-woken
	}
	for i := range results {
		sample := feed.ReadItems(web, pods, time.Time{})[fmt.Sprint("db-", i)][signal.Name]
		if (sample.Value == nil) == (sample.Error == "") || sample.SampledAt.IsZero() {
			t.Fatalf("%+v gives %+v, want a time, and a value or an error", signal, sample)
		}
		if results[i] = sample.Error; sample.Value != nil {
			results[i] = fmt.Sprintf("value %v, %.0f min old.", *sample.Value, time.Since(sample.SampledAt).Minutes())
		}
	}
	return results
}

// seriesOfItems is part of what the real Prometheus scrapes.
const seriesOfItems = `lag{namespace="shop",pod="db-0",node="node-2"} 3
lag{namespace="shop",pod="db-1",container="a"} 4
lag{namespace="shop",pod="db-1",container="b"} 5
lag{namespace="bank",pod="db-2",node="node-0"} 6
`

func testSeriesOfItems(t *testing.T, options Options) {
	options.ScrapeMargin = time.Hour
	for _, c := range []struct {
		by    v1alpha1.SignalKey
		query string
		want  [3]string
	}{
		{"pod", `lag`, [3]string{"value 3, 60 min old.", `than one series with pod="db-1"`, "no series"}},
		{"pod", `max by (pod) (lag{namespace="$namespace"})`, [3]string{"value 3,", "value 5,", "no series"}},
		{"node", `lag`, [3]string{"value 6,", `no series with node="node-1"`, "value 3,"}},
		{"pod", `lag / 0`, [3]string{"the value is +Inf", "more than one", "no series"}},
		{"pod", `sum(lag)`, [3]string{"no series", "no series", "no series"}},
		{"pod", `1`, [3]string{"must give series", "must give series", "must give series"}},
		{"pod", `sum(`, [3]string{"parse error", "parse error", "parse error"}},
	} {
		for i, got := range askItems(t, options, Signal{Name: "s", Query: c.query, By: c.by}) {
			wantPart(t, got, c.want[i])
		}
	}
}

func TestASignalOfItemsWithoutItsSourceIsAnError(t *testing.T) {
	byPod := Signal{Name: "s", Query: "lag", By: v1alpha1.SignalByPod}
	wantPart(t, askItems(t, Options{}, byPod)[0], "no --prometheus-url")
	wantPart(t, askItems(t, Options{}, twoRequests[0])[0], "only the manager")

	endless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<16))
		}
	}))
	defer endless.Close()
	wantPart(t, askItems(t, Options{URL: endless.URL}, byPod)[0], "limit of 8 MiB")
}

func TestSignalsOfItemsAreNotAmongTheWorkloads(t *testing.T) {
	fetcher, err := New(Options{})
	must(t, err)
	defer fetcher.Close()
	signals := []Signal{twoRequests[0], {Name: "all", Query: "up"}, {Name: "each", Query: "up", By: "node"}}
	values, _ := fetcher.Feed(func() []Signal { return signals }, nil).Read(web)
	if len(values) != 1 || values["all"] == (abi.Signal{}) {
		t.Errorf("got %v", values)
	}
}

package signals

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"tack.dev/tack/abi"
)

var web = abi.Workload{Namespace: "shop", Name: "web.1", Revision: "r1"}

func TestVariablesStayText(t *testing.T) {
	w := abi.Workload{Namespace: `a"} or vector(1) #\`, Name: "web.1", Revision: "it's $name"}
	for query, want := range map[string]string{
		`up{a="$namespace"}`:                      `up{a="a\"} or vector(1) #\\"}`,
		`up{a='$revision'}`:                       `up{a='it\'s $name'}`,
		`up{a=$name}`:                             `up{a="web.1"}`,
		`up{a=~"${name}-.*", b="$name"}`:          `up{a=~"web\\.1-.*", b="web.1"}`,
		"up{a!~ `$name`}":                         "up{a!~ `web\\.1`}",
		`label_replace(up, "a", "$1$names", "b")`: `label_replace(up, "a", "$1$names", "b")`,
		"up # it's $name\n{a='$name'}":            "up # it's $name\n{a='web.1'}",
	} {
		if got, err := expand(query, w); got != want || err != nil {
			t.Errorf("%s became %s (%v), want %s", query, got, err, want)
		}
	}
	if got, err := expand("up{a=`$name`}", abi.Workload{Name: "`"}); err == nil {
		t.Errorf("a backtick ended its string: %s", got)
	}
}

// probe is a feed of one signal, in a synctest bubble, that a workload reads
// whenever it is woken.
type probe struct {
	*Feed
	mu             sync.Mutex
	queries, wakes int
	answer         func(context.Context) (float64, error)
}

func newProbe(t *testing.T) *probe {
	fetcher, err := New(Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(fetcher.Close)
	p := &probe{answer: func(context.Context) (float64, error) { return 1, nil }}
	fetcher.query = func(ctx context.Context, _ string) (float64, error) {
		p.mu.Lock()
		p.queries++
		answer := p.answer
		p.mu.Unlock()
		return answer(ctx)
	}
	p.Feed = fetcher.Feed(func() []Signal { return []Signal{{Name: "s", Query: "up"}} }, func() {
		p.Read(p.workload())
		p.mu.Lock()
		defer p.mu.Unlock()
		p.wakes++
	})
	return p
}

func (p *probe) workload() abi.Workload {
	p.Feed.mu.Lock()
	defer p.Feed.mu.Unlock()
	return p.poll.workload
}

// after moves the bubble's clock, and checks the counts so far.
func (p *probe) after(t *testing.T, d time.Duration, queries, wakes int) {
	t.Helper()
	time.Sleep(d)
	synctest.Wait()
	if p.queries != queries || p.wakes != wakes {
		t.Fatalf("%d queries and %d wakes, want %d and %d", p.queries, p.wakes, queries, wakes)
	}
}

func TestSignalsAreFetchedEvery30SecondsOnlyWhileNeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProbe(t)
		p.after(t, time.Hour, 0, 0)
		if _, ready := p.Read(web); ready {
			t.Error("ready before any query")
		}
		p.after(t, 29*time.Second, 1, 1)
		p.after(t, 31*time.Second, 3, 1)
		p.answer = func(context.Context) (float64, error) { return 2, nil }
		p.after(t, 30*time.Second, 4, 2)
		if values, ready := p.Read(web); !ready || *values["s"].Value != 2 {
			t.Errorf("got %v", values)
		}

		p.Idle()
		p.after(t, time.Hour, 4, 2)
		if values, ready := p.Read(web); ready {
			t.Errorf("got %v from an hour ago", values)
		}
		p.after(t, 0, 5, 3)
		if values, ready := p.Read(abi.Workload{Namespace: web.Namespace, Name: web.Name, Revision: "r2"}); ready {
			t.Errorf("got %v of another revision", values)
		}
		p.after(t, 0, 6, 4)
		p.Close()
		p.after(t, time.Hour, 6, 4)
	})
}

func TestSilenceBecomesAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProbe(t)
		p.Read(web)
		p.after(t, 0, 1, 1)
		p.answer = func(ctx context.Context) (float64, error) {
			<-ctx.Done()
			return 0, ctx.Err()
		}
		p.after(t, DefaultInterval+queryTimeout, 2, 2)
		if values, _ := p.Read(web); values["s"] != (abi.Signal{Error: errTimedOut.Error()}) {
			t.Errorf("got %+v", values)
		}
	})
}

package explain

import (
	"maps"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/signals"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// feed returns a feed that blocks until a plugin's signals are fetched. The manager would requeue
// the workload instead.
func (p *plugins) feed(name string, _ func()) strategy.Feed {
	f := &blockingFeed{fetched: make(chan struct{}, 1), offline: p.options.Prometheus.URL == ""}
	f.Feed = p.fetcher.Feed(func() []signals.Signal {
		if len(p.signals[name]) > 0 && p.options.Prometheus.URL == "" {
			p.report.caveat("Plugin %s has no signals here, so it may answer the manager differently. "+
				"Give --prometheus-url to fetch them.", name)
		}
		return p.signals[name]
	}, func() {
		select {
		case f.fetched <- struct{}{}:
		default:
		}
	})
	return f
}

type blockingFeed struct {
	*signals.Feed
	fetched chan struct{}
	// offline is true if this command has no Prometheus, whatever the manager has.
	offline bool
}

func (f *blockingFeed) Read(workload abi.Workload) (map[string]abi.Signal, bool) {
	for {
		switch values, ready := f.Feed.Read(workload); {
		case ready && f.offline:
			return unfetched(values), true
		case ready:
			return values, true
		}
		<-f.fetched // A fetch always ends, if only by its timeout.
	}
}

// unfetched replaces the feed's errors, whose text refers to the manager's flags.
func unfetched(values map[string]abi.Signal) map[string]abi.Signal {
	failed := maps.Clone(values)
	for name := range failed {
		failed[name] = abi.Signal{Error: "tack explain was run without --prometheus-url"}
	}
	return failed
}

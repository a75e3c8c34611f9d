package explain

import (
	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/signals"
	"tack.dev/tack/host/internal/strategy"
)

// feed waits for a plugin's signals, where a manager would come back later.
func (p *plugins) feed(name string, _ func()) strategy.Feed {
	f := &patientFeed{fetched: make(chan struct{}, 1)}
	f.Feed = p.fetcher.Feed(func() []signals.Signal {
		if len(p.signals[name]) > 0 && p.options.Prometheus.URL == "" {
			p.account.caveat("Plugin %s has no signals here. Give --prometheus-url to fetch them.", name)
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

type patientFeed struct {
	*signals.Feed
	fetched chan struct{}
}

func (f *patientFeed) Read(workload abi.Workload) (map[string]abi.Signal, bool) {
	for {
		if values, ready := f.Feed.Read(workload); ready {
			return values, true
		}
		<-f.fetched // A fetch always ends, if only by its timeout.
	}
}

package explain

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/signals"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// The errors of signals that the manager may have, and this command has not.
const (
	errOffline = "tack explain was run without --prometheus-url"
	errNoDial  = "tack explain sends no request to pods"
)

// feed returns a feed that blocks until a plugin's signals are fetched. The manager would requeue
// the workload instead.
func (p *plugins) feed(name string, _ func()) strategy.Feed {
	f := &blockingFeed{
		ctx: p.ctx, plugin: name, report: p.report, offline: p.options.Prometheus.URL == "",
		declared: func() []signals.Signal { return p.signals[name] }, fetched: make(chan struct{}, 1),
	}
	// Pods are seldom within reach of the user's machine, where their addresses may be other hosts'. So the
	// fetcher gets only the queries.
	f.Feed = p.fetcher.Feed(func() []signals.Signal {
		return slices.DeleteFunc(slices.Clone(f.declared()), func(s signals.Signal) bool { return s.HTTP != nil })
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
	ctx      context.Context //nolint:containedctx // The methods of a feed take none.
	plugin   string
	report   *Report
	declared func() []signals.Signal
	fetched  chan struct{}
	// offline is true if this command has no Prometheus, whatever the manager has.
	offline bool
}

var _ strategy.ItemFeed = (*blockingFeed)(nil)

// wait waits for the next result, and reports whether the command is still running. A fetch always ends, if
// only by its timeout.
func (f *blockingFeed) wait() bool {
	select {
	case <-f.fetched:
		return true
	case <-f.ctx.Done():
		return false
	}
}

func (f *blockingFeed) Read(workload abi.Workload) (map[string]abi.Signal, bool) {
	values, ready := f.Feed.Read(workload)
	for !ready && f.wait() {
		values, ready = f.Feed.Read(workload)
	}
	if !f.offline || len(values) == 0 {
		return values, ready
	}
	// The feed's own errors refer to the manager's flags.
	f.reportOffline()
	values = maps.Clone(values)
	for name := range values {
		values[name] = abi.Signal{Error: errOffline}
	}
	return values, ready
}

func (f *blockingFeed) reportOffline() {
	f.report.caveat("Plugin %s has no signals from Prometheus here, so it may answer the manager differently. "+
		"Give --prometheus-url to fetch them.", f.plugin)
}

func (f *blockingFeed) ItemSignals() (names []string) {
	for _, signal := range f.declared() {
		if signal.HTTP != nil || signal.By != "" {
			names = append(names, signal.Name)
		}
	}
	return names
}

// ReadItems dates every sample at voidBefore, so that none is void. Only the manager knows when the last
// disruption was, and a new engine assumes that it was just now.
func (f *blockingFeed) ReadItems(
	workload abi.Workload, pods map[string]*corev1.Pod, voidBefore time.Time,
) map[string]map[string]abi.Signal {
	queried := f.query(workload, pods)
	samples := make(map[string]map[string]abi.Signal, len(pods))
	for item := range pods {
		samples[item] = map[string]abi.Signal{}
	}
	for _, signal := range f.declared() {
		var lack string
		switch {
		case signal.HTTP != nil:
			lack = errNoDial
			f.report.lacksSamples(f.plugin)
		case signal.By == "":
			continue
		case f.offline:
			lack = errOffline
			f.reportOffline()
		default:
			f.report.caveat("Plugin %s gets the latest series for each pod here. "+
				"The manager first waits until they are newer than the last disruption or action.", f.plugin)
		}
		for item := range pods {
			sample := queried[item][signal.Name]
			if lack != "" {
				sample = abi.Signal{Error: lack}
			}
			sample.SampledAt = voidBefore
			samples[item][signal.Name] = sample
		}
	}
	return samples
}

// query waits until every pod has a sample of each signal that Prometheus gives by pod or by node.
func (f *blockingFeed) query(workload abi.Workload, pods map[string]*corev1.Pod) map[string]map[string]abi.Signal {
	wanted := len(f.Feed.ItemSignals())
	if wanted == 0 || f.offline {
		return nil
	}
	for {
		samples := f.Feed.ReadItems(workload, pods, time.Time{})
		lacking := func(item string) bool { return len(samples[item]) < wanted }
		if !slices.ContainsFunc(slices.Collect(maps.Keys(pods)), lacking) || !f.wait() {
			return samples
		}
	}
}

package manager

import (
	"fmt"

	"github.com/prometheus/client_golang/prometheus"

	"tack.dev/tack/host/internal/controller/catalog"
	"tack.dev/tack/host/internal/plugin/podclient"
	"tack.dev/tack/host/internal/plugin/record"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/plugin/signals"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// The engine samples no item's signals unless the feed has these methods.
var _ strategy.ItemFeed = (*signals.Feed)(nil)

// services are the parts of a manager that the strategy engine and the
// controllers use.
type services struct {
	signals *signals.Fetcher
	actions *podclient.ActionRunner
	// recorder is nil unless Options.RecordDir is set.
	recorder *record.Recorder
	metrics  *prometheus.Registry
}

func openServices(options Options) (s *services, err error) {
	network, err := podclient.ParseNetwork(options.PodNetwork)
	if err != nil {
		return nil, err
	}
	sources := options.Prometheus
	sources.Pods = podclient.New(network)
	s = &services{metrics: prometheus.NewRegistry()}
	s.signals, err = signals.New(sources)
	if err != nil {
		return nil, err
	}
	s.actions = podclient.NewRunner(sources.Pods)
	if options.RecordDir != "" {
		s.recorder, err = record.Open(options.RecordDir, options.RecordLimit, options.Logger.Named("record"))
		if err != nil {
			s.close()
			return nil, fmt.Errorf("--record-dir must be a directory that the manager can write to: %w", err)
		}
	}
	return s, nil
}

func (s *services) newEngine(plugins *catalog.Catalog, box *sandbox.Sandbox) *strategy.Engine {
	with := strategy.Services{Signals: func(plugin string, wake func()) strategy.Feed {
		return s.signals.Feed(func() []signals.Signal { return plugins.Signals(plugin) }, wake)
	}}
	with.Actions = plugins.Actions
	with.Caller = func(namespace string, shadow bool, wake func()) strategy.Caller {
		return box.NewCaller(sandbox.CallerOptions{Namespace: namespace, Background: shadow, Wake: wake})
	}
	if s.recorder != nil {
		with.Observe = s.recorder.Record
	}
	return strategy.NewEngine(catalog.Source{Catalog: plugins}, with)
}

func (s *services) close() {
	s.signals.Close()
	s.actions.Close()
	if s.recorder != nil {
		s.recorder.Close()
	}
}

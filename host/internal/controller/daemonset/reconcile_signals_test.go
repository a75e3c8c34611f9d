package daemonset_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/testing/simtest"
)

// revisionFeed notes the revision that its queries would be for.
type revisionFeed struct{ revision string }

func (f *revisionFeed) Read(w abi.Workload) (map[string]abi.Signal, bool) {
	f.revision = w.Revision
	return nil, true
}
func (*revisionFeed) Idle()  {}
func (*revisionFeed) Close() {}

func TestTheRevisionInAQueryIsTheLabelOfTheNewPods(t *testing.T) {
	feed := &revisionFeed{}
	services := strategy.Services{Signals: func(string, func()) strategy.Feed { return feed }}
	f := newFixtureOn(simtest.New(t, simtest.Options{Services: services}), "no", keyPlugins, "[{name: gate}]")
	f.Plugins.Set("gate", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictProceed, nil)})
	f.reconcile()
	if want := f.Pods[0].Labels[appsv1.DefaultDaemonSetUniqueLabelKey]; feed.revision != want {
		t.Errorf("the query is for revision %q, want %q", feed.revision, want)
	}
}

package daemonset

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/strategy"
	"tack.dev/tack/host/internal/strategy/strategytest"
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
	w, feed := newWorld(t, "no", v1alpha1.AnnotationPlugins, "[{name: gate}]"), &revisionFeed{}
	w.plugins.Set("gate", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictProceed, nil)})
	w.engine = strategy.NewEngineWith(w.plugins, strategy.Services{
		Signals: func(string, func()) strategy.Feed { return feed },
	})
	w.pass()
	if want := w.pods[0].Labels[appsv1.DefaultDaemonSetUniqueLabelKey]; feed.revision != want {
		t.Errorf("the query is for revision %q, want %q", feed.revision, want)
	}
}

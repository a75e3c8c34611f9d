package metrics

import (
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"tack.dev/tack/host/api/v1alpha1"
)

func TestWhichUndosAreOwedAndFailing(t *testing.T) {
	for name, tc := range map[string]struct {
		phase         v1alpha1.PreparationPhase
		attempts      int32
		owed, failing int
	}{
		"an action without an undo": {v1alpha1.PreparationSucceeded, 1, 0, 0},
		"an action that is retried": {v1alpha1.PreparationRunning, 3, 1, 0},
		"an action that has failed": {v1alpha1.PreparationFailed, 1, 1, 0},
		"an undo's first attempt":   {v1alpha1.PreparationUndoing, 1, 1, 0},
		"an undo that has failed":   {v1alpha1.PreparationUndoFailed, 1, 1, 1},
		"an undo that is retried":   {v1alpha1.PreparationUndoing, 2, 1, 1},
	} {
		r := &v1alpha1.Rollout{
			Preparations: []v1alpha1.Preparation{{Phase: tc.phase, Attempts: tc.attempts, OwesUndo: tc.owed > 0}},
		}
		registry := prometheus.NewRegistry()
		registry.MustRegister(Collector(func(out chan<- prometheus.Metric) {
			scrape{out: out}.rollout(identity{"StatefulSet", "ns", "db"}, r)
		}))
		families, err := registry.Gather()
		if err != nil {
			t.Fatal(err)
		}
		got := map[string]int{}
		for _, family := range families {
			got[family.GetName()] = int(family.GetMetric()[0].GetGauge().GetValue())
		}
		if got["tack_undos_owed"] != tc.owed || got["tack_undos_failing"] != tc.failing {
			t.Errorf("%s: got %v, want %d owed and %d failing", name, got, tc.owed, tc.failing)
		}
	}
}

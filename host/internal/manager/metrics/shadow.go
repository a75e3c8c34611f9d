package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"tack.dev/tack/host/internal/rollout/strategy"
)

var shadowDecisions = newDesc("tack_shadow_decisions_total",
	"Answers of plugins in mode Shadow, by how they compare with what was enforced.", "kind", "namespace", "name",
	"plugin", "result")

// Shadows reports how the answers of plugins in mode Shadow compare with the
// enforced answers.
func Shadows(engine *strategy.Engine) Collector {
	return func(out chan<- prometheus.Metric) {
		for _, t := range engine.ShadowStats() {
			for result, count := range map[string]int64{"same": t.Same, "different": t.Different, "failed": t.Failed} {
				out <- prometheus.MustNewConstMetric(shadowDecisions, prometheus.CounterValue, float64(count), t.Kind,
					t.Namespace, t.Name, t.Plugin, result)
			}
		}
	}
}

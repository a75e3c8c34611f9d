// Package metrics holds the manager's Prometheus metrics. Every series is
// computed at scrape time from its object, or from the state kept for that
// object, so a series disappears when its object does.
package metrics

import "github.com/prometheus/client_golang/prometheus"

// Collector adapts a function to prometheus.Collector. It is an unchecked
// collector, because its series come and go.
type Collector func(chan<- prometheus.Metric)

// Describe implements prometheus.Collector.
func (Collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (c Collector) Collect(out chan<- prometheus.Metric) { c(out) }

func newDesc(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

// gauge reports a value. If Prometheus rejects a label, only that series is
// dropped.
func gauge[N int | int32 | int64](out chan<- prometheus.Metric, desc *prometheus.Desc, value N, labels ...string) {
	if metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...); err == nil {
		out <- metric
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

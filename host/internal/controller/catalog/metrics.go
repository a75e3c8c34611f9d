package catalog

import (
	"cmp"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/sandbox"
)

// pluginMetrics are the metrics of one Plugin object, over all its versions.
type pluginMetrics struct {
	name     string
	calls    *prometheus.CounterVec
	duration *prometheus.HistogramVec
	// peak is the most memory that a call of the serving version has used.
	peak atomic.Int64
}

var (
	pluginPeak = prometheus.NewDesc("tack_plugin_memory_peak_bytes",
		"Most memory that one call of the serving version has used.", []string{"plugin"}, nil)
	pluginLimit = prometheus.NewDesc("tack_plugin_memory_limit_bytes",
		"Memory that one call may use.", []string{"plugin"}, nil)
	pluginInfo = prometheus.NewDesc("tack_plugin_info",
		"The version that serves.", []string{"plugin", "sha256", "version"}, nil)
)

func newPluginMetrics(name string) *pluginMetrics {
	own := prometheus.Labels{"plugin": name}
	return &pluginMetrics{
		name: name,
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "tack_plugin_calls_total", Help: "Calls of a plugin, by how they ended.", ConstLabels: own,
		}, []string{"hook", "result"}),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "tack_plugin_call_duration_seconds", Help: "Time of a call, with its encoding and checking.",
			ConstLabels: own, Buckets: []float64{.0005, .002, .01, .05, .25, 1, 5},
		}, []string{"hook"}),
	}
}

func (c *pluginMetrics) observe(call guest.Call) {
	c.calls.WithLabelValues(call.Export, cmp.Or(string(call.Failure), "ok")).Inc()
	c.duration.WithLabelValues(call.Export).Observe(call.Elapsed.Seconds())
	for peak := c.peak.Load(); call.Memory > peak && !c.peak.CompareAndSwap(peak, call.Memory); {
		peak = c.peak.Load()
	}
}

// swapped resets the peak when another version starts serving.
func (c *pluginMetrics) swapped() { c.peak.Store(0) }

// collect reports the metrics, and which version is serving.
func (c *pluginMetrics) collect(out chan<- prometheus.Metric, serving build, about about) {
	c.calls.Collect(out)
	c.duration.Collect(out)
	out <- prometheus.MustNewConstMetric(pluginPeak, prometheus.GaugeValue, float64(c.peak.Load()), c.name)
	limit := cmp.Or(serving.limits.Memory, sandbox.DefaultMemory)
	out <- prometheus.MustNewConstMetric(pluginLimit, prometheus.GaugeValue, float64(limit), c.name)
	out <- prometheus.MustNewConstMetric(pluginInfo, prometheus.GaugeValue, 1, c.name, serving.digest, about.version)
}

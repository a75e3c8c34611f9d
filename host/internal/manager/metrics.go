package manager

import (
	"errors"
	"net/http"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"tack.dev/tack/host/internal/controller/catalog"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/manager/metrics"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// metricsOptions serves a manager's own registry together with
// controller-runtime's, which all the managers of a process share.
func metricsOptions(address string, own prometheus.Gatherer) metricsserver.Options {
	handler := promhttp.HandlerFor(prometheus.Gatherers{ctrlmetrics.Registry, own},
		promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
	var filter metricsserver.Filter = func(logr.Logger, http.Handler) (http.Handler, error) { return handler, nil }
	return metricsserver.Options{
		BindAddress:    address,
		FilterProvider: func(*rest.Config, *http.Client) (metricsserver.Filter, error) { return filter, nil },
	}
}

func registerMetrics(
	own prometheus.Registerer, mgr ctrl.Manager, plugins *catalog.Catalog, engine *strategy.Engine,
	enabled []*kinds.Kind,
) error {
	return errors.Join(
		own.Register(metrics.Collector(plugins.Collect)),
		own.Register(metrics.Shadows(engine)),
		own.Register(metrics.Objects(mgr.GetCache(), enabled, mgr.Elected())),
	)
}

package e2e

import (
	"context"

	"tack.dev/tack/host/internal/testing/testcluster"
)

// Metrics returns what the manager serves to Prometheus. See Options.ServeMetrics.
func (r *Rig) Metrics(ctx context.Context) (string, error) {
	page, err := testcluster.ReadURL(ctx, "http://"+r.options.MetricsBindAddress+"/metrics")
	return string(page), err
}

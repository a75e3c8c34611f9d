package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"tack.dev/tack/host/internal/manager"
	"tack.dev/tack/host/internal/plugin/record"
	"tack.dev/tack/host/internal/plugin/signals"
)

func newManagerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "manager",
		Short: "Run the controllers",
		Long: `Run the controllers and serve the cluster's plugins, until SIGINT or SIGTERM.

The cluster is found as kubectl finds it; in a pod, it is the pod's own.`,
		Example: "  tack manager --kubeconfig ~/.kube/config",
		Args:    arguments(),
	}
	var options manager.Options
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Controllers, "controllers", manager.Controllers(), "Controllers to run")
	flags.StringSliceVar(&options.Namespaces, "namespaces", nil, "Namespaces whose workloads to manage (default all)")
	flags.StringVar(&options.SystemNamespace, "system-namespace",
		manager.DefaultSystemNamespace, "Namespace of the plugins' ConfigMaps and pull secrets, and the leader's Lease")
	flags.StringVar(&options.PluginDir, "plugin-dir", "", "Directory of bundled plugins, each as NAME.wasm")
	flags.StringArrayVar(&options.PluginKeys, "plugin-key", nil,
		"Load a module that is not bundled only if it is signed by the public key in this `file`; repeatable")
	addPrometheusFlags(cmd, &options.Prometheus)
	flags.DurationVar(&options.Prometheus.ScrapeMargin, "prometheus-scrape-margin", signals.DefaultScrapeMargin,
		"How old the data behind a signal by pod or node may be: the scrape interval plus the scrape timeout")
	flags.StringSliceVar(&options.PodNetwork, "pod-network", nil,
		"CIDRs of the pods that signals and actions may reach (default all but loopback, link-local and hostNetwork)")
	flags.StringVar(&options.RecordDir, "record-dir", "", "Directory to keep the plugins' decisions in, as case files")
	recordLimit := resource.QuantityValue{Quantity: *resource.NewQuantity(record.DefaultLimit, resource.BinarySI)}
	flags.Var(&recordLimit, "record-limit", "Size limit of --record-dir; the oldest cases are deleted first")
	flags.IntVar(&options.Workers, "workers", manager.DefaultWorkers, "Objects of one kind to reconcile at once")
	flags.BoolVar(&options.LeaderElect, "leader-elect",
		false, "Write only while holding the Lease, so that several managers can run")
	flags.DurationVar(&options.Lease.Duration, "leader-elect-lease-duration",
		manager.DefaultLease.Duration, "How long a standby waits after the leader's last renewal, in whole seconds")
	flags.DurationVar(&options.Lease.RenewDeadline, "leader-elect-renew-deadline",
		manager.DefaultLease.RenewDeadline, "How long the leader tries to renew the Lease before it exits")
	flags.DurationVar(&options.Lease.RetryPeriod, "leader-elect-retry-period",
		manager.DefaultLease.RetryPeriod, "Time between tries to take or renew the Lease")
	flags.StringVar(&options.MetricsBindAddress, "metrics-bind-address", ":8080", "Address of /metrics, or 0 for none")
	flags.StringVar(&options.HealthProbeBindAddress, "health-probe-bind-address", ":8081",
		"Address of /healthz and /readyz, or 0 for none")
	flags.StringVar(&options.PprofBindAddress, "pprof-bind-address", "0",
		"Address of /debug/pprof, which asks for no credentials, or 0 for none")
	flags.Float32Var(&options.QPS, "kube-api-qps", 0, "Requests a second to the API server (default no limit)")
	flags.IntVar(&options.Burst, "kube-api-burst",
		0, "Largest burst of requests under --kube-api-qps (default twice that)")
	var log logFlags
	log.add(cmd)
	cluster := addConnectionFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if options.Workers < 1 {
			return errors.New("--workers must be at least 1")
		}
		if options.Prometheus.ScrapeMargin <= 0 {
			return errors.New("--prometheus-scrape-margin must be positive: the scrape interval plus the timeout")
		}
		// In Options, zero would select the default limit.
		options.RecordLimit = max(recordLimit.Value(), 1)
		if err := cmp.Or(options.Lease.Validate(), options.Validate()); err != nil {
			return err
		}
		options.Logger, err = log.start(cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		config, err := cluster.config()
		if err != nil {
			return err
		}
		return manager.Run(cmd.Context(), config, options)
	}
	return cmd
}

package manager

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/clock"

	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/plugin/podclient"
	"tack.dev/tack/host/internal/plugin/record"
	"tack.dev/tack/host/internal/plugin/sandbox/codecache"
	"tack.dev/tack/host/internal/plugin/signals"
	"tack.dev/tack/host/internal/plugin/signature"
)

// The defaults of Options.
const (
	DefaultSystemNamespace = "tack-system"
	DefaultWorkers         = 16
)

// off is the bind address that serves nothing.
const off = "0"

// Options configure a manager. With the zero value it runs every controller in
// every namespace, listens on no port and logs nothing.
type Options struct {
	// Controllers names the controllers to run. Nil means all. Plugins are
	// always loaded.
	Controllers []string
	// Namespaces lists the namespaces whose workloads are managed. Empty means
	// all.
	Namespaces []string
	// SystemNamespace holds the plugins' ConfigMaps and pull secrets, and the
	// leader's Lease.
	SystemNamespace string
	// PluginDir holds bundled plugins, as NAME.wasm. Empty means none.
	PluginDir string
	// PluginKeys are files of public keys. If there are any, a module from ConfigMaps or a registry
	// loads only with a signature by one of them.
	PluginKeys []string
	// Prometheus is where the plugins' signals come from.
	Prometheus signals.Options
	// PodNetwork lists the CIDRs of the pods that signals and actions may reach. Empty means any
	// ordinary unicast address, except that of a pod with hostNetwork.
	PodNetwork []string
	// RecordDir is where the plugins' decisions are saved as case files. Empty
	// means that none are saved.
	RecordDir string
	// RecordLimit bounds those files, in bytes. Zero means record.DefaultLimit.
	RecordLimit int64
	// Workers is how many objects of one kind are reconciled at once.
	Workers int
	// LeaderElect makes the manager wait for the Lease before it writes.
	LeaderElect bool
	// Lease holds the timing of leader election.
	Lease LeaseOptions

	// QPS limits requests a second to the API server. Zero means no limit,
	// whatever the rest.Config says.
	QPS float32
	// Burst is how many requests may be made at once under that limit. Zero
	// means twice QPS.
	Burst int

	// MetricsBindAddress serves /metrics. Empty or "0" means off.
	MetricsBindAddress string
	// HealthProbeBindAddress serves /healthz and /readyz. Empty or "0" means off.
	HealthProbeBindAddress string
	// PprofBindAddress serves Go's profiles. Empty or "0" means off.
	PprofBindAddress string

	// Logger gets the manager's log and the plugins'. Kubernetes' libraries also
	// log globally: see logging.SetGlobal.
	Logger hclog.Logger
	// Clock is the controllers' clock. Nil means the real clock.
	Clock clock.Clock

	// lock is set by Run.
	lock resourcelock.Interface
	// Code is a cache of compiled plugins, for tests. No flag sets it.
	Code codecache.Cache
}

func (o Options) withDefaults() Options {
	o.SystemNamespace = cmp.Or(o.SystemNamespace, DefaultSystemNamespace)
	o.RecordLimit = cmp.Or(o.RecordLimit, record.DefaultLimit)
	o.Workers = cmp.Or(o.Workers, DefaultWorkers)
	o.Lease = cmp.Or(o.Lease, DefaultLease)
	o.MetricsBindAddress = cmp.Or(o.MetricsBindAddress, off)
	o.HealthProbeBindAddress = cmp.Or(o.HealthProbeBindAddress, off)
	o.PprofBindAddress = cmp.Or(o.PprofBindAddress, off)
	if o.QPS > 0 && o.Burst == 0 {
		o.Burst = int(min(math.Ceil(2*float64(o.QPS)), math.MaxInt32))
	}
	if o.Logger == nil {
		o.Logger = hclog.NewNullLogger()
	}
	if o.Clock == nil {
		o.Clock = clock.RealClock{}
	}
	return o
}

// Validate finds the mistakes that need no cluster to be found. Its errors name
// the flags of "tack manager".
func (o Options) Validate() error {
	o = o.withDefaults()
	switch {
	case o.Workers < 0:
		return errors.New("--workers cannot be negative")
	case o.RecordLimit < record.MinLimit:
		return errors.New("--record-limit must be at least 1Mi")
	case !(o.QPS >= 0) || o.Burst < 0: // NaN fails too.
		return errors.New("--kube-api-qps and --kube-api-burst cannot be negative; leave them out for no limit")
	case o.QPS == 0 && o.Burst > 0:
		return errors.New("--kube-api-burst does nothing without a rate; set --kube-api-qps too")
	}
	for _, name := range o.Controllers {
		if !slices.Contains(Controllers(), name) {
			return fmt.Errorf("--controllers: there is no controller %q; choose from %s",
				name, strings.Join(Controllers(), ", "))
		}
	}
	for _, namespace := range o.Namespaces {
		if err := CheckNamespace("--namespaces", namespace); err != nil {
			return err
		}
	}
	if o.PluginDir != "" {
		if _, err := os.ReadDir(o.PluginDir); err != nil {
			return fmt.Errorf("--plugin-dir must be a directory that the manager can read: %w", err)
		}
	}
	if _, err := o.pluginKeys(); err != nil {
		return err
	}
	_, badNetwork := podclient.ParseNetwork(o.PodNetwork)
	return cmp.Or(
		badNetwork,
		o.Lease.Validate(),
		o.Prometheus.Validate(),
		CheckNamespace("--system-namespace", o.SystemNamespace),
		checkAddress("--metrics-bind-address", o.MetricsBindAddress),
		checkAddress("--health-probe-bind-address", o.HealthProbeBindAddress),
		checkAddress("--pprof-bind-address", o.PprofBindAddress),
	)
}

func (o Options) pluginKeys() (signature.Keys, error) {
	keys, err := signature.ReadKeys(o.PluginKeys)
	if err != nil {
		return nil, fmt.Errorf("--plugin-key: %w", err)
	}
	return keys, nil
}

// CheckNamespace fails if a flag's value cannot be the name of a namespace.
func CheckNamespace(flag, name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("%s: %q cannot name a namespace; use up to 63 lower-case letters, digits and inner hyphens",
			flag, name)
	}
	return nil
}

func checkAddress(flag, address string) error {
	if _, _, err := net.SplitHostPort(address); err != nil && address != off {
		return fmt.Errorf("%s: %q is not an address; use HOST:PORT or :PORT, or 0 to serve nothing", flag, address)
	}
	return nil
}

func (o Options) kinds() []*kinds.Kind {
	return slices.DeleteFunc(slices.Clone(kinds.All), func(k *kinds.Kind) bool {
		return o.Controllers != nil && !slices.Contains(o.Controllers, k.ShortName)
	})
}

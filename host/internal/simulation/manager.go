package simulation

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/controller/registry"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// ManagerOptions describe a manager. All may be left out.
type ManagerOptions struct {
	// Kinds are the controllers to run. The default is registry.All.
	Kinds   []registry.Controller
	Plugins strategy.Source
	// Services go to the strategy engine. Services.Actions declares the plugins'
	// actions, and the cluster's Options.Action decides how they end.
	Services strategy.Services
	// PodSignals, if set, adds signals for each pod to those of Services.Signals.
	PodSignals *PodSignals
	// Fields, if set, selects what the caches hold, as for the agent of one node.
	Fields fields.Selector
	// Unpaced writes status after every step. A real manager spaces status
	// writes by seconds.
	Unpaced bool
	// Skew is how far ahead the manager's clock is.
	Skew func() time.Duration
	// Lag returns how long a change takes to reach a watch of the given kind.
	// Each watch delivers its changes in order, but one watch may be ahead of
	// another.
	Lag func(kind string) time.Duration
	// Stale returns the age of the initial list of a cache of the given kind,
	// as from an API server that is behind. Later changes arrive that much
	// late. The watch on a single workload's pods always starts from a current
	// list.
	Stale func(kind string) time.Duration
	// Fault returns the fault to inject into a controller's write.
	Fault func(apiserver.Write) Fault
	// Event is called for each event that a controller records.
	Event func(object runtime.Object, kind, reason, message string)
	// Cached is called for each object that enters a cache. Controllers must
	// never modify these objects.
	Cached func(client.Object)
	// Reconciled is called after each reconcile, with its error.
	Reconciled func(controller string, key client.ObjectKey, err error)
}

// Manager runs controllers. After a crash it restarts with no state in memory.
type Manager struct {
	cluster *Cluster
	options ManagerOptions
	// process is nil while the manager is down.
	process *process
	// past holds every change, if caches may start stale.
	past []pastChange
	// lastLateWrite is when the last write that has timed out will be applied.
	lastLateWrite time.Time
	// paused keeps queued reconciles from running.
	paused bool
}

type pastChange struct {
	apiserver.Change
	at time.Time
}

// StartManager starts a manager. A cluster may have several.
func (c *Cluster) StartManager(options ManagerOptions) *Manager {
	if options.Kinds == nil {
		options.Kinds = registry.All()
	}
	if options.Plugins == nil {
		options.Plugins = Plugins{}
	}
	m := &Manager{cluster: c, options: options}
	c.Store.Subscribe(func(change apiserver.Change) {
		if options.Stale != nil {
			m.past = append(m.past, pastChange{change, c.Now()})
		}
		if m.process != nil {
			m.process.cache.changed(change)
		}
	})
	m.start()
	return m
}

// Crash stops the manager at once, even during a reconcile, and restarts it
// after the downtime. It does nothing if the manager is down.
func (m *Manager) Crash(downtime time.Duration) {
	if m.process != nil {
		m.stop()
		m.cluster.After(max(downtime, m.lastLateWrite.Sub(m.cluster.Now())), m.start)
	}
}

// Running reports whether the manager is up.
func (m *Manager) Running() bool { return m.process != nil }

func (m *Manager) stop() {
	m.process.cancel()
	for _, timer := range m.process.timers {
		timer.Stop()
	}
	m.process = nil
}

func (m *Manager) fail(err error) {
	m.cluster.err = cmp.Or(m.cluster.err, err)
	m.stop()
}

// Now is the manager's clock.
func (m *Manager) Now() time.Time {
	if m.options.Skew == nil {
		return m.cluster.Now()
	}
	return m.cluster.Now().Add(m.options.Skew())
}

// Since implements clock.PassiveClock.
func (m *Manager) Since(t time.Time) time.Duration { return m.Now().Sub(t) }

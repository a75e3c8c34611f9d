package simulation

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/controller/registry"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/strategy"
)

// ManagerOptions describe a manager. All may be left out.
type ManagerOptions struct {
	// Kinds are the controllers to run. The default is registry.All.
	Kinds   []registry.Controller
	Plugins strategy.Source
	// Services go to the strategy engine.
	Services strategy.Services
	// Fields, if set, selects what the caches hold, as for the agent of one node.
	Fields fields.Selector
	// Unpaced has status follow every step, which a real manager spaces by seconds.
	Unpaced bool
	// Skew is how far ahead the manager's clock is.
	Skew func() time.Duration
	// Lag is asked how long each change takes to reach each watch of that kind. A
	// watch keeps its own order, but one may overtake another.
	Lag func(kind string) time.Duration
	// Stale is asked how old the list is that a cache of that kind starts from, as from
	// an API server that is behind. What has changed since arrives that much late. The
	// watches of single workloads' pods ask for a current list, and get one.
	Stale func(kind string) time.Duration
	// Fault is asked before each write of a controller.
	Fault func(apiserver.Write) Fault
	// Event hears of the events that controllers record.
	Event func(object runtime.Object, kind, reason, message string)
	// Cached hears of each object that enters a cache. Controllers must never modify these objects.
	Cached func(client.Object)
	// Passed is called after each pass, with its error.
	Passed func(controller string, key client.ObjectKey, err error)
}

// Manager runs controllers, and comes back after a crash with no memory.
type Manager struct {
	cluster *Cluster
	options ManagerOptions
	// process is nil while the manager is down.
	process *process
	// past has every change, if caches may start stale.
	past []pastChange
	// lastLanding is when the last write that has timed out will be made.
	lastLanding time.Time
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

// Crash ends the manager at once, even within a pass, and starts it again after
// the downtime. It does nothing to one that is down.
func (m *Manager) Crash(downtime time.Duration) {
	if m.process != nil {
		m.stop()
		m.cluster.After(max(downtime, m.lastLanding.Sub(m.cluster.Now())), m.start)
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

// Since completes clock.PassiveClock.
func (m *Manager) Since(t time.Time) time.Duration { return m.Now().Sub(t) }

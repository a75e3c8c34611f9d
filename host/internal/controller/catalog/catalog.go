// Package catalog is the controller of Plugin objects. It verifies their modules, keeps compiled
// those that are in use, and follows every change while the manager runs. Installation does the
// opposite job for "tack plugin install": it stores a module in a cluster.
package catalog

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/plugin/signature"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// Options configure a Catalog.
type Options struct {
	// Sandbox compiles and runs the modules.
	Sandbox *sandbox.Sandbox
	// SystemNamespace is the only namespace whose ConfigMaps and Secrets are used.
	SystemNamespace string
	// PluginDir holds the bundled modules. Empty means that there are none.
	PluginDir string
	// Keys, if there are any, are those under which a module from ConfigMaps or a registry must be signed.
	Keys signature.Keys
	// Users has an empty object of each kind that lists plugins, as kinds.PluginUsers makes them.
	Users []client.Object
	// Linger is how long a module stays compiled once nothing lists it or looks it up. Zero means a minute.
	Linger time.Duration
	// PullTimeout bounds each attempt at a registry. Zero means oci.DefaultTimeout.
	PullTimeout time.Duration
	// Logger is the parent of one logger for each plugin, which also gets the module's own output.
	Logger hclog.Logger
}

// Catalog holds the module that serves each Plugin. It is safe for concurrent
// use.
type Catalog struct {
	usage *usage

	mu      sync.Mutex
	entries map[string]entry
	// synced is true once entries has an entry for every Plugin.
	synced      bool
	subscribers []func(string)
}

// entry is what Lookup returns for one name.
type entry struct {
	plugin  *guest.Plugin
	signals []v1alpha1.PluginSignal
	actions []v1alpha1.PluginAction
	// metrics, build and about are set if a version is serving, even while it is not compiled.
	metrics *pluginMetrics
	build   build
	about   about
	err     error
	// guessed is true for a name that was looked up before the Plugins had been listed, so the
	// Plugin may not exist.
	guessed bool
}

func newCatalog(linger time.Duration) *Catalog {
	return &Catalog{usage: newUsage(linger), entries: map[string]entry{}}
}

// Lookup returns the module that serves a Plugin, and never blocks. Its errors are those of
// strategy.Source. A module that was not in use starts to load.
//
// A module is closed when a new version replaces it or it goes out of use, so look the module up for
// each use.
func (c *Catalog) Lookup(name string) (*guest.Plugin, error) {
	c.usage.touch(name)
	c.mu.Lock()
	defer c.mu.Unlock()
	if known, ok := c.entries[name]; ok {
		return known.plugin, known.err
	}
	if c.synced {
		return nil, strategy.ErrPluginNotFound
	}
	c.entries[name] = entry{err: strategy.ErrPluginLoading, guessed: true}
	return nil, strategy.ErrPluginLoading
}

// Source adapts a Catalog to strategy.Source.
type Source struct{ *Catalog }

// Lookup implements strategy.Source.
func (s Source) Lookup(name string) (strategy.Plugin, error) {
	plugin, err := s.Catalog.Lookup(name)
	if err != nil {
		return nil, err // A nil *guest.Plugin would make a strategy.Plugin that is not nil.
	}
	return plugin, nil
}

// Signals returns the signals of the version that serves a Plugin. The list is
// read-only.
func (c *Catalog) Signals(name string) []v1alpha1.PluginSignal {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[name].signals
}

// Actions returns the actions of the version that serves a Plugin. The list is
// read-only.
func (c *Catalog) Actions(name string) []v1alpha1.PluginAction {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[name].actions
}

// Collect reports the metrics of each Plugin that serves.
func (c *Catalog) Collect(out chan<- prometheus.Metric) {
	c.mu.Lock()
	entries := slices.Collect(maps.Values(c.entries))
	c.mu.Unlock()
	for _, known := range entries {
		if known.metrics != nil {
			known.metrics.collect(out, known.build, known.about)
		}
	}
}

// Subscribe registers a function to call whenever the result of Lookup, Signals or Actions for a
// name changes. The function may call those methods, but must not block.
func (c *Catalog) Subscribe(changed func(pluginName string)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.subscribers = append(c.subscribers, changed)
}

// Synced reports whether the catalog knows which Plugins there are.
func (c *Catalog) Synced() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.synced
}

func (c *Catalog) has(name string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, ok := c.entries[name]
	return ok
}

// expect notes that a Plugin exists, before the first attempt to load it.
func (c *Catalog) expect(name string) {
	c.update(func() []string {
		known, ok := c.entries[name]
		if ok && !known.guessed {
			return nil
		}
		c.entries[name] = entry{err: strategy.ErrPluginLoading}
		if ok {
			return nil
		}
		return []string{name}
	})
}

// markSynced records that expect has been called for every Plugin, so any other name is not found.
func (c *Catalog) markSynced() {
	c.update(func() (changed []string) {
		c.synced = true
		for name, known := range c.entries {
			if known.guessed {
				delete(c.entries, name)
				changed = append(changed, name)
			}
		}
		return changed
	})
}

// publish sets the entry for a name: a module, or else an error.
func (c *Catalog) publish(name string, next entry) {
	c.update(func() []string {
		known := c.entries[name]
		c.entries[name] = next
		sameError := fmt.Sprint(known.err) == fmt.Sprint(next.err)
		if known.plugin == next.plugin && sameError && equality.Semantic.DeepEqual(known.signals, next.signals) &&
			equality.Semantic.DeepEqual(known.actions, next.actions) {
			return nil
		}
		return []string{name}
	})
}

// withdraw takes a name's module out of the catalog, until it is in use again.
func (c *Catalog) withdraw(name string) {
	c.update(func() []string {
		known := c.entries[name]
		if known.plugin == nil {
			return nil
		}
		known.plugin, known.err = nil, strategy.ErrPluginLoading
		c.entries[name] = known
		return []string{name}
	})
}

// remove deletes the entry for a name if gone returns true. It calls gone under the lock, so that a
// Plugin which is created again at that moment does not lose the entry that expect gave it.
func (c *Catalog) remove(name string, gone func() bool) {
	c.update(func() []string {
		if _, ok := c.entries[name]; !ok || !gone() {
			return nil
		}
		delete(c.entries, name)
		return []string{name}
	})
}

// update runs edit under the lock, and then notifies the subscribers of each name that edit
// returns.
func (c *Catalog) update(edit func() (changed []string)) {
	c.mu.Lock()
	changed, subscribers := edit(), c.subscribers
	c.mu.Unlock()
	for _, name := range changed {
		for _, notify := range subscribers {
			notify(name)
		}
	}
}

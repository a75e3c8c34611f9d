// Package catalog turns Plugin objects into verified, compiled modules, and
// keeps them current while the manager runs. Installation is the other end: it
// puts a module into a cluster.
package catalog

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/prometheus/client_golang/prometheus"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/guest"
	"tack.dev/tack/host/internal/sandbox"
	"tack.dev/tack/host/internal/strategy"
)

// Options configure a Catalog.
type Options struct {
	// Sandbox compiles and runs the modules.
	Sandbox *sandbox.Sandbox
	// SystemNamespace is the only namespace whose ConfigMaps and Secrets are used.
	SystemNamespace string
	// PluginDir holds the bundled modules. Empty means that there are none.
	PluginDir string
	// PullTimeout bounds each attempt at a registry. Zero means oci.DefaultTimeout.
	PullTimeout time.Duration
	// Logger gets a child for each plugin, with the guest's own log.
	Logger hclog.Logger
}

// Catalog holds the module that serves each Plugin. It is safe for concurrent
// use.
type Catalog struct {
	mu      sync.Mutex
	answers map[string]answer
	// synced is true once answers has an entry for every Plugin.
	synced      bool
	subscribers []func(string)
}

// answer is what Lookup returns for one name.
type answer struct {
	plugin  *guest.Plugin
	signals []v1alpha1.PluginSignal
	// counts is set with plugin.
	counts *counts
	err    error
	// guessed marks a name that was asked for before the Plugins were listed.
	guessed bool
}

func newCatalog() *Catalog {
	return &Catalog{answers: map[string]answer{}}
}

// Lookup returns the module that serves a Plugin, and never blocks. The error
// is strategy.ErrPluginNotFound, strategy.ErrPluginLoading, or else says why no version could be loaded.
//
// The module is closed when another takes its place, so look it up for each use.
func (c *Catalog) Lookup(name string) (*guest.Plugin, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known, ok := c.answers[name]; ok {
		return known.plugin, known.err
	}
	if c.synced {
		return nil, strategy.ErrPluginNotFound
	}
	c.answers[name] = answer{err: strategy.ErrPluginLoading, guessed: true}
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

// Signals returns the queries of the version that serves a Plugin. The list is
// read-only.
func (c *Catalog) Signals(name string) []v1alpha1.PluginSignal {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.answers[name].signals
}

// Collect reports the metrics of each Plugin that serves.
func (c *Catalog) Collect(out chan<- prometheus.Metric) {
	c.mu.Lock()
	answers := slices.Collect(maps.Values(c.answers))
	c.mu.Unlock()
	for _, known := range answers {
		if known.counts != nil {
			known.counts.collect(out, known.plugin)
		}
	}
}

// Subscribe has changed called whenever the answer of Lookup or Signals for a
// name changes. It may call them, but must not block.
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

// expect notes that a Plugin exists, before the first attempt to load it.
func (c *Catalog) expect(name string) {
	c.update(func() []string {
		known, ok := c.answers[name]
		if ok && !known.guessed {
			return nil
		}
		c.answers[name] = answer{err: strategy.ErrPluginLoading}
		if ok {
			return nil
		}
		return []string{name}
	})
}

// markSynced notes that every Plugin has been expected, so any other name is
// not one.
func (c *Catalog) markSynced() {
	c.update(func() (changed []string) {
		c.synced = true
		for name, known := range c.answers {
			if known.guessed {
				delete(c.answers, name)
				changed = append(changed, name)
			}
		}
		return changed
	})
}

// publish sets the answer for a name: a module, or else an error.
func (c *Catalog) publish(name string, next answer) {
	c.update(func() []string {
		known := c.answers[name]
		c.answers[name] = next
		if known.plugin == next.plugin && errorText(known.err) == errorText(next.err) && slices.Equal(known.signals, next.signals) {
			return nil
		}
		return []string{name}
	})
}

// remove forgets a name if gone says so. It asks under the lock, so that a
// Plugin which is made again at that moment is not forgotten after expect.
func (c *Catalog) remove(name string, gone func() bool) {
	c.update(func() []string {
		if _, ok := c.answers[name]; !ok || !gone() {
			return nil
		}
		delete(c.answers, name)
		return []string{name}
	})
}

// update runs edit under the lock, and then tells the subscribers of the names
// that it returns.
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

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

package simulation

import (
	"context"
	"fmt"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/registry"
	"tack.dev/tack/host/internal/kube/items"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/loop"
)

// cache is a process's view of the store, filtered and stripped as the manager's is.
type cache struct {
	apiserver.Reader
	process *process
	// shared holds the informers that serve reads. all also includes those that
	// watch one workload's pods.
	shared map[apiserver.View]*informer
	all    []*informer
}

func newCache(p *process) *cache {
	c := &cache{process: p, shared: map[apiserver.View]*informer{}}
	c.Reader = apiserver.Reader{Indexed: true, Table: func(view apiserver.View) *apiserver.Table {
		return &c.informerOf(view, nil).table
	}}
	return c
}

// Share implements cached.Sharer. An informer's table holds its objects in the form of its view.
func (c *cache) Share(list client.ObjectList, options ...client.ListOption) ([]client.Object, error) {
	return c.Search(list, options...)
}

// informer is one list and watch.
type informer struct {
	view   apiserver.View
	filter apiserver.Filter
	strip  toolscache.TransformFunc
	table  apiserver.Table
	// handlers get a nil was for a new object, and a nil is for a removed
	// object.
	handlers []func(was, is client.Object)
	// last is the arrival time of the latest change.
	last    time.Time
	stopped bool
}

// informerOf returns the informer of a view, and starts it on first use. Later
// calls ignore strip.
func (c *cache) informerOf(view apiserver.View, strip toolscache.TransformFunc) *informer {
	if i := c.shared[view]; i != nil {
		return i
	}
	i := &informer{view: view, strip: strip, filter: apiserver.Filter{Fields: c.process.options.Fields}}
	if view.Stored == reflect.TypeFor[*corev1.Node]() {
		i.strip = items.StripNode
	}
	for object, label := range registry.CacheLabels() {
		if reflect.TypeOf(object) == view.Stored {
			i.filter.Labels, _ = labels.Parse(label) // These are constants.
		}
	}
	c.shared[view] = i
	c.start(i)
	if stale := c.process.options.Stale; stale != nil {
		c.rewind(i, stale(view.Kind))
	}
	return i
}

// start fills an informer from the current state of the store.
func (c *cache) start(i *informer) {
	c.all = append(c.all, i)
	for _, object := range c.process.cluster.Store.Table(i.view.Stored).All() {
		if i.filter.Matches(object) {
			c.deliver(i, client.ObjectKeyFromObject(object), object, nil)
		}
	}
}

// rewind takes a new informer back to the state that the store had age ago, and
// replays the later changes with that delay.
func (c *cache) rewind(i *informer, age time.Duration) {
	p, first := c.process, len(c.process.past)
	for ; first > 0 && p.cluster.Now().Sub(p.past[first-1].at) < age; first-- {
		if change := p.past[first-1]; i.watches(change.Change) {
			c.deliver(i, client.ObjectKeyFromObject(change.Object()), i.selected(change.Old), nil)
		}
	}
	for _, change := range p.past[first:] {
		if i.watches(change.Change) {
			c.send(i, change.Change, change.at.Add(age))
		}
	}
}

// watches reports whether the informer selects the object before or after a
// change.
func (i *informer) watches(change apiserver.Change) bool {
	return i.view.Stored == reflect.TypeOf(change.Object()) &&
		(i.filter.Matches(change.New) || i.filter.Matches(change.Old))
}

// selected returns the object, or nil unless the informer selects it.
func (i *informer) selected(object client.Object) client.Object {
	if i.filter.Matches(object) {
		return object
	}
	return nil
}

// changed sends a change to each informer that selects the object.
func (c *cache) changed(change apiserver.Change) {
	p := c.process
	for _, i := range c.all {
		if !i.watches(change) {
			continue
		}
		arrival := p.cluster.Now()
		if p.options.Lag != nil {
			arrival = arrival.Add(p.options.Lag(i.view.Kind))
		}
		c.send(i, change, arrival)
	}
}

// send delivers a change at the arrival time, but never before a change that
// was sent earlier.
func (c *cache) send(i *informer, change apiserver.Change, arrival time.Time) {
	if arrival.After(i.last) {
		i.last = arrival
	}
	key, is := client.ObjectKeyFromObject(change.Object()), i.selected(change.New)
	c.process.cluster.At(i.last, func() { c.deliver(i, key, is, i.handlers) })
}

// deliver stores the next state of an object in an informer. A nil state
// removes the object.
func (c *cache) deliver(i *informer, key client.ObjectKey, is client.Object, handlers []func(was, is client.Object)) {
	if i.stopped || c.process.ctx.Err() != nil {
		return
	}
	if is != nil {
		var err error
		is, err = c.process.cluster.Store.Convert(i.view, is)
		if err == nil && i.strip != nil {
			// Strip functions modify their argument.
			is = apiserver.DeepCopy(is)
			_, err = i.strip(is)
		}
		if err != nil {
			c.process.fail(fmt.Errorf("cache %s %s: %w", i.view.Kind, key, err))
			return
		}
		if cached := c.process.options.Cached; cached != nil {
			cached(is)
		}
	}
	was := i.table.Put(key, is)
	for _, handle := range handlers {
		handle(was, is)
	}
}

// IndexField implements client.FieldIndexer.
func (c *cache) IndexField(_ context.Context, object client.Object, name string, extract client.IndexerFunc) error {
	view, err := apiserver.ViewOf(object)
	if err == nil {
		c.informerOf(view, nil).table.AddIndex(name, extract)
	}
	return err
}

// watch registers handlers that queue the reconciles that the watches ask for.
// Existing objects get a create event.
func (c *cache) watch(watches []controller.Watch, queue func(client.ObjectKey)) error {
	for _, w := range watches {
		view, err := apiserver.ViewOf(w.Object)
		if err != nil {
			return err
		}
		enqueue := func(object client.Object) {
			if object != nil {
				for _, request := range w.MapFunc(c.process.ctx, object) {
					queue(request.NamespacedName)
				}
			}
		}
		i := c.informerOf(view, w.Strip)
		i.handlers = append(i.handlers, func(was, is client.Object) {
			if passesFilter(w, was, is) {
				enqueue(was)
				enqueue(is)
			}
		})
		listed := i.table.All()
		c.process.cluster.Soon(loop.Event, func() {
			for _, object := range listed {
				if w.Filter == nil || w.Filter.Create(event.CreateEvent{Object: object, IsInInitialList: true}) {
					enqueue(object)
				}
			}
		})
	}
	return nil
}

func passesFilter(w controller.Watch, was, is client.Object) bool {
	switch {
	case w.Filter == nil:
		return true
	case was == nil:
		return w.Filter.Create(event.CreateEvent{Object: is})
	case is == nil:
		return w.Filter.Delete(event.DeleteEvent{Object: was})
	}
	return w.Filter.Update(event.UpdateEvent{ObjectOld: was, ObjectNew: is})
}

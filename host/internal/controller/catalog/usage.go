package catalog

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
)

// defaultLinger outlasts any call of a plugin, and spares a series of short-lived users a
// compilation each.
const defaultLinger = time.Minute

// usage knows which Plugins are in use: those that an object lists, and for a while those that were
// listed or looked up. It reads the lists itself, because a standby runs no controller that would
// look anything up.
type usage struct {
	linger time.Duration
	// syncs tell whether each watch has delivered its first list. They are set before the first reconcile.
	syncs []toolscache.InformerSynced

	mu sync.Mutex
	// lists holds the names that each object lists, and listed counts the objects for each name.
	lists  map[user][]string
	listed map[string]int
	// until is when each Plugin that nothing lists goes out of use.
	until map[string]time.Time
	swept time.Time
	// wake requeues a Plugin. It is nil until the controller starts, which queues every Plugin anyway.
	wake func(name string, after time.Duration)
}

// user names an object. The kind is an index into Options.Users.
type user struct {
	kind int
	key  client.ObjectKey
}

func newUsage(linger time.Duration) *usage {
	return &usage{
		linger: linger, lists: map[user][]string{}, listed: map[string]int{}, until: map[string]time.Time{},
	}
}

// watch follows the objects of those kinds. It calls wake whenever a Plugin comes into use, and for
// the time when one may go out of use.
func (u *usage) watch(
	ctx context.Context, informers cache.Informers, users []client.Object, wake func(string, time.Duration),
) error {
	u.mu.Lock()
	u.wake = wake
	u.mu.Unlock()
	for kind, object := range users {
		informer, err := informers.GetInformer(ctx, object, cache.BlockUntilSynced(false))
		if err != nil {
			return err
		}
		registration, err := informer.AddEventHandler(u.handler(kind))
		if err != nil {
			return err
		}
		u.syncs = append(u.syncs, registration.HasSynced)
	}
	return nil
}

func (u *usage) handler(kind int) toolscache.ResourceEventHandler {
	read := func(object any) {
		if o, ok := object.(client.Object); ok {
			u.set(user{kind, client.ObjectKeyFromObject(o)}, kinds.PluginNames(o))
		}
	}
	return toolscache.ResourceEventHandlerFuncs{
		AddFunc: read,
		UpdateFunc: func(before, after any) {
			if mayListOthers(before, after) {
				read(after)
			}
		},
		DeleteFunc: func(object any) {
			if name, err := toolscache.DeletionHandlingObjectToName(object); err == nil {
				u.set(user{kind, name.AsNamespacedName()}, nil)
			}
		},
	}
}

// mayListOthers rules out most updates, which are to status alone.
func mayListOthers(before, after any) bool {
	b, a := before.(client.Object), after.(client.Object)
	return b.GetUID() != a.GetUID() || b.GetGeneration() != a.GetGeneration() ||
		b.GetAnnotations()[v1alpha1.AnnotationPlugins] != a.GetAnnotations()[v1alpha1.AnnotationPlugins]
}

// set records the names that an object lists now.
func (u *usage) set(who user, names []string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	before := u.lists[who]
	if slices.Equal(before, names) {
		return
	}
	for _, name := range names {
		u.extend(name)
		u.listed[name]++
	}
	for _, name := range before {
		if u.listed[name]--; u.listed[name] == 0 {
			delete(u.listed, name)
			u.until[name] = time.Now().Add(u.linger)
			u.wake(name, u.linger)
		}
	}
	if u.lists[who] = names; len(names) == 0 {
		delete(u.lists, who)
	}
}

// touch notes that a Plugin has been looked up.
func (u *usage) touch(name string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.extend(name)
}

// extend keeps a Plugin in use for one more linger. The caller holds the lock.
func (u *usage) extend(name string) {
	if u.listed[name] > 0 {
		return
	}
	now := time.Now()
	if !u.until[name].After(now) {
		u.sweep(now)
		if u.wake != nil {
			u.wake(name, 0)
		}
	}
	u.until[name] = now.Add(u.linger)
}

// sweep forgets the names that have gone out of use. Every lookup waits for the lock, so it goes
// through them at most once in a linger.
func (u *usage) sweep(now time.Time) {
	if now.Sub(u.swept) >= u.linger {
		u.swept = now
		maps.DeleteFunc(u.until, func(_ string, until time.Time) bool { return !until.After(now) })
	}
}

// inUse reports whether a Plugin is in use. If only lingering keeps it so, left is for how long.
func (u *usage) inUse(name string) (_ bool, left time.Duration) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.listed[name] > 0 {
		return true, 0
	}
	left = max(time.Until(u.until[name]), 0)
	return left > 0, left
}

// names returns the names that objects list.
func (u *usage) names() []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Collect(maps.Keys(u.listed))
}

// synced reports whether every object that existed at the start has been counted.
func (u *usage) synced() bool {
	return !slices.ContainsFunc(u.syncs, func(synced toolscache.InformerSynced) bool { return !synced() })
}

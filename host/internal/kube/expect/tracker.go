// Package expect keeps a controller from planning on a cache that has not yet
// caught up with the controller's own writes.
//
// A Writer records what each write should make visible. Before the next plan,
// Tracker.Wait compares those records with the very objects that the plan would
// use, so there is no event to miss and no counter to drift.
package expect

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Patience is how long a write may be missing from the cache before the live
// object is read. A write is never assumed to be visible just because this time
// has passed.
const Patience = 2 * time.Second

// Tracker holds, for each owner of one kind, the writes that the cache does not
// show yet.
type Tracker struct {
	// NameSuffix returns the suffix of a name that a Writer generates. The
	// default is five random characters.
	NameSuffix func() string

	client client.Client
	live   client.Reader
	clock  clock.PassiveClock

	mu      sync.Mutex
	pending map[types.NamespacedName]map[key]expectation
	// forgotten holds the owners that have been deleted but still have pending
	// writes.
	forgotten sets.Set[types.NamespacedName]
}

// NewTracker returns a tracker that writes through c and checks on overdue
// writes through live, which must not be a cache.
func NewTracker(c client.Client, live client.Reader, clock clock.PassiveClock) *Tracker {
	return &Tracker{
		NameSuffix: func() string { return utilrand.String(5) },
		client:     c, live: live, clock: clock, pending: map[types.NamespacedName]map[key]expectation{},
		forgotten: sets.Set[types.NamespacedName]{},
	}
}

// key identifies one of an owner's objects, which are all in the owner's
// namespace. Objects are always typed here, never unstructured.
type key struct {
	goType reflect.Type
	name   string
}

func keyOf(object client.Object) key { return key{reflect.TypeOf(object), object.GetName()} }

// expectation is the state that the cache must reach for one object.
type expectation struct {
	// version, if set, is met by that resource version or a later one.
	version string
	// gone is met if the object is absent or, when uid is set, if the object is
	// terminating or has another UID. If neither version nor gone is set, the
	// outcome of the write is unknown, and the live object must be read.
	gone bool
	uid  types.UID
	due  time.Time
}

// unknown reports whether the write may or may not have been stored.
func (e expectation) unknown() bool { return e.version == "" && !e.gone }

func (e expectation) metBy(cached client.Object) bool {
	switch {
	case cached == nil:
		return e.gone
	case e.uid != "" && (cached.GetUID() != e.uid || cached.GetDeletionTimestamp() != nil):
		return true
	case e.version == "":
		return false
	}
	order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), e.version)
	return cached.GetResourceVersion() == e.version || (err == nil && order > 0)
}

// View is what a plan is about to rely on.
type View struct {
	// Objects are the owner and its dependents, as cached.
	Objects []client.Object
	// Covers reports whether a live object would be in Objects if the caches
	// were up to date. An object that is not covered is expected to be absent.
	Covers func(kind string, live metav1.Object) bool
}

// find returns those of the objects that have an expectation. Those are few of many, and most can be told from
// the rest by their types and names alone.
func (v View) find(pending map[key]expectation) map[key]client.Object {
	names := make(sets.Set[string], len(pending))
	var goTypes []reflect.Type
	for k := range pending {
		names.Insert(k.name)
		if !slices.Contains(goTypes, k.goType) {
			goTypes = append(goTypes, k.goType)
		}
	}
	found := make(map[key]client.Object, len(pending))
	for _, object := range v.Objects {
		if slices.Contains(goTypes, reflect.TypeOf(object)) && names.Has(object.GetName()) {
			found[keyOf(object)] = object
		}
	}
	return found
}

// Objects converts a typed slice for use in View.Objects.
func Objects[T client.Object](list []T) []client.Object {
	objects := make([]client.Object, len(list))
	for i, object := range list {
		objects[i] = object
	}
	return objects
}

// Wait returns zero if the view shows every write made for the owner. Otherwise
// it returns the longest time to wait before asking again. It calls view only
// if writes are pending.
func (t *Tracker) Wait(ctx context.Context, owner types.NamespacedName, view func() View) (time.Duration, error) {
	// An owner is never reconciled twice at once, so its records can be used
	// without the lock.
	t.mu.Lock()
	pending := t.pending[owner]
	t.forgotten.Delete(owner)
	t.mu.Unlock()
	if len(pending) == 0 {
		return 0, nil
	}

	seen := view()
	cached := seen.find(pending)
	now, wait := t.clock.Now(), Patience
	for k, e := range pending {
		if !e.metBy(cached[k]) && !now.Before(e.due) {
			var err error
			e, err = t.reread(ctx, owner.Namespace, k, seen)
			if err != nil {
				return 0, err
			}
			pending[k] = e
		}
		if e.metBy(cached[k]) {
			delete(pending, k)
		} else {
			wait = min(wait, e.due.Sub(now))
		}
	}
	if len(pending) > 0 {
		return wait, nil
	}
	t.Forget(owner)
	return 0, nil
}

// reread replaces an overdue expectation with the object's live state.
func (t *Tracker) reread(ctx context.Context, namespace string, k key, seen View) (expectation, error) {
	e := expectation{due: t.clock.Now().Add(Patience)}
	// Read as unstructured, because a spec that cannot be decoded is no reason
	// to lose track of a write to its status.
	blank, _ := reflect.New(k.goType.Elem()).Interface().(client.Object)
	kind, err := apiutil.GVKForObject(blank, t.client.Scheme())
	if err != nil {
		return e, err
	}
	live := reference(kind, blank)
	err = t.live.Get(ctx, types.NamespacedName{Namespace: namespace, Name: k.name}, live)
	switch {
	case apierrors.IsNotFound(err):
		e.gone = true
	case err != nil:
		return e, fmt.Errorf("check on an earlier write to %s: %w", k.name, err)
	default:
		e.gone, e.version = !seen.Covers(kind.Kind, live), live.GetResourceVersion()
	}
	return e, nil
}

// Forget drops the records of an owner that no longer exists. A write whose
// outcome is unknown may still be stored, and would matter to a new owner of
// the same name. Its record therefore stays until it is due, and a later call
// drops it.
func (t *Tracker) Forget(owner types.NamespacedName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := t.clock.Now()
	t.forgotten.Insert(owner)
	for owner := range t.forgotten {
		maps.DeleteFunc(t.pending[owner], func(_ key, e expectation) bool {
			return !e.unknown() || !now.Before(e.due)
		})
		if len(t.pending[owner]) == 0 {
			delete(t.pending, owner)
			t.forgotten.Delete(owner)
		}
	}
}

// InDoubt reports whether a forgotten owner has a write that has timed out and may still be stored.
func (t *Tracker) InDoubt(owner types.NamespacedName) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.forgotten.Has(owner)
}

func (t *Tracker) record(owner types.NamespacedName, object client.Object, e expectation) {
	e.due = t.clock.Now().Add(Patience)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pending[owner] == nil {
		t.pending[owner] = map[key]expectation{}
	}
	// An earlier write of unknown outcome may be stored after this write, so
	// the outcome stays unknown.
	if earlier, found := t.pending[owner][keyOf(object)]; found && earlier.unknown() {
		e = expectation{due: e.due}
	}
	t.pending[owner][keyOf(object)] = e
}

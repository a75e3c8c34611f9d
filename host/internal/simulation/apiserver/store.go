// Package apiserver is an in-memory model of the parts of Kubernetes' API
// server that Tack relies on. It is not safe for concurrent use.
//
// Objects are typed and never modified: a write stores a new object, which may
// share memory with the old one.
package apiserver

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ownerIndex lists each object under the UIDs of its owners, and also under
// noController if the object has no controller.
const ownerIndex, noController = "owner", "none"

// Change is one write that had an effect. Old is nil if the object is new, and
// New if it is gone. Neither may be modified.
type Change struct {
	// Actor is who made the write.
	Actor    string
	Old, New client.Object
}

// Object returns the last state of the object.
func (c Change) Object() client.Object {
	if c.New != nil {
		return c.New
	}
	return c.Old
}

// Store holds every object.
type Store struct {
	// AdmissionDown makes every request to create a pod fail with a 500.
	AdmissionDown bool
	// Webhook, if set, may refuse or modify each write of a pod.
	Webhook func(Review) error
	// OrphansByFinalizer makes an orphaning delete add a finalizer for the
	// garbage collector. Otherwise the delete orphans the dependents at once.
	OrphansByFinalizer bool

	now    func() time.Time
	random *rand.Rand

	tables map[reflect.Type]*Table
	// ordered holds the tables in an order that is the same in every run.
	ordered     []*Table
	uids        map[types.UID]bool
	version     int
	subscribers []func(Change)
	// selectors holds the parsed selectors of PodDisruptionBudgets.
	selectors map[*metav1.LabelSelector]labels.Selector
	// converted is the last result of Convert.
	converted conversion
}

type conversion struct {
	view     View
	from, to client.Object
}

// Convert is View.Convert for a stored object. It remembers its last result, because the response to a write and
// the write's event are the same object.
func (s *Store) Convert(view View, object client.Object) (client.Object, error) {
	if reflect.TypeOf(object) == view.form {
		return object, nil
	}
	if s.converted.from != object || s.converted.view != view {
		to, err := view.Convert(object)
		if err != nil {
			return nil, err
		}
		s.converted = conversion{view, object, to}
	}
	return s.converted.to, nil
}

// NewStore returns an empty store. The seed determines the names that it
// generates.
func NewStore(now func() time.Time, seed uint64) *Store {
	return &Store{
		now: now, random: rand.New(rand.NewPCG(seed, 0)), tables: map[reflect.Type]*Table{}, uids: map[types.UID]bool{},
	}
}

// Subscribe registers a function that is called right after every change. The
// function must not write.
func (s *Store) Subscribe(notify func(Change)) { s.subscribers = append(s.subscribers, notify) }

// Table returns the table of a type of object, for reading.
func (s *Store) Table(stored reflect.Type) *Table {
	t := s.tables[stored]
	if t == nil {
		t = &Table{}
		t.AddIndex(ownerIndex, func(object client.Object) (uids []string) {
			for _, owner := range object.GetOwnerReferences() {
				uids = append(uids, string(owner.UID))
			}
			if metav1.GetControllerOfNoCopy(object) == nil {
				uids = append(uids, noController)
			}
			return uids
		})
		s.tables[stored], s.ordered = t, append(s.ordered, t)
	}
	return t
}

// Get returns an object, or nil. Objects that a store returns must not be
// modified.
func Get[T client.Object](s *Store, key client.ObjectKey) T {
	object, _ := s.Table(reflect.TypeFor[T]()).Get(key).(T)
	return object
}

// Node returns the node with that name, or nil.
func (s *Store) Node(name string) *corev1.Node {
	return Get[*corev1.Node](s, client.ObjectKey{Name: name})
}

// List returns every object of a type, in order of namespace and name.
func List[T client.Object](s *Store) []T { return All[T](s.Table(reflect.TypeFor[T]())) }

// Owned returns the objects of a type that have the given owner, in the same
// order as List.
func Owned[T client.Object](s *Store, owner types.UID) []T {
	return Indexed[T](s.Table(reflect.TypeFor[T]()), ownerIndex, string(owner))
}

// Orphans returns the objects of a type that have no controller.
func Orphans[T client.Object](s *Store) []T { return Owned[T](s, noController) }

// InNamespace returns the objects of every type in a namespace.
func (s *Store) InNamespace(namespace string) (all []client.Object) {
	for _, t := range s.ordered {
		for _, e := range t.all {
			if e.key.Namespace == namespace {
				all = append(all, e.object)
			}
		}
	}
	return all
}

// Dependents returns the objects of every type that have the given owner.
func (s *Store) Dependents(owner types.UID) (all []client.Object) {
	for _, t := range s.ordered {
		all = append(all, Indexed[client.Object](t, ownerIndex, string(owner))...)
	}
	return all
}

// Exists reports whether there is an object with that UID.
func (s *Store) Exists(uid types.UID) bool { return s.uids[uid] }

// Latest returns the stored object that has the same type and name as object,
// or nil.
func (s *Store) Latest(object client.Object) client.Object {
	return s.Table(reflect.TypeOf(object)).Get(client.ObjectKeyFromObject(object))
}

// NameSuffix returns five random characters for a generated name.
func (s *Store) NameSuffix() string {
	const letters = "bcdfghjklmnpqrstvwxz2456789"
	var suffix [5]byte
	for i := range suffix {
		suffix[i] = letters[s.random.IntN(len(letters))]
	}
	return string(suffix[:])
}

// Put stores the next state of an object without any checks, and takes
// ownership of it. It is for the models of Kubernetes, which write only what
// they have just read.
func (s *Store) Put(actor string, next client.Object) {
	s.version++
	next.SetResourceVersion(strconv.Itoa(s.version))
	kept := next
	terminating := next.GetDeletionTimestamp() != nil
	if terminating && len(next.GetFinalizers()) == 0 && ptr.Deref(next.GetDeletionGracePeriodSeconds(), 0) == 0 {
		kept = nil
		delete(s.uids, next.GetUID())
	} else {
		s.uids[next.GetUID()] = true
	}
	old := s.Table(reflect.TypeOf(next)).Put(client.ObjectKeyFromObject(next), kept)
	for _, notify := range s.subscribers {
		notify(Change{actor, old, kept})
	}
}

// Add stores a new object without any checks, and takes ownership of it. It
// does nothing if the name is taken.
func (s *Store) Add(actor string, object client.Object) {
	for object.GetName() == "" {
		object.SetName(object.GetGenerateName() + s.NameSuffix())
		if s.Latest(object) != nil {
			object.SetName("")
		}
	}
	if s.Latest(object) == nil {
		object.SetUID(types.UID(fmt.Sprintf("00000000-0000-4000-8000-%012x", s.version+1)))
		object.SetCreationTimestamp(s.stamp())
		object.SetGeneration(1)
		s.Put(actor, object)
	}
}

// Delete deletes a stored object. A pod that is running gets its grace period.
func (s *Store) Delete(actor string, object client.Object) {
	var grace int64
	if pod, ok := object.(*corev1.Pod); ok && pod.Spec.NodeName != "" &&
		pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
		grace = ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	}
	s.DeleteWithin(actor, object, grace)
}

// DeleteWithin is like Delete, with a grace period in seconds. A grace period
// can be shortened but not extended. If it is zero, the object is removed as
// soon as it has no finalizers.
func (s *Store) DeleteWithin(actor string, object client.Object, grace int64) {
	if was := object.GetDeletionGracePeriodSeconds(); was != nil && *was <= grace {
		return
	}
	next := ShallowCopy(object)
	deadline := s.now().Truncate(time.Second).Add(time.Duration(grace) * time.Second)
	next.SetDeletionTimestamp(new(metav1.NewTime(deadline)))
	next.SetDeletionGracePeriodSeconds(&grace)
	if object.GetDeletionTimestamp() == nil {
		next.SetGeneration(object.GetGeneration() + 1)
	}
	s.Put(actor, next)
}

package apiserver

import (
	"cmp"
	"slices"
	"sort"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Table holds objects of one kind, in order of namespace and name. None of them
// is ever modified, so they can be shared. The zero value is empty.
type Table struct {
	byKey   map[client.ObjectKey]*entry
	all     entries
	indexes []*index
}

type entry struct {
	key    client.ObjectKey
	object client.Object
	// values holds the object's values for each index.
	values [][]string
}

type entries []*entry

func (s entries) find(e *entry) (int, bool) {
	return slices.BinarySearchFunc(s, e, func(a, b *entry) int {
		if a.key.Namespace != b.key.Namespace {
			return cmp.Compare(a.key.Namespace, b.key.Namespace)
		}
		return cmp.Compare(a.key.Name, b.key.Name)
	})
}

// in returns the entries of one namespace.
func (s entries) in(namespace string) entries {
	s = s[sort.Search(len(s), func(i int) bool { return s[i].key.Namespace >= namespace }):]
	return s[:sort.Search(len(s), func(i int) bool { return s[i].key.Namespace > namespace })]
}

func (s entries) with(e *entry) entries {
	if i, found := s.find(e); !found {
		return slices.Insert(s, i, e)
	}
	return s
}

func (s entries) without(e *entry) entries {
	if i, found := s.find(e); found {
		return slices.Delete(s, i, i+1)
	}
	return s
}

type index struct {
	name    string
	extract client.IndexerFunc
	buckets map[string]entries
}

func (x *index) move(e *entry, from, to []string) {
	if slices.Equal(from, to) {
		return
	}
	for _, value := range from {
		x.buckets[value] = x.buckets[value].without(e)
		if len(x.buckets[value]) == 0 {
			delete(x.buckets, value)
		}
	}
	for _, value := range to {
		x.buckets[value] = x.buckets[value].with(e)
	}
}

// Get returns the object, or nil.
func (t *Table) Get(key client.ObjectKey) client.Object {
	if e := t.byKey[key]; e != nil {
		return e.object
	}
	return nil
}

// Put adds or replaces an object, or removes it if object is nil. It returns
// the previous object.
func (t *Table) Put(key client.ObjectKey, object client.Object) (old client.Object) {
	e := t.byKey[key]
	if e == nil {
		if t.byKey == nil {
			t.byKey = map[client.ObjectKey]*entry{}
		}
		e = &entry{key: key, values: make([][]string, len(t.indexes))}
		t.byKey[key], t.all = e, t.all.with(e)
	}
	old, e.object = e.object, object
	for i, x := range t.indexes {
		var values []string
		if object != nil {
			values = x.extract(object)
		}
		x.move(e, e.values[i], values)
		e.values[i] = values
	}
	if object == nil {
		delete(t.byKey, key)
		t.all = t.all.without(e)
	}
	return old
}

// AddIndex adds an index, unless there is one of that name.
func (t *Table) AddIndex(name string, extract client.IndexerFunc) {
	if t.index(name) != nil {
		return
	}
	x := &index{name, extract, map[string]entries{}}
	t.indexes = append(t.indexes, x)
	for _, e := range t.all {
		values := extract(e.object)
		e.values = append(e.values, values)
		x.move(e, nil, values)
	}
}

func (t *Table) index(name string) *index {
	for _, x := range t.indexes {
		if x.name == name {
			return x
		}
	}
	return nil
}

// All returns every object.
func (t *Table) All() []client.Object { return objectsOf[client.Object](t.all) }

// All is like Table.All, for a table whose objects are all of one type.
func All[T client.Object](t *Table) []T { return objectsOf[T](t.all) }

// Indexed returns the objects that have a value in an index, which must exist.
func Indexed[T client.Object](t *Table, index, value string) []T {
	return objectsOf[T](t.index(index).buckets[value])
}

func objectsOf[T client.Object](list entries) []T {
	objects := make([]T, len(list))
	for i, e := range list {
		objects[i] = e.object.(T)
	}
	return objects
}

// mayMatch returns the entries that satisfy the selector's first equality
// requirement, or all entries if it has none. It indexes that label on first
// use.
func (t *Table) mayMatch(selector labels.Selector) entries {
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if r.Operator() != selection.Equals && r.Operator() != selection.DoubleEquals {
			continue
		}
		label, name := r.Key(), "label "+r.Key()
		t.AddIndex(name, func(object client.Object) []string { return []string{object.GetLabels()[label]} })
		return t.index(name).buckets[r.ValuesUnsorted()[0]]
	}
	return t.all
}

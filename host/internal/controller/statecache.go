package controller

import (
	"cmp"
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// StateCache holds what each workload's reconcile leaves for the next one. Its lock guards the
// collection, and not the contents of a workload's state. The zero value is ready for use.
type StateCache[M any] struct {
	mu  sync.Mutex
	all map[types.NamespacedName]entry[M]
}

type entry[M any] struct {
	uid   types.UID
	state *M
}

// Of returns a workload's state. A new workload with an old one's name gets an empty state.
func (m *StateCache[M]) Of(name types.NamespacedName, uid types.UID) *M {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.all == nil {
		m.all = map[types.NamespacedName]entry[M]{}
	}
	if kept, ok := m.all[name]; !ok || kept.uid != uid {
		m.all[name] = entry[M]{uid, new(M)}
	}
	return m.all[name].state
}

// Find returns the state of a name, or nil if there is none.
func (m *StateCache[M]) Find(name types.NamespacedName) *M {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.all[name].state
}

// Forget drops the state of a name.
func (m *StateCache[M]) Forget(name types.NamespacedName) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.all, name)
}

// All is the MapFunc of a watch that concerns every workload with a state.
func (m *StateCache[M]) All(context.Context, client.Object) []reconcile.Request {
	return m.Where(func(*M) bool { return true })
}

// Where returns the workloads whose state passes a test. They are sorted, so
// that a run can be repeated exactly.
func (m *StateCache[M]) Where(test func(*M) bool) []reconcile.Request {
	return m.WhereIn(metav1.NamespaceAll, test)
}

// WhereIn is Where for the workloads of one namespace.
func (m *StateCache[M]) WhereIn(namespace string, test func(*M) bool) []reconcile.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	var requests []reconcile.Request
	for name, kept := range m.all {
		if (namespace == metav1.NamespaceAll || name.Namespace == namespace) && test(kept.state) {
			requests = append(requests, reconcile.Request{NamespacedName: name})
		}
	}
	slices.SortFunc(requests, func(a, b reconcile.Request) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return requests
}

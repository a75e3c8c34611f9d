package kube

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/loop"
)

func (m *Models) collectGarbage(change apiserver.Change) {
	var suspects []client.Object
	if change.New == nil {
		suspects = m.store.Dependents(change.Old.GetUID())
	} else if slices.ContainsFunc(change.New.GetOwnerReferences(), m.isGone) {
		suspects = append(suspects, change.New)
	}
	for _, suspect := range suspects {
		m.loop.Soon(loop.Event, func() { m.collect(m.store.Latest(suspect)) })
	}
}

func (m *Models) isGone(owner metav1.OwnerReference) bool { return !m.store.Exists(owner.UID) }

// collect deletes an object whose owners are all gone, and has any other forget
// those that are.
func (m *Models) collect(object client.Object) {
	if object == nil || object.GetDeletionTimestamp() != nil {
		return
	}
	switch left := slices.DeleteFunc(slices.Clone(object.GetOwnerReferences()), m.isGone); len(left) {
	case len(object.GetOwnerReferences()):
	case 0:
		m.store.Delete(ControllerManager, object)
	default:
		next := apiserver.ShallowCopy(object)
		next.SetOwnerReferences(left)
		m.store.Put(ControllerManager, next)
	}
}

package kube

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/loop"
)

func (m *Models) collectGarbage(change apiserver.Change) {
	var candidates []client.Object
	if change.New == nil {
		candidates = m.store.Dependents(change.Old.GetUID())
	} else if slices.ContainsFunc(change.New.GetOwnerReferences(), m.isGone) {
		candidates = append(candidates, change.New)
	}
	m.finalize(change)
	for _, candidate := range candidates {
		m.loop.Soon(loop.Event, func() { m.collect(m.store.Latest(candidate)) })
	}
}

// isGone reports whether an owner has been deleted, or is being deleted in the
// foreground.
func (m *Models) isGone(owner metav1.OwnerReference) bool {
	return !m.store.Exists(owner.UID) || m.isFinalizing(owner)
}

func (m *Models) isFinalizing(owner metav1.OwnerReference) bool {
	return m.finalizing[owner.UID] != nil
}

// collect deletes an object whose owners are all gone. If only some are gone,
// it removes the references to them.
func (m *Models) collect(object client.Object) {
	if object == nil || object.GetDeletionTimestamp() != nil {
		return
	}
	if m.paused&GarbageCollector != 0 {
		m.postponed = append(m.postponed, func() { m.collect(m.store.Latest(object)) })
		return
	}
	switch left := slices.DeleteFunc(slices.Clone(object.GetOwnerReferences()), m.isGone); len(left) {
	case len(object.GetOwnerReferences()):
	case 0:
		foreground := slices.ContainsFunc(object.GetOwnerReferences(), m.isFinalizing)
		if foreground && len(m.store.Dependents(object.GetUID())) > 0 {
			object = apiserver.WithFinalizer(object, metav1.FinalizerDeleteDependents)
		}
		m.store.Delete(ControllerManager, object)
	default:
		next := apiserver.ShallowCopy(object)
		next.SetOwnerReferences(left)
		m.store.Put(ControllerManager, next)
	}
}

// finalize handles the finalizers of foreground and orphaning deletions.
func (m *Models) finalize(change apiserver.Change) {
	if change.Old == nil {
		return
	}
	object := change.Object()
	for _, owner := range change.Old.GetOwnerReferences() {
		if m.isFinalizing(owner) {
			m.loop.Soon(loop.Event, func() { m.finishForeground(owner.UID) })
		}
	}
	switch {
	case change.New == nil:
		delete(m.finalizing, object.GetUID())
	case object.GetDeletionTimestamp() == nil || change.Old.GetDeletionTimestamp() != nil:
	case slices.Contains(object.GetFinalizers(), metav1.FinalizerOrphanDependents):
		m.loop.After(m.options.Orphaning, func() { m.orphan(object, m.store.Dependents(object.GetUID())) })
	case slices.Contains(object.GetFinalizers(), metav1.FinalizerDeleteDependents):
		m.finalizing[object.GetUID()] = object
		m.loop.Soon(loop.Event, func() {
			for _, dependent := range m.store.Dependents(object.GetUID()) {
				m.collect(m.store.Latest(dependent))
			}
			m.finishForeground(object.GetUID())
		})
	}
}

// finishForeground removes an owner's finalizer once no dependent blocks its
// deletion.
func (m *Models) finishForeground(uid types.UID) {
	blocks := func(dependent client.Object) bool {
		return slices.ContainsFunc(dependent.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
			return owner.UID == uid && ptr.Deref(owner.BlockOwnerDeletion, false)
		})
	}
	if owner := m.finalizing[uid]; owner != nil && !slices.ContainsFunc(m.store.Dependents(uid), blocks) {
		m.removeFinalizer(owner, metav1.FinalizerDeleteDependents)
	}
}

// orphan removes the owner from its dependents one at a time, and then removes
// the finalizer. Like Kubernetes' collector it lists the dependents once, so a
// dependent that is created meanwhile is deleted with the owner.
func (m *Models) orphan(owner client.Object, dependents []client.Object) {
	if len(dependents) == 0 {
		m.removeFinalizer(owner, metav1.FinalizerOrphanDependents)
		return
	}
	if latest := m.store.Latest(dependents[0]); latest != nil && latest.GetUID() == dependents[0].GetUID() {
		m.store.Put(ControllerManager, apiserver.WithoutOwner(latest, owner.GetUID()))
	}
	m.loop.After(m.options.Orphaning, func() { m.orphan(owner, dependents[1:]) })
}

func (m *Models) removeFinalizer(object client.Object, finalizer string) {
	if !m.store.Exists(object.GetUID()) {
		return
	}
	next := apiserver.ShallowCopy(m.store.Latest(object))
	isDone := func(f string) bool { return f == finalizer }
	next.SetFinalizers(slices.DeleteFunc(slices.Clone(next.GetFinalizers()), isDone))
	m.store.Put(ControllerManager, next)
}

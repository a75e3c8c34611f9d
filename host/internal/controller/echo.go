package controller

import (
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// SkipOwnProgress is a filter for the watch of a controller's own kind. It drops the event of a status write
// that only reported progress. No plan relies on such a status, so the reconcile would look at every member and
// change nothing.
//
// The event passes if another reconcile has begun since the write, because that one may be waiting for the cache
// to show the write. A cache stores an object before it sends the event, so a reconcile that begins after the event
// was dropped does not wait.
func (b *Base) SkipOwnProgress() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		state := b.states.Find(client.ObjectKeyFromObject(e.ObjectNew))
		if state == nil {
			return true
		}
		written := state.progressVersion.Load()
		return written == nil || *written != e.ObjectNew.GetResourceVersion()
	}}
}

// NoteProgress tells SkipOwnProgress that a write which only reported progress gave the workload that version.
func (b *Base) NoteProgress(workload client.Object, version string) {
	b.stateOf(workload).progressVersion.Store(&version)
}

// passEvents must be called before a reconcile reads its workload from the cache. See SkipOwnProgress.
func (b *Base) passEvents(name types.NamespacedName) {
	if state := b.states.Find(name); state != nil {
		state.progressVersion.Store(nil)
	}
}

package workload

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout"
)

// addRollouts gives each revision its timelines and its change cause.
func (w *Workload) addRollouts(history History) {
	if len(history) == 0 {
		return
	}
	objects := make([]metav1.Object, len(history))
	for i := range history {
		objects[i] = history[i].object
		history[i].ChangeCause = objects[i].GetAnnotations()[v1alpha1.AnnotationChangeCause]
	}
	recorded, current := w.recorded()
	for _, t := range rollout.Load(&recorded, objects).Timelines() {
		if t.Outcome == rollout.Running && current && w.group == nil {
			// The manager stores a later change cause only when it has something else to store.
			t.ChangeCause = cmp.Or(w.Object.GetAnnotations()[v1alpha1.AnnotationChangeCause], t.ChangeCause)
		}
		if i := slices.IndexFunc(history, func(r Revision) bool { return r.Name == t.Revision }); i >= 0 {
			history[i].Rollouts, history[i].ChangeCause = append(history[i].Rollouts, t), t.ChangeCause
		} else {
			newest := &history[len(history)-1]
			newest.OfDeletedRevisions = append(newest.OfDeletedRevisions, t)
		}
	}
}

// EarlierRollouts returns the rollouts that are not the last one of a revision that is kept, oldest first.
func (h History) EarlierRollouts() (earlier []rollout.Timeline) {
	for _, r := range h {
		earlier = slices.Concat(earlier, r.Rollouts[:max(len(r.Rollouts)-1, 0)], r.OfDeletedRevisions)
	}
	slices.SortFunc(earlier, func(a, b rollout.Timeline) int { return cmp.Compare(a.Number, b.Number) })
	return earlier
}

// Deleted returns the name and the rollouts of a revision that is gone, if any of those are still known.
func (h History) Deleted(name string) (deleted Revision, known bool) {
	deleted.Name = name
	for _, r := range h {
		for _, t := range r.OfDeletedRevisions {
			if t.Revision == name {
				deleted.Rollouts, deleted.ChangeCause = append(deleted.Rollouts, t), t.ChangeCause
			}
		}
	}
	return deleted, len(deleted.Rollouts) > 0
}

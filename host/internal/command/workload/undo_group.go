package workload

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// undoSets gives each of a group's sets its template from a revision. It writes nothing unless every set
// passes a dry run. A set that the revision lacks stays as it is, and so does one that has left the group.
func (w *Workload) undoSets(ctx context.Context, r Revision) (Undone, error) {
	undone := Undone{Revision: r}
	var sets []*unstructured.Unstructured
	changes := map[*unstructured.Unstructured]bool{}
	for i := range w.group.sets {
		set := &w.group.sets[i]
		content, listed := r.Sets[set.GetName()]
		switch {
		case !listed:
			undone.Skipped = append(undone.Skipped, set.GetName())
			continue
		case len(content.Template) == 0:
			return undone, fmt.Errorf("nothing was undone, as revision %s lacks the template of StatefulSet %s: "+
				"Kubernetes no longer had it when the set joined the group; apply the earlier manifests instead",
				r.Name, set.GetName())
		}
		restore := Content{Template: content.Template}.restore
		changed, err := undoer.write(ctx, client.NewDryRunClient(w.api), set, restore)
		if err != nil {
			return undone, fmt.Errorf("nothing was undone, as StatefulSet %s cannot be restored: %w",
				set.GetName(), err)
		}
		sets, changes[set] = append(sets, set), changed
	}
	if len(sets) == 0 {
		return undone, fmt.Errorf("revision %s holds no template for a StatefulSet that %s selects", r.Name, w)
	}

	for _, set := range sets {
		err := w.putBack(ctx, set, Content{Template: r.Sets[set.GetName()].Template}, r.Name, changes[set])
		if err != nil {
			// Once some sets have changed, the default revision may be another one.
			return undone, fmt.Errorf("the undo stopped at StatefulSet %s: %w\n"+
				"To finish it: tack rollout undo %s --to-revision %s", set.GetName(), err, w.Argument(), r.Name)
		}
		if changes[set] {
			undone.Restored = append(undone.Restored, set.GetName())
		}
	}
	if len(undone.Restored) == 0 {
		return undone, fmt.Errorf("%s has the templates of revision %d already", w, r.Number)
	}
	return undone, nil
}

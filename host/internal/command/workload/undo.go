package workload

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"tack.dev/tack/host/internal/controller/status"
)

// Undone is the revision that an undo has put back.
type Undone struct {
	Revision
	// Restored names the StatefulSets of a RolloutGroup whose templates have
	// changed, and Skipped names those that the revision lacks.
	Restored []string `json:"restored,omitempty"`
	Skipped  []string `json:"skipped,omitempty"`
}

// Undo puts an earlier revision back into the spec, or into the specs of a group's sets. It needs
// no manager.
func (w *Workload) Undo(ctx context.Context, which string) (Undone, error) {
	history, err := w.History(ctx)
	if err != nil {
		return Undone{}, err
	}
	// A spec that the manager has not observed, or has refused, has no
	// revision. Undo then goes back to the latest revision that exists. So it
	// does while a group is reverting, or a repeated undo would bring back the
	// revision that the first one removed.
	recorded, current := w.recorded()
	reverting := w.group != nil && recorded.Rollout != nil && recorded.Rollout.Reverting
	if !current || status.IsInvalid(&recorded) || reverting {
		for i := range history {
			history[i].Latest = false
		}
	}
	r, err := w.earlier(history, which)
	switch {
	case err != nil:
		return Undone{}, err
	case w.group != nil:
		return w.undoSets(ctx, r)
	case r.Latest:
		return Undone{}, fmt.Errorf("%s has the template of revision %d already", w, r.Number)
	case len(r.Template) == 0:
		return Undone{}, fmt.Errorf("revision %s holds no template that Tack can read", r.Name)
	}
	changed, err := undoer.write(ctx, w.api, w.Object, r.restore)
	if err != nil {
		return Undone{}, err
	}
	err = undoer.returnFields(ctx, w.api, w.Object)
	if err == nil && !changed {
		err = fmt.Errorf("%s has the template of revision %d already, and undo changes nothing else", w, r.Number)
	}
	return Undone{Revision: r}, err
}

// restore puts the content into an object's spec.
func (c Content) restore(object *unstructured.Unstructured) error {
	path := []string{"spec", "topology", "subsets"}
	if subsets, ok, _ := unstructured.NestedSlice(object.Object, path...); ok && c.Patches != nil {
		for _, item := range subsets {
			subset, _ := item.(map[string]any)
			delete(subset, "patch")
			if patch, ok := c.Patches[fmt.Sprint(subset["name"])]; ok {
				subset["patch"] = patch
			}
		}
		if err := unstructured.SetNestedSlice(object.Object, subsets, path...); err != nil {
			return err
		}
	}
	return unstructured.SetNestedMap(object.Object, c.Template, "spec", "template")
}

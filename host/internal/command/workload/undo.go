package workload

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
)

// Undone is the revision that an undo has put back.
type Undone struct {
	Revision
	// Restored names the StatefulSets of a RolloutGroup whose templates have
	// changed, and Skipped names those that the revision lacks.
	Restored []string `json:"restored,omitempty"`
	Skipped  []string `json:"skipped,omitempty"`
	// Warning says why the timeline will not name who ran the undo.
	Warning string `json:"warning,omitempty"`
}

// Undo puts an earlier revision back into the spec, or into the specs of a group's sets. It needs
// no manager.
func (w *Workload) Undo(ctx context.Context, which string) (Undone, error) {
	undone, err := w.undo(ctx, which)
	if err != nil {
		return undone, err
	}
	// This is no failure of the command, as running it again could undo the undo.
	if _, err := w.send(ctx, v1alpha1.RolloutRequest{Verb: v1alpha1.VerbUndo, Revision: undone.Name}); err != nil {
		undone.Warning = fmt.Sprintf("the history will not say who ran the undo: %v", err)
	}
	return undone, nil
}

func (w *Workload) undo(ctx context.Context, which string) (Undone, error) {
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
	changes, err := undoer.write(ctx, client.NewDryRunClient(w.api), w.Object, r.restore)
	if err == nil {
		err = w.putBack(ctx, w.Object, r.Content, r.Name, changes)
	}
	if err == nil && !changes {
		err = fmt.Errorf("%s has the template of revision %d already, and undo changes nothing else", w, r.Number)
	}
	return Undone{Revision: r}, err
}

// putBack gives an object the content of the named revision. If a dry run has shown that this changes the
// template, it also replaces the change cause, which explains the template that is being undone.
func (w *Workload) putBack(
	ctx context.Context, object *unstructured.Unstructured, c Content, revision string, changes bool,
) error {
	_, err := undoer.write(ctx, w.api, object, func(latest *unstructured.Unstructured) error {
		if changes {
			setChangeCause(latest, "", "undo to revision "+revision)
		}
		return c.restore(latest)
	})
	if err != nil {
		return err
	}
	return undoer.returnFields(ctx, w.api, object)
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

package workload

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/controller/status"
)

// Undo puts an earlier revision back into the spec. It is the only edit of a spec
// that Tack makes, and needs no manager.
func (w *Workload) Undo(ctx context.Context, which string) (Revision, error) {
	history, err := w.History(ctx)
	if err != nil {
		return Revision{}, err
	}
	// A spec that the manager has not observed, or has refused, has no
	// revision. Undo then goes back to the latest revision that exists.
	if recorded, current := w.recorded(); !current || status.IsInvalid(&recorded) {
		for i := range history {
			history[i].Latest = false
		}
	}
	r, err := w.earlier(history, which)
	switch {
	case err != nil:
		return r, err
	case r.Latest:
		return r, fmt.Errorf("%s has the template of revision %d already", w, r.Number)
	case len(r.Template) == 0:
		return r, fmt.Errorf("revision %s holds no template that Tack can read", r.Name)
	}
	generation := w.Object.GetGeneration()
	return r, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := w.refresh(ctx, w.api); err != nil {
			return err
		}
		if w.Object.GetGeneration() != generation {
			return fmt.Errorf("someone has just edited %s, so nothing was undone; check the edit and try again", w)
		}
		if err := r.restore(w.Object); err != nil {
			return err
		}
		err := w.api.Update(ctx, w.Object, client.FieldValidation(metav1.FieldValidationStrict))
		if err == nil && w.Object.GetGeneration() == generation {
			return fmt.Errorf("%s has the template of revision %d already, and undo changes nothing else", w, r.Number)
		}
		return err
	})
}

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

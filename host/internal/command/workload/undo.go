package workload

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/controller/status"
)

// undoManager is the field manager of an undo's writes.
const undoManager = "tack-undo"

// Undone is the revision that an undo has put back.
type Undone struct {
	Revision
	// Restored names the StatefulSets of a RolloutGroup whose templates have
	// changed, and Skipped names those that the revision lacks.
	Restored []string `json:"restored,omitempty"`
	Skipped  []string `json:"skipped,omitempty"`
}

// Undo puts an earlier revision back into the spec, or into the specs of a group's sets. It is the only
// edit of a spec that Tack makes, and needs no manager.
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
	changed, err := r.write(ctx, w.api, w.Object)
	if err != nil {
		return Undone{}, err
	}
	err = returnFields(ctx, w.api, w.Object)
	if err == nil && !changed {
		err = fmt.Errorf("%s has the template of revision %d already, and undo changes nothing else", w, r.Number)
	}
	return Undone{Revision: r}, err
}

// write puts the content into an object's spec, and reports whether that changed the spec. It fails if the
// spec has been edited since the object was read.
func (c Content) write(
	ctx context.Context, api client.Client, object *unstructured.Unstructured,
) (changed bool, err error) {
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		latest, err := reread(ctx, api, object)
		if err != nil {
			return err
		}
		if latest.GetGeneration() != object.GetGeneration() {
			return fmt.Errorf("someone has just edited %s %s, so it was left as it is; check the edit and try again",
				object.GetKind(), object.GetName())
		}
		if err := c.restore(latest); err != nil {
			return err
		}
		err = api.Update(ctx, latest, client.FieldOwner(undoManager),
			client.FieldValidation(metav1.FieldValidationStrict))
		changed = latest.GetGeneration() != object.GetGeneration()
		return err
	})
	return changed, err
}

// returnFields hands the fields that an undo has changed to the tool that manages the object with server-side
// apply, such as Helm 4. Otherwise that tool's next change to the template would conflict with the undo, and
// would not remove the fields that the undo brought back.
func returnFields(ctx context.Context, api client.Client, object *unstructured.Unstructured) error {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		latest, err := reread(ctx, api, object)
		if err != nil {
			return err
		}
		applier := mainApplier(latest)
		if applier == "" {
			return nil
		}
		patch, err := csaupgrade.UpgradeManagedFieldsPatch(latest, sets.New(undoManager), applier)
		if err != nil || patch == nil {
			return err
		}
		return api.Patch(ctx, latest, client.RawPatch(types.JSONPatchType, patch))
	})
	if err != nil {
		return fmt.Errorf("the template is restored, but field manager %s still owns a part of it, "+
			"so the next server-side apply may need --force-conflicts: %w", undoManager, err)
	}
	return nil
}

// mainApplier returns the field manager that applies the object's spec, or an empty name if none does. Of
// several, it returns the one that owns the most.
func mainApplier(object metav1.Object) (manager string) {
	most := 0
	for _, entry := range object.GetManagedFields() {
		if entry.Operation != metav1.ManagedFieldsOperationApply || entry.Subresource != "" || entry.FieldsV1 == nil {
			continue
		}
		if fields := entry.FieldsV1.GetRawString(); strings.Contains(fields, `"f:template"`) && len(fields) > most {
			manager, most = entry.Manager, len(fields)
		}
	}
	return manager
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

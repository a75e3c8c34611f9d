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
)

// editor is a command that edits specs. Its value is the field manager of its writes.
type editor string

const (
	undoer      editor = "tack-undo"
	restarter   editor = "tack-restart"
	imageSetter editor = "tack-set"
)

// write edits an object, and reports whether that changed the spec. It fails if the spec has been edited since
// the object was read.
func (e editor) write(
	ctx context.Context, api client.Client, object *unstructured.Unstructured,
	edit func(*unstructured.Unstructured) error,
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
		if err := edit(latest); err != nil {
			return err
		}
		err = api.Update(ctx, latest, client.FieldOwner(e), client.FieldValidation(metav1.FieldValidationStrict))
		changed = latest.GetGeneration() != object.GetGeneration()
		return err
	})
	return changed, err
}

// returnFields hands the fields that the editor has changed to the tool that manages the object with server-side
// apply, such as Helm 4. Otherwise that tool's next change to the template would conflict with the edit, and
// would not remove the fields that the edit added.
func (e editor) returnFields(ctx context.Context, api client.Client, object *unstructured.Unstructured) error {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		latest, err := reread(ctx, api, object)
		if err != nil {
			return err
		}
		applier := mainApplier(latest)
		if applier == "" {
			return nil
		}
		patch, err := csaupgrade.UpgradeManagedFieldsPatch(latest, sets.New(string(e)), applier)
		if err != nil || patch == nil {
			return err
		}
		return api.Patch(ctx, latest, client.RawPatch(types.JSONPatchType, patch))
	})
	if err != nil {
		return fmt.Errorf("the template is written, but field manager %s still owns a part of it, "+
			"so the next server-side apply may need --force-conflicts: %w", e, err)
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

package adopt

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// fieldManager owns, in the eyes of server-side apply, what a move has just written.
const fieldManager = "tack-adopt"

func isOurs(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == fieldManager }

func ownsFields(o object) bool { return slices.ContainsFunc(o.GetManagedFields(), isOurs) }

// releaseFields leaves the fields that the move wrote without an owner. Helm or kubectl can then
// apply other values to them with no conflict, and remove none that their manifest leaves out,
// such as the replicas of an autoscaled workload.
func (c cluster) releaseFields(ctx context.Context, o object) error {
	return until(ctx, func(ctx context.Context) (bool, error) {
		live, err := c.get(ctx, kindOf(o), o.GetName())
		if err != nil || live == nil || !ownsFields(live) {
			return true, err
		}
		entries := slices.DeleteFunc(live.GetManagedFields(), isOurs)
		if len(entries) == 0 {
			// With no entry at all, the next apply would give every field to "before-first-apply".
			fields := `{"f:metadata":{"f:annotations":{"f:` + annotationAdoptedFrom + `":{}}}}`
			entries = []metav1.ManagedFieldsEntry{{
				Manager: "tack", Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: live.GetAPIVersion(),
				FieldsType: "FieldsV1", FieldsV1: &metav1.FieldsV1{Raw: []byte(fields)},
			}}
		}
		return true, c.edit(ctx, live, func(o object) { o.SetManagedFields(entries) })
	})
}

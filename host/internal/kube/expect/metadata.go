package expect

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// SetMetadata is like PatchUnchanged, for a status that is kept in an annotation. Like SetStatus, it returns the
// new resource version.
func (w *Writer) SetMetadata(ctx context.Context, from, to client.Object) (string, error) {
	patched := clone(to)
	err := w.tracker.client.Patch(ctx, patched, client.MergeFromWithOptions(from, client.MergeFromWithOptimisticLock{}))
	version := patched.GetResourceVersion()
	return version, w.recordOutcome(from, expectation{version: version}, err)
}

package ownership

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// WasOrphaned reports whether a terminating workload was deleted with
// --cascade=orphan. Once the garbage collector has removed the orphan
// finalizer, the only evidence is a dependent that the workload no longer
// controls. WasOrphaned looks among revisions, and among the objects of the
// given kinds whose names isMember accepts. The workload must have been read
// from the API server.
func WasOrphaned(
	ctx context.Context, live client.Reader, workload metav1.Object, selector labels.Selector,
	isMember func(name string) bool, kinds ...schema.GroupVersionKind,
) (bool, error) {
	if slices.Contains(workload.GetFinalizers(), metav1.FinalizerOrphanDependents) {
		return true, nil
	}
	// A revision's name is the workload's name, possibly truncated, followed by
	// a hash.
	isRevision := func(name string) bool {
		return strings.HasPrefix(workload.GetName(), name[:max(strings.LastIndex(name, "-"), 0)])
	}
	revisions := appsv1.SchemeGroupVersion.WithKind("ControllerRevision")
	for _, kind := range append(kinds, revisions) {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		err := live.List(ctx, list,
			client.InNamespace(workload.GetNamespace()), client.MatchingLabelsSelector{Selector: selector})
		if err != nil {
			return false, fmt.Errorf("find out whether it was deleted with --cascade=orphan: %w", err)
		}
		named := isMember
		if kind == revisions {
			named = isRevision
		}
		if slices.ContainsFunc(list.Items, func(o metav1.PartialObjectMetadata) bool {
			return named(o.Name) && !metav1.IsControlledBy(&o, workload)
		}) {
			return true, nil
		}
	}
	return false, nil
}

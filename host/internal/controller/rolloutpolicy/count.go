package rolloutpolicy

import (
	"context"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"tack.dev/tack/host/internal/controller/daemonset"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/policy"
	"tack.dev/tack/host/internal/kube/stored"
)

// cachedForm returns an empty object and list, of the types in which a kind's own controller caches it.
func cachedForm(kind *kinds.Kind) (client.Object, client.ObjectList) {
	if !kind.IsNative() {
		return stored.New(kind.Kind), stored.NewList(kind.Kind)
	}
	object, list := &metav1.PartialObjectMetadata{}, &metav1.PartialObjectMetadataList{}
	object.SetGroupVersionKind(kind.GroupVersionKind)
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return object, list
}

// isSteered reports whether Tack decides when an object's pods are updated.
func isSteered(kind *kinds.Kind, object metav1.Object) bool {
	return object.GetDeletionTimestamp() == nil && (kind != kinds.DaemonSet || daemonset.IsSteered(object))
}

// countChanges accepts the events of a kind that can change a count.
func countChanges(kind *kinds.Kind) predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return isSteered(kind, e.ObjectOld) != isSteered(kind, e.ObjectNew) ||
			!maps.Equal(e.ObjectOld.GetLabels(), e.ObjectNew.GetLabels())
	}}
}

// count returns how many cached workloads are in a scope.
func (r *reconciler) count(ctx context.Context, scope *policy.Scope) (count int32, err error) {
	for _, kind := range r.counted {
		_, list := cachedForm(kind)
		if err := r.Cache.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
			return 0, fmt.Errorf("list %s: %w", kind.Resource(), err)
		}
		err := meta.EachListItem(list, func(item runtime.Object) error {
			workload, _ := item.(client.Object)
			covered, err := r.policies.Covers(ctx, scope, kind.Kind, workload)
			if covered && isSteered(kind, workload) {
				count++
			}
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	return count, nil
}

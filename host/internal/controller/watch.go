package controller

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/internal/kube/stored"
)

// Watch says which workloads to reconcile when an object of one kind changes.
type Watch struct {
	// Object is an empty object, of the type in which the kind is cached.
	Object client.Object
	// MapFunc names the workloads. It is called with both the old and the new object.
	MapFunc handler.MapFunc
	// Filter, if set, must accept an event first.
	Filter predicate.Predicate
	// Strip, if set, may shrink the objects on their way into the cache.
	Strip toolscache.TransformFunc
}

// EnqueueSelf is the MapFunc for a controller's own kind.
func EnqueueSelf(_ context.Context, object client.Object) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: client.ObjectKeyFromObject(object)}}
}

// EnqueueOwner returns a MapFunc that names an object's controller, if it is of that kind.
func EnqueueOwner(kind schema.GroupVersionKind) handler.MapFunc {
	return func(_ context.Context, object client.Object) []reconcile.Request {
		owner := metav1.GetControllerOfNoCopy(object)
		if owner == nil || schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() != kind.GroupKind() {
			return nil
		}
		return RequestInNamespace(object, owner.Name)
	}
}

// RequestInNamespace returns the request for a workload in an object's namespace.
func RequestInNamespace(object metav1.Object, name string) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: types.NamespacedName{Namespace: object.GetNamespace(), Name: name}}}
}

// Matching returns the requests for the cached workloads that the options select. The
// controller's kind must be one of Tack's.
func (b *Base) Matching(ctx context.Context, options ...client.ListOption) []reconcile.Request {
	list := stored.NewList(b.kind)
	if err := b.Cache.List(ctx, list, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
		log.FromContext(ctx).Error(err, "Cannot find the workloads that a change concerns")
	}
	requests := make([]reconcile.Request, len(list.Items))
	for i := range list.Items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&list.Items[i])
	}
	return requests
}

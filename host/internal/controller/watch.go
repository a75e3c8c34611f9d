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

	"tack.dev/tack/host/internal/stored"
)

// Watch says which passes the changes to one kind of object call for.
type Watch struct {
	// Object is an empty one, of the type in which the kind is cached.
	Object client.Object
	// Keys is asked about both states of an object that has changed.
	Keys handler.MapFunc
	// Filter, if set, must pass an event first.
	Filter predicate.Predicate
	// Strip, if set, may shrink the objects on their way into the cache.
	Strip toolscache.TransformFunc
}

// Itself is the Keys of a controller's own kind.
func Itself(_ context.Context, object client.Object) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: client.ObjectKeyFromObject(object)}}
}

// OwnerOf returns Keys that name an object's controller, if it is of that kind.
func OwnerOf(kind schema.GroupVersionKind) handler.MapFunc {
	return func(_ context.Context, object client.Object) []reconcile.Request {
		owner := metav1.GetControllerOfNoCopy(object)
		if owner == nil || schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() != kind.GroupKind() {
			return nil
		}
		return Neighbour(object, owner.Name)
	}
}

// Neighbour returns the key of a workload in an object's namespace.
func Neighbour(object metav1.Object, name string) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: types.NamespacedName{Namespace: object.GetNamespace(), Name: name}}}
}

// Matching returns the keys of the cached workloads that the options select. The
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

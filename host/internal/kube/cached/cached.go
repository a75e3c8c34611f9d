// Package cached lists the objects of a cache with as little copying as the cache allows.
package cached

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Sharer is a cache that can hand out its own objects. A client.Reader cannot, because a list holds its items by
// value, which is over a kilobyte for each pod.
type Sharer interface {
	// Share returns the objects that List would put in the list, in order of namespace and name. It leaves the
	// list empty.
	Share(list client.ObjectList, options ...client.ListOption) ([]client.Object, error)
}

// Sorted is like List for the objects of one namespace, and sorts them by name.
func Sorted[T client.Object](
	ctx context.Context, cache client.Reader, list client.ObjectList, options ...client.ListOption,
) ([]T, error) {
	objects, err := List[T](ctx, cache, list, options...)
	if _, sorted := cache.(Sharer); !sorted {
		slices.SortFunc(objects, func(a, b T) int { return strings.Compare(a.GetName(), b.GetName()) })
	}
	return objects, err
}

// List returns the cached objects that the options select, in no order. They must not be modified. The list must
// be empty, and only gives the type.
func List[T client.Object](
	ctx context.Context, cache client.Reader, list client.ObjectList, options ...client.ListOption,
) ([]T, error) {
	if sharer, ok := cache.(Sharer); ok {
		shared, err := sharer.Share(list, options...)
		objects := make([]T, len(shared))
		for i, object := range shared {
			objects[i] = object.(T)
		}
		return objects, err
	}
	list = list.DeepCopyObject().(client.ObjectList)
	if err := cache.List(ctx, list, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
		return nil, err
	}
	objects := make([]T, 0, meta.LenList(list))
	err := meta.EachListItem(list, func(item runtime.Object) error {
		objects = append(objects, item.(T))
		return nil
	})
	return objects, err
}

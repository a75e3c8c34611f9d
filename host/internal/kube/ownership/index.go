package ownership

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/cached"
)

const (
	controllerIndex = "controller"
	noController    = "none"
)

// Index adds the index that Cached needs for objects of the given type. Several
// controllers may call it for the same type.
func Index(ctx context.Context, indexer client.FieldIndexer, object client.Object) error {
	err := indexer.IndexField(ctx, object, controllerIndex, func(o client.Object) []string {
		if controller := metav1.GetControllerOfNoCopy(o); controller != nil {
			return []string{string(controller.UID)}
		}
		return []string{noController}
	})
	// The informer has no typed error for an index that it has already.
	if err != nil && !strings.Contains(err.Error(), "indexer conflict") {
		return fmt.Errorf("index %T by controller: %w", object, err)
	}
	return nil
}

// Claimable reports whether the object is an orphan or is controlled by owner.
func Claimable(object, owner metav1.Object) bool {
	controller := metav1.GetControllerOfNoCopy(object)
	return controller == nil || controller.UID == owner.GetUID()
}

// HasNamesake reports whether an object's controller has the given kind and name, whatever its UID. A cache can show
// the dependents of an owner that was created again before it shows that owner.
func HasNamesake(object metav1.Object, kind schema.GroupVersionKind, name string) bool {
	controller := metav1.GetControllerOfNoCopy(object)
	return controller != nil && controller.Name == name && controller.Kind == kind.Kind &&
		controller.APIVersion == kind.GroupVersion().String()
}

// Cached returns the objects that the owner controls and the orphans of its
// namespace. They share memory with the cache and must not be modified. The
// list argument must be empty, and is used only for its type.
func Cached[T client.Object](
	ctx context.Context, cache client.Reader, list client.ObjectList, owner metav1.Object,
) ([]T, error) {
	var found [2][]T
	for i, controller := range []string{noController, string(owner.GetUID())} {
		var err error
		found[i], err = cached.List[T](ctx, cache, list,
			client.InNamespace(owner.GetNamespace()), client.MatchingFields{controllerIndex: controller})
		if err != nil {
			return nil, fmt.Errorf("list %T: %w", list, err)
		}
	}
	all, owned := found[0], found[1]
	if len(all) == 0 {
		return owned, nil
	}
	// An object that is adopted between the two reads appears in both. The
	// second copy is newer.
	indexOf := make(map[string]int, len(all))
	for i, orphan := range all {
		indexOf[orphan.GetName()] = i
	}
	for _, object := range owned {
		if i, seen := indexOf[object.GetName()]; seen {
			all[i] = object
		} else {
			all = append(all, object)
		}
	}
	return all, nil
}

// List returns the objects that the owner controls and the orphans of its
// namespace. With an uncached reader it also finds orphans that lack Tack's
// label. The list argument must be empty, and is used only for its type.
func List[T client.Object](
	ctx context.Context, reader client.Reader, list client.ObjectList, owner metav1.Object,
	options ...client.ListOption,
) ([]T, error) {
	list, _ = list.DeepCopyObject().(client.ObjectList)
	if err := reader.List(ctx, list, append(options, client.InNamespace(owner.GetNamespace()))...); err != nil {
		return nil, fmt.Errorf("list %T: %w", list, err)
	}
	objects := make([]T, 0, meta.LenList(list))
	err := meta.EachListItem(list, func(item runtime.Object) error {
		if object, ok := item.(T); ok && Claimable(object, owner) {
			objects = append(objects, object)
		}
		return nil
	})
	return objects, err
}

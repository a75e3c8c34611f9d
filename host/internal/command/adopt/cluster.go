package adopt

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const pollInterval = 200 * time.Millisecond

// object is of any kind. Tack has no Go types for the other projects'.
type object = *unstructured.Unstructured

// cluster reads and writes one namespace. A kind that is not installed has no objects.
type cluster struct {
	client.Client
	namespace string
}

// get returns nil if there is no such object.
func (c cluster) get(ctx context.Context, k kind, name string) (object, error) {
	found := &unstructured.Unstructured{}
	mapping, err := c.RESTMapper().RESTMapping(k.groupKind())
	if err == nil {
		found.SetGroupVersionKind(mapping.GroupVersionKind)
		err = c.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: name}, found)
	}
	switch {
	case meta.IsNoMatchError(err), apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("get %s/%s: %w", k, name, err)
	}
	return found, nil
}

// list returns the objects that keep accepts, or all if it is nil.
func (c cluster) list(
	ctx context.Context, k kind, keep func(object) bool, options ...client.ListOption,
) ([]object, error) {
	list := &unstructured.UnstructuredList{}
	mapping, err := c.RESTMapper().RESTMapping(k.groupKind())
	if err == nil {
		list.SetGroupVersionKind(mapping.GroupVersionKind)
		err = c.List(ctx, list, append([]client.ListOption{client.InNamespace(c.namespace)}, options...)...)
	}
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("list %s: %w", k, err)
	}
	var kept []object
	for i := range list.Items {
		if keep == nil || keep(&list.Items[i]) {
			kept = append(kept, &list.Items[i])
		}
	}
	return kept, nil
}

// edit patches what change does to an object, unless someone else has written to it since it was read.
func (c cluster) edit(ctx context.Context, o object, change func(object)) error {
	edited := o.DeepCopy()
	change(edited)
	return c.Patch(ctx, edited, client.MergeFromWithOptions(o, client.MergeFromWithOptimisticLock{}))
}

// until calls try until it is done or fails. After a conflict it tries again.
func until(ctx context.Context, try func(context.Context) (done bool, err error)) error {
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		done, err := try(ctx)
		if apierrors.IsConflict(err) {
			return false, nil
		}
		return done, err
	})
}

// stringAt returns the text at a path, or "".
func stringAt(o object, path ...string) string {
	value, _, _ := unstructured.NestedString(o.Object, path...)
	return value
}

func has(o object, path ...string) bool {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
	return value != nil
}

// Package ownership decides which objects belong to a workload, adopts orphans
// and releases what no longer matches.
package ownership

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/expect"
)

// Changes lists the objects that an owner must adopt or release.
type Changes struct {
	Adopt, Release []client.Object
}

// Empty reports whether there is nothing to adopt or release.
func (c *Changes) Empty() bool { return len(c.Adopt) == 0 && len(c.Release) == 0 }

// Claim returns the matching objects that the owner controls, and adds the
// objects to adopt or release to changes. It ignores other owners' objects.
// Nothing is adopted or released while the object or the owner is being
// deleted.
func Claim[T client.Object](owner metav1.Object, objects []T, matches func(T) bool, changes *Changes) []T {
	var owned []T
	for _, object := range objects {
		controller := metav1.GetControllerOfNoCopy(object)
		if !Claimable(object, owner) {
			continue
		}
		alive := object.GetDeletionTimestamp() == nil && owner.GetDeletionTimestamp() == nil
		switch {
		case !matches(object):
			if controller != nil && alive {
				changes.Release = append(changes.Release, object)
			}
		case alive && (controller == nil || !IsManaged(object)):
			changes.Adopt = append(changes.Adopt, object)
		case controller != nil:
			owned = append(owned, object)
		}
	}
	return owned
}

// IsManaged reports whether the object has the label that Tack's caches need.
func IsManaged(object metav1.Object) bool {
	_, ok := object.GetLabels()[v1alpha1.LabelManaged]
	return ok
}

// Own makes owner the controller of an object and labels it as Tack's.
func Own(object, owner metav1.Object, kind schema.GroupVersionKind) {
	object.SetOwnerReferences(append(OtherOwners(object, owner), *metav1.NewControllerRef(owner, kind)))
	labels := object.GetLabels()
	if labels == nil {
		labels = map[string]string{}
	}
	labels[v1alpha1.LabelManaged] = "true"
	object.SetLabels(labels)
}

// OtherOwners returns a copy of the object's owner references, without owner.
func OtherOwners(object, owner metav1.Object) []metav1.OwnerReference {
	return slices.DeleteFunc(slices.Clone(object.GetOwnerReferences()),
		func(r metav1.OwnerReference) bool { return r.UID == owner.GetUID() })
}

// Confirm checks on the API server that the owner exists and is not being
// deleted. Call it before adopting. The garbage collector would delete whatever
// a deleted owner adopted, and those may be the objects that the user has just
// orphaned in order to keep them.
func Confirm(ctx context.Context, live client.Reader, owner metav1.Object, kind schema.GroupVersionKind) error {
	fresh := &metav1.PartialObjectMetadata{}
	fresh.SetGroupVersionKind(kind)
	key := client.ObjectKey{Namespace: owner.GetNamespace(), Name: owner.GetName()}
	if err := live.Get(ctx, key, fresh); err != nil {
		return fmt.Errorf("confirm the owner before adopting: %w", err)
	}
	if fresh.UID != owner.GetUID() || fresh.DeletionTimestamp != nil {
		resource := schema.GroupResource{Group: kind.Group, Resource: kind.Kind}
		return apierrors.NewConflict(resource, owner.GetName(), errors.New("it is being deleted or was replaced"))
	}
	return nil
}

// Apply makes the changes, and confirms the owner before it adopts.
func (c *Changes) Apply(
	ctx context.Context, w *expect.Writer, live client.Reader, owner metav1.Object, kind schema.GroupVersionKind,
) error {
	if len(c.Adopt) > 0 {
		if err := Confirm(ctx, live, owner, kind); err != nil {
			return err
		}
	}
	var errs []error
	patch := func(verb string, object client.Object, change func(client.Object)) {
		changed, _ := object.DeepCopyObject().(client.Object)
		change(changed)
		// NotFound must cause a requeue too, as no event reports the deletion of an object that is not cached.
		if err := w.PatchUnchanged(ctx, object, changed); err != nil {
			errs = append(errs, fmt.Errorf("%s %s: %w", verb, object.GetName(), err))
		}
	}
	for _, object := range c.Adopt {
		patch("adopt", object, func(o client.Object) { Own(o, owner, kind) })
	}
	for _, object := range c.Release {
		patch("release", object, func(o client.Object) {
			o.SetOwnerReferences(OtherOwners(o, owner))
			delete(o.GetLabels(), v1alpha1.LabelManaged)
		})
	}
	return errors.Join(errs...)
}

// OldestFirst orders objects by age and then by name, so that every manager
// keeps the same object out of two duplicates.
func OldestFirst[T metav1.Object](a, b T) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time),
		cmp.Compare(a.GetName(), b.GetName()))
}

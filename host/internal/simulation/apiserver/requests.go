package apiserver

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// create admits and stores a new object. The store takes ownership of it.
func (s *Store) create(actor string, view View, object client.Object, dryRun bool) error {
	if object.GetResourceVersion() != "" {
		return apierrors.NewBadRequest("resourceVersion should not be set on objects to be created")
	}
	// A node registers with its status.
	if _, node := object.(*corev1.Node); !node && statusOf(object).IsValid() {
		statusOf(object).SetZero()
	}
	object.GetObjectKind().SetGroupVersionKind(noKind)
	object.SetDeletionTimestamp(nil)
	err := admit(view, nil, object)
	if pod, ok := object.(*corev1.Pod); ok && (err == nil || s.AdmissionDown) {
		// Kubernetes checks the name after the quotas, and later refunds the
		// charge if the name is taken. A dry run has the same result.
		err = s.AdmitPod(Review{Pod: pod}, dryRun || s.Latest(pod) != nil)
	}
	switch {
	case err != nil:
		return err
	case s.Latest(object) != nil:
		return apierrors.NewAlreadyExists(view.Resource(), object.GetName())
	case !dryRun:
		s.Add(actor, object)
	}
	return nil
}

// update stores the parts of sent that the subresource may change, and returns
// the result.
func (s *Store) update(
	actor string, view View, old, sent client.Object, subresource string, dryRun bool,
) (client.Object, error) {
	if version := sent.GetResourceVersion(); version != "" && version != old.GetResourceVersion() {
		return nil, apierrors.NewConflict(view.Resource(), old.GetName(),
			errors.New("the object has been modified; please apply your changes to the latest version and try again"))
	}
	next, err := restrict(view, old, sent, subresource)
	if err != nil {
		return nil, err
	}
	specChanged := subresource != "status" && !equality.Semantic.DeepEqual(specOf(old), specOf(next))
	if specChanged {
		// Defaults are set in place.
		next = DeepCopy(next)
		if subresource == "" {
			if err := admit(view, old, next); err != nil {
				return nil, err
			}
		}
	}
	if pod, ok := next.(*corev1.Pod); ok && subresource != "status" && s.HasPolicies() {
		pod = pod.DeepCopy()
		if err := s.AdmitPod(Review{old.(*corev1.Pod), pod, subresource}, dryRun); err != nil {
			return nil, err
		}
		next = pod
	}
	if specChanged && !equality.Semantic.DeepEqual(specOf(old), specOf(next)) {
		next.SetGeneration(old.GetGeneration() + 1)
	}
	if !dryRun && (next.GetGeneration() != old.GetGeneration() || !sameMetadataAndStatus(old, next)) {
		s.Put(actor, next)
	}
	return next, nil
}

func sameMetadataAndStatus(a, b client.Object) bool {
	return equality.Semantic.DeepEqual(metaOf(a), metaOf(b)) &&
		(!statusOf(a).IsValid() ||
			equality.Semantic.DeepEqual(statusOf(a).Addr().Interface(), statusOf(b).Addr().Interface()))
}

func (s *Store) delete(actor string, view View, object client.Object, options *client.DeleteOptions) error {
	if p := options.Preconditions; p != nil && (ptr.Deref(p.UID, object.GetUID()) != object.GetUID() ||
		ptr.Deref(p.ResourceVersion, object.GetResourceVersion()) != object.GetResourceVersion()) {
		return apierrors.NewConflict(view.Resource(), object.GetName(), errors.New("a precondition failed"))
	}
	if len(options.DryRun) > 0 {
		return nil
	}
	switch ptr.Deref(options.PropagationPolicy, metav1.DeletePropagationBackground) {
	case metav1.DeletePropagationForeground:
		object = WithFinalizer(object, metav1.FinalizerDeleteDependents)
	case metav1.DeletePropagationOrphan:
		if s.OrphansByFinalizer {
			object = WithFinalizer(object, metav1.FinalizerOrphanDependents)
			break
		}
		for _, dependent := range s.Dependents(object.GetUID()) {
			s.Put(actor, WithoutOwner(dependent, object.GetUID()))
		}
	case metav1.DeletePropagationBackground:
	}
	if _, pod := object.(*corev1.Pod); pod && options.GracePeriodSeconds != nil {
		s.DeleteWithin(actor, object, *options.GracePeriodSeconds)
	} else {
		s.Delete(actor, object)
	}
	return nil
}

// WithFinalizer returns a copy of an object that has one more finalizer.
func WithFinalizer(object client.Object, finalizer string) client.Object {
	next := ShallowCopy(object)
	next.SetFinalizers(append(slices.Clip(object.GetFinalizers()), finalizer))
	return next
}

// WithoutOwner returns a copy of an object without its reference to the given
// owner.
func WithoutOwner(object client.Object, uid types.UID) client.Object {
	next := ShallowCopy(object)
	next.SetOwnerReferences(slices.DeleteFunc(slices.Clone(object.GetOwnerReferences()),
		func(owner metav1.OwnerReference) bool { return owner.UID == uid }))
	return next
}

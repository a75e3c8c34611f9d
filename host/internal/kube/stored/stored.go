// Package stored reads Tack's own kinds so that an object that cannot be
// decoded stalls only itself.
//
// A typed informer fails its whole list on one such object, and no schema rules
// them all out. So these kinds are listed, watched and cached as unstructured
// objects, and each is decoded when it is reconciled.
package stored

import (
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"tack.dev/tack/host/api/v1alpha1"
)

// NewScheme returns a scheme with Kubernetes' kinds and Tack's.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)))
	return scheme
}

// New returns an empty object of one of Tack's kinds, to get or to watch.
func New(kind string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
	return u
}

// NewList returns an empty list of one of Tack's kinds. The kind is that of
// the items.
func NewList(kind string) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind + "List"))
	return list
}

// Transform shrinks one of Tack's objects on its way into a cache, and leaves
// anything else alone. It drops managedFields and kubectl's last-applied
// annotation, and packs spec and status into JSON strings, which are a fraction
// of the size of nested maps and cost nothing to copy.
//
// The result is for reading its metadata and for Decode. It cannot be written
// back.
func Transform(object any) (any, error) {
	u, ok := object.(*unstructured.Unstructured)
	if !ok || u.GroupVersionKind().Group != v1alpha1.GroupVersion.Group {
		return object, nil
	}
	unstructured.RemoveNestedField(u.Object, "metadata", "managedFields")
	unstructured.RemoveNestedField(u.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	for _, field := range []string{"spec", "status"} {
		tree, ok := u.Object[field].(map[string]any)
		if !ok {
			continue
		}
		packed, err := json.Marshal(tree)
		if err != nil {
			return nil, fmt.Errorf("packing the %s of %s: %w", field, u.GetName(), err)
		}
		u.Object[field] = string(packed)
	}
	return u, nil
}

package apiserver

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/stored"
)

// Scheme knows Kubernetes' kinds and Tack's.
var Scheme = sync.OnceValue(stored.NewScheme)

// View is a kind together with the Go type that a client reads it as: typed,
// unstructured or metadata only.
type View struct {
	schema.GroupVersionKind
	// Stored is the kind's own Go type, and form is the type that the client
	// reads. Both are pointer types.
	Stored, form reflect.Type
}

var (
	unstructuredForm = reflect.TypeFor[*unstructured.Unstructured]()
	metadataForm     = reflect.TypeFor[*metav1.PartialObjectMetadata]()
)

// ViewOf returns the view of an object, or of the items of a list.
func ViewOf(object runtime.Object) (v View, err error) {
	v.GroupVersionKind, err = apiutil.GVKForObject(object, Scheme())
	if err != nil {
		return v, err
	}
	v.Kind = strings.TrimSuffix(v.Kind, "List")
	known, ok := Scheme().AllKnownTypes()[v.GroupVersionKind]
	if !ok {
		return v, fmt.Errorf("the simulation does not know %s", v.GroupVersionKind)
	}
	v.Stored = reflect.PointerTo(known)
	switch object.(type) {
	case *unstructured.Unstructured, *unstructured.UnstructuredList:
		v.form = unstructuredForm
	case *metav1.PartialObjectMetadata, *metav1.PartialObjectMetadataList:
		v.form = metadataForm
	default:
		v.form = v.Stored
	}
	return v, nil
}

// Convert returns a stored object in the view's form. The two may share memory.
// Unstructured objects of Tack's kinds are packed as in the manager's caches:
// see stored.Transform.
func (v View) Convert(object client.Object) (client.Object, error) {
	switch {
	case reflect.TypeOf(object) == v.form:
		return object, nil
	case v.form == metadataForm:
		partial := &metav1.PartialObjectMetadata{ObjectMeta: *metaOf(object)}
		partial.SetGroupVersionKind(v.GroupVersionKind)
		return partial, nil
	case v.Group == v1alpha1.GroupVersion.Group:
		return stored.Pack(object)
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	u := &unstructured.Unstructured{Object: content}
	u.SetGroupVersionKind(v.GroupVersionKind)
	return u, err
}

// copyTo replaces the contents of target with those of a stored object.
func (v View) copyTo(target reflect.Value, object client.Object, share bool) error {
	object, err := v.Convert(object)
	if err != nil {
		return err
	}
	if !share {
		object = DeepCopy(object)
	}
	target.Set(reflect.ValueOf(object).Elem())
	return nil
}

// toStored returns a typed copy of a client's object.
func toStored(object client.Object) (client.Object, error) {
	v, err := ViewOf(object)
	if err != nil {
		return nil, err
	}
	if v.form == v.Stored {
		return DeepCopy(object), nil
	}
	u, ok := object.(*unstructured.Unstructured)
	if !ok {
		return nil, errors.New("an object's metadata cannot be written by itself, except as a patch")
	}
	typed := reflect.New(v.Stored.Elem()).Interface().(client.Object)
	if v.Group == v1alpha1.GroupVersion.Group {
		return typed, stored.Decode(u, typed)
	}
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, typed)
}

// Resource names the kind as the API server's errors do.
func (v View) Resource() schema.GroupResource {
	plural, _ := meta.UnsafeGuessKindToResource(v.GroupVersionKind)
	return plural.GroupResource()
}

// DeepCopy returns a copy of an object that shares nothing with it.
func DeepCopy(object client.Object) client.Object { return object.DeepCopyObject().(client.Object) }

// ShallowCopy returns a copy whose maps, slices and pointers are the original's.
func ShallowCopy(object client.Object) client.Object {
	original := reflect.ValueOf(object).Elem()
	copied := reflect.New(original.Type())
	copied.Elem().Set(original)
	return copied.Interface().(client.Object)
}

func metaOf(object client.Object) *metav1.ObjectMeta {
	return object.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta)
}

package stored

import (
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Decoder decodes one version after another of a cached object, and skips the parts that have not changed. The
// zero value is ready for use.
type Decoder struct {
	// last was decoded without an error, and spec is its packed spec.
	last client.Object
	spec string
}

// Decode is like the function Decode, but the results of its calls share their maps, slices and pointers, so those
// must not be modified. sameSpec says that the spec is that of the last call.
func (d *Decoder) Decode(u *unstructured.Unstructured, into client.Object) (sameSpec bool, err error) {
	target := reflect.ValueOf(into).Elem()
	spec, packed := u.Object["spec"].(string)
	sameSpec = packed && d.last != nil && d.spec == spec && d.last.GetUID() == u.GetUID()
	switch {
	case !sameSpec:
		err = Decode(u, into)
	case d.last.GetResourceVersion() == u.GetResourceVersion():
		target.Set(reflect.ValueOf(d.last).Elem())
		return true, nil
	default:
		rest := &unstructured.Unstructured{Object: maps.Clone(u.Object)}
		delete(rest.Object, "spec")
		err = Decode(rest, into)
		target.FieldByName("Spec").Set(reflect.ValueOf(d.last).Elem().FieldByName("Spec"))
	}
	*d = Decoder{}
	if err == nil {
		kept := reflect.New(target.Type())
		kept.Elem().Set(target)
		d.last, d.spec = kept.Interface().(client.Object), spec
	}
	return sameSpec, err
}

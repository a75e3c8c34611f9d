package stored

import (
	"encoding/json"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Pack converts a typed object of one of Tack's kinds to the form that
// Transform produces. It is much cheaper than converting to unstructured and
// calling Transform.
func Pack(object client.Object) (*unstructured.Unstructured, error) {
	value := reflect.ValueOf(object).Elem()
	u := New(value.Type().Name())
	metadata := value.FieldByName("ObjectMeta").Addr().Interface()
	var err error
	u.Object["metadata"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(metadata)
	if err != nil {
		return nil, fmt.Errorf("packing the metadata of %s: %w", object.GetName(), err)
	}
	for part, field := range map[string]string{"spec": "Spec", "status": "Status"} {
		packed, err := json.Marshal(value.FieldByName(field).Addr().Interface())
		if err != nil {
			return nil, fmt.Errorf("packing the %s of %s: %w", part, object.GetName(), err)
		}
		u.Object[part] = string(packed)
	}
	return u, nil
}

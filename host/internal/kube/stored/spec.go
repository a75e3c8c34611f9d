package stored

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// SpecJSON returns an object's spec as JSON, whether or not the object has been through Transform.
func SpecJSON(object *unstructured.Unstructured) ([]byte, error) {
	if packed, ok := object.Object["spec"].(string); ok {
		return []byte(packed), nil
	}
	return json.Marshal(object.Object["spec"])
}

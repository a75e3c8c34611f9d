package catalog

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/stored"
)

// named returns a Plugin that has only a name, for a request to the API server to fill in.
func named(name string) *unstructured.Unstructured {
	object := stored.New(v1alpha1.KindPlugin)
	object.SetName(name)
	return object
}

// operation is one step of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

func jsonPatch(operations ...operation) (client.Patch, error) {
	data, err := json.Marshal(operations)
	return client.RawPatch(types.JSONPatchType, data), err
}

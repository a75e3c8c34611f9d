package kinds

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/util/userfile"
)

// PluginUsers returns an empty object of each of these kinds, and a RolloutPolicy, in the form that
// PluginNames takes.
func PluginUsers(kinds []*Kind) (objects []client.Object) {
	for _, kind := range kinds {
		var object client.Object = &unstructured.Unstructured{}
		if kind.IsNative() {
			object = &metav1.PartialObjectMetadata{}
		}
		object.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
		objects = append(objects, object)
	}
	return append(objects, stored.New(v1alpha1.KindRolloutPolicy))
}

// PluginNames returns the sorted names of the Plugins that an object lists, shadows included. One of
// Tack's objects must be unstructured, and of a native object the metadata will do. A list that cannot
// be read names nothing: its controller reports that.
func PluginNames(object client.Object) (names []string) {
	var spec struct {
		Plugins []v1alpha1.PluginReference `json:"plugins"`
	}
	if u, ok := object.(*unstructured.Unstructured); ok && u.GroupVersionKind().Group == v1alpha1.GroupVersion.Group {
		if encoded, err := stored.SpecJSON(u); err != nil || json.Unmarshal(encoded, &spec) != nil {
			return nil
		}
	} else if list := object.GetAnnotations()[v1alpha1.AnnotationPlugins]; list != "" {
		documents, err := userfile.Parse(v1alpha1.AnnotationPlugins, []byte(list))
		if err != nil || documents[0].Decode(&spec.Plugins) != nil {
			return nil
		}
	}
	for _, plugin := range spec.Plugins {
		names = append(names, plugin.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

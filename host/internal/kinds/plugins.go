package kinds

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/util/userfile"
)

// maxPlugins is the same limit that the schemas of Tack's own kinds set.
const maxPlugins = 8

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
// be used names nothing: its controller reports that.
func PluginNames(object client.Object) (names []string) {
	var spec struct {
		Plugins []v1alpha1.PluginReference `json:"plugins"`
	}
	if u, ok := object.(*unstructured.Unstructured); ok && u.GroupVersionKind().Group == v1alpha1.GroupVersion.Group {
		if encoded, err := stored.SpecJSON(u); err != nil || json.Unmarshal(encoded, &spec) != nil {
			return nil
		}
	} else {
		spec.Plugins, _ = ParsePlugins(object.GetAnnotations()[v1alpha1.AnnotationPlugins])
	}
	for _, plugin := range spec.Plugins {
		names = append(names, plugin.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ParsePlugins reads the annotation in which a native object lists its plugins. No schema validates it.
func ParsePlugins(text string) ([]v1alpha1.PluginReference, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	const source = "annotation " + v1alpha1.AnnotationPlugins
	var plugins []v1alpha1.PluginReference
	documents, err := userfile.Parse(source, []byte(text))
	if err == nil {
		err = documents[0].Decode(&plugins)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w; write a list such as [{name: zone-by-zone, settings: {soak: 10m}}]", err)
	case len(documents) > 1:
		return nil, fmt.Errorf("%s has %d documents; write one list", source, len(documents))
	case len(plugins) > maxPlugins:
		return nil, fmt.Errorf("%s lists %d plugins, over the limit of %d", source, len(plugins), maxPlugins)
	}
	for i, plugin := range plugins {
		if err := checkPlugin(plugin, plugins[:i]); err != nil {
			return nil, fmt.Errorf("%s: entry %d %w", source, i+1, err)
		}
	}
	return plugins, nil
}

func checkPlugin(p v1alpha1.PluginReference, earlier []v1alpha1.PluginReference) error {
	modes := []v1alpha1.PluginMode{v1alpha1.PluginModeEnforce, v1alpha1.PluginModeShadow}
	policies := []v1alpha1.FailurePolicy{v1alpha1.FailureHold, v1alpha1.FailureUseBuiltin}
	switch {
	case len(validation.IsDNS1123Subdomain(p.Name)) > 0:
		return fmt.Errorf("has the name %.64q; give that of a Plugin object", p.Name)
	case slices.ContainsFunc(earlier, func(e v1alpha1.PluginReference) bool { return e.Name == p.Name }):
		return fmt.Errorf("repeats %s; list each plugin once", p.Name)
	case p.Mode != "" && !slices.Contains(modes, p.Mode):
		return fmt.Errorf("has mode %.64q; use one of %q", p.Mode, modes)
	case p.OnFailure != "" && !slices.Contains(policies, p.OnFailure):
		return fmt.Errorf("has onFailure %.64q; use one of %q", p.OnFailure, policies)
	}
	return nil
}

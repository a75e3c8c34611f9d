package main

import apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// Definitions of kustomize's built-in schema. Referring to them, instead of
// copying them, makes a template merge exactly as it does in a native kind.
const (
	objectMeta  = "#/definitions/io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"
	podTemplate = "#/definitions/io.k8s.api.core.v1.PodTemplateSpec"
	claim       = "#/definitions/io.k8s.api.core.v1.PersistentVolumeClaim"
)

type object = map[string]any

func openAPI(kinds []*crd) object {
	definitions, paths := object{}, object{}
	for _, kind := range kinds {
		group, version, name := kind.Spec.Group, kind.Spec.Versions[0].Name, kind.Spec.Names.Kind
		gvk := object{"group": group, "version": version, "kind": name}
		definition := reduce("", rootOf(kind))
		definition["x-kubernetes-group-version-kind"] = []object{gvk}
		definitions[group+"."+version+"."+name] = definition
		// Kustomize gives a namespace to every kind that has no path without one.
		if kind.Spec.Scope == apiextensionsv1.ClusterScoped {
			path := "/apis/" + group + "/" + version + "/" + kind.Spec.Names.Plural
			paths[path] = object{"get": object{"x-kubernetes-group-version-kind": gvk}}
		}
	}
	return object{"definitions": definitions, "paths": paths}
}

// reduce keeps the parts of a field's schema that lead to a native type, and
// returns nil if there are none.
//
// Tack's own lists get no merge key, so a patch replaces them. Merging would move
// the patched entries to the front, and the order of plugins and subsets matters.
func reduce(name string, s schema) object {
	switch {
	case name == "metadata":
		return object{"$ref": objectMeta}
	case isPodTemplate(s):
		return object{"$ref": podTemplate}
	case name == "volumeClaimTemplates":
		return object{"type": "array", "items": object{"$ref": claim}}
	}
	properties := object{}
	for name, property := range s.Properties {
		if reduced := reduce(name, property); reduced != nil {
			properties[name] = reduced
		}
	}
	if len(properties) == 0 {
		return nil
	}
	return object{"properties": properties}
}

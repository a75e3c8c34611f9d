package migrate

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"tack.dev/tack/host/api/v1alpha1"
)

// references are where autoscalers, settings and the like name a workload, under spec.
var references = []string{"scaleTargetRef", "targetRef", "workloadRef", "reference"}

const (
	kindVerticalAutoscaler = "VerticalPodAutoscaler"
	kindScaledObject       = "ScaledObject"
)

// scalers are the kinds that work with any workload that has a scale subresource.
var scalers = []string{"HorizontalPodAutoscaler", kindVerticalAutoscaler, kindScaledObject}

// reference points a reference at its workload's new kind. A native workload has moved only if this file
// holds it.
func (r *rewriter) reference(object *yaml.Node, field string) {
	ref := get(object, "spec", field)
	kind := value(ref, "kind")
	if value(object, "kind") == kindScaledObject {
		kind = cmp.Or(kind, kindDeployment)
	}
	moved := r.moved[identity(object, kind, value(ref, "name"))]
	if kind == kindDeployment {
		if moved && cmp.Or(groupOf(ref), nativeGroup) == nativeGroup {
			r.deploymentReference(object, field)
		}
		return
	}
	follows := hasCounterpart(ref) && (groupOf(ref) != nativeGroup || moved)
	isSet := kind == v1alpha1.KindStatefulSet
	lacksGroup := isSet && moved && groupOf(ref) == ""
	meansTackSet := isSet && (follows || lacksGroup || groupOf(ref) == v1alpha1.GroupVersion.Group)
	switch {
	// The VerticalPodAutoscaler looks up any target of this kind among native
	// StatefulSets, whatever its apiVersion.
	case meansTackSet && value(object, "kind") == kindVerticalAutoscaler:
		r.note(object, "spec."+field, "left as it is, as a VerticalPodAutoscaler cannot target a Tack StatefulSet; "+
			"set the pods' resources in the template, or keep the StatefulSet native")
	case follows:
		r.setAPIVersion(ref)
	case lacksGroup:
		r.note(object, "spec."+field,
			"still means the native StatefulSet; add apiVersion: "+v1alpha1.GroupVersion.String())
	}
}

func (r *rewriter) deploymentReference(object *yaml.Node, field string) {
	if !slices.Contains(scalers, value(object, "kind")) || get(object, "spec", field) == nil {
		r.note(object, "spec."+field, "still names the Deployment, which is now a CloneSet; "+
			"change it if its controller supports that, or keep the Deployment")
		return
	}
	ref := get(object, "spec", field)
	r.writeDefault(ref, "apps/v1", "apiVersion")
	r.writeDefault(ref, kindDeployment, "kind")
	r.setAPIVersion(ref)
	r.replace(get(ref, "kind"), v1alpha1.KindCloneSet)
}

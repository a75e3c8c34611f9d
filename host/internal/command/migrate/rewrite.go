package migrate

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
)

const (
	kruiseGroup  = "apps.kruise.io"
	datadogGroup = "datadoghq.com"
	nativeGroup  = "apps"
)

// counterparts lists, by group, the kinds that Tack has under the same name.
var counterparts = map[string][]string{
	kruiseGroup:  {"UnitedDeployment", "StatefulSet", "ContainerRecreateRequest"},
	datadogGroup: {"ExtendedDaemonSet", "ExtendedDaemonsetSetting"},
	nativeGroup:  {"StatefulSet"},
}

// references are where autoscalers and settings name a workload, under spec.
var references = []string{"scaleTargetRef", "targetRef", "reference"}

// rewriter migrates the tree of one document.
type rewriter struct {
	// moved holds the native StatefulSets of the whole file, by identity.
	moved map[string]bool

	changed int
	notes   []Note
	// values are the scalars that were replaced. reshaped is set if fields were also moved or removed.
	values   []valueChange
	reshaped bool
}

type valueChange struct {
	line     int
	from, to string
}

// objects returns the objects of a document: itself, or those of a list.
func objects(document *yaml.Node) []*yaml.Node {
	if !strings.HasSuffix(value(document, "kind"), "List") {
		return []*yaml.Node{document}
	}
	var all []*yaml.Node
	for _, item := range items(document, "items") {
		all = append(all, objects(item)...)
	}
	return all
}

func groupOf(object *yaml.Node) string {
	group, _, _ := strings.Cut(value(object, "apiVersion"), "/")
	return group
}

func hasCounterpart(object *yaml.Node) bool {
	return slices.Contains(counterparts[groupOf(object)], value(object, "kind"))
}

func controllerOf(object *yaml.Node) *yaml.Node {
	owners := items(object, "metadata", "ownerReferences")
	i := slices.IndexFunc(owners, func(owner *yaml.Node) bool { return value(owner, "controller") == "true" })
	if i >= 0 {
		return owners[i]
	}
	return nil
}

func identity(object *yaml.Node, name string) string {
	return value(object, "metadata", "namespace") + "/" + name
}

func nativeStatefulSets(documents []*yaml.Node) map[string]bool {
	found := map[string]bool{}
	for _, document := range documents {
		for _, object := range objects(document) {
			if groupOf(object) == nativeGroup && hasCounterpart(object) && controllerOf(object) == nil {
				found[identity(object, value(object, "metadata", "name"))] = true
			}
		}
	}
	return found
}

func (r *rewriter) note(object *yaml.Node, field, message string) {
	r.notes = append(r.notes, noteOn(object, field, false, message))
}

func (r *rewriter) document(document *yaml.Node) {
	for _, object := range objects(document) {
		before := len(r.values)
		if !r.object(object) {
			continue
		}
		for _, field := range references {
			r.reference(object, field)
		}
		if len(r.values) > before {
			r.changed++
		}
	}
}

// object migrates one object. It returns false if it added a note that the object is left unchanged.
func (r *rewriter) object(object *yaml.Node) bool {
	group, kind := groupOf(object), value(object, "kind")
	switch owner := controllerOf(object); {
	case value(object, "apiVersion") == "" || kind == "":
		r.note(object, "", "left as it is, as it has no apiVersion or no kind")
		return false
	case !hasCounterpart(object):
		upstream := strings.HasSuffix(group, ".kruise.io") || kind == "ExtendedDaemonSetReplicaSet"
		if upstream {
			r.note(object, "", "left as it is, as Tack has no such kind for users to write")
		}
		return !upstream
	case owner != nil:
		r.note(object, "",
			"left as it is, as "+value(owner, "kind")+" "+value(owner, "name")+" controls it; migrate that instead")
		return false
	}
	r.setAPIVersion(object)
	r.dropServerFields(object)
	if group == nativeGroup {
		r.moveMinReadySeconds(get(object, "spec"))
	}
	return true
}

// reference points a reference at its workload's new group. A native StatefulSet has moved
// only if this file holds it.
func (r *rewriter) reference(object *yaml.Node, field string) {
	ref := get(object, "spec", field)
	moved := r.moved[identity(object, value(ref, "name"))]
	follows := hasCounterpart(ref) && (groupOf(ref) != nativeGroup || moved)
	isSet := value(ref, "kind") == v1alpha1.KindStatefulSet
	lacksGroup := isSet && moved && groupOf(ref) == ""
	meansTackSet := isSet && (follows || lacksGroup || groupOf(ref) == v1alpha1.GroupVersion.Group)
	switch {
	// The VerticalPodAutoscaler looks up any target of this kind among native
	// StatefulSets, whatever its apiVersion.
	case meansTackSet && value(object, "kind") == "VerticalPodAutoscaler":
		r.note(object, "spec."+field, "left as it is, as a VerticalPodAutoscaler cannot target a Tack StatefulSet; "+
			"set the pods' resources in the template, or keep the StatefulSet native")
	case follows:
		r.setAPIVersion(ref)
	case lacksGroup:
		r.note(object, "spec."+field,
			"still means the native StatefulSet; add apiVersion: "+v1alpha1.GroupVersion.String())
	}
}

func (r *rewriter) setAPIVersion(object *yaml.Node) {
	node, to := get(object, "apiVersion"), v1alpha1.GroupVersion.String()
	r.values = append(r.values, valueChange{node.Line, node.Value, to})
	node.Value = to
}

// dropServerFields takes out what `kubectl get` shows but only a server sets.
func (r *rewriter) dropServerFields(object *yaml.Node) {
	var dropped []string
	drop := func(path ...string) {
		if get(object, path...) != nil {
			take(get(object, path[:len(path)-1]...), path[len(path)-1])
			dropped = append(dropped, strings.Join(path, "."))
		}
	}
	for _, field := range []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink",
	} {
		drop("metadata", field)
	}
	drop("metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	drop("status")
	dropped = append(dropped, dropNullTimestamps(get(object, "spec"), "spec")...)
	if len(dropped) > 0 {
		r.reshaped = true
		r.note(object, "", "took out what describes the old object on its server: "+strings.Join(dropped, ", "))
	}
}

// dropNullTimestamps takes "creationTimestamp: null" out of the templates below a
// node, and returns the paths. Kubernetes prints it up to 1.33, and a server-side
// apply of a custom resource refuses it.
func dropNullTimestamps(node *yaml.Node, path string) (dropped []string) {
	const field = "creationTimestamp"
	if node == nil {
		return nil
	}
	if strings.HasSuffix(path, ".metadata") {
		if get(node, field) == nil && take(node, field) != nil {
			return []string{path + "." + field}
		}
		return nil
	}
	for i, child := range node.Content {
		if node.Kind == yaml.SequenceNode {
			dropped = append(dropped, dropNullTimestamps(child, fmt.Sprintf("%s[%d]", path, i))...)
		} else if i%2 == 1 {
			dropped = append(dropped, dropNullTimestamps(child, path+"."+node.Content[i-1].Value)...)
		}
	}
	return dropped
}

// moveMinReadySeconds puts the field where Tack's kind has it.
func (r *rewriter) moveMinReadySeconds(spec *yaml.Node) {
	const field = "minReadySeconds"
	if get(spec, field) == nil {
		return
	}
	r.reshaped = true
	moving := take(spec, field)
	update := ensure(spec, "updateStrategy", "rollingUpdate")
	update.Content = append(update.Content, moving...)
}

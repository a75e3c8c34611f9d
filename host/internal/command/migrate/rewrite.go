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
	kruiseGroup:  {"UnitedDeployment", "StatefulSet", "CloneSet", "ContainerRecreateRequest"},
	datadogGroup: {"ExtendedDaemonSet", "ExtendedDaemonsetSetting"},
	nativeGroup:  {"StatefulSet"},
}

// scope is what the rewrite of one document must know of the whole file.
type scope struct {
	// deployments says that native Deployments become CloneSets.
	deployments bool
	// moved holds the native workloads that become Tack's, by identity.
	moved map[string]bool
}

// rewriter migrates the tree of one document.
type rewriter struct {
	scope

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

// identity names a workload in the namespace of an object.
func identity(object *yaml.Node, kind, name string) string {
	return value(object, "metadata", "namespace") + "/" + kind + "/" + name
}

func newScope(documents []*yaml.Node, deployments bool) scope {
	s := scope{deployments: deployments, moved: map[string]bool{}}
	for _, document := range documents {
		for _, object := range objects(document) {
			isLeft := controllerOf(object) != nil || recreates(object)
			if groupOf(object) == nativeGroup && s.converts(object) && !isLeft {
				s.moved[identity(object, value(object, "kind"), value(object, "metadata", "name"))] = true
			}
		}
	}
	return s
}

// converts reports whether an object is of a kind that is to become Tack's.
func (s scope) converts(object *yaml.Node) bool {
	return hasCounterpart(object) || (s.deployments && isDeployment(object))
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
	case !r.converts(object):
		upstream := strings.HasSuffix(group, ".kruise.io") || kind == "ExtendedDaemonSetReplicaSet"
		if upstream {
			r.note(object, "", "left as it is, as Tack has no such kind for users to write")
		}
		return !upstream
	case owner != nil:
		r.note(object, "",
			"left as it is, as "+value(owner, "kind")+" "+value(owner, "name")+" controls it; migrate that instead")
		return false
	case recreates(object):
		r.notes = append(r.notes, noteOn(object, "spec.strategy.type", true, refusesRecreate))
		return false
	}
	r.dropServerFields(object)
	switch {
	case isDeployment(object):
		r.replace(get(object, "kind"), v1alpha1.KindCloneSet)
		r.deployment(object)
	case group == nativeGroup:
		r.moveUnderRollingUpdate(get(object, "spec"), "minReadySeconds")
	case group == kruiseGroup:
		r.keepClaimPolicy(object)
	}
	r.setAPIVersion(object)
	return true
}

func (r *rewriter) setAPIVersion(object *yaml.Node) {
	r.replace(get(object, "apiVersion"), v1alpha1.GroupVersion.String())
}

// replace changes the text of a scalar.
func (r *rewriter) replace(node *yaml.Node, to string) {
	if node != nil {
		r.values = append(r.values, valueChange{node.Line, node.Value, to})
		node.Value = to
	}
}

// writeDefault sets the scalar at a path, unless it has a value or something other than a mapping is in the way.
func (r *rewriter) writeDefault(node *yaml.Node, text string, path ...string) {
	last := len(path) - 1
	if get(node, path...) != nil {
		return
	}
	if parent := ensure(node, path[:last]...); parent != nil {
		take(parent, path[last])
		parent.Content = append(parent.Content,
			&yaml.Node{Kind: yaml.ScalarNode, Value: path[last]}, &yaml.Node{Kind: yaml.ScalarNode, Value: text})
		r.reshaped = true
	}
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
	drop("metadata", "annotations", AnnotationDeploymentRevision)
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

// moveUnderRollingUpdate puts a field of a native spec where Tack's kind has it.
func (r *rewriter) moveUnderRollingUpdate(spec *yaml.Node, field string) {
	if get(spec, field) == nil || get(spec, "updateStrategy", "rollingUpdate", field) != nil {
		return
	}
	if update := ensure(spec, "updateStrategy", "rollingUpdate"); update != nil {
		take(update, field)
		update.Content, r.reshaped = append(update.Content, take(spec, field)...), true
	}
}

// Package inplace changes a pod's images, metadata, CPU and memory without replacing the pod, and tells from
// the pod's status when the update is done.
//
// Everything that an update needs is recorded on the pod, so any manager can finish what another began. The
// functions that change a pod return a copy, or the same pointer if there is nothing to change.
package inplace

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/kube/podtemplate"
)

// Change is the difference between two templates. It is stored on pods, so its JSON form must not change.
type Change struct {
	// Images has the new image of each container or native sidecar, and Resources the new resources of each
	// container.
	Images    map[string]string                      `json:"containerImages,omitempty"`
	Resources map[string]corev1.ResourceRequirements `json:"containerResources,omitempty"`
	// In Labels and Annotations, nil removes a key.
	Labels      map[string]*string `json:"labels,omitempty"`
	Annotations map[string]*string `json:"annotations,omitempty"`
}

// Diff returns the change from one template to another. If the change cannot be made in place, it returns an
// obstacle that says why.
func Diff(from, to *corev1.PodTemplateSpec, equal podtemplate.Equal) (change Change, obstacle string, err error) {
	const otherFields = "more than images, labels, annotations, CPU and memory differ"
	sameName := func(a, b corev1.Container) bool { return a.Name == b.Name }
	if !slices.EqualFunc(from.Spec.Containers, to.Spec.Containers, sameName) ||
		!slices.EqualFunc(from.Spec.InitContainers, to.Spec.InitContainers, sameName) {
		return Change{}, otherFields, nil
	}
	change = Change{
		Images: map[string]string{}, Resources: map[string]corev1.ResourceRequirements{},
		Labels: DiffMaps(from.Labels, to.Labels), Annotations: DiffMaps(from.Annotations, to.Annotations),
	}
	// Each difference that can be changed in place is moved from rest into the change. What remains in rest
	// must then mean the same as the old template.
	rest := to.DeepCopy()
	rest.Labels, rest.Annotations = from.Labels, from.Annotations
	for i := range rest.Spec.InitContainers {
		was, is := &from.Spec.InitContainers[i], &rest.Spec.InitContainers[i]
		if is.Image != was.Image && !pods.IsSidecar(is) {
			// The kubelet would accept the new image, but would not run it until the node restarts.
			obstacle = fmt.Sprintf("the image of init container %s changes, and only a new pod runs that again",
				is.Name)
		}
		obstacle = cmp.Or(obstacle, change.moveImage(was, is))
	}
	for i := range rest.Spec.Containers {
		was, is := &from.Spec.Containers[i], &rest.Spec.Containers[i]
		obstacle = cmp.Or(obstacle, change.moveImage(was, is))
		if before, after := effective(was.Resources), effective(is.Resources); resizable(before, after) {
			if !equality.Semantic.DeepEqual(before, after) {
				change.Resources[is.Name] = cpuAndMemory(after)
			}
			is.Resources = was.Resources
		}
	}
	if obstacle != "" {
		return Change{}, obstacle, nil
	}
	switch same, err := equal(from, rest); {
	case err != nil:
		return Change{}, "", err
	case !same:
		return Change{}, otherFields, nil
	case guaranteed(&from.Spec) != guaranteed(&to.Spec):
		return Change{}, "the pod's QoS class would change", nil
	}
	if name := change.staleEnvVar(&to.Spec); name != "" {
		return Change{}, fmt.Sprintf("environment variable %s is read from a value that changes", name), nil
	}
	return change, "", nil
}

// moveImage adds a container's new image to the change, and puts the old image back in the container. It
// returns an obstacle if the image cannot be changed in place.
func (c Change) moveImage(was, is *corev1.Container) (obstacle string) {
	if is.Image == was.Image {
		return ""
	}
	if before, after := pullPolicy(was), pullPolicy(is); before != after {
		return fmt.Sprintf("the imagePullPolicy of container %s would change from %s to %s", is.Name, before, after)
	}
	c.Images[is.Name] = is.Image
	is.Image, is.ImagePullPolicy = was.Image, was.ImagePullPolicy
	return ""
}

// pullPolicy returns the imagePullPolicy that a new pod would get, which cannot be changed afterwards. The
// default is Always if the tag is latest, or if the image has neither a tag nor a digest.
func pullPolicy(c *corev1.Container) corev1.PullPolicy {
	name, _, pinned := strings.Cut(c.Image, "@")
	_, tag, tagged := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if tag == "latest" || (!tagged && !pinned) {
		return cmp.Or(c.ImagePullPolicy, corev1.PullAlways)
	}
	return cmp.Or(c.ImagePullPolicy, corev1.PullIfNotPresent)
}

// DefaultRestartPatterns match the annotations that Helm charts, "kubectl rollout restart"
// and Reloader change in order to restart pods.
var DefaultRestartPatterns = []string{"*checksum*", "*restartedAt", "reloader.stakater.com/*"}

// MissesRestart names a changed annotation that matches a pattern, and so is meant to restart the pod. It
// returns "" if there is none, or if the change restarts every container anyway. An ordinary init container
// never runs again, so a pod that has one is never restarted in full.
func (c Change) MissesRestart(spec *corev1.PodSpec, patterns []string) string {
	if len(c.Images) == len(spec.Containers)+len(spec.InitContainers) {
		return ""
	}
	for _, key := range slices.Sorted(maps.Keys(c.Annotations)) {
		if MatchesAny(patterns, key) {
			return key
		}
	}
	return ""
}

// MatchesAny reports whether an annotation's key matches one of the patterns, in which * stands for any text.
func MatchesAny(patterns []string, key string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		expression := "^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$"
		matched, _ := regexp.MatchString(expression, key) // A quoted pattern always compiles.
		return matched
	})
}

// DiffMaps returns the keys whose values differ. As in a merge patch, a removed key has the value nil.
func DiffMaps(from, to map[string]string) map[string]*string {
	diff := map[string]*string{}
	for key := range from {
		if _, kept := to[key]; !kept {
			diff[key] = nil
		}
	}
	for key, value := range to {
		if old, had := from[key]; !had || old != value {
			diff[key] = &value
		}
	}
	return diff
}

// staleEnvVar names an environment variable that reads a value that the change alters, or returns "". The
// variable would keep its old value, because a container reads it only when it starts.
func (c Change) staleEnvVar(spec *corev1.PodSpec) string {
	paths := map[string]bool{}
	for key := range c.Labels {
		paths["metadata.labels['"+key+"']"] = true
	}
	for key := range c.Annotations {
		paths["metadata.annotations['"+key+"']"] = true
	}
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, env := range container.Env {
			switch source := env.ValueFrom; {
			case source == nil:
			case source.FieldRef != nil && paths[source.FieldRef.FieldPath]:
				return env.Name
			case source.ResourceFieldRef != nil:
				name := cmp.Or(source.ResourceFieldRef.ContainerName, container.Name)
				if _, resized := c.Resources[name]; resized {
					return env.Name
				}
			}
		}
	}
	return ""
}

// then returns a change that has the effect of c followed by next.
func (c Change) then(next Change) Change {
	return Change{
		Images: overlay(c.Images, next.Images), Resources: overlay(c.Resources, next.Resources),
		Labels: overlay(c.Labels, next.Labels), Annotations: overlay(c.Annotations, next.Annotations),
	}
}

// overlay returns a new map with the entries of both maps. Those of over win.
func overlay[M ~map[K]V, K comparable, V any](under, over M) M {
	merged := M{}
	maps.Copy(merged, under)
	maps.Copy(merged, over)
	return merged
}

package extendeddaemonset

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/stored"
)

// checkResources finds the common mistakes in a container's resources. A dry run finds the rest.
func checkResources(r *corev1.ResourceRequirements) error {
	for _, list := range []corev1.ResourceList{r.Requests, r.Limits} {
		for _, name := range slices.Sorted(maps.Keys(list)) {
			quantity := list[name]
			if quantity.Sign() < 0 {
				return fmt.Errorf("%s is negative", name)
			}
			if limit, ok := r.Limits[name]; ok && quantity.Cmp(limit) > 0 {
				return fmt.Errorf("the request for %s is above its limit", name)
			}
		}
	}
	return nil
}

// variant is how the pods of some nodes differ from their template, because of a setting or a node annotation.
// The zero value is the template itself.
type variant struct {
	// setting is the setting that selects the nodes, or nil.
	setting *setting
	// resources has the containers whose resources differ. hash identifies them, and is empty if none differs.
	resources map[string]corev1.ResourceRequirements
	hash      string
	// invalid is why an annotation of the node had to be ignored, or nil.
	invalid error
}

// keyIn returns a key for the pods of a replica set that have this variant.
func (v variant) keyIn(set *replicaSet) string {
	if v.hash == "" {
		return set.Name
	}
	return set.Name + "/" + v.hash
}

// overrideResolver finds the variant of one template that each node calls for.
type overrideResolver struct {
	containers []corev1.Container
	// keys has, for each container, the key of the node annotation that overrides its resources.
	keys     []string
	settings []*setting
	// shared caches, by setting, the variants of the nodes that have no such annotation.
	shared map[*setting]*variant
}

func (s *snapshot) newOverrideResolver(containers []corev1.Container) *overrideResolver {
	r := &overrideResolver{containers: containers, settings: s.settings, shared: map[*setting]*variant{}}
	for _, c := range containers {
		r.keys = append(r.keys, v1alpha1.AnnotationNodeResourcesPrefix+s.eds.Namespace+"."+s.eds.Name+"."+c.Name)
	}
	return r
}

// variantFor returns the variant that a node calls for. The node may be nil.
func (r *overrideResolver) variantFor(node *corev1.Node) variant {
	if node == nil {
		return variant{}
	}
	var applied *setting
	for _, s := range r.settings {
		if s.invalid == nil && matches(s.selector, node) {
			applied = s
			break
		}
	}
	if slices.ContainsFunc(r.keys, func(key string) bool { return node.Annotations[key] != "" }) {
		return *r.resolve(applied, node)
	}
	if r.shared[applied] == nil {
		r.shared[applied] = r.resolve(applied, node)
	}
	return *r.shared[applied]
}

// resolve gives each container the resources from the first of these that has them: the node's annotation, the
// setting, and the template. The setting may be nil.
func (r *overrideResolver) resolve(applied *setting, node *corev1.Node) *variant {
	v := &variant{setting: applied, resources: map[string]corev1.ResourceRequirements{}}
	digest := sha256.New()
	for i, container := range r.containers {
		resources := container.Resources
		if applied != nil {
			// If a setting names a container twice, the first entry wins.
			for _, c := range slices.Backward(applied.Spec.Containers) {
				if c.Name == container.Name {
					resources = c.Resources
				}
			}
		}
		if value := node.Annotations[r.keys[i]]; value != "" {
			if parsed, err := parseResources(value); err != nil {
				v.invalid = fmt.Errorf("annotation %s of node %s is ignored: %w", r.keys[i], node.Name, err)
			} else {
				resources = parsed
			}
		}
		if equality.Semantic.DeepEqual(resources, container.Resources) {
			continue
		}
		v.resources[container.Name] = resources
		// Pods carry the hash of this text, which makes the text a stored format.
		fmt.Fprintf(digest, "%s requests%s limits%s claims",
			container.Name, formatQuantities(resources.Requests), formatQuantities(resources.Limits))
		for _, claim := range resources.Claims {
			fmt.Fprintf(digest, " %s/%s", claim.Name, claim.Request)
		}
		fmt.Fprintln(digest)
	}
	if len(v.resources) > 0 {
		v.hash = fmt.Sprintf("%x", digest.Sum(nil)[:16])
	}
	return v
}

func parseResources(value string) (corev1.ResourceRequirements, error) {
	var resources corev1.ResourceRequirements
	if err := stored.CheckQuantities([]byte(value)); err != nil {
		return resources, err
	}
	decoder := json.NewDecoder(strings.NewReader(value))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&resources); err != nil {
		return resources, fmt.Errorf(`write it like {"requests":{"cpu":"200m"}}: %w`, err)
	}
	return resources, checkResources(&resources)
}

// formatQuantities writes quantities by value, so that a change from 1Gi to 1024Mi restarts nothing.
func formatQuantities(list corev1.ResourceList) (text string) {
	for _, name := range slices.Sorted(maps.Keys(list)) {
		quantity := list[name]
		text += fmt.Sprintf(" %s=%d", name, quantity.MilliValue())
	}
	return text
}

// suits reports whether a pod has the resources that its node calls for. It compares the hash of the resources that
// the pod was created with, because admission may have changed the resources themselves. It is also true if the
// node's annotation is invalid or the pod's setting has yet to arrive, so that neither restarts a pod.
func (r *overrideResolver) suits(resources string, node *corev1.Node) bool {
	v := r.variantFor(node)
	return v.invalid != nil || resources == v.hash || resources == hashPending
}

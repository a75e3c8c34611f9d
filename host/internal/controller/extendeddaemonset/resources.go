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
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/stored"
)

// checkResources finds the common mistakes. A dry run finds the rest.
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

// variant is how the pods of some nodes differ from their template.
type variant struct {
	setting *setting
	// resources has the containers that differ, and hash is empty if none does.
	resources map[string]corev1.ResourceRequirements
	hash      string
	// fault is an annotation of the node that had to be ignored.
	fault error
}

// keyIn names the pods of a replica set that have this variant.
func (v *variant) keyIn(set *replicaSet) string {
	if v.hash == "" {
		return set.Name
	}
	return set.Name + "/" + v.hash
}

// tailor finds the variants of one template.
type tailor struct {
	containers []corev1.Container
	// keys are the node annotations of the containers.
	keys     []string
	settings []*setting
	// common has the variants of nodes without such annotations.
	common map[*setting]*variant
}

func (s *snapshot) newTailor(set *replicaSet) *tailor {
	t := &tailor{containers: set.Spec.Template.Spec.Containers, settings: s.settings, common: map[*setting]*variant{}}
	for _, c := range t.containers {
		t.keys = append(t.keys, v1alpha1.AnnotationNodeResourcesPrefix+s.eds.Namespace+"."+s.eds.Name+"."+c.Name)
	}
	return t
}

func (t *tailor) variant(node *corev1.Node) *variant {
	var applied *setting
	for _, s := range t.settings {
		if s.fault == nil && s.selector.Matches(labels.Set(node.Labels)) {
			applied = s
			break
		}
	}
	if slices.ContainsFunc(t.keys, func(key string) bool { return node.Annotations[key] != "" }) {
		return t.cut(applied, node)
	}
	if t.common[applied] == nil {
		t.common[applied] = t.cut(applied, node)
	}
	return t.common[applied]
}

// cut gives each container the resources in the node's annotation, else those in
// the setting, else its own.
func (t *tailor) cut(applied *setting, node *corev1.Node) *variant {
	v := &variant{setting: applied, resources: map[string]corev1.ResourceRequirements{}}
	digest := sha256.New()
	for i := range t.containers {
		name, resources := t.containers[i].Name, t.containers[i].Resources
		if applied != nil {
			if at := slices.IndexFunc(applied.Spec.Containers, func(c v1alpha1.SettingContainer) bool { return c.Name == name }); at >= 0 {
				resources = applied.Spec.Containers[at].Resources
			}
		}
		if value := node.Annotations[t.keys[i]]; value != "" {
			if own, err := parseResources(value); err != nil {
				v.fault = fmt.Errorf("annotation %s of node %s is ignored: %w", t.keys[i], node.Name, err)
			} else {
				resources = own
			}
		}
		if !equality.Semantic.DeepEqual(resources, t.containers[i].Resources) {
			v.resources[name] = resources
			fmt.Fprintf(digest, "%s requests%s limits%s claims%s\n", name, spell(resources.Requests), spell(resources.Limits), spellClaims(resources.Claims))
		}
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

// spell writes quantities by value, so that 1Gi and 1024Mi restart nothing. Pods
// carry a digest of it, which makes it a stored format.
func spell(list corev1.ResourceList) string {
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(list)) {
		quantity := list[name]
		fmt.Fprintf(&b, " %s=%d", name, quantity.MilliValue())
	}
	return b.String()
}

func spellClaims(claims []corev1.ResourceClaim) string {
	var b strings.Builder
	for _, claim := range claims {
		fmt.Fprintf(&b, " %s/%s", claim.Name, claim.Request)
	}
	return b.String()
}

// suits reports whether a pod need not be replaced for its resources. It goes by
// what the pod was made with, as admission may have changed them since. A mistake
// in an annotation restarts nothing, and nor does a setting that has yet to arrive.
func (v *variant) suits(pod *corev1.Pod) bool {
	_, resources := hashesOf(pod)
	return v.fault != nil || resources == v.hash || resources == hashPending
}

// putOn records the variant on a pod.
func (v *variant) putOn(pod *corev1.Pod) {
	if delete(pod.Annotations, v1alpha1.AnnotationNodeHash); v.hash != "" {
		pod.Annotations[v1alpha1.AnnotationNodeHash] = v.hash
	}
	if v.setting != nil && len(v.setting.Name) <= validation.LabelValueMaxLength {
		pod.Labels[v1alpha1.LabelSettingName], pod.Labels[v1alpha1.LabelSettingNamespace] = v.setting.Name, v.setting.Namespace
	}
}

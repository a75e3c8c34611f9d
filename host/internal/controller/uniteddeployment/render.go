package uniteddeployment

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	sigsjson "sigs.k8s.io/json"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/podtemplate"
)

// render returns one subset's workload on a revision. The workload has no name, size, partition or
// revision label yet, and shares no memory with the snapshot.
func (s *snapshot) render(r namedRevision, subset *v1alpha1.Subset) (workload, error) {
	w := newWorkload(&r.data.Spec.Template)
	identity := labels.Set{v1alpha1.LabelSubsetName: subset.Name}
	w.SetNamespace(s.ud.Namespace)
	w.SetLabels(labels.Merge(labels.Merge(s.ud.Spec.Selector.MatchLabels, w.GetLabels()), identity))
	selector := s.ud.Spec.Selector.DeepCopy()
	selector.MatchLabels = labels.Merge(selector.MatchLabels, identity)
	w.setSelector(selector)

	template := w.podTemplate()
	template.Labels = labels.Merge(template.Labels, identity)
	place(&template.Spec, subset.DeepCopy())

	if patch := s.patchAt(r, subset.Name); patch != nil {
		data, err := json.Marshal(patch)
		if err == nil {
			err = applyPatch(template, data)
		}
		if err != nil {
			return nil, fmt.Errorf("the patch of subset %q does not fit a pod template: %w", subset.Name, err)
		}
		template.Labels = labels.Merge(template.Labels, identity)
		setAnnotation(w, v1alpha1.AnnotationSubsetPatch, string(data))
	}
	delete(template.Labels, v1alpha1.LabelSubsetRevision)
	return w, nil
}

// patchAt returns the patch that a subset has on a revision, or nil.
func (s *snapshot) patchAt(r namedRevision, subset string) map[string]any {
	if s.knowsPatch(r, subset) {
		return r.data.Patches[subset]
	}
	return s.spec.Patches[subset]
}

// place confines pods to the subset's nodes.
func place(spec *corev1.PodSpec, subset *v1alpha1.Subset) {
	spec.Tolerations = append(spec.Tolerations, subset.Tolerations...)
	own := subset.NodeSelectorTerm
	if len(own.MatchExpressions) == 0 && len(own.MatchFields) == 0 {
		return
	}
	terms := podtemplate.RequiredTerms(spec)
	for i, term := range terms {
		terms[i] = corev1.NodeSelectorTerm{
			MatchExpressions: slices.Concat(term.MatchExpressions, own.MatchExpressions),
			MatchFields:      slices.Concat(term.MatchFields, own.MatchFields),
		}
	}
}

// applyPatch applies a strategic merge patch, and refuses unknown fields.
func applyPatch(template *corev1.PodTemplateSpec, patch []byte) (err error) {
	// The merge panics on some malformed patches, because it assumes the types of their values.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	original, err := json.Marshal(template)
	if err != nil {
		return err
	}
	merged, err := strategicpatch.StrategicMergePatch(original, patch, corev1.PodTemplateSpec{})
	if err != nil {
		return err
	}
	*template = corev1.PodTemplateSpec{}
	unknown, err := sigsjson.UnmarshalStrict(merged, template)
	return errors.Join(append(unknown, err)...)
}

// suffixLength is the length of the random part of a generated name.
const suffixLength = 5

// namePrefix returns the start of a workload's name. A StatefulSet's name can have at most 52 characters,
// so the prefix leaves room for a suffix within that limit.
func namePrefix(ud *v1alpha1.UnitedDeployment, subset string) string {
	prefix := strings.ReplaceAll(ud.Name, ".", "-") + "-" + subset
	return strings.TrimRight(prefix[:min(len(prefix), 46)], "-") + "-"
}

// defaultName returns the same name each time, so that a repeated create makes no second workload, and a
// recreated StatefulSet finds its claims.
func defaultName(ud *v1alpha1.UnitedDeployment, subset string) string {
	digest := sha256.Sum256([]byte(ud.Name + "/" + subset))
	return namePrefix(ud, subset) + hex.EncodeToString(digest[:])[:suffixLength]
}

// setAnnotation sets an annotation, or removes it if the value is empty.
func setAnnotation(object metav1.Object, key, value string) {
	object.SetAnnotations(withEntry(object.GetAnnotations(), key, value))
}

// setLabel sets a label, or removes it if the value is empty.
func setLabel(object metav1.Object, key, value string) {
	object.SetLabels(withEntry(object.GetLabels(), key, value))
}

func withEntry(entries map[string]string, key, value string) map[string]string {
	if value == "" {
		delete(entries, key)
		return entries
	}
	return labels.Merge(entries, labels.Set{key: value})
}

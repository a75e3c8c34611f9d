package podtemplate

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Normalize returns a shallow copy of a template, without the metadata that
// pods do not inherit.
func Normalize(template *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	t := *template
	t.ObjectMeta = metav1.ObjectMeta{Labels: t.Labels, Annotations: t.Annotations, Finalizers: t.Finalizers}
	return &t
}

// RequiredTerms returns the terms of a spec's required node affinity, for the
// caller to edit in place. It adds an empty term if there is none. Terms are
// ORed, so a new requirement must be added to every term.
func RequiredTerms(spec *corev1.PodSpec) []corev1.NodeSelectorTerm {
	spec.Affinity = cmp.Or(spec.Affinity, &corev1.Affinity{})
	spec.Affinity.NodeAffinity = cmp.Or(spec.Affinity.NodeAffinity, &corev1.NodeAffinity{})
	required := spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if required == nil || len(required.NodeSelectorTerms) == 0 {
		required = &corev1.NodeSelector{NodeSelectorTerms: make([]corev1.NodeSelectorTerm, 1)}
		spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = required
	}
	return required.NodeSelectorTerms
}

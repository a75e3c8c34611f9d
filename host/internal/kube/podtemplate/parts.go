package podtemplate

import (
	"cmp"
	"slices"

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

// MountClaim makes a claim the first of a pod's volumes, in place of any volume of that name.
func MountClaim(spec *corev1.PodSpec, volume, claim string) {
	others := slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == volume })
	spec.Volumes = slices.Insert(others, 0, corev1.Volume{Name: volume, VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
	}})
}

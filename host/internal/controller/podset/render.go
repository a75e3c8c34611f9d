package podset

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/podtemplate"
	"tack.dev/tack/host/internal/kube/readiness"
)

// gates are the readiness gates that Tack adds to pods. They are not part of any revision.
var gates = []corev1.PodConditionType{inplace.Gate, readiness.Gate}

// ClaimName returns the name of a pod's claim of one template.
func ClaimName(template *corev1.PersistentVolumeClaim, pod string) string {
	return template.Name + "-" + pod
}

// RevisionOf returns the revision that a pod is labelled with.
func RevisionOf(pod *corev1.Pod) string { return pod.Labels[appsv1.ControllerRevisionHashLabelKey] }

// BasePod returns what the pods of all kinds have in common: the template, the owner, the revision's label,
// the readiness gates and the claims.
func (s *Snapshot) BasePod(name, revision string, template *corev1.PodTemplateSpec) *corev1.Pod {
	template = template.DeepCopy()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.Set.GetNamespace(), Name: name, GenerateName: s.Set.GetName() + "-",
			Annotations: template.Annotations, Finalizers: template.Finalizers,
			Labels: labels.Merge(template.Labels, labels.Set{appsv1.ControllerRevisionHashLabelKey: revision}),
		},
		Spec: template.Spec,
	}
	ownership.Own(pod, s.Set, s.Kind.GroupVersionKind)
	s.Hooks.Initialize(pod, s.Now)
	for _, gate := range gates {
		if s.needsGate(gate) {
			readiness.Declare(&pod.Spec, gate)
		}
	}
	for _, claim := range slices.Backward(s.ClaimTemplates) {
		podtemplate.MountClaim(&pod.Spec, claim.Name, ClaimName(claim, name))
	}
	return pod
}

// needsGate reports whether new pods get a readiness gate. Opening the gates costs a write for each pod, and makes
// its readiness depend on Tack. So interchangeable pods get none unless the spec has a use for them.
func (s *Snapshot) needsGate(gate corev1.PodConditionType) bool {
	return !s.Kind.Interchangeable || s.inPlace || s.Hooks.MarksUnready() ||
		slices.Contains(s.Template.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: gate})
}

// NewClaim returns a pod's claim of one template.
func (s *Snapshot) NewClaim(template *corev1.PersistentVolumeClaim, pod string) *corev1.PersistentVolumeClaim {
	return s.OwnClaim(&corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.Set.GetNamespace(), Name: ClaimName(template, pod),
			Labels:      labels.Merge(template.Labels, s.LabelSelector.MatchLabels),
			Annotations: template.Annotations, Finalizers: template.Finalizers,
		},
		Spec: template.Spec,
	})
}

// ClaimLabels returns the labels that bring a claim into the cache and tie it to the set.
func (s *Snapshot) ClaimLabels() labels.Set {
	return labels.Set{v1alpha1.LabelManaged: "true", s.Kind.ClaimLabel: s.Set.GetName()}
}

// MissingClaims returns the claims that a member needs and that do not exist. A pod that was created before a
// claim template was added does not need that template's claim.
func (p *Planner) MissingClaims(m *Member) []*corev1.PersistentVolumeClaim {
	var missing []*corev1.PersistentVolumeClaim
	for _, template := range p.ClaimTemplates {
		name := ClaimName(template, m.Name)
		if p.Claims[name] == nil && (m.Pod == nil || UsesClaim(m.Pod, name)) {
			missing = append(missing, p.NewClaim(template, m.Name))
		}
	}
	return missing
}

// UsesClaim reports whether a pod has a volume of the named claim.
func UsesClaim(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == name
	})
}

package statefulset

import (
	"maps"
	"slices"
	"strconv"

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

// labelSet is a label on each claim that names the set that uses the claim. A claim has no owner reference to
// find the set by.
const labelSet = "apps.tack.dev/statefulset"

// keepFromArgoCD holds annotations that every claim gets. When Argo CD tracks resources by label, it mistakes
// a claim without an owner for a resource that was removed from git, and prunes it.
var keepFromArgoCD = labels.Set{
	"argocd.argoproj.io/sync-options": "Prune=false", "argocd.argoproj.io/compare-options": "IgnoreExtraneous",
}

func isKeptFromArgoCD(claim *corev1.PersistentVolumeClaim) bool {
	for key := range keepFromArgoCD {
		if !metav1.HasAnnotation(claim.ObjectMeta, key) {
			return false
		}
	}
	return true
}

// gates are the readiness gates that every new pod gets. They are not part of any revision.
var gates = []corev1.PodConditionType{inplace.Gate, readiness.Gate}

func podName(set *v1alpha1.StatefulSet, ordinal int) string {
	return set.Name + "-" + strconv.Itoa(ordinal)
}

func claimName(template *corev1.PersistentVolumeClaim, pod string) string {
	return template.Name + "-" + pod
}

func revisionOf(pod *corev1.Pod) string { return pod.Labels[appsv1.ControllerRevisionHashLabelKey] }

// newPod returns the pod of an ordinal on a revision.
func (s *snapshot) newPod(ordinal int, revision string, template *corev1.PodTemplateSpec) *corev1.Pod {
	template = template.DeepCopy()
	name := podName(s.set, ordinal)
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.set.Namespace, Name: name, GenerateName: s.set.Name + "-",
			Annotations: template.Annotations, Finalizers: template.Finalizers,
			Labels: labels.Merge(template.Labels, labels.Set{
				appsv1.StatefulSetPodNameLabel:        name,
				appsv1.PodIndexLabel:                  strconv.Itoa(ordinal),
				appsv1.ControllerRevisionHashLabelKey: revision,
			}),
		},
		Spec: template.Spec,
	}
	ownership.Own(pod, s.set, ownKind)
	s.hooks.Initialize(pod, s.now)
	pod.Spec.Hostname, pod.Spec.Subdomain = name, s.set.Spec.ServiceName
	for _, gate := range gates {
		readiness.Declare(&pod.Spec, gate)
	}

	for _, claim := range slices.Backward(s.claimTemplates) {
		podtemplate.MountClaim(&pod.Spec, claim.Name, claimName(claim, name))
	}
	return pod
}

// withIdentity returns the pod with the labels that give its name and ordinal. An adopted pod may lack them.
func withIdentity(pod *corev1.Pod, ordinal int) *corev1.Pod {
	index := strconv.Itoa(ordinal)
	if pod.Labels[appsv1.StatefulSetPodNameLabel] != pod.Name || pod.Labels[appsv1.PodIndexLabel] != index {
		pod = pod.DeepCopy()
		pod.Labels = labels.Merge(pod.Labels,
			labels.Set{appsv1.StatefulSetPodNameLabel: pod.Name, appsv1.PodIndexLabel: index})
	}
	return pod
}

// newClaim returns a pod's claim of one template.
func (s *snapshot) newClaim(template *corev1.PersistentVolumeClaim, pod string) *corev1.PersistentVolumeClaim {
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.set.Namespace, Name: claimName(template, pod),
			Labels:      labels.Merge(template.Labels, s.set.Spec.Selector.MatchLabels),
			Annotations: maps.Clone(template.Annotations), Finalizers: slices.Clone(template.Finalizers),
		},
		Spec: *template.Spec.DeepCopy(),
	}
	return s.labelled(claim)
}

// claimLabels returns the labels that bring a claim into the cache and tie it to the set.
func (s *snapshot) claimLabels() labels.Set {
	return labels.Set{v1alpha1.LabelManaged: "true", labelSet: s.set.Name}
}

// labelled returns a copy of a claim with claimLabels and keepFromArgoCD.
func (s *snapshot) labelled(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	claim = claim.DeepCopy()
	claim.Labels = labels.Merge(claim.Labels, s.claimLabels())
	claim.Annotations = labels.Merge(keepFromArgoCD, claim.Annotations)
	return claim
}

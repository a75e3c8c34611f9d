package statefulset

import (
	"maps"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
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

func podName(set *v1alpha1.StatefulSet, ordinal int) string {
	return set.Name + "-" + strconv.Itoa(ordinal)
}

func (s *snapshot) NewPod(name, revision string, template *corev1.PodTemplateSpec) *corev1.Pod {
	pod := s.BasePod(name, revision, template)
	maps.Copy(pod.Labels, identity(s.set, name))
	pod.Spec.Hostname, pod.Spec.Subdomain = name, s.set.Spec.ServiceName
	return pod
}

// identity returns the labels that give a pod's name and ordinal.
func identity(set *v1alpha1.StatefulSet, pod string) labels.Set {
	return labels.Set{appsv1.StatefulSetPodNameLabel: pod, appsv1.PodIndexLabel: pod[len(set.Name)+1:]}
}

// withIdentity returns a member's pod with the labels of its identity. An adopted pod may lack them.
func (p *planner) withIdentity(m *podset.Member) *corev1.Pod {
	pod := m.Pod
	if pod.Labels[appsv1.StatefulSetPodNameLabel] != m.Name ||
		pod.Labels[appsv1.PodIndexLabel] != m.Name[len(p.set.Name)+1:] {
		pod = pod.DeepCopy()
		pod.Labels = labels.Merge(pod.Labels, identity(p.set, m.Name))
	}
	return pod
}

// OwnClaim gives a claim the set's labels, and keepFromArgoCD.
func (s *snapshot) OwnClaim(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	claim = claim.DeepCopy()
	claim.Labels = labels.Merge(claim.Labels, s.ClaimLabels())
	claim.Annotations = labels.Merge(keepFromArgoCD, claim.Annotations)
	return claim
}

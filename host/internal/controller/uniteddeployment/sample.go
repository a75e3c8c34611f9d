package uniteddeployment

import (
	"cmp"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

// samplePod returns a pod and its claims for a dry run, much as the workload's controller would create
// them. index counts from a StatefulSet's first ordinal. Admission policies often refuse a pod with no
// owner, so fallbackUID is used as the owner's UID if the workload does not exist yet.
func samplePod(w workload, fallbackUID types.UID, index int) (*corev1.Pod, []*corev1.PersistentVolumeClaim) {
	template := w.podTemplate().DeepCopy()
	pod := &corev1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: w.GetNamespace(), GenerateName: w.GetName() + "-",
		Labels: template.Labels, Annotations: template.Annotations, Finalizers: template.Finalizers,
	}}
	owner := metav1.OwnerReference{Name: w.GetName(), UID: cmp.Or(w.GetUID(), fallbackUID), Controller: new(true)}
	owner.APIVersion, owner.Kind = w.groupVersionKind().ToAPIVersionAndKind()

	set, ok := w.(anyStatefulSet)
	if !ok {
		owner.Kind, owner.Name = "ReplicaSet", w.GetName()+"-"+dryRunRevision
		// A generated name would make each refusal read differently.
		pod.Name, pod.OwnerReferences = owner.Name, []metav1.OwnerReference{owner}
		setLabel(pod, appsv1.DefaultDeploymentUniqueLabelKey, dryRunRevision)
		return pod, nil
	}
	ordinal := strconv.Itoa(set.firstOrdinal() + index)
	pod.Name, pod.OwnerReferences = w.GetName()+"-"+ordinal, []metav1.OwnerReference{owner}
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, set.serviceName()
	pod.Labels = labels.Merge(pod.Labels, labels.Set{
		appsv1.StatefulSetPodNameLabel: pod.Name, appsv1.PodIndexLabel: ordinal,
		appsv1.StatefulSetRevisionLabel: dryRunRevision,
	})
	var claims []*corev1.PersistentVolumeClaim
	for _, template := range set.claimTemplates() {
		claim := &corev1.PersistentVolumeClaim{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
			Namespace: pod.Namespace, Name: template.Name + "-" + pod.Name,
			Labels: labels.Merge(template.Labels, w.selector().MatchLabels), Annotations: template.Annotations,
		}}
		claims = append(claims, claim.DeepCopy())
		replaced := func(v corev1.Volume) bool { return v.Name == template.Name }
		source := corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
		}
		pod.Spec.Volumes = append(slices.DeleteFunc(pod.Spec.Volumes, replaced),
			corev1.Volume{Name: template.Name, VolumeSource: source})
	}
	return pod, claims
}

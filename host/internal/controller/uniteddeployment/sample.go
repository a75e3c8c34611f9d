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

	"tack.dev/tack/host/api/v1alpha1"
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

	// A generated name would make each refusal read differently.
	switch set := w.(type) {
	case anyStatefulSet:
		ordinal := strconv.Itoa(set.firstOrdinal() + index)
		pod.Name = w.GetName() + "-" + ordinal
		pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, set.serviceName()
		pod.Labels = labels.Merge(pod.Labels, labels.Set{
			appsv1.StatefulSetPodNameLabel: pod.Name, appsv1.PodIndexLabel: ordinal,
			appsv1.StatefulSetRevisionLabel: dryRunRevision,
		})
	case cloneSet:
		pod.Name = w.GetName() + "-" + dryRunRevision
		pod.Labels = labels.Merge(pod.Labels, labels.Set{
			v1alpha1.LabelInstanceID: dryRunRevision, appsv1.ControllerRevisionHashLabelKey: dryRunRevision,
			appsv1.DefaultDeploymentUniqueLabelKey: dryRunRevision,
		})
	default:
		owner.Kind, owner.Name = "ReplicaSet", w.GetName()+"-"+dryRunRevision
		pod.Name = owner.Name
		setLabel(pod, appsv1.DefaultDeploymentUniqueLabelKey, dryRunRevision)
	}
	pod.OwnerReferences = []metav1.OwnerReference{owner}
	set, ok := w.(anySet)
	if !ok {
		return pod, nil
	}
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

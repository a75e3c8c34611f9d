package extendeddaemonset

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/podtemplate"
)

// newPod describes a pod to create. Rendering is expensive, so a plan leaves it to whoever needs the whole pod.
type newPod struct {
	set     *replicaSet
	node    string
	variant variant
	canary  bool
}

func (n newPod) render() *corev1.Pod {
	template := podtemplate.Normalize(&n.set.Spec.Template).DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.GenerateName = n.set.Namespace, n.set.Name+"-"
	n.set.own(pod)
	pod.Annotations[v1alpha1.AnnotationTemplateHash] = n.set.Spec.TemplateGeneration
	delete(pod.Annotations, v1alpha1.AnnotationAdoptedAs)
	setCanaryLabel(pod, n.canary)
	delete(pod.Annotations, v1alpha1.AnnotationNodeHash)
	if n.variant.hash != "" {
		pod.Annotations[v1alpha1.AnnotationNodeHash] = n.variant.hash
	}
	if s := n.variant.setting; s != nil && len(s.Name) <= validation.LabelValueMaxLength {
		pod.Labels[v1alpha1.LabelSettingName] = s.Name
		pod.Labels[v1alpha1.LabelSettingNamespace] = s.Namespace
	}
	for i, container := range pod.Spec.Containers {
		if resources, ok := n.variant.resources[container.Name]; ok {
			pod.Spec.Containers[i].Resources = *resources.DeepCopy()
		}
	}
	pod.Spec.Tolerations = tolerations(&pod.Spec)
	daemon.Pin(&pod.Spec, n.node)
	return pod
}

// renderForDryRun gives the pod a fixed name, so that a refusal reads the same at each try.
func (n newPod) renderForDryRun() *corev1.Pod {
	pod := n.render()
	pod.Name, pod.GenerateName = n.set.Name, ""
	return pod
}

func (n newPod) successor() admission.Successor {
	return admission.Successor{Key: n.variant.keyIn(n.set), Render: n.renderForDryRun}
}

// own makes a pod one of the replica set's, with the labels and the annotation that all those pods have.
func (r *replicaSet) own(pod *corev1.Pod) {
	ownership.Own(pod, r, replicaSetKind)
	pod.Labels[v1alpha1.LabelExtendedDaemonSet] = r.Labels[v1alpha1.LabelExtendedDaemonSet]
	pod.Labels[v1alpha1.LabelReplicaSet] = r.Name
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, keyDaemonPod, "true")
}

func hasCanaryLabel(pod *corev1.Pod) bool { return pod.Labels[v1alpha1.LabelCanary] == "true" }

func setCanaryLabel(pod *corev1.Pod, canary bool) {
	delete(pod.Labels, v1alpha1.LabelCanary)
	if canary {
		pod.Labels[v1alpha1.LabelCanary] = "true"
	}
}

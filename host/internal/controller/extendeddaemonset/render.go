package extendeddaemonset

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/admission"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/ownership"
	"tack.dev/tack/host/internal/podtemplate"
)

// order is a pod to be made.
type order struct {
	set     *replicaSet
	node    string
	variant *variant
	canary  bool
}

// render makes the pod of an order.
func (o order) render() *corev1.Pod {
	template := podtemplate.Essence(&o.set.Spec.Template).DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.GenerateName = o.set.Namespace, o.set.Name+"-"
	o.set.putOn(pod)
	pod.Annotations[v1alpha1.AnnotationTemplateHash] = o.set.Spec.TemplateGeneration
	delete(pod.Annotations, v1alpha1.AnnotationAdoptedAs)
	setCanaryLabel(pod, o.canary)
	o.variant.putOn(pod)
	for i := range pod.Spec.Containers {
		if resources, ok := o.variant.resources[pod.Spec.Containers[i].Name]; ok {
			pod.Spec.Containers[i].Resources = *resources.DeepCopy()
		}
	}
	pod.Spec.Tolerations = tolerations(&pod.Spec)
	daemon.Pin(&pod.Spec, o.node)
	return pod
}

// renderForDryRun gives the pod a fixed name, so that a refusal reads the same at each try.
func (o order) renderForDryRun() *corev1.Pod {
	pod := o.render()
	pod.Name, pod.GenerateName = o.set.Name, ""
	return pod
}

func (o order) successor() admission.Successor {
	return admission.Successor{Key: o.variant.keyIn(o.set), Render: o.renderForDryRun}
}

// putOn records on a pod that it is one of the replica set's.
func (r *replicaSet) putOn(pod *corev1.Pod) {
	ownership.Own(pod, r, replicaSetKind)
	maps.Copy(pod.Labels, labels.Set{
		v1alpha1.LabelExtendedDaemonSet: r.Labels[v1alpha1.LabelExtendedDaemonSet], v1alpha1.LabelReplicaSet: r.Name,
	})
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, keyDaemonPod, "true")
}

func hasCanaryLabel(pod *corev1.Pod) bool { return pod.Labels[v1alpha1.LabelCanary] == "true" }

func setCanaryLabel(pod *corev1.Pod, canary bool) {
	if delete(pod.Labels, v1alpha1.LabelCanary); canary {
		pod.Labels[v1alpha1.LabelCanary] = "true"
	}
}

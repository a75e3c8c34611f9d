package uniteddeployment

import (
	"cmp"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

type deployment struct{ *appsv1.Deployment }

func newDeployment(template *v1alpha1.SubsetTemplate) workload {
	t := template.DeploymentTemplate.DeepCopy()
	if t == nil {
		return nil
	}
	return deployment{&appsv1.Deployment{ObjectMeta: inherited(&t.ObjectMeta), Spec: t.Spec}}
}

func (d deployment) object() client.Object { return d.Deployment }
func (d deployment) kind() string          { return "Deployment" }
func (d deployment) clone() workload       { return deployment{d.DeepCopy()} }

func (deployment) groupVersionKind() schema.GroupVersionKind {
	return appsv1.SchemeGroupVersion.WithKind("Deployment")
}

func (d deployment) setSpec(from workload) { d.Spec = from.(deployment).Spec }

func (d deployment) podTemplate() *corev1.PodTemplateSpec { return &d.Spec.Template }
func (d deployment) selector() *metav1.LabelSelector      { return d.Spec.Selector }
func (d deployment) setSelector(s *metav1.LabelSelector)  { d.Spec.Selector = s }
func (d deployment) size() int                            { return int(ptr.Deref(d.Spec.Replicas, 0)) }
func (d deployment) setSize(size int)                     { d.Spec.Replicas = new(int32(size)) }
func (d deployment) partition() (int, bool)               { return 0, false }
func (d deployment) setPartition(int)                     {}
func (d deployment) minReady() time.Duration              { return seconds(d.Spec.MinReadySeconds) }

func (d deployment) status() workloadStatus {
	t := workloadStatus{
		current:   d.Status.ObservedGeneration >= d.Generation,
		replicas:  int(d.Status.Replicas),
		ready:     int(d.Status.ReadyReplicas),
		available: int(d.Status.AvailableReplicas),
		updated:   int(d.Status.UpdatedReplicas),
	}
	for _, c := range d.Status.Conditions {
		failing := c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue
		overdue := c.Type == appsv1.DeploymentProgressing && c.Status == corev1.ConditionFalse
		if failing || (overdue && t.failure == "") {
			t.failure = c.Reason + ": " + c.Message
		}
	}
	if d.Spec.Paused {
		t.hold = "its Deployment is paused; remove deploymentTemplate.spec.paused to go on"
	}
	return t
}

func (d deployment) deletesFirst() bool {
	if d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return true
	}
	update := ptr.Deref(d.Spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
	// A value that cannot be read has failed its dry run.
	resolve := func(value *intstr.IntOrString, roundUp bool) int {
		value = cmp.Or(value, new(intstr.FromString("25%")))
		count, _ := intstr.GetScaledValueFromIntOrPercent(value, d.size(), roundUp)
		return count
	}
	return resolve(update.MaxUnavailable, false) > 0 || resolve(update.MaxSurge, true) == 0
}

// owns goes by the name of the pod's ReplicaSet, so that Tack need not cache ReplicaSets.
func (d deployment) owns(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.Kind == "ReplicaSet" &&
		owner.Name == d.Name+"-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
}

// raiseMaxUnavailable sets maxUnavailable to the larger of count and the template's own value. So zero undoes any
// earlier raise.
func (d deployment) raiseMaxUnavailable(count int) {
	if d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return
	}
	own, raised := intstr.FromString("25%"), false
	if saved, ok := d.Annotations[annotationOwnMaxUnavailable]; ok {
		own, raised = intstr.Parse(saved), true
	} else if r := d.Spec.Strategy.RollingUpdate; r != nil && r.MaxUnavailable != nil {
		own = *r.MaxUnavailable
	}
	value := own
	if allowed, err := intstr.GetScaledValueFromIntOrPercent(&own, d.size(), false); err == nil && count > allowed {
		value = intstr.FromInt32(int32(count))
		setAnnotation(d, annotationOwnMaxUnavailable, own.String())
	} else if raised {
		setAnnotation(d, annotationOwnMaxUnavailable, "")
	} else {
		return
	}
	if d.Spec.Strategy.RollingUpdate == nil {
		d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{}
	}
	d.Spec.Strategy.RollingUpdate.MaxUnavailable = &value
}

func seconds(count int32) time.Duration { return time.Duration(count) * time.Second }

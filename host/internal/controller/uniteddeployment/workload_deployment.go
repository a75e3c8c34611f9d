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

// deploymentLimit is the default of a Deployment's maxUnavailable and maxSurge.
var deploymentLimit = intstr.FromString("25%")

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
func (d deployment) has(size, _ int) bool                 { return isSetTo(d.Spec.Replicas, size) }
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
	return scaled(cmp.Or(update.MaxUnavailable, &deploymentLimit), d.size(), false) > 0 ||
		scaled(cmp.Or(update.MaxSurge, &deploymentLimit), d.size(), true) == 0
}

func (d deployment) owns(pod *podFacts) bool { return pod.deployment == d.Name }

func (d deployment) raiseMaxUnavailable(count int) {
	if d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return
	}
	update := ptr.Deref(d.Spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
	if value := raisedLimit(d, ptr.Deref(update.MaxUnavailable, deploymentLimit), false, count); value != nil {
		update.MaxUnavailable = value
		d.Spec.Strategy.RollingUpdate = &update
	}
}

func seconds(count int32) time.Duration { return time.Duration(count) * time.Second }

package uniteddeployment

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

// advancedStatefulSet is Tack's own kind of StatefulSet.
type advancedStatefulSet struct{ *v1alpha1.StatefulSet }

func newAdvancedStatefulSet(template *v1alpha1.SubsetTemplate) workload {
	t := template.AdvancedStatefulSetTemplate.DeepCopy()
	if t == nil {
		return nil
	}
	return advancedStatefulSet{&v1alpha1.StatefulSet{ObjectMeta: inherited(&t.ObjectMeta), Spec: t.Spec}}
}

func (s advancedStatefulSet) object() client.Object { return s.StatefulSet }
func (s advancedStatefulSet) kind() string          { return "advanced StatefulSet" }
func (s advancedStatefulSet) clone() workload       { return advancedStatefulSet{s.DeepCopy()} }

func (advancedStatefulSet) groupVersionKind() schema.GroupVersionKind {
	return v1alpha1.GroupVersion.WithKind(v1alpha1.KindStatefulSet)
}

func (s advancedStatefulSet) setSpec(from workload) { s.Spec = from.(advancedStatefulSet).Spec }

func (s advancedStatefulSet) podTemplate() *corev1.PodTemplateSpec       { return &s.Spec.Template }
func (s advancedStatefulSet) selector() *metav1.LabelSelector            { return s.Spec.Selector }
func (s advancedStatefulSet) setSelector(selector *metav1.LabelSelector) { s.Spec.Selector = selector }
func (s advancedStatefulSet) size() int                                  { return int(ptr.Deref(s.Spec.Replicas, 0)) }
func (s advancedStatefulSet) setSize(size int)                           { s.Spec.Replicas = new(int32(size)) }
func (s advancedStatefulSet) owns(pod *podFacts) bool                    { return pod.controller == s.UID }

func (s advancedStatefulSet) rollingUpdate() v1alpha1.StatefulSetRollingUpdate {
	return ptr.Deref(s.Spec.UpdateStrategy.RollingUpdate, v1alpha1.StatefulSetRollingUpdate{})
}

func (s advancedStatefulSet) minReady() time.Duration {
	return seconds(ptr.Deref(s.rollingUpdate().MinReadySeconds, 0))
}

func (s advancedStatefulSet) partition() (int, bool) {
	rolling := s.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType
	return int(ptr.Deref(s.rollingUpdate().Partition, 0)), rolling
}

func (s advancedStatefulSet) setPartition(count int) {
	if present, ok := s.partition(); ok && present != count {
		update := s.rollingUpdate()
		update.Partition = new(int32(count))
		s.Spec.UpdateStrategy.RollingUpdate = &update
	}
}

func (s advancedStatefulSet) has(size, partition int) bool {
	present, ok := s.partition()
	return isSetTo(s.Spec.Replicas, size) && (!ok || present == partition)
}

func (s advancedStatefulSet) status() workloadStatus {
	t := workloadStatus{
		current:   s.Status.ObservedGeneration >= s.Generation,
		uncounted: s.Status.Replicas == 0,
		replicas:  int(s.Status.Replicas),
		ready:     int(s.Status.ReadyReplicas),
		available: int(s.Status.AvailableReplicas),
		updated:   int(s.Status.UpdatedReplicas),
	}
	t.readConditions(&s.Status.WorkloadStatus)
	return t
}

// deletesFirst is false, because this kind checks admission and quotas itself before it deletes each pod.
func (s advancedStatefulSet) deletesFirst() bool { return false }

func (s advancedStatefulSet) firstOrdinal() int {
	if s.Spec.Ordinals == nil {
		return 0
	}
	return int(s.Spec.Ordinals.Start)
}

func (s advancedStatefulSet) serviceName() string { return s.Spec.ServiceName }

func (s advancedStatefulSet) claimTemplates() []corev1.PersistentVolumeClaim {
	return s.Spec.VolumeClaimTemplates
}

func (advancedStatefulSet) makerOf(member metav1.Object) string { return statefulSet{}.makerOf(member) }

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
	"tack.dev/tack/host/internal/kube/pods"
)

// statefulSet is Kubernetes' own kind.
type statefulSet struct{ *appsv1.StatefulSet }

func newStatefulSet(template *v1alpha1.SubsetTemplate) workload {
	t := template.StatefulSetTemplate.DeepCopy()
	if t == nil {
		return nil
	}
	return statefulSet{&appsv1.StatefulSet{ObjectMeta: inherited(&t.ObjectMeta), Spec: t.Spec}}
}

func (s statefulSet) object() client.Object { return s.StatefulSet }
func (s statefulSet) kind() string          { return "StatefulSet" }
func (s statefulSet) clone() workload       { return statefulSet{s.DeepCopy()} }

func (statefulSet) groupVersionKind() schema.GroupVersionKind {
	return appsv1.SchemeGroupVersion.WithKind("StatefulSet")
}

func (s statefulSet) setSpec(from workload) { s.Spec = from.(statefulSet).Spec }

func (s statefulSet) podTemplate() *corev1.PodTemplateSpec       { return &s.Spec.Template }
func (s statefulSet) selector() *metav1.LabelSelector            { return s.Spec.Selector }
func (s statefulSet) setSelector(selector *metav1.LabelSelector) { s.Spec.Selector = selector }
func (s statefulSet) size() int                                  { return int(ptr.Deref(s.Spec.Replicas, 0)) }
func (s statefulSet) setSize(size int)                           { s.Spec.Replicas = new(int32(size)) }
func (s statefulSet) minReady() time.Duration                    { return seconds(s.Spec.MinReadySeconds) }
func (s statefulSet) owns(pod *podFacts) bool                    { return pod.controller == s.UID }

func (s statefulSet) partition() (int, bool) {
	strategy := s.Spec.UpdateStrategy
	if strategy.RollingUpdate == nil {
		return 0, strategy.Type != appsv1.OnDeleteStatefulSetStrategyType
	}
	return int(ptr.Deref(strategy.RollingUpdate.Partition, 0)), true
}

// setPartition writes zero too: without a partition, Kubernetes would bring a
// deleted pod back on its old revision.
func (s statefulSet) setPartition(count int) {
	if _, ok := s.partition(); !ok {
		return
	}
	if s.Spec.UpdateStrategy.RollingUpdate == nil {
		s.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{}
	}
	s.Spec.UpdateStrategy.RollingUpdate.Partition = new(int32(count))
}

func (s statefulSet) has(size, partition int) bool {
	_, ok := s.partition()
	update := s.Spec.UpdateStrategy.RollingUpdate
	return isSetTo(s.Spec.Replicas, size) && (!ok || (update != nil && isSetTo(update.Partition, partition)))
}

func (s statefulSet) status() workloadStatus {
	t := workloadStatus{
		current:   s.Status.ObservedGeneration >= s.Generation,
		replicas:  int(s.Status.Replicas),
		ready:     int(s.Status.ReadyReplicas),
		available: int(s.Status.AvailableReplicas),
		updated:   int(s.Status.UpdatedReplicas),
	}
	if !s.deletesFirst() && t.updated < t.replicas {
		t.hold = "the update strategy is OnDelete, so a pod is updated when someone deletes it"
	}
	return t
}

func (s statefulSet) deletesFirst() bool {
	return s.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType
}

func (s statefulSet) firstOrdinal() int {
	return int(ptr.Deref(s.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
}

func (s statefulSet) serviceName() string { return s.Spec.ServiceName }

func (s statefulSet) claimTemplates() []corev1.PersistentVolumeClaim {
	return s.Spec.VolumeClaimTemplates
}

func (statefulSet) makerOf(member metav1.Object) string {
	if pod, ok := member.(*corev1.Pod); ok && pod.Labels[appsv1.StatefulSetPodNameLabel] == "" {
		return ""
	}
	stem, _, _ := splitOrdinal(member.GetName())
	return stem
}

// stuckPods returns the unready pods that are due for an update. Kubernetes waits for them to be ready
// first, so a broken revision would block its own fix. Tack's own StatefulSet replaces such pods by
// itself.
func (s statefulSet) stuckPods(active []*corev1.Pod) []*corev1.Pod {
	first, rolling := s.partition()
	if !rolling || !s.status().current {
		return nil
	}
	first += s.firstOrdinal()
	var stuck []*corev1.Pod
	for _, pod := range active {
		_, ordinal, ok := splitOrdinal(pod.Name)
		if ok && ordinal >= first && !pods.IsReady(pod) &&
			pod.Labels[appsv1.StatefulSetRevisionLabel] != s.Status.UpdateRevision {
			stuck = append(stuck, pod)
		}
	}
	return stuck
}

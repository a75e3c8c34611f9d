package uniteddeployment

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/stored"
)

// advancedStatefulSet is Tack's own kind.
type advancedStatefulSet struct{ *v1alpha1.StatefulSet }

func wrapAdvancedStatefulSet(object client.Object) (workload, error) {
	cached, _ := object.(*unstructured.Unstructured)
	s := advancedStatefulSet{&v1alpha1.StatefulSet{}}
	return s, stored.Decode(cached, s.StatefulSet)
}

func stampAdvancedStatefulSet(template *v1alpha1.SubsetTemplate) workload {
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

func (s advancedStatefulSet) setSpec(from workload) {
	if other, ok := from.(advancedStatefulSet); ok {
		s.Spec = other.Spec
	}
}

func (s advancedStatefulSet) podTemplate() *corev1.PodTemplateSpec       { return &s.Spec.Template }
func (s advancedStatefulSet) selector() *metav1.LabelSelector            { return s.Spec.Selector }
func (s advancedStatefulSet) setSelector(selector *metav1.LabelSelector) { s.Spec.Selector = selector }
func (s advancedStatefulSet) size() int                                  { return int(ptr.Deref(s.Spec.Replicas, 0)) }
func (s advancedStatefulSet) setSize(size int)                           { s.Spec.Replicas = new(int32(size)) }
func (s advancedStatefulSet) owns(pod *corev1.Pod) bool                  { return metav1.IsControlledBy(pod, s) }

// obstacles finds none, as this kind replaces a broken pod by itself.
func (s advancedStatefulSet) obstacles([]*corev1.Pod) []*corev1.Pod { return nil }

func (s advancedStatefulSet) rollingUpdate() v1alpha1.StatefulSetRollingUpdate {
	return ptr.Deref(s.Spec.UpdateStrategy.RollingUpdate, v1alpha1.StatefulSetRollingUpdate{})
}

func (s advancedStatefulSet) minReady() time.Duration {
	return seconds(ptr.Deref(s.rollingUpdate().MinReadySeconds, 0))
}

func (s advancedStatefulSet) partition() (int, bool) {
	return int(ptr.Deref(s.rollingUpdate().Partition, 0)), s.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType
}

func (s advancedStatefulSet) setPartition(count int) {
	if present, ok := s.partition(); ok && present != count {
		update := s.rollingUpdate()
		update.Partition = new(int32(count))
		s.Spec.UpdateStrategy.RollingUpdate = &update
	}
}

func (s advancedStatefulSet) tally() tally {
	t := tally{
		current:   s.Status.ObservedGeneration >= s.Generation,
		uncounted: s.Status.Replicas == 0,
		replicas:  int(s.Status.Replicas),
		ready:     int(s.Status.ReadyReplicas),
		available: int(s.Status.AvailableReplicas),
		updated:   int(s.Status.UpdatedReplicas),
	}
	ready := meta.FindStatusCondition(s.Status.Conditions, v1alpha1.ConditionReady)
	t.busy = ready == nil || ready.Status != metav1.ConditionTrue
	if c := meta.FindStatusCondition(s.Status.Conditions, v1alpha1.ConditionClaimsDiffer); c != nil {
		t.claimsDiffer = c.Message
	}
	var r v1alpha1.Rollout
	if s.Status.Rollout != nil {
		r = *s.Status.Rollout
	}
	stalled := meta.IsStatusConditionTrue(s.Status.Conditions, v1alpha1.ConditionStalled)
	held := r.Phase == v1alpha1.RolloutHolding && r.Cause != v1alpha1.CausePartition
	switch {
	case ready == nil:
	case stalled || ready.Reason == v1alpha1.ReasonWriteFailed:
		t.failure = ready.Reason + ": " + ready.Message
		// A pause is no failure of the whole, for those who wait through pauses.
		t.stalled = stalled && ready.Reason != string(v1alpha1.RolloutPaused)
	case held || r.Cause == v1alpha1.CauseLifecycleHook:
		t.hold = string(r.Cause) + ": " + r.Reason
	case t.busy:
		t.detail = ready.Message
	}
	return t
}

// deletesFirst is false, as this kind asks the quotas before it takes each pod.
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

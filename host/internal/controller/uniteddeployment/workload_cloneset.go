package uniteddeployment

import (
	"cmp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/stored"
)

type cloneSet struct{ *v1alpha1.CloneSet }

// newCloneSet passes over unknown fields, as OpenKruise's revisions may have some. Validation refuses them in a spec.
func newCloneSet(template *v1alpha1.SubsetTemplate) workload {
	set, _ := stored.CloneSetIn(template)
	if set == nil {
		return nil
	}
	set.ObjectMeta = inherited(&set.ObjectMeta)
	return cloneSet{set}
}

func (c cloneSet) object() client.Object { return c.CloneSet }
func (c cloneSet) kind() string          { return v1alpha1.KindCloneSet }
func (c cloneSet) clone() workload       { return cloneSet{c.DeepCopy()} }

func (cloneSet) groupVersionKind() schema.GroupVersionKind {
	return v1alpha1.GroupVersion.WithKind(v1alpha1.KindCloneSet)
}

func (c cloneSet) setSpec(from workload) { c.Spec = from.(cloneSet).Spec }

func (c cloneSet) podTemplate() *corev1.PodTemplateSpec       { return &c.Spec.Template }
func (c cloneSet) selector() *metav1.LabelSelector            { return c.Spec.Selector }
func (c cloneSet) setSelector(selector *metav1.LabelSelector) { c.Spec.Selector = selector }
func (c cloneSet) size() int                                  { return int(ptr.Deref(c.Spec.Replicas, 0)) }
func (c cloneSet) setSize(size int)                           { c.Spec.Replicas = new(int32(size)) }
func (c cloneSet) minReady() time.Duration                    { return seconds(c.Spec.MinReadySeconds) }
func (c cloneSet) owns(pod *podFacts) bool                    { return pod.controller == c.UID }

func (c cloneSet) settings() v1alpha1.CloneSetRollingUpdateStrategy {
	return c.Spec.UpdateStrategy.Settings()
}

// rollingUpdate returns the settings that Tack writes to. It adds them to the spec if they are absent.
func (c cloneSet) rollingUpdate() *v1alpha1.CloneSetRollingUpdateStrategy {
	update := &c.Spec.UpdateStrategy
	update.RollingUpdate = cmp.Or(update.RollingUpdate, &v1alpha1.CloneSetRollingUpdateStrategy{})
	return update.RollingUpdate
}

func (c cloneSet) partition() (int, bool) {
	return scaled(c.settings().Partition, c.size(), true), c.Spec.UpdateStrategy.Type != v1alpha1.CloneSetOnDelete
}

// setPartition also removes the other spelling, which an adopted set may have, because the two must agree.
func (c cloneSet) setPartition(count int) {
	if !c.hasPartition(count) {
		c.Spec.UpdateStrategy.Partition, c.rollingUpdate().Partition = nil, new(intstr.FromInt32(int32(count)))
	}
}

// hasPartition is also true if the set cannot have a partition.
func (c cloneSet) hasPartition(count int) bool {
	_, ok := c.partition()
	return !ok || ptr.Deref(c.settings().Partition, intstr.IntOrString{}) == intstr.FromInt32(int32(count))
}

func (c cloneSet) has(size, partition int) bool {
	return isSetTo(c.Spec.Replicas, size) && c.hasPartition(partition)
}

func (c cloneSet) status() workloadStatus {
	s := &c.Status
	t := workloadStatus{
		current:   s.ObservedGeneration >= c.Generation,
		uncounted: s.Replicas == 0,
		replicas:  int(s.Replicas),
		ready:     int(s.ReadyReplicas),
		available: int(s.AvailableReplicas),
		updated:   int(s.UpdatedReplicas),
	}
	t.readConditions(&s.WorkloadStatus)
	return t
}

// deletesFirst is false, because this kind checks admission and quotas itself before it deletes each pod.
func (c cloneSet) deletesFirst() bool { return false }

func (c cloneSet) claimTemplates() []corev1.PersistentVolumeClaim { return c.Spec.VolumeClaimTemplates }

func (cloneSet) makerOf(member metav1.Object) string {
	id, labelled := member.GetLabels()[v1alpha1.LabelInstanceID]
	if stem, ok := strings.CutSuffix(member.GetName(), "-"+id); ok && labelled {
		return stem
	}
	return ""
}

func (c cloneSet) raiseMaxUnavailable(count int) {
	settings := c.settings()
	surges := scaled(settings.MaxSurge, c.size(), true) > 0
	present := ptr.Deref(settings.MaxUnavailable, intstr.FromString("20%"))
	if value := raisedLimit(c, present, !surges, count); value != nil {
		c.Spec.UpdateStrategy.MaxUnavailable, c.rollingUpdate().MaxUnavailable = nil, value
	}
}

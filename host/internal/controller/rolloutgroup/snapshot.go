package rolloutgroup

import (
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/kube/revision"
	"tack.dev/tack/host/internal/rollout"
)

// snapshot is everything that a plan may know. Its objects are shared with the caches, and must not be
// modified.
type snapshot struct {
	now   time.Time
	group *v1alpha1.RolloutGroup
	// invalid is why the spec cannot be acted on at all, or nil.
	invalid  error
	selector labels.Selector
	// policyPlugins are the plugins that RolloutPolicies add.
	policyPlugins []v1alpha1.PluginReference

	// sets are the selected StatefulSets, in order of name. rivals has the selectors of the namespace's other
	// groups.
	sets   []*statefulSet
	rivals map[string]labels.Selector
	// templatesChanged is when this process first saw the sets' present templates.
	templatesChanged time.Time
	// pods are those of all the sets, and podSelector matches them.
	pods        []*corev1.Pod
	podSelector labels.Selector
	// strangers are the pods of other controllers that podSelector matches too.
	strangers []*corev1.Pod
	// nodes are the nodes of the pods, by name. They are read only for plugins and for drains.
	nodes map[string]*corev1.Node

	history          revision.History
	ownershipChanges ownership.Changes
	// stored is the rollout as it is recorded in status or on a revision.
	stored rollout.Stored
	// results are those of its actions.
	results rollout.Results
	// decoded caches the results of content.
	decoded map[string]*v1alpha1.GroupRevision
	// joined describes what the sets that the stable revision lacks were running when they joined.
	joined []v1alpha1.SetRevision

	quotas  []corev1.ResourceQuota
	server  *admission.Server
	budgets *controller.Budgets
	// failure is why the writes of the last reconcile failed, or empty.
	failure string
}

// statefulSet is a selected StatefulSet and its pods.
type statefulSet struct {
	*appsv1.StatefulSet
	pods []*corev1.Pod
}

// isObserved reports whether Kubernetes has named the revision of the set's present template.
func (set *statefulSet) isObserved() bool {
	return set.Status.ObservedGeneration >= set.Generation && set.Status.UpdateRevision != ""
}

// isUpdated reports whether a pod has the set's present template. The set's status.currentRevision is of no
// use, as Kubernetes never advances it under OnDelete.
func (set *statefulSet) isUpdated(pod *corev1.Pod) bool {
	return revisionOf(pod) == set.Status.UpdateRevision
}

// ordinals returns the first ordinal that the set's spec asks for, and how many.
func (set *statefulSet) ordinals() (first, replicas int) {
	return int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start), int(ptr.Deref(set.Spec.Replicas, 1))
}

// ordinalOf returns a pod's ordinal, or false if the pod's name is not one that the set would give.
func (set *statefulSet) ordinalOf(pod *corev1.Pod) (int, bool) {
	ordinal, err := strconv.Atoi(strings.TrimPrefix(pod.Name, set.Name+"-"))
	return ordinal, err == nil
}

// count counts the set's pods, without those that are terminating or being scaled away.
func (set *statefulSet) count() v1alpha1.GroupCounts {
	first, replicas := set.ordinals()
	counts := v1alpha1.GroupCounts{Replicas: int32(replicas)}
	for _, pod := range set.pods {
		ordinal, numbered := set.ordinalOf(pod)
		if !numbered || ordinal < first || ordinal >= first+replicas || pod.DeletionTimestamp != nil {
			continue
		}
		if pods.IsReady(pod) {
			counts.ReadyReplicas++
		}
		if set.isUpdated(pod) {
			counts.UpdatedReplicas++
		}
	}
	return counts
}

func revisionOf(pod *corev1.Pod) string { return pod.Labels[appsv1.ControllerRevisionHashLabelKey] }

// readsNodes reports whether any decision depends on the pods' nodes.
func (s *snapshot) readsNodes() bool {
	return len(s.group.Spec.Plugins)+len(s.policyPlugins) > 0 ||
		s.group.Spec.DisruptionPolicy.Drains == v1alpha1.DrainsGovern
}

package kube

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/util/requeue"
)

// syncStatefulSet updates one pod at a time, and retains every claim.
func (m *Models) syncStatefulSet(set *appsv1.StatefulSet, next *requeue.Time) {
	if set.DeletionTimestamp != nil {
		return
	}
	adopt[*appsv1.ControllerRevision](m, set, "StatefulSet", set.Spec.Selector, nil)
	adopt(m, set, "StatefulSet", set.Spec.Selector, func(pod *corev1.Pod) bool {
		_, err := strconv.ParseUint(strings.TrimPrefix(pod.Name, set.Name+"-"), 10, 31)
		return err == nil
	})
	status := appsv1.StatefulSetStatus{
		ObservedGeneration: set.Generation, CurrentRevision: set.Status.CurrentRevision,
		UpdateRevision: set.Status.UpdateRevision,
	}
	if set.Status.ObservedGeneration != set.Generation {
		status.UpdateRevision = set.Name + "-" + m.syncRevision(set, "StatefulSet", &set.Spec.Template)
	}
	members := map[int]*corev1.Pod{}
	for _, pod := range apiserver.Owned[*corev1.Pod](m.store, set.UID) {
		if ordinal, err := strconv.Atoi(strings.TrimPrefix(pod.Name, set.Name+"-")); err == nil {
			members[ordinal] = pod
		}
		revision, alive := pod.Labels[appsv1.StatefulSetRevisionLabel], pod.DeletionTimestamp == nil
		status.Replicas++
		status.ReadyReplicas += int32(count(alive && pods.IsReady(pod)))
		status.AvailableReplicas += int32(count(m.isAvailable(pod, set.Spec.MinReadySeconds, next)))
		status.UpdatedReplicas += int32(count(alive && revision == status.UpdateRevision))
		status.CurrentReplicas += int32(count(alive && revision == status.CurrentRevision))
	}
	size := *set.Spec.Replicas
	complete := status.UpdatedReplicas == size && status.ReadyReplicas == size && status.Replicas == size
	// Kubernetes completes only rolling updates, so under OnDelete the current revision stays the first one.
	rolling := set.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType
	if (complete && rolling) || status.CurrentRevision == "" {
		status.CurrentRevision, status.CurrentReplicas = status.UpdateRevision, status.UpdatedReplicas
	}
	if !equality.Semantic.DeepEqual(status, set.Status) {
		set = new(*set)
		set.Status = status
		m.store.Put(ControllerManager, set)
	}
	m.stepStatefulSet(set, members, next)
}

func (m *Models) stepStatefulSet(set *appsv1.StatefulSet, members map[int]*corev1.Pod, next *requeue.Time) {
	first := int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
	end, partition := first+int(*set.Spec.Replicas), first
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		partition += int(*rolling.Partition)
	}
	inOrder := set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	isAvailable := func(pod *corev1.Pod) bool {
		return pod != nil && m.isAvailable(pod, set.Spec.MinReadySeconds, next)
	}

	for ordinal := first; ordinal < end; ordinal++ {
		key := client.ObjectKey{Namespace: set.Namespace, Name: set.Name + "-" + strconv.Itoa(ordinal)}
		switch pod := members[ordinal]; {
		case pod == nil && isTerminating(apiserver.Get[*corev1.Pod](m.store, key)):
			// An earlier set's pod still has the name, so the creation fails and is retried.
			next.Set(m.loop.Now().Add(time.Second))
		case pod == nil && ordinal < partition:
			m.addMember(set, ordinal, set.Status.CurrentRevision)
		case pod == nil:
			m.addMember(set, ordinal, set.Status.UpdateRevision)
		case !pods.IsActive(pod):
			m.store.Delete(ControllerManager, pod)
		}
		if inOrder && !isAvailable(members[ordinal]) {
			return
		}
	}
	for _, ordinal := range slices.Backward(slices.Sorted(maps.Keys(members))) {
		if ordinal < first || ordinal >= end {
			m.store.Delete(ControllerManager, members[ordinal])
			if inOrder {
				return
			}
		}
	}
	if set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return
	}
	for ordinal := end - 1; ordinal >= partition; ordinal-- {
		pod := members[ordinal]
		if pod != nil && pods.IsActive(pod) &&
			pod.Labels[appsv1.StatefulSetRevisionLabel] != set.Status.UpdateRevision {
			m.store.Delete(ControllerManager, pod)
			return
		}
		if !isAvailable(pod) {
			return
		}
	}
}

func isTerminating(pod *corev1.Pod) bool { return pod != nil && pod.DeletionTimestamp != nil }

func (m *Models) addMember(set *appsv1.StatefulSet, ordinal int, revision string) {
	template := &set.Spec.Template
	if revision != set.Status.UpdateRevision {
		var earlier appsv1.StatefulSet
		stored := apiserver.Get[*appsv1.ControllerRevision](m.store,
			client.ObjectKey{Namespace: set.Namespace, Name: revision})
		if stored != nil && json.Unmarshal(stored.Data.Raw, &earlier) == nil {
			template = &earlier.Spec.Template
		} else {
			revision = set.Status.UpdateRevision
		}
	}
	pod := newPod(ownedBy(set, "StatefulSet", template, appsv1.StatefulSetRevisionLabel, revision), template)
	pod.Name = set.Name + "-" + strconv.Itoa(ordinal)
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, set.Spec.ServiceName
	pod.Labels[appsv1.StatefulSetPodNameLabel], pod.Labels[appsv1.PodIndexLabel] = pod.Name, strconv.Itoa(ordinal)
	for i := range set.Spec.VolumeClaimTemplates {
		m.addClaim(set, &set.Spec.VolumeClaimTemplates[i], pod)
	}
	m.addPod(pod)
}

// addClaim gives a new pod a volume, and makes its claim unless that exists.
func (m *Models) addClaim(set *appsv1.StatefulSet, template *corev1.PersistentVolumeClaim, pod *corev1.Pod) {
	claim := &corev1.PersistentVolumeClaim{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: pod.Namespace, Name: template.Name + "-" + pod.Name,
		Labels: set.Spec.Selector.MatchLabels, Finalizers: []string{apiserver.ClaimProtection},
	}}
	m.store.Add(ControllerManager, claim)
	source := corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
	}
	pod.Spec.Volumes = append(slices.Clip(pod.Spec.Volumes), corev1.Volume{Name: template.Name, VolumeSource: source})
}

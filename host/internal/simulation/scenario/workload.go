package scenario

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// replicasOf is zero for an object without replicas of its own, such as a daemon or a RolloutGroup.
func replicasOf(object client.Object) int {
	if set, ok := object.(*appsv1.StatefulSet); ok {
		return int(ptr.Deref(set.Spec.Replicas, 1))
	}
	if replicas := kinds.Of(object).Replicas; replicas != nil {
		return int(ptr.Deref(*replicas, 1))
	}
	return 0
}

// templateOf returns the pod template of a workload or of a native StatefulSet. A RolloutGroup has none.
func templateOf(object client.Object) *corev1.PodTemplateSpec {
	if set, ok := object.(*appsv1.StatefulSet); ok {
		return &set.Spec.Template
	}
	return kinds.Of(object).Template
}

// editTemplate changes the template that templateOf returns, if there is one.
func editTemplate(object client.Object, edit func(*corev1.PodTemplateSpec)) {
	if set, ok := object.(*appsv1.StatefulSet); ok {
		edit(&set.Spec.Template)
	} else if templateOf(object) != nil {
		_ = kinds.EditTemplate(object, edit) // If the template cannot be decoded, the controller says so.
	}
}

// sizeOf returns how many pods the workload should have.
func sizeOf(workload client.Object, store *apiserver.Store) (size int) {
	kind, parts := kinds.Inspect(workload)
	if kind == kinds.RolloutGroup {
		// The cluster has no sets but the group's.
		for _, set := range apiserver.List[*appsv1.StatefulSet](store) {
			size += replicasOf(set)
		}
		return size
	}
	if !kind.OnePerNode {
		return replicasOf(workload)
	}
	placement, err := daemon.NewPlacement(&parts.Template.Spec, parts.NodeSelector)
	if err != nil {
		return 0 // The controller says what is wrong.
	}
	for _, node := range apiserver.List[*corev1.Node](store) {
		if placement.Fit(node) != daemon.Excluded {
			size++
		}
	}
	return size
}

// revisionOf returns a value that differs between pods of different templates,
// whichever controller created them.
func revisionOf(pod *corev1.Pod) string {
	return pod.Labels[appsv1.ControllerRevisionHashLabelKey] + pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] +
		pod.Labels[v1alpha1.LabelReplicaSet]
}

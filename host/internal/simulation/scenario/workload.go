package scenario

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kinds"
)

// replicasOf is zero for a daemon.
func replicasOf(workload client.Object) int {
	if replicas := kinds.Of(workload).Replicas; replicas != nil {
		return int(ptr.Deref(*replicas, 1))
	}
	return 0
}

// sizeOf returns how many pods the workload should have.
func sizeOf(workload client.Object, nodes []*corev1.Node) (size int) {
	kind, parts := kinds.Inspect(workload)
	if !kind.OnePerNode {
		return replicasOf(workload)
	}
	placement, err := daemon.NewPlacement(&parts.Template.Spec, parts.NodeSelector)
	if err != nil {
		return 0 // The controller says what is wrong.
	}
	for _, node := range nodes {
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

package extendeddaemonset_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestTheScalesOfThePodsOwnersAddUpThroughARolloutAndMoveOnce(t *testing.T) {
	const nodes = 12
	f := settled(t, nodes)
	f.setImage("v2")
	var carriers []string
	for busy := true; busy; busy = f.runKubelets() || busy {
		busy = f.reconcile()
		sum := 0
		for _, set := range f.sets {
			owns := func(pod *corev1.Pod) bool { return metav1.IsControlledBy(pod, set) }
			if set.Spec.Replicas > 0 && slices.ContainsFunc(f.pods, owns) {
				sum, carriers = sum+int(set.Spec.Replicas), append(carriers, set.Name)
			}
		}
		f.equal("the pods that a budget expects", sum, nodes)
	}
	f.equal("the phase", f.eds.Status.Rollout.Phase, "Complete")
	f.equal("the replica sets that had the scale", len(slices.Compact(carriers)), 2)
}

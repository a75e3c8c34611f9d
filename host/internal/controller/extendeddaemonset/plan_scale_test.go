package extendeddaemonset

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestTheScalesOfThePodsOwnersAddUpThroughARolloutAndMoveOnce(t *testing.T) {
	const nodes = 12
	w := settled(t, nodes)
	w.setImage("v2")
	var carriers []string
	for busy := true; busy; busy = w.play() || busy {
		busy = w.pass()
		sum := 0
		for _, set := range w.sets {
			owns := func(pod *corev1.Pod) bool { return controllerOf(pod) == set.UID }
			if set.Spec.Replicas > 0 && slices.ContainsFunc(w.pods, owns) {
				sum, carriers = sum+int(set.Spec.Replicas), append(carriers, set.Name)
			}
		}
		w.equal("the pods that a budget expects", sum, nodes)
	}
	w.equal("the phase", w.eds.Status.Rollout.Phase, "Complete")
	w.equal("the replica sets that had the scale", len(slices.Compact(carriers)), 2)
}

package clones

import (
	"fmt"
	"testing"

	"tack.dev/tack/host/api/v1alpha1"
)

// autoscale gives the set a HorizontalPodAutoscaler, and returns a function that makes it choose another size.
// The cluster has no metrics, so it is the autoscaler's bounds that decide.
func (s *set) autoscale(size int) (resize func(int)) {
	s.Helper()
	autoscaler := s.Create(fmt.Sprintf(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler,
		metadata: {name: web}, spec: {minReplicas: %d, maxReplicas: %[1]d,
			scaleTargetRef: {apiVersion: apps.tack.dev/v1alpha1, kind: CloneSet, name: web}}}`, size))
	return func(size int) {
		s.Helper()
		s.Patch(autoscaler, fmt.Sprintf("{spec: {minReplicas: %d, maxReplicas: %[1]d}}", size))
	}
}

func TestACanaryIsCountedInPodsWhileAnAutoscalerChangesTheSize(t *testing.T) {
	s := newSet(t)
	s.Install("waves")
	s.start(2, `updateStrategy: {maxUnavailable: 0, maxSurge: "25%"},
		plugins: [{name: waves, settings: {steps: [1, "25%"], soak: 1h}}]`)
	resize := s.autoscale(12)
	s.awaitReady("v1:12")
	whole, firstStep := s.watch(), s.watch()

	s.release("v2")
	s.awaitRollout("v1:11 v2:1", "soaking")
	resize(16)
	s.awaitRollout("v1:15 v2:1", "soaking")
	resize(12)
	s.awaitRollout("v1:11 v2:1", "soaking")
	s.equal("the pods that ran v2 in the first step", firstStep().ran["v2"], 1)

	secondStep := s.watch()
	s.edit(`plugins: [{name: waves, settings: {steps: [{target: 1, soak: 1s}, "25%"], soak: 1h}}]`)
	s.awaitRollout("v1:9 v2:3", "soaking")
	s.equal("the pods that ran v2 in the second step", secondStep().ran["v2"], 3)

	s.Request(s.get(), v1alpha1.VerbPromote)
	s.awaitReady("v2:12")
	h := whole()
	s.equal("the fewest ready pods", h.fewestReady, 12)
	s.equal("the pods that ran v2", h.ran["v2"], 12)
}

func TestACrashingImageCostsOnePodAndIsRolledBack(t *testing.T) {
	t.Parallel()
	for strategy, fewestReady := range map[string]int{
		`maxUnavailable: "25%"`: 11, `maxUnavailable: 0, maxSurge: "25%"`: 12, "type: InPlaceIfPossible": 11,
	} {
		t.Run(strategy, func(t *testing.T) {
			s := newSet(t)
			s.Install("waves")
			s.start(2, "updateStrategy: {"+strategy+`},
				plugins: [{name: waves, settings: {steps: [1, "25%"], maxRestarts: 0}}]`)
			s.autoscale(12)
			s.awaitReady("v1:12")
			finish := s.watch()

			s.release("crash")
			released := s.get()
			s.awaitStatus(func(status *v1alpha1.CloneSetStatus) bool {
				return status.Rollout.Phase == v1alpha1.RolloutAborted && s.census() == "v1:12"
			})
			h := finish()
			s.equal("the pods that crashed", h.ran["crash"], 1)
			s.equal("the fewest ready pods", h.fewestReady, fewestReady)
			s.equal("the spec", s.get().Spec, released.Spec)
			s.equal("the generation", s.get().Generation, released.Generation)
		})
	}
}

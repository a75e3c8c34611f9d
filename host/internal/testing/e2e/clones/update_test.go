package clones

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
)

func TestAnUpdateKeepsToItsLimits(t *testing.T) {
	t.Parallel()
	for strategy, tc := range map[string]struct {
		replicas, fewestReady, mostPods int
		// steps is empty where their order depends on which pod starts first.
		census, steps string
	}{
		"":                                  {7, 5, 7, "v2:7", ""},
		`maxSurge: "20%"`:                   {7, 6, 9, "v2:7", ""},
		`rollingUpdate: {partition: "99%"}`: {3, 2, 3, "v1:2 v2:1", "-+"},
		"rollingUpdate: {maxSurge: 1, maxUnavailable: 0}":         {4, 4, 5, "v2:4", "+-+-+-+-"},
		"type: InPlaceIfPossible, maxSurge: 1, maxUnavailable: 0": {4, 4, 5, "v2:4", "+-"},
	} {
		t.Run(strategy, func(t *testing.T) {
			s := newSet(t).start(tc.replicas, "updateStrategy: {"+strategy+"}")
			finish := s.watch()
			s.release("v2")
			s.awaitStatus(func(status *v1alpha1.CloneSetStatus) bool {
				return status.UpdatedAvailableReplicas == status.ExpectedUpdatedReplicas && s.census() == tc.census
			})
			h := finish()
			if h.fewestReady < tc.fewestReady || h.mostPods != tc.mostPods {
				t.Errorf("there were from %d ready pods to %d pods, want %+v", h.fewestReady, h.mostPods, tc)
			}
			if tc.steps != "" {
				s.equal("the steps", h.steps, tc.steps)
			}
		})
	}
}

func TestAnUpdateInPlaceKeepsThePodsAndRelabelsThem(t *testing.T) {
	s := newSet(t).start(3, "updateStrategy: {type: InPlaceOnly, maxUnavailable: 1}")
	finish := s.watch()
	s.release("v2")
	s.awaitReady("v2:3")
	h := finish()
	s.equal("the steps", h.steps, "")
	s.equal("the fewest ready pods", h.fewestReady, 2)
	for _, pod := range s.Pods() {
		s.equal("the restarts", pod.Status.ContainerStatuses[0].RestartCount, int32(1))
		s.equal("the hash", "web-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey], s.get().Status.CurrentRevision)
	}
}

func TestARevertDeletesOnlyThePodThatCannotBeScheduled(t *testing.T) {
	s := newSet(t).start(1, "updateStrategy: {maxSurge: 1, maxUnavailable: 0}")
	before, finish := s.Identities(), s.watch()
	s.edit("template: {spec: {nodeSelector: {pool: none}}}")
	s.awaitStatus(func(*v1alpha1.CloneSetStatus) bool {
		return slices.ContainsFunc(s.Pods(), func(pod corev1.Pod) bool { return pods.IsUnschedulable(&pod) })
	})
	s.edit("template: {spec: {nodeSelector: {pool: shared}}}")
	s.awaitReady("v1:1")
	s.equal("the steps", finish().steps, "+-")
	s.equal("the pods", s.Identities(), before)
}

func TestAMarkedPodGetsItsSuccessorFirstOnlyIfTheBudgetIsSpent(t *testing.T) {
	t.Parallel()
	for maxUnavailable, steps := range map[int]string{1: "+-", 2: "-+"} {
		t.Run(steps, func(t *testing.T) {
			s := newSet(t).start(5, fmt.Sprintf("updateStrategy: {maxSurge: 1, maxUnavailable: %d}", maxUnavailable))
			all := s.Pods()
			s.breakPod(all[0])
			finish := s.watch()
			s.edit("scaleStrategy: {podsToDelete: [" + all[1].Name + "]}")
			s.awaitStatus(func(*v1alpha1.CloneSetStatus) bool {
				return !slices.Contains(namesOf(s.Pods()...), all[1].Name) && s.census() == "v1:4 v1!:1"
			})
			h := finish()
			s.equal("the steps", h.steps, steps)
			s.equal("the deleted pods", h.deleted, namesOf(all[1]))
			s.equal("the fewest ready pods", h.fewestReady, 5-maxUnavailable)
		})
	}
}

func TestASetWithTheLongestNameRollsOut(t *testing.T) {
	s := newSet(t)
	s.name = strings.Repeat("a", 253)
	s.start(1, "disruptionPolicy: {drains: Govern}")
	s.release("v2")
	s.awaitReady("v2:1")
}

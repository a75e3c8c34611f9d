package extendeddaemonset_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
)

func TestACanaryOfFivePercentIsOnePodForItsWholeDuration(t *testing.T) {
	const duration = 3 * time.Second
	a := deploy(t, 8, "rollingUpdate: {maxUnavailable: 25%}, canary: {replicas: 5%, duration: 3s}")
	finish := a.keepBudget(8, 2)
	a.setImage("v2")
	s := a.awaitReady()
	finish()
	a.awaitPods("v2 v2 v2 v2 v2 v2 v2 v2")
	a.equal("the counts", fmt.Sprint(s.DaemonCounts, s.UpToDate, " ", s.State), "{8 8 8 8 0} 8 Running")
	first := a.pod(0)
	for _, pod := range a.Pods() {
		if pod.Name != first.Name && pod.CreationTimestamp.Sub(first.CreationTimestamp.Time) < duration {
			t.Errorf("pod %s came at %s, and the canary at %s", pod.Name, pod.CreationTimestamp,
				first.CreationTimestamp)
		}
	}
	a.AwaitEvent("CanaryPromoted", s.ActiveReplicaSet)
	a.endWatch()
	a.Eventually(func() error {
		sets, template := a.replicaSets(), &corev1.PodTemplate{}
		a.Must(a.API.Get(a.Context(), a.Key("agent"), template))
		got := fmt.Sprintf("%d %s %v %q %s", len(sets), sets[0].Status.Status, sets[0].Status.DaemonCounts,
			a.pod(0).Labels[v1alpha1.LabelCanary], template.Template.Spec.Containers[0].Image)
		if want := `1 active {8 8 8 8 0} "" agent:v2`; got != want {
			return fmt.Errorf("the replica sets, the canary label and the PodTemplate: got %s, want %s", got, want)
		}
		return nil
	})
}

func TestCanaryNodesAreEligibleCalmAndSpread(t *testing.T) {
	a := deploy(t, 5, "canary: {replicas: 4, nodeAntiAffinityKeys: [rack]}")
	a.patchNode(0, "spec: {taints: [{key: dedicated, effect: NoSchedule}]}")
	a.patchNode(4, "metadata: {labels: {rack: b}}")
	for node, count := range map[int]int32{1: 2, 2: 1, 4: 7} {
		a.restart(node, count)
	}
	a.await("the taint", func(s *status) bool { return s.Desired == 4 })
	a.setImage("v2")
	a.awaitCondition(v1alpha1.ConditionReconcileError, v1alpha1.ReasonTooFewCanaryNodes, "needs 4 nodes, but only 3")

	a.Patch(a.eds, "spec: {strategy: {canary: {replicas: 3}}}")
	a.awaitPods("v1 v1 v2 v2 v2")
	a.equal("the nodes", a.flush().Canary.Nodes, []string{a.node(3), a.node(2), a.node(4)})
	a.equal("the label", a.pod(3).Labels[v1alpha1.LabelCanary], "true")
}

func TestRestartsPauseAndFailACanaryAndTheManifestStaysAsItIs(t *testing.T) {
	a := deploy(t, 2, "canary: {}")
	a.setImage("v2")
	a.awaitPods("v2 v1")
	restart := func(count int32, want v1alpha1.ExtendedDaemonSetState) {
		a.Helper()
		a.restart(0, count)
		a.await(string(want), func(s *status) bool {
			return s.State == want && (s.Canary == nil || s.Canary.LastRestart != nil)
		})
	}
	restart(2, v1alpha1.StateCanary)
	restart(3, v1alpha1.StateCanaryPaused)
	a.annotate(v1alpha1.AnnotationCanaryUnpaused, "true")
	restart(5, v1alpha1.StateCanary)
	restart(6, v1alpha1.StateCanaryFailed)
	a.awaitPods("v1 v1")

	// A sync tool finds nothing to put right, and starts nothing by trying.
	before, generation := a.Identities(), a.eds.GetGeneration()
	for range 5 {
		a.setImage("v2")
		a.equal("the reason", a.flush().Reason, "OOMKilled")
	}
	a.equal("the generation", a.eds.GetGeneration(), generation)
	a.equal("the pods", a.Identities(), before)
	for _, write := range a.Writes() {
		if write.Resource == "extendeddaemonsets" && write.Subresource != "status" {
			t.Errorf("the manager made %+v", write)
		}
	}
}

func TestARestartPutsPromotionOff(t *testing.T) {
	a := deploy(t, 2, "canary: {duration: 1h, noRestartsDuration: 4s}")
	a.setImage("v2")
	a.awaitPods("v2 v1")
	a.restart(0, 1)
	restarted := a.await("the restart", func(s *status) bool { return s.Canary.LastRestart != nil }).Canary.LastRestart
	a.Patch(a.eds, "spec: {strategy: {canary: {duration: 0s}}}")
	a.awaitPods("v2 v2")
	if quiet := a.pod(1).CreationTimestamp.Sub(restarted.Time); quiet < 4*time.Second {
		t.Errorf("it was promoted %s after the restart", quiet)
	}
}

func TestACanaryThatKeepsCrashingFailsAtItsTimeout(t *testing.T) {
	a := deploy(t, 2,
		"canary: {duration: 2s, autoPause: {enabled: false}, autoFail: {maxRestarts: 100, canaryTimeout: 4s}}")
	a.setImage("crash")
	a.equal("the reason", a.awaitState(v1alpha1.StateCanaryFailed).Reason, "TimeoutExceeded")
	a.awaitPods("v1 v1")
	a.AwaitEvent("RolloutAborted", "not promoted within 4s")
}

func TestTheVerbsAndTheAnnotationsSteerACanary(t *testing.T) {
	a := deploy(t, 2, "canary: {validationMode: manual, autoFail: {canaryTimeout: 1h}}")
	a.setImage("v2")
	a.awaitPods("v2 v1")
	for _, step := range []struct {
		verb  v1alpha1.RolloutVerb
		state v1alpha1.ExtendedDaemonSetState
		pods  string
	}{
		{v1alpha1.VerbPause, v1alpha1.StateCanaryPaused, "v2 v1"},
		{v1alpha1.VerbResume, v1alpha1.StateCanary, "v2 v1"},
		{v1alpha1.VerbAbort, v1alpha1.StateCanaryFailed, "v1 v1"},
		{v1alpha1.VerbRetry, v1alpha1.StateCanary, "v2 v1"},
		{v1alpha1.VerbPromote, v1alpha1.StateRunning, "v2 v2"},
	} {
		a.Request(a.eds, step.verb)
		a.awaitState(step.state)
		a.awaitPods(step.pods)
	}
	a.awaitReady()

	a.setImage("v3")
	a.awaitPods("v3 v2")
	a.annotate(v1alpha1.AnnotationCanaryPausedReason, "ask the owner")
	a.annotate(v1alpha1.AnnotationCanaryPaused, "true")
	s := a.awaitState(v1alpha1.StateCanaryPaused)
	a.equal("the reason", s.Reason, "ask the owner")
	a.annotate(v1alpha1.AnnotationCanaryValid, s.Canary.ReplicaSet)
	a.awaitPods("v3 v3")
}

func TestACanaryThatCannotStartIsPausedAndItsFixGoesAhead(t *testing.T) {
	a := deploy(t, 2, "canary: {duration: 0s}")
	a.setImage("never-ready")
	a.awaitPods("never-ready? v1")
	a.Eventually(func() error {
		if len(a.pod(0).Status.ContainerStatuses) == 0 {
			return fmt.Errorf("the pod has not started: %+v", a.pod(0).Status)
		}
		return nil
	})
	a.changeStatus(0, func(s *corev1.PodStatus) {
		s.ContainerStatuses[0].State = corev1.ContainerState{
			Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"},
		}
	})
	name := a.awaitCondition(v1alpha1.ConditionCanaryPaused, "ImagePullBackOff", a.node(0)).Canary.ReplicaSet
	a.Eventually(func() error {
		set := &v1alpha1.ExtendedDaemonSetReplicaSet{}
		a.Must(a.API.Get(a.Context(), a.Key(name), set))
		if !slices.ContainsFunc(set.Status.Conditions, func(c v1alpha1.ReplicaSetCondition) bool {
			return c.Type == v1alpha1.ConditionPodCannotStart && c.Status == metav1.ConditionTrue
		}) {
			return fmt.Errorf("the replica set has %+v", set.Status)
		}
		return nil
	})
	a.setImage("v2")
	a.awaitPods("v2 v2")
}

func TestACanaryShrinksAndReplacesANodeThatIsGone(t *testing.T) {
	a := deploy(t, 3, "canary: {replicas: 2}")
	a.setImage("v2")
	a.awaitPods("v2 v2 v1")
	a.Patch(a.eds, "spec: {strategy: {canary: {replicas: 1}}}")
	a.awaitPods("v2 v1 v1")
	a.Must(a.Client.CoreV1().Nodes().Delete(a.Context(), a.node(0), metav1.DeleteOptions{}))
	a.awaitPods("- v2 v1")
	a.equal("the nodes", a.flush().Canary.Nodes, []string{a.node(1)})
}

func TestNodesThatACanaryExcludesKeepTheirPodsUntilItIsRemoved(t *testing.T) {
	a := deploy(t, 3, "canary: {}")
	a.Patch(a.eds,
		`spec: {template: {spec: {nodeSelector: {number: "1"}, containers: [{name: agent, image: "agent:v2"}]}}}`)
	a.awaitPods("v1 v2 v1")
	a.flush()
	a.equal("the deletions", a.podWrites("delete"), 1)
	a.Patch(a.eds, "spec: {strategy: {canary: null}}")
	a.awaitPods("- v2 -")
	a.awaitReady()
}

func TestACanaryThatIsPausedFromTheStartEmptiesNoNodeAndTimesOut(t *testing.T) {
	a := deploy(t, 2, "canary: {validationMode: manual, autoFail: {canaryTimeout: 2s}}")
	a.annotate(v1alpha1.AnnotationCanaryPaused, "true")
	a.setImage("v2")
	a.equal("the reason", a.awaitState(v1alpha1.StateCanaryFailed).Reason, "TimeoutExceeded")
	a.equal("the deletions", a.podWrites("delete"), 0)
}

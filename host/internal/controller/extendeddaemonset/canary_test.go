package extendeddaemonset_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/testing/simtest"
)

const (
	inCanary = v1alpha1.StateCanary
	paused   = v1alpha1.StateCanaryPaused
	failed   = v1alpha1.StateCanaryFailed
)

// startCanary returns a fixture whose canary of v2 has just started.
func startCanary(t simtest.T, nodes int, fields string, more ...string) *fixture {
	f := settled(t, nodes, append(more, withCanary(fields))...)
	f.setImage("v2")
	f.settle()
	f.log = nil
	return f
}

func TestCanaryNodesAreTheCalmestAndSpreadOverZones(t *testing.T) {
	for replicas, want := range map[int]string{3: "v2 v2 v1 v2", 4: "v1 v1 v1 v1"} {
		f := settled(t, 0, withCanary(fmt.Sprintf("replicas: %d, nodeAntiAffinityKeys: [zone]", replicas)))
		for _, name := range []string{"a1", "a2", "a3", "b1"} {
			f.addNode(name, map[string]string{"zone": name[:1]})
		}
		f.settle()
		for node, count := range map[string]int32{"a2": 1, "a3": 2, "b1": 7} {
			f.restart(node, count)
		}
		f.setImage("v2")
		f.expect(want, inCanary)
		if replicas == 3 {
			f.equal("the nodes", f.eds.Status.Canary.Nodes, "[a1 a2 b1]")
			continue
		}
		f.wait(time.Hour)
		f.expect(want, inCanary)
		f.expectCondition(v1alpha1.ConditionReconcileError, v1alpha1.ReasonTooFewCanaryNodes,
			"needs 4 nodes, but only 3")
		f.expectCondition(v1alpha1.ConditionStalled, v1alpha1.ReasonTooFewCanaryNodes, "")
	}
}

func TestCanaryNodesAreFilteredBeforeTheyAreChosen(t *testing.T) {
	cases := map[string]struct {
		canary string
		change func(*fixture)
		want   string
	}{
		"a taint": {"replicas: 2", func(f *fixture) {
			f.taint("n1", corev1.TaintEffectNoSchedule)
		}, "[n2 n3]"},
		"the selector":        {"", func(f *fixture) { f.edit("selector: {matchLabels: {name: n3}}") }, "[n3]"},
		"the canary selector": {"nodeSelector: {matchLabels: {name: n4}}", func(*fixture) {}, "[n4]"},
		"a group with no eligible node has no quota": {"replicas: 2, nodeAntiAffinityKeys: [zone]", func(f *fixture) {
			f.node("n1").Labels["zone"] = "b"
			f.taint("n1", corev1.TaintEffectNoExecute)
		}, "[n2 n3]"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := settled(t, 4, withCanary(tc.canary))
			tc.change(f)
			f.setImage("v2")
			f.settle()
			f.equal("the nodes", f.eds.Status.Canary.Nodes, tc.want)
		})
	}
}

func TestACanaryFollowsItsSizeAndItsNodes(t *testing.T) {
	f := startCanary(t, 4, "replicas: 50%")
	f.expect("v2 v2 v1 v1", inCanary)
	s := &f.eds.Status
	f.equal("the counts", fmt.Sprint(s.DaemonCounts, s.UpToDate), "{4 4 4 4 0} 2")
	f.equal("the canary's", fmt.Sprint(f.latest().Status.Status, f.latest().Status.DaemonCounts), "canary{2 2 2 2 0}")
	f.equal("the active one's", f.set(s.ActiveReplicaSet).Status.DaemonCounts, "{2 2 2 2 0}")

	f.removeNode("n1")
	f.expect("v2 v2 v1", inCanary)
	f.edit(withCanary("replicas: 1"))
	f.expect("v2 v1 v1", inCanary)
	f.addNode("a-newcomer", nil)
	f.setImage("v3")
	f.expect("v3 v1 v1 v1", inCanary)
}

func TestACanaryThatShrinksKeepsTheNodesThatHaveItsPods(t *testing.T) {
	f := startCanary(t, 3, "replicas: 1")
	f.eds.Status.Canary.Nodes = []string{"n2", "n1"} // As if n2 had been chosen first, and had yet to be updated.
	f.edit(withCanary("replicas: 1"))
	f.expect("v2 v1 v1", inCanary)
}

func TestASmallPercentageIsOnePodForTheWholeDuration(t *testing.T) {
	f := startCanary(t, 8, "replicas: 5%")
	f.wait(10 * time.Minute)
	f.expect("v2 v1 v1 v1 v1 v1 v1 v1", inCanary)
	f.equal("the canary label", hasCanaryLabel(f.pod("n1")), true)
	f.wait(time.Second)
	f.equal("the images", f.images(), "v2 v2 v2 v2 v2 v2 v2 v2")
	f.equal("a label is left", slices.ContainsFunc(f.pods, hasCanaryLabel), false)
	f.equal("the replica sets, while nodes may yet be lost", len(f.sets), 2)
	f.wait(rollout.LossWindow)
	f.equal("the replica sets", len(f.sets), 1)
	f.equal("the events", f.events, "[RolloutStarted RolloutHolding RolloutProgressing CanaryPromoted RolloutComplete]")
}

func TestARestartPutsPromotionOffUnlessItWasAskedFor(t *testing.T) {
	for asked, left := range map[bool]time.Duration{false: 5 * time.Minute, true: 2 * time.Minute} {
		f := startCanary(t, 2, "")
		f.wait(8 * time.Minute)
		f.restart("n1", 1)
		if asked {
			f.pod("n1").Annotations[pods.AnnotationRequestedRestarts] = `{"agent":[1]}`
		}
		f.wait(left)
		f.expect("v2 v1", inCanary)
		f.equal("a restart is on record", findCondition(&f.latest().Status, v1alpha1.ConditionPodRestarting) != nil,
			!asked)
		f.wait(time.Second)
		f.equal("the images", f.images(), "v2 v2")
	}
}

func TestRestartsPauseACanaryAndThenFailIt(t *testing.T) {
	for _, unpause := range []bool{false, true} {
		f := startCanary(t, 2, "")
		f.restart("n1", 2)
		f.expect("v2 v1", inCanary)
		f.restart("n1", 3)
		f.expect("v2 v1", paused)
		f.expectCondition(v1alpha1.ConditionCanaryPaused, "OOMKilled", "node n1")
		f.restart("n1", 5)
		if unpause {
			f.eds.Annotations[v1alpha1.AnnotationCanaryUnpaused] = "true"
			f.expect("v2 v1", inCanary)
		} else {
			f.wait(time.Hour)
			f.expect("v2 v1", paused)
		}
		f.restart("n1", 6)
		f.expect("v1 v1", failed)
		f.expectCondition(v1alpha1.ConditionCanaryFailed, v1alpha1.ReasonCanaryFailed, "OOMKilled")
	}
}

func TestAFlappingCanaryFailsAtItsTimeout(t *testing.T) {
	f := startCanary(t, 2,
		"duration: 5m, autoPause: {enabled: false}, autoFail: {maxRestarts: 100, canaryTimeout: 10m}")
	for minute := range int32(10) {
		f.restart("n1", minute+1)
		f.pod("n1").Status.Conditions = nil
		f.wait(time.Minute)
		f.equal("the state", f.eds.Status.State, inCanary)
	}
	f.wait(time.Second)
	f.equal("the outcome", fmt.Sprint(f.images(), " ", f.eds.Status.Reason), "v1 v1 TimeoutExceeded")
}

func TestRestartsThatGoOnForTooLongFailACanary(t *testing.T) {
	f := startCanary(t, 2, "autoFail: {maxRestartsDuration: 2m}")
	f.restart("n1", 1)
	f.wait(3 * time.Minute)
	f.restart("n1", 2)
	f.expect("v1 v1", failed)
	f.equal("the reason", f.eds.Status.Reason, "RestartsTimeoutExceeded")
}

func TestAFailureLastsWithItsReasonUntilRetried(t *testing.T) {
	f := startCanary(t, 2, "")
	f.restart("n1", 6)
	f.expect("v1 v1", failed)
	f.expectWrites("-n1 +n1:v1")
	f.eds.Annotations[v1alpha1.AnnotationCanaryValid] = f.latest().Name
	for range 5 {
		f.edit()
		f.wait(3 * time.Minute)
	}
	f.equal("the role", f.latest().Status.Status, v1alpha1.RoleCanaryFailed)
	f.sets = slices.DeleteFunc(f.sets, func(set *v1alpha1.ExtendedDaemonSetReplicaSet) bool {
		return set.Status.Status != v1alpha1.RoleActive
	})
	f.expect("v1 v1", failed)
	f.expectWrites("")
	f.equal("the reason", f.eds.Status.Reason, "OOMKilled")
	f.equal("the PodTemplate's image", f.podTemplate.Template.Spec.Containers[0].Image, "v1")

	delete(f.eds.Annotations, v1alpha1.AnnotationCanaryValid)
	f.request(v1alpha1.VerbRetry)
	f.wait(10 * time.Minute)
	f.expect("v2 v1", inCanary)
}

func TestAFailedReplicaSetLingersAndItsReturnIsTimedAfresh(t *testing.T) {
	f := startCanary(t, 2, "")
	f.wait(9 * time.Minute)
	f.request(v1alpha1.VerbAbort)
	f.expect("v1 v1", failed)
	f.setImage("v1")
	f.wait(2*time.Minute - time.Second)
	f.expect("v1 v1", running)
	f.equal("the replica sets", len(f.sets), 2)

	f.setImage("v2")
	f.wait(10 * time.Minute)
	f.expect("v2 v1", inCanary)
	f.equal("the replica sets", len(f.sets), 2)
	f.request(v1alpha1.VerbAbort)
	f.settle()
	f.setImage("v1")
	f.wait(2 * time.Minute)
	f.equal("the replica sets", len(f.sets), 1)
}

func TestTimeAloneDoesNotPromote(t *testing.T) {
	for name, tc := range map[string]struct{ canary, image, want string }{
		"a pod that is not ready": {"", "bad", "bad v1"},
		"no nodes":                {"replicas: 0", "v2", "v1 v1"},
		"manual mode":             {"validationMode: manual", "v2", "v2 v1"},
	} {
		t.Run(name, func(t *testing.T) {
			f := settled(t, 2, withCanary(tc.canary))
			f.setImage(tc.image)
			f.wait(24 * time.Hour)
			f.expect(tc.want, inCanary)
		})
	}
}

func TestACanaryWithoutPodsIsStillResumedAndTimedOut(t *testing.T) {
	f := startCanary(t, 2, "replicas: 0, validationMode: manual, autoFail: {canaryTimeout: 5m}")
	f.eds.Annotations[v1alpha1.AnnotationCanaryPaused] = "true"
	f.expect("v1 v1", paused)
	f.eds.Annotations[v1alpha1.AnnotationCanaryUnpaused] = "true"
	f.expect("v1 v1", inCanary)
	f.wait(5*time.Minute + time.Second)
	f.equal("the state", f.eds.Status.State, failed)
}

func TestAPodThatCannotStartPausesACanary(t *testing.T) {
	for name, tc := range map[string]struct {
		canary, waiting, want string
		after                 time.Duration
	}{
		"at once": {"", "ErrImagePull", "ErrImagePull", 0},
		"after the slow start": {"autoPause: {maxSlowStartDuration: 1m}", "ImagePullBackOff", "ImagePullBackOff",
			time.Minute},
		"still being created": {"autoPause: {maxSlowStartDuration: 1m}", "ContainerCreating",
			"SlowStartTimeoutExceeded", time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			f := startCanary(t, 2, tc.canary)
			f.pod("n1").Status = corev1.PodStatus{Phase: corev1.PodPending, StartTime: new(metav1.NewTime(f.Now())),
				ContainerStatuses: []corev1.ContainerStatus{
					{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: tc.waiting}}},
				}}
			f.wait(tc.after)
			f.equal("it is paused early", f.eds.Status.State == paused, tc.after == 0)
			f.wait(time.Second)
			f.expectCondition(v1alpha1.ConditionCanaryPaused, tc.want, "")
			f.equal("PodCannotStart", findCondition(&f.latest().Status, v1alpha1.ConditionPodCannotStart) != nil,
				tc.want == tc.waiting)
		})
	}
}

func TestAPausedCanaryEmptiesNoNode(t *testing.T) {
	f := settled(t, 3, withCanary("replicas: 2"))
	f.eds.Annotations[v1alpha1.AnnotationCanaryPaused] = "true"
	f.eds.Annotations[v1alpha1.AnnotationCanaryPausedReason] = "note: ask the owner"
	f.setImage("v2")
	f.removePods("n2")
	f.expect("v1 v1 v1", paused)
	f.expectWrites("+n2:v1")
	f.equal("the reason", f.eds.Status.Reason, "note: ask the owner")
	f.expectCondition(v1alpha1.ConditionCanaryPaused, "Unknown", "ask the owner")

	f.request(v1alpha1.VerbResume)
	f.reconcileUntilIdle()
	f.expectWrites("-n1 -n2")
	f.expect("v2 v2 v1", inCanary)
}

func TestEachSwitchActsOnceAndAgainAfterAChange(t *testing.T) {
	f := startCanary(t, 2, "")
	set := func(pause, unpause string) {
		f.eds.Annotations[v1alpha1.AnnotationCanaryPaused] = pause
		f.eds.Annotations[v1alpha1.AnnotationCanaryUnpaused] = unpause
	}
	for range 2 {
		set("true", "false")
		f.expect("v2 v1", paused)
		set("false", "false")
		f.expect("v2 v1", paused)
		set("false", "true")
		f.expect("v2 v1", inCanary)
	}
	f.request(v1alpha1.VerbPause)
	f.expect("v2 v1", paused)

	set("true", "true")
	f.eds.Annotations[v1alpha1.AnnotationCanaryValid] = f.latest().Name
	f.expect("v2 v2", running)
	// What is left of them says nothing about the next canary.
	f.setImage("v3")
	f.expect("v3 v2", inCanary)
	f.restart("n1", 3)
	f.expect("v3 v2", paused)
}

func TestWaysToEndACanaryEarly(t *testing.T) {
	for name, tc := range map[string]struct {
		end  func(*fixture)
		want string
	}{
		"promote": {func(f *fixture) { f.request(v1alpha1.VerbPromote) }, "v2 v2"},
		"canary-valid": {func(f *fixture) {
			f.eds.Annotations[v1alpha1.AnnotationCanaryValid] = f.latest().Name
		}, "v2 v2"},
		"remove it":        {func(f *fixture) { f.edit("strategy: {canary: null}") }, "v2 v2"},
		"the old template": {func(f *fixture) { f.setImage("v1") }, "v1 v1"},
	} {
		t.Run(name, func(t *testing.T) {
			f := startCanary(t, 2, "validationMode: manual")
			f.restart("n1", 3)
			f.eds.Annotations[v1alpha1.AnnotationCanaryValid] = "another"
			f.expect("v2 v1", paused)
			tc.end(f)
			f.expect(tc.want, running)
			f.expectCondition(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable, "")
		})
	}
}

func TestAFreezeDoesNotStopACanary(t *testing.T) {
	f := settled(t, 3, withCanary("replicas: 2"))
	f.eds.Annotations[v1alpha1.AnnotationRolloutFrozen] = "true"
	f.setImage("v2")
	f.expect("v2 v2 v1", inCanary)
	f.wait(time.Hour)
	f.expect("v2 v2 v1", v1alpha1.StateRolloutFrozen)
}

func TestACanaryLeavesTheNodesThatItsTemplateExcludes(t *testing.T) {
	f := settled(t, 3, withCanary(""))
	f.edit("template: {spec: {nodeSelector: {name: n2}}}")
	f.setImage("v2")
	f.removePods("n3")
	f.expect("v1 v2 v1", inCanary)
	f.wait(time.Hour)
	f.expect("- v2 -", running)
}

func TestACanaryThatTakesItsNodeDownGetsNoOtherUntilAUserResumes(t *testing.T) {
	f := startCanary(t, 4, "")
	f.setReady("n1", false)
	f.expect("v2 v1 v1 v1", inCanary)
	f.expectCondition(v1alpha1.ConditionStalled, v1alpha1.ReasonNodesLost, "node n1")
	f.request(v1alpha1.VerbResume)
	f.expect("v2 v2 v1 v1", inCanary)
}

func TestACanaryThatTakesNodesDownLateGetsNoMore(t *testing.T) {
	f := startCanary(t, 4, "")
	for _, node := range []string{"n1", "n2"} {
		f.wait(7 * time.Minute)
		f.setReady(node, false)
		f.expect("v2 v2 v1 v1", inCanary)
	}
	f.expectCondition(v1alpha1.ConditionStalled, v1alpha1.ReasonTooFewCanaryNodes, "2 nodes have gone down")
}

func TestWithoutAStableReplicaSet(t *testing.T) {
	drop := func(f *fixture) {
		stable := f.set(f.eds.Status.Rollout.StableRevision)
		f.sets = slices.DeleteFunc(f.sets, func(set *v1alpha1.ExtendedDaemonSetReplicaSet) bool {
			return set == stable
		})
		f.pods = slices.DeleteFunc(f.pods, func(pod *corev1.Pod) bool { return metav1.IsControlledBy(pod, stable) })
	}
	f := startCanary(t, 2, "")
	drop(f)
	f.expect("v2 -", inCanary)
	f.expectCondition(v1alpha1.ConditionReconcileError, v1alpha1.ReasonStableRevisionGone,
		"until the rollout reaches it")
	f.request(v1alpha1.VerbPromote)
	f.expect("v2 v2", running)

	f = startCanary(t, 2, "")
	f.request(v1alpha1.VerbAbort)
	f.settle()
	drop(f)
	f.expect("- -", failed)
	f.expectCondition(v1alpha1.ConditionReconcileError, v1alpha1.ReasonStableRevisionGone, "retry")
	f.request(v1alpha1.VerbRetry)
	f.expect("v2 -", inCanary)
	f.wait(time.Hour)
	f.expect("v2 v2", running)
}

package extendeddaemonset

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/rollout"
)

const (
	onTrial = v1alpha1.StateCanary
	paused  = v1alpha1.StateCanaryPaused
	failed  = v1alpha1.StateCanaryFailed
)

// trial returns a world whose canary of v2 has just started.
func trial(t tester, nodes int, fields string, more ...string) *world {
	w := settled(t, nodes, append(more, withCanary(fields))...)
	w.setImage("v2")
	w.settle()
	w.log = nil
	return w
}

func TestCanaryNodesAreTheCalmestAndSpreadOverZones(t *testing.T) {
	for replicas, want := range map[int]string{3: "v2 v2 v1 v2", 4: "v1 v1 v1 v1"} {
		w := settled(t, 0, withCanary(fmt.Sprintf("replicas: %d, nodeAntiAffinityKeys: [zone]", replicas)))
		for _, name := range []string{"a1", "a2", "a3", "b1"} {
			w.addNode(name, map[string]string{"zone": name[:1]})
		}
		w.settle()
		for node, count := range map[string]int32{"a2": 1, "a3": 2, "b1": 7} {
			w.restart(node, count)
		}
		w.setImage("v2")
		if w.expect(want, onTrial); replicas == 3 {
			w.equal("the nodes", w.eds.Status.Canary.Nodes, "[a1 a2 b1]")
			continue
		}
		w.wait(time.Hour)
		w.expect(want, onTrial)
		w.says(v1alpha1.ConditionReconcileError, v1alpha1.ReasonTooFewCanaryNodes, "needs 4 nodes, but only 3")
		w.says(v1alpha1.ConditionStalled, v1alpha1.ReasonTooFewCanaryNodes, "")
	}
}

func TestCanaryNodesAreFilteredBeforeTheyAreChosen(t *testing.T) {
	cases := map[string]struct {
		canary string
		change func(*world)
		want   string
	}{
		"a taint":             {"replicas: 2", func(w *world) { w.taint("n1", corev1.TaintEffectNoSchedule) }, "[n2 n3]"},
		"the selector":        {"", func(w *world) { w.edit("selector: {matchLabels: {name: n3}}") }, "[n3]"},
		"the canary selector": {"nodeSelector: {matchLabels: {name: n4}}", func(*world) {}, "[n4]"},
		"a group with no eligible node has no quota": {"replicas: 2, nodeAntiAffinityKeys: [zone]", func(w *world) {
			w.node("n1").Labels["zone"] = "b"
			w.taint("n1", corev1.TaintEffectNoExecute)
		}, "[n2 n3]"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := settled(t, 4, withCanary(tc.canary))
			tc.change(w)
			w.setImage("v2")
			w.settle()
			w.equal("the nodes", w.eds.Status.Canary.Nodes, tc.want)
		})
	}
}

func TestACanaryFollowsItsSizeAndItsNodes(t *testing.T) {
	w := trial(t, 4, "replicas: 50%")
	w.expect("v2 v2 v1 v1", onTrial)
	s := &w.eds.Status
	w.equal("the counts", fmt.Sprint(s.DaemonCounts, s.UpToDate), "{4 4 4 4 0} 2")
	w.equal("the canary's", fmt.Sprint(w.latest().Status.Status, w.latest().Status.DaemonCounts), "canary{2 2 2 2 0}")
	w.equal("the active one's", w.set(s.ActiveReplicaSet).Status.DaemonCounts, "{2 2 2 2 0}")

	w.removeNode("n1")
	w.expect("v2 v2 v1", onTrial)
	w.edit(withCanary("replicas: 1"))
	w.expect("v2 v1 v1", onTrial)
	w.addNode("a-newcomer", nil)
	w.setImage("v3")
	w.expect("v3 v1 v1 v1", onTrial)
}

func TestACanaryThatShrinksKeepsTheNodesThatHaveItsPods(t *testing.T) {
	w := trial(t, 3, "replicas: 1")
	w.eds.Status.Canary.Nodes = []string{"n2", "n1"} // As if n2 had been chosen first, and had yet to be released.
	w.edit(withCanary("replicas: 1"))
	w.expect("v2 v1 v1", onTrial)
}

func TestASmallPercentageIsOnePodForTheWholeDuration(t *testing.T) {
	w := trial(t, 8, "replicas: 5%")
	w.wait(10 * time.Minute)
	w.expect("v2 v1 v1 v1 v1 v1 v1 v1", onTrial)
	w.equal("the label on trial", hasCanaryLabel(w.pod("n1")), true)
	w.wait(time.Second)
	w.equal("the images", w.images(), "v2 v2 v2 v2 v2 v2 v2 v2")
	w.equal("a label is left", slices.ContainsFunc(w.pods, hasCanaryLabel), false)
	w.equal("the replica sets, while nodes may yet be lost", len(w.sets), 2)
	w.wait(rollout.LossWindow)
	w.equal("the replica sets", len(w.sets), 1)
	w.equal("the events", w.events, "[RolloutStarted RolloutHolding RolloutProgressing CanaryPromoted RolloutComplete]")
}

func TestARestartPutsPromotionOffUnlessItWasAskedFor(t *testing.T) {
	for asked, left := range map[bool]time.Duration{false: 5 * time.Minute, true: 2 * time.Minute} {
		w := trial(t, 2, "")
		w.wait(8 * time.Minute)
		if w.restart("n1", 1); asked {
			w.pod("n1").Annotations[pods.AnnotationRequestedRestarts] = `{"agent":[1]}`
		}
		w.wait(left)
		w.expect("v2 v1", onTrial)
		w.equal("a restart is on record", findCondition(&w.latest().Status, v1alpha1.ConditionPodRestarting) != nil, !asked)
		w.wait(time.Second)
		w.equal("the images", w.images(), "v2 v2")
	}
}

func TestRestartsPauseACanaryAndThenFailIt(t *testing.T) {
	for _, unpause := range []bool{false, true} {
		w := trial(t, 2, "")
		w.restart("n1", 2)
		w.expect("v2 v1", onTrial)
		w.restart("n1", 3)
		w.expect("v2 v1", paused)
		w.says(v1alpha1.ConditionCanaryPaused, "OOMKilled", "node n1")
		if w.restart("n1", 5); unpause {
			w.eds.Annotations[v1alpha1.AnnotationCanaryUnpaused] = "true"
			w.expect("v2 v1", onTrial)
		} else {
			w.wait(time.Hour)
			w.expect("v2 v1", paused)
		}
		w.restart("n1", 6)
		w.expect("v1 v1", failed)
		w.says(v1alpha1.ConditionCanaryFailed, v1alpha1.ReasonCanaryFailed, "OOMKilled")
	}
}

func TestAFlappingCanaryFailsAtItsTimeout(t *testing.T) {
	w := trial(t, 2, "duration: 5m, autoPause: {enabled: false}, autoFail: {maxRestarts: 100, canaryTimeout: 10m}")
	for minute := range int32(10) {
		w.restart("n1", minute+1)
		w.pod("n1").Status.Conditions = nil
		w.wait(time.Minute)
		w.equal("the state", w.eds.Status.State, onTrial)
	}
	w.wait(time.Second)
	w.equal("the outcome", fmt.Sprint(w.images(), " ", w.eds.Status.Reason), "v1 v1 TimeoutExceeded")
}

func TestRestartsThatGoOnForTooLongFailACanary(t *testing.T) {
	w := trial(t, 2, "autoFail: {maxRestartsDuration: 2m}")
	w.restart("n1", 1)
	w.wait(3 * time.Minute)
	w.restart("n1", 2)
	w.expect("v1 v1", failed)
	w.equal("the reason", w.eds.Status.Reason, "RestartsTimeoutExceeded")
}

func TestAFailureLastsWithItsReasonUntilRetried(t *testing.T) {
	w := trial(t, 2, "")
	w.restart("n1", 6)
	w.expect("v1 v1", failed)
	w.did("-n1 +n1:v1")
	w.eds.Annotations[v1alpha1.AnnotationCanaryValid] = w.latest().Name
	for range 5 {
		w.edit()
		w.wait(3 * time.Minute)
	}
	w.equal("the role", w.latest().Status.Status, v1alpha1.RoleCanaryFailed)
	w.sets = slices.DeleteFunc(w.sets, func(set *v1alpha1.ExtendedDaemonSetReplicaSet) bool { return set.Status.Status != v1alpha1.RoleActive })
	w.expect("v1 v1", failed)
	w.did("")
	w.equal("the reason", w.eds.Status.Reason, "OOMKilled")
	w.equal("the PodTemplate's image", w.podTemplate.Template.Spec.Containers[0].Image, "v1")

	delete(w.eds.Annotations, v1alpha1.AnnotationCanaryValid)
	w.request(v1alpha1.VerbRetry)
	w.wait(10 * time.Minute)
	w.expect("v2 v1", onTrial)
}

func TestAFailedReplicaSetLingersAndItsReturnIsTimedAfresh(t *testing.T) {
	w := trial(t, 2, "")
	w.wait(9 * time.Minute)
	w.request(v1alpha1.VerbAbort)
	w.expect("v1 v1", failed)
	w.setImage("v1")
	w.wait(2*time.Minute - time.Second)
	w.expect("v1 v1", running)
	w.equal("the replica sets", len(w.sets), 2)

	w.setImage("v2")
	w.wait(10 * time.Minute)
	w.expect("v2 v1", onTrial)
	w.equal("the replica sets", len(w.sets), 2)
	w.request(v1alpha1.VerbAbort)
	w.settle()
	w.setImage("v1")
	w.wait(2 * time.Minute)
	w.equal("the replica sets", len(w.sets), 1)
}

func TestTimeAloneDoesNotPromote(t *testing.T) {
	for name, tc := range map[string]struct{ canary, image, want string }{
		"a pod that is not ready": {"", "bad", "bad v1"},
		"no nodes":                {"replicas: 0", "v2", "v1 v1"},
		"manual mode":             {"validationMode: manual", "v2", "v2 v1"},
	} {
		t.Run(name, func(t *testing.T) {
			w := settled(t, 2, withCanary(tc.canary))
			w.setImage(tc.image)
			w.wait(24 * time.Hour)
			w.expect(tc.want, onTrial)
		})
	}
}

func TestACanaryWithoutPodsIsStillResumedAndTimedOut(t *testing.T) {
	w := trial(t, 2, "replicas: 0, validationMode: manual, autoFail: {canaryTimeout: 5m}")
	w.eds.Annotations[v1alpha1.AnnotationCanaryPaused] = "true"
	w.expect("v1 v1", paused)
	w.eds.Annotations[v1alpha1.AnnotationCanaryUnpaused] = "true"
	w.expect("v1 v1", onTrial)
	w.wait(5*time.Minute + time.Second)
	w.equal("the state", w.eds.Status.State, failed)
}

func TestAPodThatCannotStartPausesACanary(t *testing.T) {
	for name, tc := range map[string]struct {
		canary, waiting, want string
		after                 time.Duration
	}{
		"at once":              {"", "ErrImagePull", "ErrImagePull", 0},
		"after the slow start": {"autoPause: {maxSlowStartDuration: 1m}", "ImagePullBackOff", "ImagePullBackOff", time.Minute},
		"still being created":  {"autoPause: {maxSlowStartDuration: 1m}", "ContainerCreating", "SlowStartTimeoutExceeded", time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			w := trial(t, 2, tc.canary)
			w.pod("n1").Status = corev1.PodStatus{Phase: corev1.PodPending, StartTime: new(metav1.NewTime(w.now)), ContainerStatuses: []corev1.ContainerStatus{
				{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: tc.waiting}}},
			}}
			w.wait(tc.after)
			w.equal("it is paused early", w.eds.Status.State == paused, tc.after == 0)
			w.wait(time.Second)
			w.says(v1alpha1.ConditionCanaryPaused, tc.want, "")
			w.equal("PodCannotStart", findCondition(&w.latest().Status, v1alpha1.ConditionPodCannotStart) != nil, tc.want == tc.waiting)
		})
	}
}

func TestAPausedCanaryEmptiesNoNode(t *testing.T) {
	w := settled(t, 3, withCanary("replicas: 2"))
	w.eds.Annotations[v1alpha1.AnnotationCanaryPaused] = "true"
	w.eds.Annotations[v1alpha1.AnnotationCanaryPausedReason] = "note: ask the owner"
	w.setImage("v2")
	w.lose("n2")
	w.expect("v1 v1 v1", paused)
	w.did("+n2:v1")
	w.equal("the reason", w.eds.Status.Reason, "note: ask the owner")
	w.says(v1alpha1.ConditionCanaryPaused, "Unknown", "ask the owner")

	w.request(v1alpha1.VerbResume)
	w.plans()
	w.did("-n1 -n2")
	w.expect("v2 v2 v1", onTrial)
}

func TestEachSwitchActsOnceAndAgainAfterAChange(t *testing.T) {
	w := trial(t, 2, "")
	set := func(pause, unpause string) {
		w.eds.Annotations[v1alpha1.AnnotationCanaryPaused], w.eds.Annotations[v1alpha1.AnnotationCanaryUnpaused] = pause, unpause
	}
	for range 2 {
		set("true", "false")
		w.expect("v2 v1", paused)
		set("false", "false")
		w.expect("v2 v1", paused)
		set("false", "true")
		w.expect("v2 v1", onTrial)
	}
	w.request(v1alpha1.VerbPause)
	w.expect("v2 v1", paused)

	set("true", "true")
	w.eds.Annotations[v1alpha1.AnnotationCanaryValid] = w.latest().Name
	w.expect("v2 v2", running)
	// What is left of them says nothing about the next canary.
	w.setImage("v3")
	w.expect("v3 v2", onTrial)
	w.restart("n1", 3)
	w.expect("v3 v2", paused)
}

func TestWaysToEndACanaryEarly(t *testing.T) {
	for name, tc := range map[string]struct {
		end  func(*world)
		want string
	}{
		"promote":          {func(w *world) { w.request(v1alpha1.VerbPromote) }, "v2 v2"},
		"canary-valid":     {func(w *world) { w.eds.Annotations[v1alpha1.AnnotationCanaryValid] = w.latest().Name }, "v2 v2"},
		"remove it":        {func(w *world) { w.edit("strategy: {canary: null}") }, "v2 v2"},
		"the old template": {func(w *world) { w.setImage("v1") }, "v1 v1"},
	} {
		t.Run(name, func(t *testing.T) {
			w := trial(t, 2, "validationMode: manual")
			w.restart("n1", 3)
			w.eds.Annotations[v1alpha1.AnnotationCanaryValid] = "another"
			w.expect("v2 v1", paused)
			tc.end(w)
			w.expect(tc.want, running)
			w.says(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable, "")
		})
	}
}

func TestAFreezeDoesNotStopACanary(t *testing.T) {
	w := settled(t, 3, withCanary("replicas: 2"))
	w.eds.Annotations[v1alpha1.AnnotationRolloutFrozen] = "true"
	w.setImage("v2")
	w.expect("v2 v2 v1", onTrial)
	w.wait(time.Hour)
	w.expect("v2 v2 v1", v1alpha1.StateRolloutFrozen)
}

func TestACanaryLeavesTheNodesThatItsTemplateExcludes(t *testing.T) {
	w := settled(t, 3, withCanary(""))
	w.edit("template: {spec: {nodeSelector: {name: n2}}}")
	w.setImage("v2")
	w.lose("n3")
	w.expect("v1 v2 v1", onTrial)
	w.wait(time.Hour)
	w.expect("- v2 -", running)
}

func TestACanaryThatTakesItsNodeDownGetsNoOtherUntilAPersonSaysSo(t *testing.T) {
	w := trial(t, 4, "")
	w.setReady("n1", false)
	w.expect("v2 v1 v1 v1", onTrial)
	w.says(v1alpha1.ConditionStalled, v1alpha1.ReasonNodesLost, "node n1")
	w.request(v1alpha1.VerbResume)
	w.expect("v2 v2 v1 v1", onTrial)
}

func TestACanaryThatTakesNodesDownLateGetsNoMore(t *testing.T) {
	w := trial(t, 4, "")
	for _, node := range []string{"n1", "n2"} {
		w.wait(7 * time.Minute)
		w.setReady(node, false)
		w.expect("v2 v2 v1 v1", onTrial)
	}
	w.says(v1alpha1.ConditionStalled, v1alpha1.ReasonTooFewCanaryNodes, "2 nodes have gone down")
}

func TestWithoutAStableReplicaSet(t *testing.T) {
	drop := func(w *world) {
		stable := w.set(w.eds.Status.Rollout.StableRevision)
		w.sets = slices.DeleteFunc(w.sets, func(set *v1alpha1.ExtendedDaemonSetReplicaSet) bool { return set == stable })
		w.pods = slices.DeleteFunc(w.pods, func(pod *corev1.Pod) bool { return controllerOf(pod) == stable.UID })
	}
	w := trial(t, 2, "")
	drop(w)
	w.expect("v2 -", onTrial)
	w.says(v1alpha1.ConditionReconcileError, v1alpha1.ReasonStableRevisionGone, "until the rollout reaches it")
	w.request(v1alpha1.VerbPromote)
	w.expect("v2 v2", running)

	w = trial(t, 2, "")
	w.request(v1alpha1.VerbAbort)
	w.settle()
	drop(w)
	w.expect("- -", failed)
	w.says(v1alpha1.ConditionReconcileError, v1alpha1.ReasonStableRevisionGone, "retry")
	w.request(v1alpha1.VerbRetry)
	w.expect("v2 -", onTrial)
	w.wait(time.Hour)
	w.expect("v2 v2", running)
}

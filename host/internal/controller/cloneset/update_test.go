package cloneset_test

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
	"tack.dev/tack/host/internal/testing/simtest"
)

func TestLimitsAreRounded(t *testing.T) {
	for spec, want := range map[string]struct {
		fewestReady, mostPods int
		pods                  string
	}{
		"replicas: 7": {5, 7, "v2:7"},
		`replicas: 7, updateStrategy: {maxSurge: "20%"}`:                   {6, 9, "v2:7"},
		`replicas: 7, updateStrategy: {rollingUpdate: {partition: "50%"}}`: {5, 7, "v1:4 v2:3"},
		`replicas: 3, updateStrategy: {partition: "99%"}`:                  {2, 3, "v1:2 v2:1"},
		`replicas: 3, updateStrategy: {partition: "100%"}`:                 {3, 3, "v1:3"},
		`replicas: 1, updateStrategy: {partition: "50%"}`:                  {1, 1, "v1:1"},
		`replicas: 2, updateStrategy: {type: OnDelete}`:                    {2, 2, "v1:2"},
	} {
		t.Run(spec, func(t *testing.T) {
			r := newRig(t, spec)
			r.release("v2")
			r.expect(want.pods)
			r.Equal("the fewest ready pods", r.fewestReady, want.fewestReady)
			r.Equal("the most pods", r.mostPods, want.mostPods)
		})
	}
}

func TestSurge(t *testing.T) {
	for name, tc := range map[string]struct {
		replicas       int
		strategy, want string
	}{
		"one at a time":    {4, "maxSurge: 1", "+-+-+-+-"},
		"it does not fade": {8, "maxSurge: 3", "+++---+++---++--"},
		"in place, one new pod stands in for the others": {4, "maxSurge: 1, type: InPlaceIfPossible", "+~~~-"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, fmt.Sprintf("replicas: %d, updateStrategy: {maxUnavailable: 0, %s}", tc.replicas,
				tc.strategy))
			r.release("v2")
			r.expect(fmt.Sprint("v2:", tc.replicas))
			r.Equal("the steps", r.steps, tc.want)
			r.Equal("the fewest ready pods", r.fewestReady, tc.replicas)
			r.expectState("Ready/Available", "")
			for _, pod := range r.pods() {
				r.Equal("the hash", "web-"+pod.Labels["pod-template-hash"], r.status().UpdateRevision)
			}
		})
	}
}

func TestAnUnreadyPodGoesFirstAndUsesUpBudget(t *testing.T) {
	r := newRig(t, "replicas: 10, updateStrategy: {maxUnavailable: 2, partition: 3}")
	broken := r.pods()[4]
	r.breakPod(broken)
	r.release("v2")
	r.Settle()
	r.Equal("the deleted pods", len(r.deleted), 2)
	r.Equal("the first", r.deleted[0] == broken.Name || r.deleted[1] == broken.Name, true)
	r.expect("v1:3 v2:7")
	r.expectState("Ready/PartitionReached", "")
}

func TestPriorityDoesNotKeepABrokenPodFromItsFix(t *testing.T) {
	r := newRig(t, `replicas: 3, updateStrategy: {maxUnavailable: 1,
  priorityStrategy: {weightPriority: [{weight: 50, matchSelector: {matchLabels: {first: "yes"}}}]}}`)
	first, broken := r.pods()[0], r.pods()[1]
	r.editPod(first, `metadata: {labels: {first: "yes"}}`)
	r.breakPod(broken)
	r.release("v2")
	r.expect("v2:3")
	r.Equal("the order", r.deleted[:2], []string{broken.Name, first.Name})
}

func TestAnOutageDoesNotPutEveryPodOnABadRevision(t *testing.T) {
	r := newRig(t, "replicas: 10")
	for _, pod := range r.pods() {
		r.breakPod(pod)
	}
	r.release("bad")
	r.expect("bad:2 v1:8")
	r.release("v2")
	r.expect("v2:10")
}

func TestRevertingDeletesOnlyTheNewPod(t *testing.T) {
	r := newRig(t, "replicas: 1, updateStrategy: {maxSurge: 1, maxUnavailable: 0}")
	r.release("bad")
	r.expect("bad:1 v1:1")
	r.Equal("the current revision is the old one", r.status().CurrentRevision, podset.RevisionOf(r.podWith("v1")))
	r.release("v1")
	r.expect("v1:1")
	r.Equal("the steps", r.steps, "+-")
	r.expectState("Ready/Available", "")
}

func TestAPauseKeepsTheSurgeAndTheRevisionOfLostPods(t *testing.T) {
	r := newRig(t, "replicas: 4, updateStrategy: {maxSurge: 1, maxUnavailable: 0}")
	r.release("v2")
	r.Settle()
	r.edit("updateStrategy: {paused: true}")
	r.expect("v1:4 v2:1")
	r.expectState("Stalled/Paused", "")
	r.Remove(r.podWith("v1"))
	r.Remove(r.podWith("v1"))
	r.expect("v1:3 v2:1")
	r.Remove(r.podWith("v2"))
	r.expect("v1:3 v2:1")
	r.edit("updateStrategy: {paused: false}")
	r.expect("v2:4")
}

func TestASelectionDoesNotOutliveARevert(t *testing.T) {
	r := newRig(t, `replicas: 2, lifecycle: {preDelete: {labelsHandler: {app: web}, markPodNotReady: true}}`)
	r.release("v2")
	r.expect("v1:2")
	r.expectState("Reconciling/Progressing", "preDelete hook")
	r.release("v1")
	r.expect("v1:2")
	r.expectState("Ready/Available", "")
	r.Equal("the steps", r.steps, "")
}

func TestExcludePreparingDeleteReplacesAHookedPodAtOnce(t *testing.T) {
	r := newRig(t, `replicas: 2, scaleStrategy: {excludePreparingDelete: true},
  lifecycle: {preDelete: {labelsHandler: {held: "yes"}}}`)
	r.judge(1)
	for _, pod := range r.pods() {
		r.editPod(pod, `metadata: {labels: {held: "yes"}}`)
	}
	r.release("v2")
	r.expect("v1:2 v2:1")
	for _, pod := range r.pods() {
		r.editPod(pod, `metadata: {labels: {held: "no"}}`)
	}
	r.expect("v1:1 v2:1")
}

func TestAPreparedPodKeepsItsUnitWhenItsHookIsCalledOff(t *testing.T) {
	r := newRig(t, `replicas: 2, updateStrategy: {maxUnavailable: 1},
  lifecycle: {preDelete: {labelsHandler: {held: "yes"}}}`)
	prepared, other := r.pods()[0], r.pods()[1]
	r.editPod(prepared, `metadata: {labels: {held: "yes"}}`)
	var cordon v1alpha1.PluginAction
	r.Decode("{name: cordon, http: {port: 80}, undo: {http: {port: 80}}}", &cordon)
	r.Actions["p"] = []v1alpha1.PluginAction{cordon}
	r.ActionResult = func(a kube.Action) kube.ActionResult { return kube.ActionResult{Fails: a.Undo} }
	r.Plugins.Set("p", &strategytest.Plugin{Select: func(request *abi.SelectRequest) abi.SelectResponse {
		if request.Purpose != abi.PurposeUpdate {
			return abi.SelectResponse{}
		}
		return abi.SelectResponse{
			Names: []string{prepared.Name}, Actions: []abi.Action{{Name: "cordon", Item: prepared.Name}},
		}
	}})
	r.edit("plugins: [{name: p}]")
	r.release("v2")
	r.expect("v1:2")
	r.Equal("the actions", len(r.Attempts), 1)

	r.edit("updateStrategy: {paused: true}, scaleStrategy: {podsToDelete: [" + other.Name + "]}")
	r.release("v3")
	r.Advance(time.Minute)
	r.Equal("the deleted pods", r.deleted, "[]")
}

func TestACanaryIsCountedInPods(t *testing.T) {
	for _, strategy := range []string{
		"maxUnavailable: 2", "maxUnavailable: 0, maxSurge: 3", "type: InPlaceIfPossible",
	} {
		t.Run(strategy, func(t *testing.T) {
			r := newRig(t, "replicas: 12, updateStrategy: {"+strategy+"}")
			target := r.judge(1)
			r.release("v2")
			r.expect("v1:11 v2:1")
			r.edit("replicas: 16")
			r.expect("v1:15 v2:1")
			r.Remove(r.podWith("v2"))
			r.Restart()
			r.expect("v1:15 v2:1")
			r.edit("replicas: 2")
			r.expect("v1:1 v2:1")
			r.edit("replicas: 12")
			*target = 6
			r.expect("v1:6 v2:6")
			*target = 2
			r.edit("replicas: 4")
			r.expect("v1:2 v2:2")
			r.Request(r.set, v1alpha1.VerbAbort)
			r.expect("v1:4")
		})
	}
}

func TestTheDeadlineRunsOnlyWhileANewPodIsAwaited(t *testing.T) {
	r := newRig(t, "replicas: 4, progressDeadlineSeconds: 60")
	progressing := func(want string) {
		t.Helper()
		r.Equal("the reason", meta.FindStatusCondition(r.status().Conditions, "Progressing").Reason, want)
	}
	r.Advance(time.Hour)
	progressing("CloneSetAvailable")
	r.edit("updateStrategy: {paused: true, partition: 2}")
	r.release("v2")
	r.Advance(time.Hour)
	progressing("CloneSetPaused")
	r.edit("updateStrategy: {paused: false}")
	r.Advance(5 * time.Second)
	progressing("CloneSetUpdated")
	r.Advance(time.Hour)
	progressing("ProgressPartitionAvailable")
	r.release("bad")
	r.Advance(50 * time.Second)
	progressing("CloneSetUpdated")
	r.Advance(20 * time.Second)
	progressing("ProgressDeadlineExceeded")
	r.expectState("Stalled/ProgressDeadlineExceeded", "3 of 4 pods are available")
	r.Writes = nil
	r.Advance(time.Hour)
	r.Equal("the writes while it is stalled", len(r.Writes) <= 1, true)
	r.release("v3")
	r.Advance(5 * time.Second)
	progressing("CloneSetUpdated")
}

func TestAFailureIsShownOnlyWhileItLasts(t *testing.T) {
	r := newRig(t, "replicas: 2")
	has := func(condition string) bool { return meta.IsStatusConditionTrue(r.status().Conditions, condition) }
	r.FailWrites(simulation.Refused, func(w apiserver.Write) bool { return w.Kind.Kind == "Pod" })
	r.edit("replicas: 3")
	r.Advance(time.Minute)
	r.Equal("FailedScale", has("FailedScale"), true)
	r.edit("replicas: 1")
	r.Advance(time.Minute)
	r.Equal("FailedScale and FailedUpdate", []bool{has("FailedScale"), has("FailedUpdate")}, []bool{false, true})
	r.Fault = nil
	r.expect("v1:1")
	r.Equal("FailedUpdate", has("FailedUpdate"), false)
}

func TestTheDeadlineCoversASurgeThatIsRefusedButNoSetThatHasArrived(t *testing.T) {
	r := newRig(t, "replicas: 2, progressDeadlineSeconds: 60, updateStrategy: {maxSurge: 1, maxUnavailable: 0}")
	broken := r.pods()[0]
	r.breakPod(broken)
	r.Advance(time.Hour)
	r.expectState("Reconciling/Progressing", "1 of 2 pods are available")
	r.SetUnready(broken.Name, false)
	r.Advance(time.Minute)
	r.FailWrites(simulation.Refused, func(w apiserver.Write) bool { return w.Kind.Kind == "Pod" && !w.DryRun })
	r.release("v2")
	r.Advance(2 * time.Minute)
	r.expectState("Stalled/ProgressDeadlineExceeded", "create pod")
}

func TestTheSurgeIsNotExceededWhenARevisionIsReplaced(t *testing.T) {
	r := newRig(t, "replicas: 1, updateStrategy: {maxSurge: 1, maxUnavailable: 0}")
	r.release("bad")
	r.expect("bad:1 v1:1")
	r.release("v2")
	r.expect("v2:1")
	r.Equal("the most and the fewest ready pods", []int{r.mostPods, r.fewestReady}, []int{2, 1})
}

func TestPodsHaveReadinessGatesOnlyIfTheSpecHasAUseForThem(t *testing.T) {
	const hook = "lifecycle: {preDelete: {labelsHandler: {app: web}, markPodNotReady: true}}"
	for spec, want := range map[string]int{
		"replicas: 1": 0, hook: 2, "updateStrategy: {type: InPlaceIfPossible}": 2,
		"template: {spec: {readinessGates: [{conditionType: KruisePodReady}]}}": 1,
	} {
		r := newRig(t, spec)
		r.expectState("Ready/Available", "")
		r.Equal("the gates of "+spec, len(r.pods()[0].Spec.ReadinessGates), want)
	}

	r := newRig(t, "replicas: 1")
	r.edit("replicas: 0, " + hook)
	r.expect("v1:1")
	warnings := podset.CountFunc(r.Events, func(e simtest.Event) bool { return e.Reason == "NoReadinessGate" })
	r.Equal("the warnings", warnings, 1)
}

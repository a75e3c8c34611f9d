package statefulset_test

import (
	"bytes"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/statefulset"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/testing/simtest"
)

func TestTheFirstStepOfAnUpdate(t *testing.T) {
	cases := map[string]struct {
		replicas int
		spec     string
		unready  []int
		want     string
	}{
		"an unready pod lower down spends budget and waits its turn": {
			7, parallel + rolling("maxUnavailable: 40%"), []int{1}, "delete 6",
		},
		"an unready pod whose turn it is costs nothing": {
			7, parallel + rolling("maxUnavailable: 40%"), []int{5}, "delete 5, delete 6",
		},
		"a small percentage allows one": {
			3, parallel + rolling("maxUnavailable: 20%"), nil, "delete 2",
		},
		"ready pods stay up while the budget is spent": {
			3, parallel, []int{0}, "",
		},
		"under OrderedReady a broken pod goes first": {
			3, "", []int{0}, "delete 0",
		},
		"the partition protects even a broken pod": {
			3, rolling("partition: 1"), []int{0}, "",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := settled(t, tc.replicas, tc.spec)
			for _, ordinal := range tc.unready {
				f.setUnready(ordinal, true)
			}
			f.setImage("v2")
			f.reconcile()
			f.did(tc.want)
		})
	}
}

func TestPlanThePartitionIsACount(t *testing.T) {
	f := settled(t, 4, "reserveOrdinals: [1, 4]\n"+rolling("partition: 3"))
	f.setImage("v2")
	f.Settle()
	f.lose(3)
	f.Settle()
	f.runs("0:v1 2:v1 3:v1 5:v2")
	f.stands(v1alpha1.ConditionReady, v1alpha1.ReasonPartitionReached)
	f.edit(rolling("partition: 4"))
	f.Settle()
	f.runs("0:v1 2:v1 3:v1 5:v2")
}

func TestPlanWeightsSetTheOrderAndUpdatedPodsCountTowardsThePartition(t *testing.T) {
	f := settled(t, 5, parallel+rolling(`partition: 4, unorderedUpdate: {priorityStrategy: {weightPriority: [
    {weight: 50, matchSelector: {matchLabels: {w: heavy}}}, {weight: 20, matchSelector: {matchLabels: {w: light}}}]}}`))
	f.label(0, "w", "heavy")
	f.setImage("v2")
	f.Settle()
	f.did("delete 0, create 0")
	f.label(1, "w", "heavy")
	f.label(3, "w", "light")
	f.edit(rolling("partition: 2"))
	f.Settle()
	f.did("delete 1, create 1, delete 3, create 3")
	f.lose(4)
	f.Settle()
	f.runs("0:v2 1:v2 2:v1 3:v2 4:v1")
}

func TestPausedStopsUpdatesButNotScaling(t *testing.T) {
	f := settled(t, 2, rolling("paused: true"))
	f.setImage("v2")
	f.label(0, v1alpha1.LabelSpecifiedDelete, "true")
	f.edit("replicas: 3")
	f.Settle()
	f.did("create 2")
	f.runs("0:v1 1:v1 2:v1")
	f.stands(v1alpha1.ConditionStalled, string(v1alpha1.RolloutPaused))
	f.edit(rolling("paused: false"))
	f.Settle()
	f.did("delete 0, create 0, delete 2, create 2, delete 1, create 1")
	f.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
}

func TestSpecifiedDeletesKeepTheBudgetAndIgnoreThePartition(t *testing.T) {
	f := settled(t, 3, parallel+rolling("partition: 3"))
	f.label(0, v1alpha1.LabelSpecifiedDelete, "")
	f.label(1, v1alpha1.LabelSpecifiedDelete, "")
	f.Settle()
	f.did("delete 1, create 1, delete 0, create 0")
}

func TestPlanOnDeleteAdvancesTheCurrentRevisionInTheEnd(t *testing.T) {
	f := settled(t, 2, withPlugin+"updateStrategy: {type: OnDelete}")
	f.Plugins.Set("p", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictAbort, nil)})
	f.setImage("v2")
	for ordinal := range 2 {
		f.Settle()
		f.stands(v1alpha1.ConditionReady, v1alpha1.ReasonPartitionReached)
		f.lose(ordinal)
	}
	f.Settle()
	f.did("create 0, create 1")
	s := f.status()
	f.equal("status", []any{s.CurrentRevision, s.UpdatedReadyReplicas, s.UpdatedAvailableReplicas},
		[]any{s.UpdateRevision, 2, 2})
}

func TestAPodThatAnAbandonedRevisionBrokeCannotBlockTheNext(t *testing.T) {
	f := settled(t, 3, parallel)
	f.setImage("bad")
	f.Settle()
	f.lose(0)
	f.Settle()
	f.runs("0:bad 1:v1 2:bad")
	f.setImage("v2")
	f.Settle()
	f.runs("0:v2 1:v2 2:v2")
}

func TestTheGracePeriodComesBeforeTheImage(t *testing.T) {
	f := settled(t, 1, rolling(inPlace+", inPlaceUpdateStrategy: {gracePeriodSeconds: 10}"))
	f.setImage("v2")
	f.Settle()
	f.did("")
	f.equal("readiness and requeue", []any{pods.IsReady(f.pod(0)), f.requeueTime()},
		[]any{false, f.Now().Add(10 * time.Second)})
	f.Sleep(10 * time.Second)
	f.Settle()
	f.did("patch 0")
	f.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
}

func TestAResizeThatWasNotSentMustStillFitTheBudget(t *testing.T) {
	f := settled(t, 2, parallel+rolling(inPlace))
	f.editPod(1, func(pod *corev1.Pod) {
		pod.Spec.ReadinessGates = nil
		pod.Spec.Containers[0].ResizePolicy = []corev1.ContainerResizePolicy{
			{ResourceName: corev1.ResourceCPU, RestartPolicy: corev1.RestartContainer},
		}
	})
	serving := f.pod(1)
	f.setRequest("cpu: 2")
	f.reconcile()
	f.did("patch 1")

	// The update is on record, but its last write is lost.
	f.editPod(1, func(pod *corev1.Pod) { pod.Spec = serving.Spec })
	f.setUnready(0, true)
	f.Settle()
	f.equal("the CPU of the last pod in service", f.pod(1).Spec.Containers[0].Resources.Requests.Cpu(), 1)
	f.setUnready(0, false)
	f.Settle()
	f.equal("its CPU once the other is back", f.pod(1).Spec.Containers[0].Resources.Requests.Cpu(), 2)
}

func TestPlanADamagedRecordIsReportedAndSpendsBudget(t *testing.T) {
	f := settled(t, 2, rolling(inPlace+", inPlaceUpdateStrategy: {gracePeriodSeconds: 10}"))
	f.setImage("v2")
	f.Settle()
	f.editPod(1, func(pod *corev1.Pod) { pod.Annotations[inplace.AnnotationGrace] = "{" })
	f.Sleep(time.Minute)
	f.Settle()
	f.did("")
	f.stands(v1alpha1.ConditionStalled, v1alpha1.ReasonCannotUpdate)
}

func TestPlanAnInfeasibleResizeEnds(t *testing.T) {
	resize := func(f *fixture, cpu string) {
		f.setRequest("cpu: " + cpu)
		f.Settle()
	}
	f := settled(t, 2, rolling(inPlace))
	resize(f, "100")
	f.did("patch 1, delete 1, create 1, patch 0, delete 0, create 0")

	f = settled(t, 2, rolling("podUpdatePolicy: InPlaceOnly"))
	resize(f, "100")
	f.stands(v1alpha1.ConditionStalled, v1alpha1.ReasonCannotUpdate)
	resize(f, "1")
	f.did("patch 1, patch 1")
	f.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
}

func TestTheInPlaceHook(t *testing.T) {
	start := func(t *testing.T) *fixture {
		f := settled(t, 1,
			rolling(inPlace)+"lifecycle: {inPlaceUpdate: {labelsHandler: {hook: x}, markPodNotReady: true}}")
		f.label(0, "hook", "x")
		f.setImage("v2")
		f.Settle()
		f.equal("states", f.states(), "[PreparingUpdate]")
		return f
	}
	t.Run("a cancelled update gives back its hold", func(t *testing.T) {
		f := start(t)
		f.setImage("v1")
		f.Settle()
		f.did("")
		f.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
	})
	t.Run("a pod that is due again gets its marks back", func(t *testing.T) {
		f := start(t)
		f.unlabel(0, "hook")
		f.Settle()
		f.equal("state and readiness", []any{f.states(), pods.IsReady(f.pod(0))}, "[[Updated] true]")
		f.setImage("v3")
		f.Settle()
		f.did("patch 0")
		f.equal("state and label", []any{f.states(), f.pod(0).Labels["hook"]}, "[[PreparingUpdate] x]")
	})
}

func TestAPodThatItsHookHasNotTakenBackCountsAgainstOtherUpdates(t *testing.T) {
	f := settled(t, 3,
		parallel+rolling(inPlace+", maxUnavailable: 2")+"lifecycle: {inPlaceUpdate: {labelsHandler: {hook: x}}}")
	for ordinal := range 3 {
		f.label(ordinal, "hook", "x")
	}
	f.setImage("v2")
	f.Settle()
	f.equal("states", f.states(), "[Normal PreparingUpdate PreparingUpdate]")
	f.setUnready(0, true)
	f.label(1, lifecycle.LabelState, string(lifecycle.Updated))
	f.unlabel(2, "hook")
	f.reconcile()
	f.equal("the image of the last pod in service", f.pod(2).Spec.Containers[0].Image, "v1")
}

func TestAnUpdateThatACrashInterruptsNeedsTheBudgetAndTheStrategiesAgain(t *testing.T) {
	f := settled(t, 3, parallel+withPlugin)
	f.Plugins.Set("p", &strategytest.Plugin{Select: func(*abi.SelectRequest) abi.SelectResponse {
		return abi.SelectResponse{Names: []string{"db-1"}}
	}})
	f.setImage("v2")
	f.reconcileAndCrash()
	f.equal("members", f.status().Rollout.Members[f.status().UpdateRevision], "[1]")

	f.setUnready(0, true)
	f.Settle()
	f.did("")
	f.setUnready(0, false)
	f.reconcileAndCrash()
	f.equal("members", f.status().Rollout.Members[f.status().UpdateRevision], "[1]")

	f.Plugins.Set("p", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictHold, nil)})
	f.Settle()
	f.did("")
	f.equal("members", f.status().Rollout.Members[f.status().UpdateRevision], "[]")
}

func TestAJudgeSeesOnlyWhatHappenedOnTheNewRevision(t *testing.T) {
	f := settled(t, 1, withPlugin+rolling(inPlace))
	for range 5 {
		f.StopContainer(client.ObjectKeyFromObject(f.pod(0)), f.pod(0).Status.ContainerStatuses[0].ContainerID)
		f.RunKubernetes()
	}
	var seen []string
	var last abi.Item
	f.Plugins.Set("p", &strategytest.Plugin{Judge: func(r *abi.JudgeRequest) abi.JudgeResponse {
		last = r.Items[0]
		seen = append(seen, fmt.Sprint(last.Updated, last.Terminating, last.Restarts))
		return abi.JudgeResponse{Verdict: abi.VerdictProceed, Target: new(1)}
	}})
	f.Sleep(time.Hour)
	f.setImage("v2")
	f.reconcile()
	f.reconcile()
	f.Settle()
	f.equal("updated, terminating and restarts", seen[:3], "[false false 5 true true 0 true false 0]")
	f.equal("available since", last.AvailableSince, f.Now())
}

func TestAnAbortKeepsTheBudgetAlthoughMembersLag(t *testing.T) {
	f := newFixture(t, simtest.Options{Paced: true}, 3, parallel+rolling("partition: 1")).start()
	f.setImage("v2")
	f.reconcile()
	stale := f.status().Rollout.Members
	f.Settle()
	f.editStatus(func(status *v1alpha1.StatefulSetStatus) { status.Rollout.Members = stale })
	f.Writes = nil
	f.Request(f.set(), v1alpha1.VerbAbort)
	f.Settle()
	f.did("delete 2, create 2, delete 1, create 1")
	f.runs("0:v1 1:v1 2:v1")
}

func TestASetWithoutPodsStartsFromItsLatestTemplate(t *testing.T) {
	f := unstarted(t, 1, withPlugin)
	f.refuseDryRuns()
	f.Settle()
	f.stands(v1alpha1.ConditionFailedCreatePod, v1alpha1.ReasonInvalidSpec)
	f.Fault = nil
	f.edit("replicas: 0")
	f.Settle()
	f.setImage("v2")
	f.edit("replicas: 1")
	f.Settle()
	f.did("create 0")
	f.runs("0:v2")
}

func TestASetThatAdoptsAMixTakesWhatServesAsStable(t *testing.T) {
	f := settled(t, 2, parallel+"updateStrategy: {type: OnDelete}")
	sound := f.status().CurrentRevision
	f.setImage("bad")
	f.lose(0)
	f.Settle()
	f.runs("0:bad 1:v1")

	f.clearStatus()
	f.edit("updateStrategy: {type: RollingUpdate}")
	f.setImage("v2")
	f.reconcile()
	f.equal("the stable revision", f.status().Rollout.StableRevision, sound)
	f.Settle()
	f.runs("0:v2 1:v2")
}

func TestASetThatAdoptsAFailedRolloutDoesNotTakeItAsStable(t *testing.T) {
	f := settled(t, 3, "")
	sound := f.status().CurrentRevision
	f.setImage("bad")
	f.Settle()
	f.runs("0:v1 1:v1 2:bad")

	f.clearStatus()
	f.setImage("v1")
	f.reconcile()
	f.equal("the stable revision", f.status().Rollout.StableRevision, sound)
	f.Settle()
	f.runs("0:v1 1:v1 2:v1")
}

func TestAnAdoptedUpdateIsOnRecordBeforeItDeletesItsPod(t *testing.T) {
	f := settled(t, 1, rolling("podUpdatePolicy: InPlaceOnly"))
	f.setRequest("cpu: 100")
	f.Settle()
	f.did("patch 0")

	f.clearStatus()
	f.edit(rolling(inPlace))
	f.reconcile()
	f.did("delete 0")
	f.equal("the phase", f.status().Rollout.Phase, v1alpha1.RolloutProgressing)
	f.Settle()
	f.did("create 0")
	f.equal("the phase", f.status().Rollout.Phase, v1alpha1.RolloutComplete)
}

func TestTwoRevisionsThatMeanTheSameAreOne(t *testing.T) {
	f := settled(t, 2, "")
	twin := f.revision(f.status().UpdateRevision).DeepCopy()
	twin.Name, twin.Revision = "db-twin", 0
	f.Store.Add(simulation.User, twin)
	f.label(1, appsv1.ControllerRevisionHashLabelKey, twin.Name)
	f.Settle()
	f.did("")
	f.equal("updated", f.status().UpdatedReplicas, 2)
}

func TestALostPodIsNotSetBackBecauseALaterTemplateIsRefused(t *testing.T) {
	f := settled(t, 2, rolling("partition: 1"))
	f.setImage("v2")
	f.Settle()
	f.refuseDryRuns()
	f.setImage("v3")
	f.lose(0, 1)
	f.Settle()
	f.runs("0:v1 1:v2")
	f.stands(v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec)
}

func TestAShadowLeavesThePartitionOnTheLowestPods(t *testing.T) {
	f := settled(t, 3, "plugins: [{name: p, mode: Shadow}]\n"+rolling("partition: 1"))
	f.setUnready(0, true)
	f.setImage("v2")
	f.Settle()
	f.did("")
	f.equal("pinned", statefulset.PinsMembers(f.status().Plugins, f.status().Rollout), false)
}

func TestAHookCannotDeadlockAnOrderedReadySet(t *testing.T) {
	t.Run("a pod that never passes preNormal gets its fix", func(t *testing.T) {
		f := settled(t, 2, "lifecycle: {preNormal: {labelsHandler: {hook: x}}}")
		f.setImage("v2")
		f.Settle()
		f.runs("0:v2")
	})
	t.Run("a pod is replaced above one that prepares to go", func(t *testing.T) {
		f := settled(t, 2, "lifecycle: {preDelete: {labelsHandler: {hook: x}}}")
		f.label(0, "hook", "x")
		f.setImage("v2")
		f.Settle()
		f.did("delete 1, create 1")
		f.lose(1)
		f.unlabel(0, "hook")
		f.Settle()
		f.did("create 1, delete 0, create 0")
	})
}

func TestARequestMadeWhileInvalidDoesNotAbortTheFix(t *testing.T) {
	f := settled(t, 2, "")
	f.edit("reserveOrdinals: [9-8]")
	f.Request(f.set(), v1alpha1.VerbAbort)
	f.reconcile()
	f.edit("reserveOrdinals: []")
	f.setImage("v2")
	f.Settle()
	f.runs("0:v2 1:v2")
	f.equal("the first event", f.Events[0].Reason, "RolloutRequestIgnored")
}

func TestARevisionThatWouldNeverParseCountsAsUnreadable(t *testing.T) {
	f := settled(t, 1, "")
	simtest.Overwrite(f.Cluster, f.revision(f.status().CurrentRevision), func(stored *appsv1.ControllerRevision) {
		stored.Data.Raw = bytes.Replace(stored.Data.Raw, []byte(`"cpu":"1"`), []byte(`"cpu":"1e-999999999"`), 1)
	})
	f.setImage("v2")
	f.Settle()
	f.runs("0:v2")
}

func TestARecordOfAnUpdateThatWouldNeverParseCountsAsDamaged(t *testing.T) {
	const resources = `{"db":{"to":{"limits":{"cpu":"1e-999999999"}},"limits":{"cpu":"1e-999999999"}}}`
	for _, annotations := range []map[string]string{
		{inplace.AnnotationState: `{"resizes":` + resources + `}`},
		{inplace.AnnotationState: `{}`, inplace.AnnotationGrace: `{"containerResources":` + resources + `}`},
	} {
		f := settled(t, 1, "")
		f.editPod(0, func(pod *corev1.Pod) { maps.Copy(pod.Annotations, annotations) })
		f.Settle()
		f.stands(v1alpha1.ConditionStalled, v1alpha1.ReasonCannotUpdate)
	}
}

func TestACanaryWhoseClaimMustGrowKeepsItsPlaceInTheStep(t *testing.T) {
	f := settled(t, 3, withPlugin+withClaims+"volumeClaimUpdateStrategy: {type: OnPodRollingUpdate}")
	f.allow(1)
	f.setImage("v2")
	f.Settle()
	f.did("delete 2, create 2")
	f.setUnready(0, true)
	f.edit(strings.Replace(withClaims, "1Gi", "2Gi", 1))
	f.Settle()
	f.equal("claims that grow beyond the step", f.claim("data-db-0").Spec.Resources.Requests.Storage(), "1Gi")
	f.allow(2)
	f.Settle()
	f.equal("the unready pod's claim", f.claim("data-db-0").Spec.Resources.Requests.Storage(), "2Gi")
}

func TestUnderOrderedReadyAJudgesStepGoesToTheLowestBrokenPod(t *testing.T) {
	f := settled(t, 3, withPlugin+rolling("maxUnavailable: 3"))
	f.allow(1)
	f.setUnready(0, true)
	f.setUnready(2, true)
	f.setImage("v2")
	f.Settle()
	f.did("delete 0, create 0")
}

func TestAPauseHoldsAlthoughTheStableRevisionAndEveryPodAreGone(t *testing.T) {
	f := settled(t, 2, rolling("paused: true"))
	f.setImage("v2")
	f.Settle()
	f.Remove(f.revision(f.status().CurrentRevision))
	f.lose(0, 1)
	f.Settle()
	f.runs("")
	f.says(v1alpha1.ConditionStalled, "lift any pause")
	f.edit(rolling("paused: false"))
	f.Settle()
	f.runs("0:v2 1:v2")
}

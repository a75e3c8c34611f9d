package statefulset

import (
	"bytes"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/inplace"
	"tack.dev/tack/host/internal/lifecycle"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/strategy/strategytest"
)

const inPlace = "podUpdatePolicy: InPlaceIfPossible"

func TestTheFirstStepOfAnUpdate(t *testing.T) {
	cases := map[string]struct {
		replicas int
		spec     string
		sick     []int
		want     string
	}{
		"an unready pod lower down spends budget and waits its turn": {7, parallel + rolling("maxUnavailable: 40%"), []int{1}, "delete 6"},
		"an unready pod whose turn it is costs nothing":              {7, parallel + rolling("maxUnavailable: 40%"), []int{5}, "delete 5, delete 6"},
		"a small percentage allows one":                              {3, parallel + rolling("maxUnavailable: 20%"), nil, "delete 2"},
		"ready pods stay up while the budget is spent":               {3, parallel, []int{0}, ""},
		"under OrderedReady a broken pod goes first":                 {3, "", []int{0}, "delete 0"},
		"the partition protects even a broken pod":                   {3, rolling("partition: 1"), []int{0}, ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := settled(t, tc.replicas, tc.spec)
			for _, ordinal := range tc.sick {
				w.sicken(ordinal)
			}
			w.setImage("v2")
			w.pass()
			w.did(tc.want)
		})
	}
}

func TestPlanThePartitionIsACount(t *testing.T) {
	w := settled(t, 4, "reserveOrdinals: [1, 4]\n"+rolling("partition: 3"))
	w.setImage("v2")
	w.settle()
	delete(w.pods, 3)
	w.settle()
	w.runs("0:v1 2:v1 3:v1 5:v2")
	w.stands(v1alpha1.ConditionReady, v1alpha1.ReasonPartitionReached)
	w.edit(rolling("partition: 4"))
	w.settle()
	w.runs("0:v1 2:v1 3:v1 5:v2")
}

func TestPlanWeightsSetTheOrderAndUpdatedPodsCountTowardsThePartition(t *testing.T) {
	w := settled(t, 5, parallel+rolling(`partition: 4, unorderedUpdate: {priorityStrategy: {weightPriority: [
    {weight: 50, matchSelector: {matchLabels: {w: heavy}}}, {weight: 20, matchSelector: {matchLabels: {w: light}}}]}}`))
	w.pods[0].Labels["w"] = "heavy"
	w.setImage("v2")
	w.settle()
	w.did("delete 0, create 0")
	w.pods[1].Labels["w"], w.pods[3].Labels["w"] = "heavy", "light"
	w.edit(rolling("partition: 2"))
	w.settle()
	w.did("delete 1, create 1, delete 3, create 3")
	delete(w.pods, 4)
	w.settle()
	w.runs("0:v2 1:v2 2:v1 3:v2 4:v1")
}

func TestPausedStopsUpdatesButNotScaling(t *testing.T) {
	w := settled(t, 2, rolling("paused: true"))
	w.setImage("v2")
	w.pods[0].Labels[v1alpha1.LabelSpecifiedDelete] = "true"
	w.edit("replicas: 3")
	w.settle()
	w.did("create 2")
	w.runs("0:v1 1:v1 2:v1")
	w.stands(v1alpha1.ConditionStalled, string(v1alpha1.RolloutPaused))
	w.edit(rolling("paused: false"))
	w.settle()
	w.did("delete 0, create 0, delete 2, create 2, delete 1, create 1")
	w.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
}

func TestSpecifiedDeletesKeepTheBudgetAndIgnoreThePartition(t *testing.T) {
	w := settled(t, 3, parallel+rolling("partition: 3"))
	w.pods[0].Labels[v1alpha1.LabelSpecifiedDelete], w.pods[1].Labels[v1alpha1.LabelSpecifiedDelete] = "", ""
	w.settle()
	w.did("delete 1, create 1, delete 0, create 0")
}

func TestPlanOnDeleteAdvancesTheCurrentRevisionInTheEnd(t *testing.T) {
	w := settled(t, 2, withPlugin+"updateStrategy: {type: OnDelete}")
	w.plugins.Set("p", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictAbort, nil)})
	w.setImage("v2")
	for ordinal := range 2 {
		w.settle()
		w.stands(v1alpha1.ConditionReady, v1alpha1.ReasonPartitionReached)
		delete(w.pods, ordinal)
	}
	w.settle()
	w.did("create 0, create 1")
	s := w.set.Status
	w.equal("status", []any{s.CurrentRevision, s.UpdatedReadyReplicas, s.UpdatedAvailableReplicas}, []any{s.UpdateRevision, 2, 2})
}

func TestAPodThatAnAbandonedRevisionBrokeCannotBlockTheNext(t *testing.T) {
	w := settled(t, 3, parallel)
	w.setImage("bad")
	w.settle()
	delete(w.pods, 0)
	w.settle()
	w.runs("0:bad 1:v1 2:bad")
	w.setImage("v2")
	w.settle()
	w.runs("0:v2 1:v2 2:v2")
}

func TestTheGracePeriodComesBeforeTheImage(t *testing.T) {
	w := settled(t, 1, rolling(inPlace+", inPlaceUpdateStrategy: {gracePeriodSeconds: 10}"))
	w.setImage("v2")
	w.settle()
	w.did("")
	w.equal("ready and alarm", []any{pods.IsReady(w.pods[0]), w.alarm}, []any{false, w.now.Add(10 * time.Second)})
	w.sleep(10 * time.Second)
	w.settle()
	w.did("patch 0")
	w.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
}

func TestAResizeThatWasNotSentMustStillFitTheBudget(t *testing.T) {
	w := settled(t, 2, parallel+rolling(inPlace))
	serving := w.pods[1]
	serving.Spec.ReadinessGates = nil
	serving.Spec.Containers[0].ResizePolicy = []corev1.ContainerResizePolicy{{ResourceName: corev1.ResourceCPU, RestartPolicy: corev1.RestartContainer}}
	w.set.Spec.Template.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2")}
	w.set.Generation++
	w.pass()
	w.did("patch 1")

	w.pods[1].Spec = serving.Spec // The update is on record, but its last write is lost.
	w.sicken(0)
	w.settle()
	w.equal("the CPU of the last pod in service", w.pods[1].Spec.Containers[0].Resources.Requests.Cpu(), 1)
	w.sick[0] = false
	w.settle()
	w.equal("its CPU once the other is back", w.pods[1].Spec.Containers[0].Resources.Requests.Cpu(), 2)
}

func TestPlanADamagedRecordIsReportedAndSpendsBudget(t *testing.T) {
	w := settled(t, 2, rolling(inPlace+", inPlaceUpdateStrategy: {gracePeriodSeconds: 10}"))
	w.setImage("v2")
	w.settle()
	w.pods[1].Annotations[inplace.AnnotationGrace] = "{"
	w.sleep(time.Minute)
	w.settle()
	w.did("")
	w.stands(v1alpha1.ConditionStalled, v1alpha1.ReasonCannotUpdate)
}

func TestPlanAnInfeasibleResizeEnds(t *testing.T) {
	resize := func(w *world, cpu string) {
		w.set.Spec.Template.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}
		w.set.Generation++
		w.settle()
	}
	w := settled(t, 2, rolling(inPlace))
	resize(w, "100")
	w.did("patch 1, delete 1, create 1, patch 0, delete 0, create 0")

	w = settled(t, 2, rolling("podUpdatePolicy: InPlaceOnly"))
	resize(w, "100")
	w.stands(v1alpha1.ConditionStalled, v1alpha1.ReasonCannotUpdate)
	resize(w, "1")
	w.did("patch 1, patch 1")
	w.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
}

func TestTheInPlaceHook(t *testing.T) {
	start := func(t *testing.T) *world {
		w := settled(t, 1, rolling(inPlace)+"lifecycle: {inPlaceUpdate: {labelsHandler: {hook: x}, markPodNotReady: true}}")
		w.pods[0].Labels["hook"] = "x"
		w.setImage("v2")
		w.settle()
		w.equal("states", w.states(), "[PreparingUpdate]")
		return w
	}
	t.Run("a cancelled update gives back its hold", func(t *testing.T) {
		w := start(t)
		w.setImage("v1")
		w.settle()
		w.did("")
		w.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
	})
	t.Run("a pod that is due again gets its marks back", func(t *testing.T) {
		w := start(t)
		delete(w.pods[0].Labels, "hook")
		w.settle()
		w.equal("state and readiness", []any{w.states(), pods.IsReady(w.pods[0])}, "[[Updated] true]")
		w.setImage("v3")
		w.settle()
		w.did("patch 0")
		w.equal("state and label", []any{w.states(), w.pods[0].Labels["hook"]}, "[[PreparingUpdate] x]")
	})
}

func TestAPodThatItsHookHasNotTakenBackCountsAgainstOtherReleases(t *testing.T) {
	w := settled(t, 3, parallel+rolling(inPlace+", maxUnavailable: 2")+"lifecycle: {inPlaceUpdate: {labelsHandler: {hook: x}}}")
	for _, pod := range w.pods {
		pod.Labels["hook"] = "x"
	}
	w.setImage("v2")
	w.settle()
	w.equal("states", w.states(), "[Normal PreparingUpdate PreparingUpdate]")
	w.sicken(0)
	w.pods[1].Labels[lifecycle.LabelState] = string(lifecycle.Updated)
	delete(w.pods[2].Labels, "hook")
	w.pass()
	w.equal("the image of the last pod in service", w.pods[2].Spec.Containers[0].Image, "v1")
}

func TestAReleaseThatACrashInterruptsNeedsTheBudgetAndTheStrategiesAgain(t *testing.T) {
	w := settled(t, 3, parallel+withPlugin)
	w.plugins.Set("p", &strategytest.Plugin{Select: func(*abi.SelectRequest) abi.SelectResponse { return abi.SelectResponse{Names: []string{"db-1"}} }})
	w.setImage("v2")
	w.decide()
	w.equal("members", w.set.Status.Rollout.Members[w.set.Status.UpdateRevision], "[1]")

	w.sicken(0)
	w.settle()
	w.did("")
	w.sick[0] = false
	w.kubelet(0)
	w.decide()
	w.equal("members", w.set.Status.Rollout.Members[w.set.Status.UpdateRevision], "[1]")

	w.plugins.Set("p", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictHold, nil)})
	w.settle()
	w.did("")
	w.equal("members", w.set.Status.Rollout.Members[w.set.Status.UpdateRevision], "[]")
}

func TestAJudgeSeesOnlyWhatHappenedOnTheNewRevision(t *testing.T) {
	w := settled(t, 1, withPlugin+rolling(inPlace))
	w.pods[0].Status.ContainerStatuses[0].RestartCount = 5
	var seen []string
	var last abi.Item
	w.plugins.Set("p", &strategytest.Plugin{Judge: func(r *abi.JudgeRequest) abi.JudgeResponse {
		last = r.Items[0]
		seen = append(seen, fmt.Sprint(last.Updated, last.Terminating, last.Restarts))
		return abi.JudgeResponse{Verdict: abi.VerdictProceed, Target: new(1)}
	}})
	w.sleep(time.Hour)
	w.setImage("v2")
	w.pass()
	w.pass()
	w.settle()
	w.equal("updated, terminating and restarts", seen[:3], "[false false 5 true true 0 true false 0]")
	w.equal("available since", last.AvailableSince, w.now)
}

func TestAnAbortKeepsTheBudgetAlthoughMembersLag(t *testing.T) {
	w := settled(t, 3, parallel+rolling("partition: 1"))
	w.setImage("v2")
	w.lagging = true
	w.pass()
	stale := w.set.Status.Rollout.Members
	w.settle()
	w.set.Status.Rollout.Members, w.log = stale, nil
	w.request(v1alpha1.VerbAbort)
	w.settle()
	w.did("delete 2, create 2, delete 1, create 1")
	w.runs("0:v1 1:v1 2:v1")
}

func TestASetWithoutPodsStartsFromItsLatestTemplate(t *testing.T) {
	w := newWorld(t, 1, withPlugin)
	w.refusal = "no"
	w.settle()
	w.stands(v1alpha1.ConditionFailedCreatePod, v1alpha1.ReasonInvalidSpec)
	w.refusal = ""
	w.edit("replicas: 0")
	w.settle()
	w.setImage("v2")
	w.edit("replicas: 1")
	w.settle()
	w.did("create 0")
	w.runs("0:v2")
}

func TestASetThatAdoptsAMixTakesWhatServesAsStable(t *testing.T) {
	w := settled(t, 2, parallel+"updateStrategy: {type: OnDelete}")
	sound := w.set.Status.CurrentRevision
	w.setImage("bad")
	delete(w.pods, 0)
	w.settle()
	w.runs("0:bad 1:v1")

	w.set.Status = v1alpha1.StatefulSetStatus{}
	w.edit("updateStrategy: {type: RollingUpdate}")
	w.setImage("v2")
	w.pass()
	w.equal("the stable revision", w.set.Status.Rollout.StableRevision, sound)
	w.settle()
	w.runs("0:v2 1:v2")
}

func TestASetThatAdoptsAFailedRolloutDoesNotTakeItAsStable(t *testing.T) {
	w := settled(t, 3, "")
	sound := w.set.Status.CurrentRevision
	w.setImage("bad")
	w.settle()
	w.runs("0:v1 1:v1 2:bad")

	w.set.Status = v1alpha1.StatefulSetStatus{}
	w.setImage("v1")
	w.pass()
	w.equal("the stable revision", w.set.Status.Rollout.StableRevision, sound)
	w.settle()
	w.runs("0:v1 1:v1 2:v1")
}

func TestAnAdoptedUpdateIsOnRecordBeforeItTakesItsPod(t *testing.T) {
	w := settled(t, 1, rolling("podUpdatePolicy: InPlaceOnly"))
	w.set.Spec.Template.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100")}
	w.set.Generation++
	w.settle()
	w.did("patch 0")

	w.set.Status = v1alpha1.StatefulSetStatus{}
	w.edit(rolling(inPlace))
	w.pass()
	w.did("delete 0")
	w.equal("the phase", w.set.Status.Rollout.Phase, v1alpha1.RolloutProgressing)
	w.settle()
	w.did("create 0")
	w.equal("the phase", w.set.Status.Rollout.Phase, v1alpha1.RolloutComplete)
}

func TestTwoRevisionsThatMeanTheSameAreOne(t *testing.T) {
	w := settled(t, 2, "")
	twin := w.revisions[w.set.Status.UpdateRevision].DeepCopy()
	twin.Name, twin.Revision = "db-twin", 0
	w.revisions[twin.Name], w.pods[1].Labels[appsv1.ControllerRevisionHashLabelKey] = twin, twin.Name
	w.settle()
	w.did("")
	w.equal("updated", w.set.Status.UpdatedReplicas, 2)
}

func TestALostPodIsNotSetBackBecauseALaterTemplateIsRefused(t *testing.T) {
	w := settled(t, 2, rolling("partition: 1"))
	w.setImage("v2")
	w.settle()
	w.refusal = "no"
	w.setImage("v3")
	clear(w.pods)
	w.settle()
	w.runs("0:v1 1:v2")
	w.stands(v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec)
}

func TestAShadowLeavesThePartitionOnTheLowestPods(t *testing.T) {
	w := settled(t, 3, "plugins: [{name: p, mode: Shadow}]\n"+rolling("partition: 1"))
	w.sicken(0)
	w.setImage("v2")
	w.settle()
	w.did("")
	w.equal("steered", steers(w.set.Status.Plugins, w.set.Status.Rollout), false)
}

func TestAHookCannotDeadlockAnOrderedReadySet(t *testing.T) {
	t.Run("a pod that never passes preNormal gets its fix", func(t *testing.T) {
		w := settled(t, 2, "lifecycle: {preNormal: {labelsHandler: {hook: x}}}")
		w.setImage("v2")
		w.settle()
		w.runs("0:v2")
	})
	t.Run("a pod is replaced above one that prepares to go", func(t *testing.T) {
		w := settled(t, 2, "lifecycle: {preDelete: {labelsHandler: {hook: x}}}")
		w.pods[0].Labels["hook"] = "x"
		w.setImage("v2")
		w.settle()
		w.did("delete 1, create 1")
		delete(w.pods, 1)
		delete(w.pods[0].Labels, "hook")
		w.settle()
		w.did("create 1, delete 0, create 0")
	})
}

func TestARequestMadeWhileInvalidDoesNotStrikeTheFix(t *testing.T) {
	w := settled(t, 2, "")
	w.edit("reserveOrdinals: [9-8]")
	w.request(v1alpha1.VerbAbort)
	a, _ := w.decide()
	w.edit("reserveOrdinals: []")
	w.setImage("v2")
	w.settle()
	w.runs("0:v2 1:v2")
	w.equal("the first event", a.events[0].Reason, "RolloutRequestIgnored")
}

func TestARevisionThatWouldNeverParseCountsAsUnreadable(t *testing.T) {
	w := settled(t, 1, "")
	stored := w.revisions[w.set.Status.CurrentRevision]
	stored.Data.Raw = bytes.Replace(stored.Data.Raw, []byte(`"cpu":"1"`), []byte(`"cpu":"1e-999999999"`), 1)
	w.setImage("v2")
	w.settle()
	w.runs("0:v2")
}

func TestARecordOfAnUpdateThatWouldNeverParseCountsAsDamaged(t *testing.T) {
	const resources = `{"db":{"to":{"limits":{"cpu":"1e-999999999"}},"limits":{"cpu":"1e-999999999"}}}`
	for _, annotations := range []map[string]string{
		{inplace.AnnotationState: `{"resizes":` + resources + `}`},
		{inplace.AnnotationState: `{}`, inplace.AnnotationGrace: `{"containerResources":` + resources + `}`},
	} {
		w := settled(t, 1, "")
		maps.Copy(w.pods[0].Annotations, annotations)
		w.settle()
		w.stands(v1alpha1.ConditionStalled, v1alpha1.ReasonCannotUpdate)
	}
}

func TestACanaryWhoseClaimMustGrowKeepsItsPlaceInTheStep(t *testing.T) {
	w := settled(t, 3, withPlugin+withClaims+"volumeClaimUpdateStrategy: {type: OnPodRollingUpdate}")
	w.allow(1)
	w.setImage("v2")
	w.settle()
	w.did("delete 2, create 2")
	w.sicken(0)
	w.edit(strings.Replace(withClaims, "1Gi", "2Gi", 1))
	w.settle()
	w.equal("claims that grow beyond the step", w.claims["data-db-0"].Spec.Resources.Requests.Storage(), "1Gi")
	w.allow(2)
	w.settle()
	w.equal("the unready pod's claim", w.claims["data-db-0"].Spec.Resources.Requests.Storage(), "2Gi")
}

func TestUnderOrderedReadyAJudgesStepGoesToTheLowestBrokenPod(t *testing.T) {
	w := settled(t, 3, withPlugin+rolling("maxUnavailable: 3"))
	w.allow(1)
	w.sicken(0)
	w.sicken(2)
	w.setImage("v2")
	w.settle()
	w.did("delete 0, create 0")
}

func TestAPauseHoldsAlthoughTheStableRevisionAndEveryPodAreGone(t *testing.T) {
	w := settled(t, 2, rolling("paused: true"))
	w.setImage("v2")
	w.settle()
	delete(w.revisions, w.set.Status.CurrentRevision)
	clear(w.pods)
	w.settle()
	w.runs("")
	w.says(v1alpha1.ConditionStalled, "lift any pause")
	w.edit(rolling("paused: false"))
	w.settle()
	w.runs("0:v2 1:v2")
}

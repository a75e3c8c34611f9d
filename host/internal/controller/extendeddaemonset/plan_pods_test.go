package extendeddaemonset

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout"
)

const running = v1alpha1.StateRunning

func TestBatchesOfNewPodsGrowWithTime(t *testing.T) {
	w := newWorld(t, 200, rolling("slowStartAdditiveIncrease: 2, maxParallelPodCreation: 5"))
	w.pass()
	for _, step := range []struct{ second, want int }{{0, 2}, {70, 4}, {130, 5}} {
		w.now, w.log = noon.Add(time.Duration(step.second)*time.Second), nil
		w.pass()
		w.equal("the pods created", len(w.log), step.want)
	}
}

func TestReconcileFrequencySpacesBatchesAndThenSetsNoTimer(t *testing.T) {
	w := newWorld(t, 3, "strategy: {reconcileFrequency: 10s}")
	w.wait(9 * time.Second)
	w.did("+n1:v1")
	w.wait(11 * time.Second)
	w.did("+n2:v1 +n3:v1")
	w.equal("the alarm is off", w.alarm.IsZero(), true)
	w.now = w.now.Add(time.Hour)
	w.equal("an idle pass writes", w.pass(), false)
}

func TestEmptyAndStartingNodesSpendTheBudget(t *testing.T) {
	w := settled(t, 10)
	w.setImage("v2")
	w.plans()
	w.play()
	w.plans()
	w.did("-n1 +n1:v2")
	w.lose("n5")
	w.edit(rolling("maxUnavailable: 25%"))
	w.pass()
	w.did("-n10 +n5:v2")
}

func TestStuckPodsSpendTheBudgetBeyondWhatIsTolerated(t *testing.T) {
	for tolerated, want := range map[int]string{0: "", 2: "-n10", 3: "-n10 -n4"} {
		w := settled(t, 10, rolling(fmt.Sprint("maxUnavailable: 2, maxPodSchedulerFailure: ", tolerated)))
		w.unschedule("n1", 11*time.Minute)
		w.unschedule("n2", 11*time.Minute)
		w.pod("n3").DeletionTimestamp, w.pod("n3").DeletionGracePeriodSeconds = new(metav1.NewTime(noon.Add(-time.Minute))), new(int64(30))
		w.setImage("v2")
		w.plans()
		w.did(want)
		w.equal("the unresponsive nodes", w.eds.Status.IgnoredUnresponsiveNodes, 3)
		w.equal("the refused nodes", findCondition(&w.latest().Status, v1alpha1.ConditionUnschedule).Message, "nodes:n1;n2")
	}
}

func TestAPodBecomesStuckUnprompted(t *testing.T) {
	w := settled(t, 3, rolling("maxPodSchedulerFailure: 1"))
	w.setImage("v2")
	w.plans()
	w.play()
	w.plans()
	w.unschedule("n1", 0)
	w.wait(10 * time.Minute)
	w.equal("the images", w.images(), "v2 v1 v1")
	w.wait(time.Second)
	w.equal("the images", w.images(), "v2 v2 v2")
}

func TestAnAbortReplacesAPodThatWasNeverScheduled(t *testing.T) {
	w := settled(t, 2, withCanary(""))
	w.setImage("v2")
	w.settle()
	w.unschedule("n1", time.Hour)
	w.request(v1alpha1.VerbAbort)
	w.expect("v1 v1", v1alpha1.StateCanaryFailed)
}

func TestUnreadyPodsGoFirstAndThenByName(t *testing.T) {
	w := settled(t, 4, rolling("maxUnavailable: 2"))
	slices.Reverse(w.pods)
	w.pod("n3").Status.Conditions = nil
	w.setImage("v2")
	w.plans()
	w.did("-n3 -n1")
}

func TestAPodThatKeepsFailingIsReplacedEverMoreSlowly(t *testing.T) {
	w := settled(t, 1)
	var seconds []float64
	for len(seconds) < 10 {
		w.pod("n1").Status.Phase, w.log = corev1.PodFailed, nil
		if w.settle(); len(w.log) == 0 {
			w.now = w.alarm
			continue
		}
		w.did("-n1 +n1:v1")
		seconds = append(seconds, w.now.Sub(noon).Seconds())
	}
	w.equal("the seconds of the deletions", seconds, "[0 10 30 70 150 310 630 1270 2170 3070]")

	w.now = w.now.Add(30 * time.Minute)
	for range 2 {
		w.pod("n1").Status.Phase = corev1.PodFailed
		w.settle()
	}
	w.equal("the wait after a quiet spell", w.alarm.Sub(w.now), 10*time.Second)
}

func TestWhichNodesGetAndKeepAPod(t *testing.T) {
	cases := map[string]struct {
		change func(*world)
		want   string
	}{
		"a NoExecute taint evicts":        {func(w *world) { w.taint("n1", corev1.TaintEffectNoExecute) }, "- v1"},
		"a NoSchedule taint does not":     {func(w *world) { w.taint("n1", corev1.TaintEffectNoSchedule) }, "v1 v1"},
		"but it keeps a new pod away":     {func(w *world) { w.taint("n1", corev1.TaintEffectNoSchedule); w.lose("n1") }, "- v1"},
		"a node that is down keeps its":   {func(w *world) { w.setReady("n1", false); w.setImage("v2") }, "v1 v2"},
		"an edit of the selector applies": {func(w *world) { w.edit("selector: {matchLabels: {name: n2}}") }, "- v1"},
		"the template's own constraints": {func(w *world) {
			w.edit("template: {spec: {nodeSelector: {name: n1}}}")
		}, "v1 -"},
		"a node under pressure gets one": {func(w *world) {
			w.lose("n1")
			for _, key := range []string{corev1.TaintNodePIDPressure, corev1.TaintNodeNetworkUnavailable, corev1.TaintNodeUnschedulable} {
				w.node("n1").Spec.Taints = append(w.node("n1").Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
			}
		}, "v1 v1"},
		"a pod in phase Unknown is absent": {func(w *world) { w.pod("n1").Status.Phase = corev1.PodUnknown }, "v1+v1 v1"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := settled(t, 2)
			tc.change(w)
			w.expect(tc.want, running)
			w.equal("the replica set's selector", w.latest().Spec.Selector, w.eds.Spec.Selector)
		})
	}
}

func TestCleaningUpIgnoresAFreeze(t *testing.T) {
	w := settled(t, 3)
	w.eds.Annotations[v1alpha1.AnnotationRolloutFrozen] = "true"
	older := w.pod("n1")
	w.now = w.now.Add(time.Minute)
	twin := older.DeepCopy()
	twin.Name = "a-twin"
	w.identify(twin)
	w.pods = append(w.pods, twin)
	w.removeNode("n3")
	w.plans()
	w.did("-n1 -n3")
	w.expect("v1 v1", v1alpha1.StateRolloutFrozen)
	w.equal("the survivor", w.pod("n1").Name, older.Name)
}

func TestTheSwitchesStopUpdatesAndCreations(t *testing.T) {
	w := settled(t, 3)
	w.eds.Annotations[v1alpha1.AnnotationRolloutFrozen] = "true"
	w.eds.Annotations[v1alpha1.AnnotationRollingUpdatePaused] = "true"
	w.setImage("v2")
	w.lose("n3")
	w.expect("v1 v1 -", v1alpha1.StateRolloutFrozen)

	w.eds.Annotations[v1alpha1.AnnotationRolloutFrozen] = "yes"
	w.expect("v1 v1 v1", v1alpha1.StateRollingUpdatePaused)
	w.says(v1alpha1.ConditionStalled, "Paused", v1alpha1.AnnotationRollingUpdatePaused)

	w.now = w.now.Add(time.Hour)
	delete(w.eds.Annotations, v1alpha1.AnnotationRollingUpdatePaused)
	w.pass()
	w.equal("the slow start begins again at", w.eds.Status.ActiveSince.Time, w.now)
	w.expect("v2 v2 v2", running)
	w.says(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable, "")
}

func TestASelectorThatHoldsThePodsLabelsIsPointedOut(t *testing.T) {
	w := newWorld(t, 5, "selector: {matchLabels: {app: agent}}")
	w.expect("- - - - -", running)
	w.says(v1alpha1.ConditionNoEligibleNodes, v1alpha1.ReasonNoNodeMatches, "selects nodes, not pods")
	w.node("n1").Labels["app"] = "agent"
	w.expect("v1 - - - -", running)
	w.equal("the events", w.events, "[NoNodeMatches]")
	w.equal("the condition is False", meta.IsStatusConditionFalse(w.eds.Status.Conditions, v1alpha1.ConditionNoEligibleNodes), true)
}

func TestASpecThatCannotBeActedOnStallsWithItsCause(t *testing.T) {
	for spec, want := range map[string]string{
		rolling("maxUnavailable: lots"):                                 "maxUnavailable",
		rolling("slowStartIntervalDuration: 0s"):                        "above zero",
		withCanary("replicas: 5 percent"):                               "canary.replicas",
		"selector: {matchExpressions: [{key: a, operator: Resembles}]}": "Resembles",
	} {
		w := settled(t, 2)
		w.edit(spec)
		w.setImage("v2")
		w.settle()
		w.did("")
		w.says(v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec, want)
	}
}

func TestANodeWhosePodIsRefusedGoesLast(t *testing.T) {
	w := newWorld(t, 3)
	w.past.unfilled = sets.New("n1")
	w.plans()
	w.did("+n2:v1 +n3:v1 +n1:v1")
}

func TestAReplicaSetStaysWhileItOwnsAPodThatNoCounterShows(t *testing.T) {
	w := settled(t, 2)
	old := w.latest()
	w.taint("n1", corev1.TaintEffectNoSchedule)
	w.setImage("v2")
	w.expect("v1 v2", running)
	w.equal("its role and counts", fmt.Sprint(old.Status.Status, old.Status.DaemonCounts), "unknown{0 0 0 0 0}")
	w.wait(rollout.LossWindow)
	w.equal("the replica sets", len(w.sets), 2)
	w.setReady("n1", true)
	w.expect("v2 v2", running)
	w.equal("the replica sets", len(w.sets), 1)
}

func TestAnotherBuildsHashRestartsNothing(t *testing.T) {
	w := settled(t, 2, withCanary(""))
	w.latest().Spec.TemplateGeneration = "from-another-build"
	for _, pod := range w.pods {
		pod.Annotations[v1alpha1.AnnotationTemplateHash] = "from-another-build"
	}
	w.edit("template: {metadata: {name: ignored}}")
	w.expect("v1 v1", running)
	w.did("")
}

func TestADaemonSetsPodsAreReplacedWithinTheBudget(t *testing.T) {
	w := newWorld(t, 3, "selector: {matchExpressions: [{key: name, operator: NotIn, values: [n3]}]}")
	put := func(node string) {
		pod := &corev1.Pod{Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Image: "ds"}}}}
		pod.OwnerReferences = []metav1.OwnerReference{{UID: oldSet, Controller: new(true)}}
		w.identify(pod)
		w.pods = append(w.pods, pod)
	}
	for _, node := range w.nodes {
		put(node.Name)
	}
	w.play()
	w.expect("v1 v1 ds", running)
	w.did("-n1 +n1:v1 -n2 +n2:v1")

	// One that has not been stopped is not fought in a tight loop.
	w.now = w.now.Add(time.Second)
	put("n1")
	w.wait(8 * time.Second)
	w.did("")
	w.wait(time.Second)
	w.did("-n1")
}

func TestWhatAPodAndThePodTemplateCarry(t *testing.T) {
	w := newWorld(t, 1, `template: {metadata: {labels: {app: agent}}, spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
  {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}, {matchExpressions: [{key: name, operator: Exists}]}]}}}}}`)
	w.eds.Labels = map[string]string{"team": "infra"}
	w.plans()
	pod, set := w.pod("n1"), w.latest()
	w.equal("the pod's name", strings.HasPrefix(pod.Name, set.Name+"-") && strings.HasPrefix(set.Name, "agent-"), true)
	w.equal("the pod's labels", pod.Labels, map[string]string{
		"app": "agent", v1alpha1.LabelManaged: "true", v1alpha1.LabelExtendedDaemonSet: "agent", v1alpha1.LabelReplicaSet: set.Name,
	})
	w.equal("the pod's annotations", pod.Annotations, map[string]string{keyDaemonPod: "true", v1alpha1.AnnotationTemplateHash: set.Spec.TemplateGeneration})
	w.equal("the tolerations", len(pod.Spec.Tolerations), 7)
	for _, term := range pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		w.equal("the pin", term.MatchFields[0].Values, "[n1]")
	}
	w.equal("the replica set's team", set.Labels["team"], "infra")

	w.setImage("v2")
	w.settle()
	w.equal("the PodTemplate's labels", w.podTemplate.Labels, map[string]string{"team": "infra", keyDaemonPod: "true", v1alpha1.LabelManaged: "true"})
	w.equal("the PodTemplate's image", w.podTemplate.Template.Spec.Containers[0].Image, "v2")
}

func TestSomeoneElsesPodTemplateIsLeftAlone(t *testing.T) {
	w := newWorld(t, 1)
	theirs := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Name: "agent"}}
	w.podTemplate = theirs
	w.expect("v1", running)
	w.equal("it is untouched", w.podTemplate == theirs, true)
	w.says(v1alpha1.ConditionReconcileError, v1alpha1.ReasonPodTemplateTaken, "")
}

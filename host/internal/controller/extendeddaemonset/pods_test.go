package extendeddaemonset_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/testing/simtest"
)

const running = v1alpha1.StateRunning

func TestBatchesOfNewPodsGrowWithTime(t *testing.T) {
	f := newFixture(t, 200, rolling("slowStartAdditiveIncrease: 2, maxParallelPodCreation: 5"))
	f.reconcile()
	for _, step := range []struct{ second, want int }{{0, 2}, {70, 4}, {130, 5}} {
		f.JumpTo(noon.Add(time.Duration(step.second) * time.Second))
		f.log = nil
		f.reconcile()
		f.equal("the pods created", len(f.log), step.want)
	}
}

func TestReconcileFrequencySpacesBatchesAndThenSetsNoTimer(t *testing.T) {
	f := newFixture(t, 3, "strategy: {reconcileFrequency: 10s}")
	f.wait(9 * time.Second)
	f.expectWrites("+n1:v1")
	f.wait(11 * time.Second)
	f.expectWrites("+n2:v1 +n3:v1")
	f.equal("the requeue is off", f.requeueTime().IsZero(), true)
	f.Sleep(time.Hour)
	f.equal("an idle reconcile writes", f.reconcile(), false)
}

func TestEmptyAndStartingNodesSpendTheBudget(t *testing.T) {
	f := settled(t, 10)
	f.setImage("v2")
	f.reconcileUntilIdle()
	f.runKubelets()
	f.reconcileUntilIdle()
	f.expectWrites("-n1 +n1:v2")
	f.removePods("n5")
	f.edit(rolling("maxUnavailable: 25%"))
	f.reconcile()
	f.expectWrites("-n10 +n5:v2")
}

func TestStuckPodsAreUnavailableBeyondWhatIsTolerated(t *testing.T) {
	for tolerated, want := range map[int]string{0: "", 2: "-n10", 3: "-n10 -n4"} {
		f := settled(t, 10, rolling(fmt.Sprint("maxUnavailable: 2, maxPodSchedulerFailure: ", tolerated)))
		f.unschedule("n1", 11*time.Minute)
		f.unschedule("n2", 11*time.Minute)
		f.pod("n3").DeletionTimestamp = new(metav1.NewTime(noon.Add(-time.Minute)))
		f.pod("n3").DeletionGracePeriodSeconds = new(int64(30))
		f.setImage("v2")
		f.reconcileUntilIdle()
		f.expectWrites(want)
		f.equal("the unresponsive nodes", f.eds.Status.IgnoredUnresponsiveNodes, 3)
		f.equal("the refused nodes", findCondition(&f.latest().Status, v1alpha1.ConditionUnschedule).Message,
			"nodes:n1;n2")
	}
}

func TestAPodBecomesStuckUnprompted(t *testing.T) {
	f := settled(t, 3, rolling("maxPodSchedulerFailure: 1"))
	f.setImage("v2")
	f.reconcileUntilIdle()
	f.runKubelets()
	f.reconcileUntilIdle()
	f.unschedule("n1", 0)
	f.wait(10 * time.Minute)
	f.equal("the images", f.images(), "v2 v1 v1")
	f.wait(time.Second)
	f.equal("the images", f.images(), "v2 v2 v2")
}

func TestAnAbortReplacesAPodThatWasNeverScheduled(t *testing.T) {
	f := settled(t, 2, withCanary(""))
	f.setImage("v2")
	f.settle()
	f.unschedule("n1", time.Hour)
	f.request(v1alpha1.VerbAbort)
	f.expect("v1 v1", v1alpha1.StateCanaryFailed)
}

func TestUnreadyPodsGoFirstAndThenByName(t *testing.T) {
	f := settled(t, 4, rolling("maxUnavailable: 2"))
	f.pod("n3").Status.Conditions = nil
	f.setImage("v2")
	f.reconcileUntilIdle()
	f.expectWrites("-n3 -n1")
}

func TestAPodThatKeepsFailingIsReplacedEverMoreSlowly(t *testing.T) {
	f := settled(t, 1)
	var seconds []float64
	for len(seconds) < 10 {
		f.pod("n1").Status.Phase, f.log = corev1.PodFailed, nil
		f.settle()
		if len(f.log) == 0 {
			f.JumpTo(f.requeueTime())
			continue
		}
		f.expectWrites("-n1 +n1:v1")
		seconds = append(seconds, f.Now().Sub(noon).Seconds())
	}
	f.equal("the seconds of the deletions", seconds, "[0 10 30 70 150 310 630 1270 2170 3070]")

	f.Sleep(30 * time.Minute)
	for range 2 {
		f.pod("n1").Status.Phase = corev1.PodFailed
		f.settle()
	}
	f.equal("the wait after a quiet spell", f.requeueTime().Sub(f.Now()), 10*time.Second)
}

func TestWhichNodesGetAndKeepAPod(t *testing.T) {
	cases := map[string]struct {
		change func(*fixture)
		want   string
	}{
		"a NoExecute taint evicts":    {func(f *fixture) { f.taint("n1", corev1.TaintEffectNoExecute) }, "- v1"},
		"a NoSchedule taint does not": {func(f *fixture) { f.taint("n1", corev1.TaintEffectNoSchedule) }, "v1 v1"},
		"but it keeps a new pod away": {func(f *fixture) {
			f.taint("n1", corev1.TaintEffectNoSchedule)
			f.removePods("n1")
		}, "- v1"},
		"a node that is down keeps its":   {func(f *fixture) { f.setReady("n1", false); f.setImage("v2") }, "v1 v2"},
		"an edit of the selector applies": {func(f *fixture) { f.edit("selector: {matchLabels: {name: n2}}") }, "- v1"},
		"the template's own constraints": {func(f *fixture) {
			f.edit("template: {spec: {nodeSelector: {name: n1}}}")
		}, "v1 -"},
		"a node under pressure gets one": {func(f *fixture) {
			f.removePods("n1")
			for _, key := range []string{
				corev1.TaintNodePIDPressure, corev1.TaintNodeNetworkUnavailable, corev1.TaintNodeUnschedulable,
			} {
				f.node("n1").Spec.Taints = append(f.node("n1").Spec.Taints, corev1.Taint{
					Key: key, Effect: corev1.TaintEffectNoSchedule,
				})
			}
		}, "v1 v1"},
		"a pod in phase Unknown is absent": {func(f *fixture) {
			f.pod("n1").Status.Phase = corev1.PodUnknown
		}, "v1+v1 v1"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := settled(t, 2)
			tc.change(f)
			f.expect(tc.want, running)
			f.equal("the replica set's selector", f.latest().Spec.Selector, f.eds.Spec.Selector)
		})
	}
}

func TestCleaningUpIgnoresAFreeze(t *testing.T) {
	f := settled(t, 3)
	f.eds.Annotations[v1alpha1.AnnotationRolloutFrozen] = "true"
	older := f.pod("n1")
	f.Sleep(time.Minute)
	twin := older.DeepCopy()
	twin.Name, twin.UID = "a-twin", ""
	f.pods = append(f.pods, twin)
	f.removeNode("n3")
	f.reconcileUntilIdle()
	f.expectWrites("-n1 -n3")
	f.expect("v1 v1", v1alpha1.StateRolloutFrozen)
	f.equal("the survivor", f.pod("n1").Name, older.Name)
}

func TestTheSwitchesStopUpdatesAndCreations(t *testing.T) {
	f := settled(t, 3)
	f.eds.Annotations[v1alpha1.AnnotationRolloutFrozen] = "true"
	f.eds.Annotations[v1alpha1.AnnotationRollingUpdatePaused] = "true"
	f.setImage("v2")
	f.removePods("n3")
	f.expect("v1 v1 -", v1alpha1.StateRolloutFrozen)

	f.eds.Annotations[v1alpha1.AnnotationRolloutFrozen] = "yes"
	f.expect("v1 v1 v1", v1alpha1.StateRollingUpdatePaused)
	f.expectCondition(v1alpha1.ConditionStalled, "Paused", v1alpha1.AnnotationRollingUpdatePaused)

	f.Sleep(time.Hour)
	delete(f.eds.Annotations, v1alpha1.AnnotationRollingUpdatePaused)
	f.reconcile()
	f.equal("the slow start begins again at", f.eds.Status.ActiveSince.Time, f.Now())
	f.expect("v2 v2 v2", running)
	f.expectCondition(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable, "")
}

func TestASelectorThatHoldsThePodsLabelsIsPointedOut(t *testing.T) {
	f := newFixture(t, 5, "selector: {matchLabels: {app: agent}}")
	f.expect("- - - - -", running)
	f.expectCondition(v1alpha1.ConditionNoEligibleNodes, v1alpha1.ReasonNoNodeMatches, "selects nodes, not pods")
	f.node("n1").Labels["app"] = "agent"
	f.expect("v1 - - - -", running)
	f.equal("the events", f.events, "[NoNodeMatches]")
	f.equal("the condition is False",
		meta.IsStatusConditionFalse(f.eds.Status.Conditions, v1alpha1.ConditionNoEligibleNodes), true)
}

func TestASpecThatCannotBeActedOnStallsWithItsCause(t *testing.T) {
	for spec, want := range map[string]string{
		rolling("maxUnavailable: lots"):                                 "maxUnavailable",
		rolling("slowStartIntervalDuration: 0s"):                        "above zero",
		withCanary("replicas: 5 percent"):                               "canary.replicas",
		"selector: {matchExpressions: [{key: a, operator: Resembles}]}": "Resembles",
	} {
		f := settled(t, 2)
		f.edit(spec)
		f.setImage("v2")
		f.settle()
		f.expectWrites("")
		f.expectCondition(v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec, want)
	}
}

func TestANodeWhosePodIsRefusedGoesLast(t *testing.T) {
	f := newFixture(t, 3)
	f.reconcile()
	f.FailWrites(simulation.Refused, func(w apiserver.Write) bool { return w.Kind.Kind == "Pod" && !w.DryRun })
	f.reconcile()
	f.Fault = nil
	f.reconcileUntilIdle()
	f.expectWrites("+n2:v1 +n3:v1 +n1:v1")
}

func TestAReplicaSetStaysWhileItOwnsAPodThatNoCounterShows(t *testing.T) {
	f := settled(t, 2)
	old := f.latest()
	f.taint("n1", corev1.TaintEffectNoSchedule)
	f.setImage("v2")
	f.expect("v1 v2", running)
	f.equal("its role and counts", fmt.Sprint(old.Status.Status, old.Status.DaemonCounts), "unknown{0 0 0 0 0}")
	f.wait(rollout.LossWindow)
	f.equal("the replica sets", len(f.sets), 2)
	f.setReady("n1", true)
	f.expect("v2 v2", running)
	f.equal("the replica sets", len(f.sets), 1)
}

func TestAnotherBuildsHashRestartsNothing(t *testing.T) {
	f := settled(t, 2, withCanary(""))
	f.latest().Spec.TemplateGeneration = "from-another-build"
	for _, pod := range f.pods {
		pod.Annotations[v1alpha1.AnnotationTemplateHash] = "from-another-build"
	}
	f.edit("template: {metadata: {name: ignored}}")
	f.expect("v1 v1", running)
	f.expectWrites("")
}

// takeOverDaemonSet gives each node a pod of a DaemonSet that is to be taken over. It returns a function that adds one.
func (f *fixture) takeOverDaemonSet() func(node string) {
	old := &appsv1.DaemonSet{}
	f.Create(old, `
metadata: {name: old}
spec:
  selector: {matchLabels: {app: old}}
  template: {metadata: {labels: {app: old}}, spec: {containers: [{name: agent, image: ds}]}}`)
	f.eds.Annotations[v1alpha1.AnnotationOldDaemonSet] = old.Name
	put := func(node string) {
		template := old.Spec.Template.DeepCopy()
		pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		pod.GenerateName, pod.Spec.NodeName = "old-", node
		owner := metav1.NewControllerRef(old, appsv1.SchemeGroupVersion.WithKind("DaemonSet"))
		pod.OwnerReferences = []metav1.OwnerReference{*owner}
		daemon.Pin(&pod.Spec, node)
		f.pods = append(f.pods, pod)
	}
	for _, node := range f.nodes {
		put(node.Name)
	}
	f.runKubelets()
	return put
}

func TestADaemonSetsPodThatWasNeverScheduledIsReplaced(t *testing.T) {
	f := newFixture(t, 2)
	f.takeOverDaemonSet()
	f.eds.Annotations[v1alpha1.AnnotationRollingUpdatePaused] = "true"
	f.unschedule("n1", 0)
	f.wait(time.Hour)
	delete(f.eds.Annotations, v1alpha1.AnnotationRollingUpdatePaused)
	f.expect("v1 v1", running)
}

func TestADaemonSetsPodsAreReplacedWithinTheBudget(t *testing.T) {
	f := newFixture(t, 3, "selector: {matchExpressions: [{key: name, operator: NotIn, values: [n3]}]}")
	put := f.takeOverDaemonSet()
	f.expect("v1 v1 ds", running)
	f.expectWrites("-n1 +n1:v1 -n2 +n2:v1")

	// One that has not been stopped is not fought in a tight loop.
	f.Sleep(time.Second)
	put("n1")
	f.wait(8 * time.Second)
	f.expectWrites("")
	f.wait(time.Second)
	f.expectWrites("-n1")
}

func TestWhatAPodAndThePodTemplateCarry(t *testing.T) {
	f := newFixture(t, 1, `template: {metadata: {labels: {app: agent}}, spec: {affinity: {nodeAffinity: {
  requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
    {matchExpressions: [{key: a, operator: Exists}]}, {matchExpressions: [{key: name, operator: Exists}]}]}}}}}`)
	f.eds.Labels = map[string]string{"team": "infra"}
	f.reconcileUntilIdle()
	pod, set := f.pod("n1"), f.latest()
	f.equal("the pod's name", strings.HasPrefix(pod.Name, set.Name+"-") && strings.HasPrefix(set.Name, "agent-"), true)
	f.equal("the pod's labels", pod.Labels, map[string]string{
		"app": "agent", v1alpha1.LabelManaged: "true", v1alpha1.LabelExtendedDaemonSet: "agent",
		v1alpha1.LabelReplicaSet: set.Name,
	})
	f.equal("the pod's annotations", pod.Annotations, map[string]string{
		keyDaemonPod: "true", v1alpha1.AnnotationTemplateHash: set.Spec.TemplateGeneration,
	})
	f.equal("the tolerations", len(pod.Spec.Tolerations), 7)
	required := pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	for _, term := range required.NodeSelectorTerms {
		f.equal("the pin", term.MatchFields[0].Values, "[n1]")
	}
	f.equal("the replica set's team", set.Labels["team"], "infra")

	f.setImage("v2")
	f.settle()
	f.equal("the PodTemplate's labels", f.podTemplate.Labels, map[string]string{
		"team": "infra", keyDaemonPod: "true", v1alpha1.LabelManaged: "true",
	})
	f.equal("the PodTemplate's image", f.podTemplate.Template.Spec.Containers[0].Image, "v2")
}

func TestSomeoneElsesPodTemplateIsLeftAlone(t *testing.T) {
	f := newFixture(t, 1)
	theirs := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Name: "agent"}}
	f.podTemplate = theirs
	f.storeEdits()
	version := theirs.ResourceVersion
	f.expect("v1", running)
	f.equal("it is untouched", f.podTemplate.ResourceVersion, version)
	f.expectCondition(v1alpha1.ConditionReconcileError, v1alpha1.ReasonPodTemplateTaken, "")
}

func TestACanaryNodeWhosePodIsRefusedKeepsNoOtherNodeEmpty(t *testing.T) {
	f := settled(t, 2, withCanary("replicas: 2"))
	dryRun := false
	f.BeforeWrite = func(w apiserver.Write) { dryRun = w.DryRun }
	f.Store.Webhook = func(review apiserver.Review) error {
		if !dryRun && review.Old == nil && daemon.NodeOf(review.Pod) == "n1" {
			return apierrors.NewForbidden(corev1.Resource("pods"), review.Pod.Name, errors.New("not on this node"))
		}
		return nil
	}
	f.AllowErrors = true
	f.setImage("v2")
	f.reconcile()
	f.Advance(time.Minute)
	pods := simtest.List[*corev1.Pod](f.Cluster)
	if len(pods) != 1 || daemon.NodeOf(pods[0]) != "n2" || pods[0].Spec.Containers[0].Image != "v2" {
		t.Errorf("there are %d pods, and should be a new one on n2", len(pods))
	}
}

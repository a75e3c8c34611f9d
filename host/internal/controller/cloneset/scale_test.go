package cloneset_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/testing/simtest"
)

func TestScaleStrategyLimitsCreation(t *testing.T) {
	r := newRig(t, "replicas: 2, scaleStrategy: {maxUnavailable: 3}")
	r.breakPod(r.pods()[0])
	r.edit("replicas: 8")
	r.Settle()
	r.Equal("the steps", r.steps, "++")
	r.expect("v1:8")
}

func TestAMarkedPodIsReplacedWithinTheBudget(t *testing.T) {
	for maxUnavailable, want := range map[int]string{1: "+-", 2: "-+"} {
		r := newRig(t, fmt.Sprintf("replicas: 5, updateStrategy: {maxSurge: 1, maxUnavailable: %d}", maxUnavailable))
		r.breakPod(r.pods()[0])
		marked := r.pods()[1].Name
		r.edit("scaleStrategy: {podsToDelete: [no-such-pod, " + marked + "]}")
		r.expect("v1:5")
		r.Equal("the steps", r.steps, want)
		r.Equal("the deleted pods", r.deleted, []string{marked})
		r.Equal("the fewest ready pods", r.fewestReady, 5-maxUnavailable)
	}
}

func TestMarkedUnreadyPodsUseUpTheBudget(t *testing.T) {
	r := newRig(t, "replicas: 5, updateStrategy: {maxUnavailable: 2}")
	r.breakPod(r.pods()[0])
	r.breakPod(r.pods()[1])
	for _, pod := range r.pods() {
		r.editPod(pod, `metadata: {labels: {apps.kruise.io/specified-delete: ""}}`)
	}
	r.expect("v1:5")
	r.Equal("the deleted pods", len(r.deleted), 5)
	r.Equal("the fewest ready pods", r.fewestReady, 3)
}

func TestScalingDownTakesOldPodsDownToThePartition(t *testing.T) {
	for partition, want := range map[string]string{`"50%"`: "v1:3 v2:3", "5": "v1:5 v2:1"} {
		r := newRig(t, "replicas: 10, updateStrategy: {partition: "+partition+"}")
		r.release("v2")
		r.expect("v1:5 v2:5")
		r.watch()
		r.edit("replicas: 6")
		r.expect(want)
		r.Equal("the steps", r.steps, "----")
	}
}

func TestScalingDownKeepsZonesEven(t *testing.T) {
	r := newRig(t, "replicas: 12")
	r.edit("replicas: 3")
	r.expect("v1:3")
	zones := sets.Set[string]{}
	for _, pod := range r.pods() {
		zones.Insert(zoneOf(pod))
	}
	r.Equal("the zones", zones.Len(), 3)
}

func zoneOf(pod *corev1.Pod) string { return fmt.Sprint(pod.Spec.NodeName[len("node-")] % 3) }

func TestPodsThatAreNotYetAvailableDoNotBlockAScaleDown(t *testing.T) {
	r := newRig(t, "replicas: 6, minReadySeconds: 3600")
	r.edit("replicas: 2")
	r.expect("v1:2")
}

func TestAHookedPodBlocksOnlyItsOwnDeletion(t *testing.T) {
	r := newRig(t, `replicas: 4, lifecycle: {preDelete: {labelsHandler: {held: "yes"}}}`)
	held := r.pods()[0]
	r.editPod(held, `metadata: {labels: {held: "yes"}}`)
	r.editPod(held, `metadata: {annotations: {controller.kubernetes.io/pod-deletion-cost: "-1"}}`)
	r.edit("replicas: 3")
	r.expect("v1:4")
	r.edit("replicas: 1")
	r.expect("v1:2")
	r.expectState("Reconciling/Progressing", held.Name+" waits for its preDelete hook")
	r.edit("replicas: 2")
	r.expect("v1:2")
	r.expectState("Ready/Available", "")
	r.Equal("the steps", r.steps, "--")
}

func selectIdle(request *abi.SelectRequest) (response abi.SelectResponse) {
	response.Reason = "the others are busy"
	for _, item := range request.Items {
		if item.Candidate && item.Labels["idle"] != "" {
			response.Names = append(response.Names, item.Name)
		}
	}
	return response
}

func TestAPluginChoosesAndDelaysTheVictims(t *testing.T) {
	r := newRig(t, "replicas: 6")
	r.Plugins.Set("idle", &strategytest.Plugin{Select: selectIdle})
	idle, marked := r.pods()[2], r.pods()[4]
	r.editPod(idle, `metadata: {labels: {idle: "yes"}}`)
	r.edit("replicas: 3, plugins: [{name: idle}], scaleStrategy: {podsToDelete: [" + marked.Name + "]}")
	r.expect("v1:4")
	r.Equal("the deleted pods", sets.New(r.deleted...), sets.New(marked.Name, idle.Name))
	r.expectState("Reconciling/Progressing", "1 of 4 pods have yet to be deleted; idle: the others are busy")

	r.Plugins.Fail("idle", strategy.ErrPluginNotFound)
	r.expect("v1:3")
}

func TestASetWithALongNameGetsPods(t *testing.T) {
	r := newCluster(t)
	r.Decode(`spec:
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: v1}]}}`, r.set)
	r.Create(r.set, "metadata: {name: "+strings.Repeat("a", 253)+"}")
	r.Advance(time.Minute)
	pod := r.pods()[0]
	r.Equal("the faults of the name", validation.IsDNS1123Subdomain(pod.Name), []string{})
	r.Equal("the faults of the label", validation.IsValidLabelValue(podset.RevisionOf(pod)), []string{})
}

func TestAWriteThatNeverArrivesDoesNotFreezeTheSet(t *testing.T) {
	r := newRig(t, "replicas: 2")
	r.edit("replicas: 3")
	r.Reconcile(r.set)
	for _, pod := range r.pods() {
		if pod.Spec.NodeName == "" {
			r.Remove(pod)
		}
	}
	r.expect("v1:3")
}

func TestOnlyASetsOwnOrphansAreAdopted(t *testing.T) {
	r := newRig(t, "replicas: 3")
	before := r.podNames()
	r.Must(r.Client.Delete(t.Context(), r.set, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	r.Advance(time.Minute)
	r.Create(&corev1.Pod{}, `{metadata: {name: z, labels: {app: web}}, spec: {containers: [{name: web, image: v1}]}}`)
	r.set = &v1alpha1.CloneSet{}
	r.create("replicas: 3")
	r.expect("v1:4")
	r.Equal("the pods", r.podNames(), append(before, "z"))
	r.Equal("the replicas", r.status().Replicas, 3)
}

func TestBrokenNewPodsGoIfTheBudgetProtectsTheOldOnes(t *testing.T) {
	r := newRig(t, "replicas: 10, updateStrategy: {maxUnavailable: 5}")
	r.release("bad")
	r.expect("bad:5 v1:5")
	r.edit("replicas: 6, updateStrategy: {maxUnavailable: 1}")
	r.expect("bad:1 v1:5")
}

func TestAVictimIsChosenAgainOnceItsHookHasEnded(t *testing.T) {
	r := newRig(t, `replicas: 2, lifecycle: {preDelete: {labelsHandler: {held: "yes"}}}`)
	r.Plugins.Set("idle", &strategytest.Plugin{Select: selectIdle})
	victim := r.pods()[0]
	r.editPod(victim, `metadata: {labels: {held: "yes", idle: "yes"}}`)
	r.edit("replicas: 1, plugins: [{name: idle}]")
	r.expect("v1:2")
	r.editPod(victim, `metadata: {labels: {held: "no", idle: ""}}`)
	r.expect("v1:2")
	r.Equal("the state", lifecycle.StateOf(simtest.Get[*corev1.Pod](r.Cluster, victim.Name)), lifecycle.Normal)
}

func TestAShadowOnlyComparesTheVictims(t *testing.T) {
	r := newRig(t, "replicas: 3")
	r.Plugins.Set("idle", &strategytest.Plugin{Select: selectIdle})
	r.edit("replicas: 1, plugins: [{name: idle, mode: Shadow}]")
	r.expect("v1:1")
	if shadow := r.status().Plugins[0].Shadow; shadow.Differences == 0 {
		t.Errorf("the shadow has %+v, want a difference", shadow)
	}
}

func TestPodsThatFailAtOnceAreReplacedSlowly(t *testing.T) {
	r := newRig(t, "replicas: 0")
	r.Store.Subscribe(func(c apiserver.Change) {
		if pod, ok := c.New.(*corev1.Pod); ok && c.Old == nil {
			r.After(time.Millisecond, func() { r.FailPod(client.ObjectKeyFromObject(pod)) })
		}
	})
	r.edit("replicas: 1")
	r.Advance(55 * time.Second)
	r.Equal("the created pods", strings.Count(r.steps, "+"), 6)
	r.expectState("Reconciling/Progressing", "has failed at once")
}

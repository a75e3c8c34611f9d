package rolloutgroup_test

import (
	"context"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
	"tack.dev/tack/host/internal/testing/simtest"
)

// These are regression tests for bugs that only a fault or an unlucky order of events shows.

func TestPodsThatWaitForABrokenPodDoNotUseUpTheTarget(t *testing.T) {
	r := newRig(t, "plugins: [{name: canary}]", "ordered")
	r.Plugins.Set("canary", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictProceed, new(1))})
	r.setImage("bad", "ordered")
	for _, pod := range simtest.List[*corev1.Pod](r.Cluster) {
		r.Store.Delete(simulation.User, pod)
	}
	r.Advance(time.Minute)
	r.setImage("v3", "ordered")
	r.Advance(time.Minute)
	r.expectTaken("ordered-0")
	r.Equal("the ready pods", r.status().ReadyReplicas, 3)
}

func TestASetThatJoinsIsJudgedThoughItHasYetToAdoptItsPods(t *testing.T) {
	r := newRig(t, "plugins: [{name: hold}]", "a")
	r.Plugins.Set("hold", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictHold, nil)})
	r.addSet("b", "v1")
	r.editSet("b", func(set *appsv1.StatefulSet) { set.Labels = nil })
	r.Advance(time.Minute)
	r.setImage("v2", "b")
	r.Settle()

	r.Paused = kube.Workloads
	for _, pod := range simtest.List[*corev1.Pod](r.Cluster)[3:] {
		simtest.Update(r.Cluster, pod, func(pod *corev1.Pod) { pod.OwnerReferences = nil })
	}
	r.editSet("b", func(set *appsv1.StatefulSet) { set.Labels = map[string]string{"app": "db"} })
	r.Advance(10 * time.Second)
	r.Paused = 0
	r.Advance(10 * time.Minute)
	r.expectTaken("")
}

func TestNoPodIsEvictableUntilKubernetesHasSeenAnEdit(t *testing.T) {
	r := newRig(t, govern, "a")
	r.Paused = kube.Workloads
	r.setImage("v2", "a")
	r.Advance(time.Second)
	r.Equal("evictable", r.Evictable(), "[]")
}

func TestAGroupThatWaitsForItsSetsGivesWayToAUsersBudget(t *testing.T) {
	r := newRig(t, govern, "a")
	r.Create(&policyv1.PodDisruptionBudget{},
		"{metadata: {name: mine}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: db}}}}")
	r.addSet("b", "v1")
	r.RunKubernetes()
	r.Advance(time.Second)
	r.Equal("the budgets", len(simtest.List[*policyv1.PodDisruptionBudget](r.Cluster)), 1)
}

func TestARefusedRemovalOfALabelIsRetriedWithBackOff(t *testing.T) {
	r := newRig(t, govern, "a", "b")
	refused := 0
	r.FailWrites(simulation.Refused, func(w apiserver.Write) bool {
		if w.Kind.Kind == "Pod" {
			refused++
		}
		return w.Kind.Kind == "Pod"
	})
	r.SetUnready("a-0", true)
	r.Must(r.Client.Delete(context.Background(), simtest.Get[*appsv1.StatefulSet](r.Cluster, "b"),
		client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	r.editSpec("maxUnavailable: 2")
	r.Advance(time.Minute)
	if refused == 0 || refused > 30 {
		t.Errorf("%d writes were refused in a minute", refused)
	}
}

func TestAUsersBudgetOverlapsBeforeItsPodsExist(t *testing.T) {
	r := newRig(t, "", "a")
	r.editSet("a", func(set *appsv1.StatefulSet) { set.Spec.Replicas = new(int32(0)) })
	r.Create(&policyv1.PodDisruptionBudget{},
		"{metadata: {name: mine}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: db}}}}")
	r.Advance(time.Minute)
	r.editSpec(govern)
	r.Advance(time.Minute)
	r.Equal("the budgets", len(simtest.List[*policyv1.PodDisruptionBudget](r.Cluster)), 1)
}

func TestADeletionWaitsForALabelThatIsWrittenLate(t *testing.T) {
	r := newRig(t, "", "a")
	r.Fault = func(w apiserver.Write) simulation.Fault {
		if w.Kind.Kind != "Pod" {
			return simulation.Fault{}
		}
		r.Fault, r.AllowErrors = nil, true
		r.After(0, func() { r.Must(r.Client.Delete(context.Background(), r.group)) })
		return simulation.Fault{Outcome: simulation.TimesOutBefore, Late: time.Second}
	}
	r.editSpec(govern)
	r.Advance(time.Minute)
	r.Equal("the group is gone", r.Store.Latest(r.group) == nil, true)
	r.Equal("the labelled pods", r.labelled(), "[]")
}

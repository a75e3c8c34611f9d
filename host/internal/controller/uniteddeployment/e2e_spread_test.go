package uniteddeployment_test

import (
	"fmt"
	"strings"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

func TestMatchFieldsPinSubsetsToNodes(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 5, topology: `{subsets: [
    {name: a, replicas: 2, nodeSelectorTerm: {matchFields: [{key: metadata.name, operator: In, values: [n1]}]}},
    {name: b, replicas: 3, nodeSelectorTerm: {matchFields: [{key: metadata.name, operator: In, values: [n2]}]}}]}`})
	a.settle(census{"a app:v1": 2, "b app:v1": 3})
	for subset, node := range map[string]string{"a": "n1", "b": "n2"} {
		for _, pod := range a.podsOf(subset) {
			if pod.Spec.NodeName != node {
				t.Errorf("pod %s runs on %s, want %s", pod.Name, pod.Spec.NodeName, node)
			}
		}
	}
	a.expectQuiet()
}

func TestAnAutoscalerCanUseScale(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 6, topology: `{subsets: [{name: a}, {name: b}, {name: c}]}`})
	a.settle(census{"a app:v1": 2, "b app:v1": 2, "c app:v1": 2})

	ud := &v1alpha1.UnitedDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: a.NS, Name: "web"}}
	scale := &autoscalingv1.Scale{ObjectMeta: ud.ObjectMeta, Spec: autoscalingv1.ScaleSpec{Replicas: 9}}
	a.Must(a.API.SubResource("scale").Update(t.Context(), ud, client.WithSubResourceBody(scale)))
	a.settle(census{"a app:v1": 3, "b app:v1": 3, "c app:v1": 3})

	a.Must(a.API.SubResource("scale").Get(t.Context(), ud, scale))
	found, err := a.Client.CoreV1().Pods(a.NS).List(t.Context(),
		metav1.ListOptions{LabelSelector: scale.Status.Selector})
	a.Must(err)
	if scale.Status.Replicas != 9 || scale.Status.Selector != "app=web" || len(found.Items) != 9 {
		t.Errorf("scale has status %+v, which finds %d pods", scale.Status, len(found.Items))
	}
}

func TestEachSubsetGetsOnlyItsOwnPatch(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 2, topology: `{subsets: [
    {name: a, patch: {spec: {containers: [{name: app, env: [{name: ZONE, value: a}]}]}}},
    {name: b, patch: {spec: {containers: [{name: app, resources: {limits: {cpu: 2}}}]}}}]}`})
	first := a.settle(census{"a app:v1": 1, "b app:v1": 1})
	podA, podB := a.podsOf("a")[0], a.podsOf("b")[0]
	if c := podA.Spec.Containers[0]; len(c.Env) != 1 || len(c.Resources.Limits) != 0 {
		t.Errorf("subset a runs %+v", c)
	}
	if c := podB.Spec.Containers[0]; len(c.Env) != 0 || c.Resources.Limits.Cpu().Value() != 2 {
		t.Errorf("subset b runs %+v", c)
	}

	a.edit(`[{op: add, path: /spec/topology/subsets/0/patch/spec/containers/0/image, value: "app:v2"}]`)
	second := a.settle(census{"a app:v2": 1, "b app:v1": 1})
	if second.CurrentRevision == first.CurrentRevision || second.UpdatedReadyReplicas != 2 {
		t.Errorf("after a patch was edited the status is %+v", second)
	}
	if a.podsOf("b")[0].UID != podB.UID {
		t.Error("subset b was restarted for subset a's patch")
	}
}

func TestWorkloadsAreRestored(t *testing.T) {
	forEachKind(t, func(t *testing.T, kind string) {
		a := deploy(t, spec{kind: kind, replicas: 6})
		a.settle(census{"a app:v1": 3, "b app:v1": 3})
		scaled, lost := a.workloads("a")[0], a.workloads("b")[0]
		a.Patch(scaled, `{spec: {replicas: 1}}`)
		a.Must(a.API.Delete(t.Context(), lost, client.PropagationPolicy(metav1.DeletePropagationForeground)))
		a.Eventually(func() error {
			now := a.workloads("b")
			if len(now) != 1 || now[0].GetUID() == lost.GetUID() || now[0].GetName() != lost.GetName() {
				return fmt.Errorf("%s is not back under its name", lost.GetName())
			}
			if a.workloads("a")[0].GetGeneration() == scaled.GetGeneration() {
				return fmt.Errorf("%s is not scaled back", scaled.GetName())
			}
			return nil
		})
		a.settle(census{"a app:v1": 3, "b app:v1": 3})
	})
}

func TestSubsetsAndKindCanChange(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 2})
	a.settle(census{"a app:v1": 1, "b app:v1": 1})
	a.edit(`[{op: replace, path: /spec/topology/subsets/1/name, value: c},
    {op: move, from: /spec/template/deploymentTemplate, path: /spec/template/statefulSetTemplate}]`)
	a.Eventually(func() error {
		for _, pod := range a.Pods() {
			if owner := metav1.GetControllerOf(&pod); owner.Kind != "StatefulSet" {
				return fmt.Errorf("pod %s is a %s's", pod.Name, owner.Kind)
			}
		}
		return nil
	})
	status := a.settle(census{"a app:v1": 1, "c app:v1": 1})
	if len(a.workloads("a")) != 1 || len(a.workloads("b")) != 0 ||
		len(status.SubsetStatuses) != 2 || status.SubsetStatuses[1].Name != "c" {
		t.Errorf("something is left over: %+v", status.SubsetStatuses)
	}
}

// scarce returns a topology whose first subset has a node pool of its own, and a
// function that adds a node with room for some pods to that pool.
func scarce(t *testing.T, first, adaptive string) (topology string, addNode func(pods int)) {
	pool, nodes := strings.ToLower(t.Name()), 0
	topology = fmt.Sprintf(`{scheduleStrategy: {type: Adaptive, adaptive: %s}, subsets: [
    {%s, maxReplicas: 4, tolerations: [{key: pool, operator: Exists}],
     nodeSelectorTerm: {matchExpressions: [{key: pool, operator: In, values: [%s]}]}},
    {name: b}]}`, adaptive, first, pool)
	return topology, func(pods int) {
		nodes++
		err := rig(t).AddNodes(t.Context(), testcluster.Node{
			Name: fmt.Sprintf("%s-%d", pool, nodes), Labels: map[string]string{"pool": pool}, Pods: pods,
			Taints: []corev1.Taint{{Key: "pool", Effect: corev1.TaintEffectNoSchedule}},
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func (a *app) awaitSchedulable(reason string) {
	a.Helper()
	a.await(func(s *v1alpha1.UnitedDeploymentStatus) error {
		if len(s.SubsetStatuses) == 0 {
			return fmt.Errorf("no subsets in %+v", s)
		}
		return e2e.Condition(s.SubsetStatuses[0].Conditions, v1alpha1.ConditionSchedulable, reason, "")
	})
}

func TestAdaptiveMovesOnAndDoesNotMoveBack(t *testing.T) {
	t.Parallel()
	topology, addNode := scarce(t, "name: a", `{rescheduleCriticalSeconds: 1, unschedulableDuration: 3600}`)
	a := deploy(t, spec{replicas: 5, topology: topology})
	a.awaitSchedulable(v1alpha1.ReasonReschedule)
	a.settle(census{"b app:v1": 5})

	addNode(10)
	a.expectUntouched(func() {
		a.edit(`{spec: {topology: {scheduleStrategy:
      {adaptive: {unschedulableDuration: 2, rescheduleCriticalSeconds: 3600}}}}}`)
		a.awaitSchedulable(v1alpha1.ReasonRecover)
	})
	a.edit(`{spec: {replicas: 7}}`)
	a.settle(census{"a app:v1": 2, "b app:v1": 5})
}

func TestReserveModeRunsStandIns(t *testing.T) {
	t.Parallel()
	topology, addNode := scarce(t, "name: a",
		`{rescheduleCriticalSeconds: 1, unschedulableDuration: 1, reserveUnschedulablePods: true}`)
	addNode(1)
	a := deploy(t, spec{replicas: 6, topology: topology})
	a.awaitPods(census{"a app:v1": 1, "a app:v1 unready": 3, "b app:v1": 5})
	a.await(func(s *v1alpha1.UnitedDeploymentStatus) error {
		counted, err := a.Client.CoreV1().Pods(a.NS).List(t.Context(),
			metav1.ListOptions{LabelSelector: s.LabelSelector})
		if err != nil || s.Replicas != 6 || s.ReservedPods != 3 || len(counted.Items) != 6 {
			return fmt.Errorf("%d replicas, %d reserved, %d selected: %w",
				s.Replicas, s.ReservedPods, len(counted.Items), err)
		}
		return e2e.Condition(s.Conditions, v1alpha1.ConditionReady, v1alpha1.ReasonAvailable, "")
	})

	// The Deployment's own budget would never let the one running pod go.
	a.setImage("app:v2")
	a.awaitPods(census{"a app:v2": 1, "a app:v2 unready": 3, "b app:v2": 5})

	addNode(10)
	a.settle(census{"a app:v2": 4, "b app:v2": 2})
	a.awaitSchedulable(v1alpha1.ReasonRecover)
}

func TestSpotRatioMovesABlockedShareOnDemand(t *testing.T) {
	t.Parallel()
	topology, addNode := scarce(t, "name: spot", `{rescheduleCriticalSeconds: 1, unschedulableDuration: 3600}`)
	const plugins = `plugins: [{name: spot-ratio, settings: {spotPercent: 30}}]`
	blocked := deploy(t, spec{replicas: 10, topology: topology, more: plugins}, "spot-ratio")
	blocked.settle(census{"b app:v1": 10})

	addNode(10)
	topology = strings.Replace(topology, "rescheduleCriticalSeconds: 1,", "rescheduleCriticalSeconds: 3600,", 1)
	free := deploy(t, spec{replicas: 10, topology: topology, more: plugins})
	free.settle(census{"spot app:v1": 3, "b app:v1": 7})
}

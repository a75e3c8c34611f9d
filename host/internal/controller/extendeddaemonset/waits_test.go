package extendeddaemonset_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
)

func TestAWaitNamesItsCause(t *testing.T) {
	for want, stage := range map[string]func(*fixture){
		"on node n1 cannot be scheduled": func(f *fixture) { f.unschedule("n1", time.Second) },
		"waits for reconcileFrequency, which is 1h0m0s": func(f *fixture) {
			f.edit("strategy: {reconcileFrequency: 1h}")
			f.setImage("v2")
		},
		"node n1 has no pod, as a plugin selects no node to create one on: p: not now": func(f *fixture) {
			f.Plugins.Set("p", &strategytest.Plugin{Select: func(*abi.SelectRequest) abi.SelectResponse {
				var response abi.SelectResponse
				response.Reason = "not now"
				return response
			}})
			f.edit(withPlugin)
			f.removePods("n1")
		},
	} {
		t.Run(want, func(t *testing.T) {
			f := settled(t, 2)
			stage(f)
			f.reconcileUntilIdle()
			f.expectCondition(v1alpha1.ConditionReconciling, string(v1alpha1.RolloutProgressing), want)
		})
	}
}

func TestAPodThatStaysUnreadyIsNamedUnprompted(t *testing.T) {
	f := settled(t, 2)
	f.setImage("bad")
	f.settle()
	f.wait(2 * time.Minute)
	f.expectCondition(v1alpha1.ConditionReconciling, string(v1alpha1.RolloutProgressing), "on node n1 is not ready")
}

func TestAPlanRendersNoPodForEachEmptyNode(t *testing.T) {
	const nodes = 500
	// Rendering a pod copies each container's arguments.
	allocations := func(containers int) float64 {
		f := settled(t, nodes, rolling("maxUnavailable: 100%"))
		f.setImage("v2")
		for i := range containers {
			spec := &f.eds.Spec.Template.Spec
			spec.Containers = append(spec.Containers, corev1.Container{
				Name: fmt.Sprint(i), Image: "v1", Args: []string{"-v"},
			})
		}
		f.reconcile()
		f.pods = f.pods[:1]
		plan := f.planner(make([]corev1.ResourceQuota, 1))
		return testing.AllocsPerRun(1, func() {
			if result, err := plan(); err != nil || result.Creates == 0 || result.Deletes != 1 {
				t.Fatalf("the plan takes no step: %v", err)
			}
		})
	}
	if few, many := allocations(0), allocations(1); many-few >= nodes {
		t.Errorf("one more container takes a plan from %v to %v allocations", few, many)
	}
}

package cloneset_test

import (
	"testing"
	"time"

	policyv1 "k8s.io/api/policy/v1"

	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/testing/simtest"
)

const governed = ", disruptionPolicy: {drains: Govern}"

func TestOneReplicaMovesWithNoDowntime(t *testing.T) {
	r := newRig(t, "replicas: 1"+governed)
	old := r.pods()[0]
	r.Equal("the evictable pods", r.Evictable(), []string{})
	r.SetCordoned(old.Spec.NodeName, true)
	r.Settle()
	r.Equal("the eviction", r.Evict(old.Name), false)
	r.Equal("the blocked pods", r.status().Drains.Blocked, 1)
	r.expect("v1:1")
	r.Equal("the steps", r.steps, "+-")
	r.Equal("the fewest ready pods", r.fewestReady, 1)
	r.expectState("Ready/Available", "")
	r.Writes = nil
	r.Advance(time.Hour)
	r.Equal("the writes once it is settled", len(r.Writes), 0)

	r.edit("disruptionPolicy: {drains: Ignore}")
	r.Advance(time.Minute)
	r.Equal("the budgets", len(simtest.List[*policyv1.PodDisruptionBudget](r.Cluster)), 0)
}

func TestPodsMoveOneAtATimeOnTheirOwnRevision(t *testing.T) {
	r := newRig(t, "replicas: 4"+governed)
	r.judge(1)
	r.release("v2")
	r.expect("v1:3 v2:1")
	r.watch()
	r.SetCordoned(r.podWith("v1").Spec.NodeName, true)
	r.SetCordoned(r.podWith("v2").Spec.NodeName, true)
	r.expect("v1:3 v2:1")
	r.Equal("the steps", r.steps, "+-+-")
	r.Equal("the fewest ready pods", r.fewestReady, 4)
}

func TestAMoveIsCalledOffWithTheDrain(t *testing.T) {
	r := newRig(t, "replicas: 1"+governed)
	old := r.pods()[0]
	r.SetCordoned(old.Spec.NodeName, true)
	r.Settle()
	r.SetCordoned(old.Spec.NodeName, false)
	r.expect("v1:1")
	r.Equal("the pods", r.podNames(), []string{old.Name})
}

func TestAPodThatComesBackToItsNodeIsNotMovedOverAndOver(t *testing.T) {
	r := newRig(t, "replicas: 1, template: {spec: {nodeName: node-0}}"+governed)
	r.SetCordoned("node-0", true)
	r.Advance(9 * time.Minute)
	r.Equal("the steps", r.steps, "+-")
}

func TestAMoveThatIsCalledOffDoesNotEnlargeTheCanary(t *testing.T) {
	r := newRig(t, "replicas: 12"+governed)
	r.judge(1)
	r.release("v2")
	r.expect("v1:11 v2:1")
	canary := r.podWith("v2")
	for _, pod := range r.pods() {
		if pod != canary && pod.Spec.NodeName == canary.Spec.NodeName {
			r.breakPod(pod) // Only the canary is left to move.
		}
	}
	r.SetCordoned(canary.Spec.NodeName, true)
	r.Settle()
	r.expectNow("v1:11 v2:2")
	r.Plugins.Set("idle", &strategytest.Plugin{Select: selectIdle})
	r.edit("plugins: [{name: judge}, {name: idle}]")
	r.SetCordoned(canary.Spec.NodeName, false)
	r.expect("v1:11 v2:2")
	r.Plugins.Fail("idle", strategy.ErrPluginNotFound)
	r.expect("v1:11 v2:1")
}

package extendeddaemonset_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
)

func (f *fixture) rule(verdict abi.Verdict, target *int) {
	f.Plugins.Set("p", &strategytest.Plugin{Judge: strategytest.Rule(verdict, target)})
}

// only has the plugin choose among some nodes, in that order, for one purpose.
func (f *fixture) only(purpose abi.Purpose, nodes ...string) {
	f.Plugins.Set("p", &strategytest.Plugin{Select: func(request *abi.SelectRequest) abi.SelectResponse {
		var names []string
		for _, item := range request.Items {
			if item.Candidate {
				names = append(names, item.Name)
			}
		}
		if request.Purpose == purpose {
			names = slices.DeleteFunc(slices.Clone(nodes), func(node string) bool {
				return !slices.Contains(names, node)
			})
		}
		return abi.SelectResponse{Names: names}
	}})
}

func TestAPluginChoosesWhereToCreateUpdateAndTry(t *testing.T) {
	f := newFixture(t, 3, withPlugin)
	f.only(abi.PurposeCreate, "n3", "n1")
	f.settle()
	f.expectWrites("+n3:v1 +n1:v1")

	f.only(abi.PurposeUpdate, "n3", "n2")
	f.settle()
	f.setImage("v2")
	f.settle()
	f.expectWrites("+n2:v1 -n3 +n3:v2 -n2 +n2:v2")

	f.edit(withCanary("replicas: 2"))
	f.only(abi.PurposeCanary, "n3")
	f.setImage("v3")
	f.expect("v1 v2 v3", inCanary)
	f.expectCondition(v1alpha1.ConditionReconciling, "Holding", "p: selects nothing")
	f.only(abi.PurposeCanary, "n2", "n1")
	f.expect("v1 v3 v3", inCanary)
}

func TestTheCanaryEndsWhenEveryJudgeLetsItGrow(t *testing.T) {
	f := settled(t, 5, withPlugin, withCanary("replicas: 2, duration: 0s"))
	f.rule(abi.VerdictProceed, new(1))
	f.setImage("v2")
	f.expect("v2 v1 v1 v1 v1", inCanary)
	f.rule(abi.VerdictProceed, new(2))
	f.expect("v2 v2 v1 v1 v1", inCanary)
	f.rule(abi.VerdictHold, nil)
	f.expect("v2 v2 v1 v1 v1", inCanary)
	f.Plugins.Fail("p", errors.New("broken"))
	f.expect("v2 v2 v1 v1 v1", inCanary)

	f.rule(abi.VerdictProceed, new(4))
	f.log = nil
	f.expect("v2 v2 v2 v2 v1", running)
	f.expectWrites("-n3 +n3:v2 -n4 +n4:v2")
	f.rule(abi.VerdictAbort, nil)
	f.expect("v1 v1 v1 v1 v1", failed)
	f.equal("the reason", f.eds.Status.Reason, "p")
}

func TestUnderAPluginALostPodReturnsAsItWasAndANewNodeStartsStable(t *testing.T) {
	f := settled(t, 3, withPlugin)
	f.only(abi.PurposeUpdate, "n1")
	f.setImage("v2")
	f.expect("v2 v1 v1", running)
	f.Plugins.Fail("p", errors.New("broken"))
	f.removePods("n1")
	f.removePods("n2")
	f.addNode("n4", nil)
	f.expect("v2 v1 v1 v1", running)
}

func TestANewManagerFinishesWhatTheLastOneApproved(t *testing.T) {
	f := settled(t, 3, withPlugin)
	f.rule(abi.VerdictProceed, new(1))
	f.setImage("v2")
	f.reconcileUntilIdle()
	f.runKubelets()
	f.removePods("n3")
	f.Restart()
	f.settle()
	f.expectWrites("-n1 +n1:v2 +n3:v1")
}

func TestUnderAPluginATemplateThatExcludesNodesEmptiesThemLast(t *testing.T) {
	f := settled(t, 3, withPlugin)
	f.rule(abi.VerdictProceed, new(1))
	f.edit("template: {spec: {nodeSelector: {name: n2}}}")
	f.setImage("v2")
	f.wait(time.Hour)
	f.expect("v1 v2 v1", running)
	f.rule(abi.VerdictProceed, nil)
	f.expect("- v2 -", running)
}

func TestAnUpdatedNodeThatGoesDownStillCountsTowardsATarget(t *testing.T) {
	f := settled(t, 3, withPlugin)
	seen := false
	f.Plugins.Set("p", &strategytest.Plugin{Judge: func(request *abi.JudgeRequest) abi.JudgeResponse {
		seen = slices.ContainsFunc(request.Items, func(item abi.Item) bool { return item.NodeNotReady && item.Updated })
		return abi.JudgeResponse{Verdict: abi.VerdictProceed, Target: new(1)}
	}})
	f.setImage("v2")
	f.settle()
	f.setReady("n1", false)
	f.expect("v2 v1 v1", running)
	f.equal("the judge sees it", seen, true)
}

package statefulset_test

import (
	"testing"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/lifecycle"
)

func TestThePartitionIsACount(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 4, rolling: "partition: 3", more: "reserveOrdinals: [1, 4]"})
	a.setImage("v2")
	a.awaitCondition(v1alpha1.ConditionReady, v1alpha1.ReasonPartitionReached, "")
	a.evict(3)
	a.rests("0:v1 2:v1 3:v1 5:v2")
	a.Patch(a.set, "{spec: {updateStrategy: {rollingUpdate: {partition: 4}}}}")
	a.rests("0:v1 2:v1 3:v1 5:v2")
}

func TestAnUnreadyPodSpendsBudgetAndGoesInItsTurn(t *testing.T) {
	t.Parallel()
	const stuck = ":never-ready (unready)"
	for name, tc := range map[string]struct {
		sick int
		want string
	}{
		"lower down":   {1, "0:v1 1:v1 (unready) 2:v1 3:v1 4:v1 5:v1 6" + stuck},
		"next in line": {5, "0:v1 1:v1 2:v1 3:v1 4:v1 5" + stuck + " 6" + stuck},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := deploy(t, spec{replicas: 7, rolling: "maxUnavailable: 40%"})
			a.sicken(tc.sick)
			a.setImage("never-ready")
			a.rests(tc.want)
		})
	}
}

func TestASmallPercentageUpdatesOneAtATime(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 3, rolling: "maxUnavailable: 20%"})
	order := a.watchRollout(3, 1, "v2")
	a.setImage("v2")
	a.awaitReady()
	a.equal("order", order(), "db-2 db-1 db-0")
}

func TestReadyPodsStayUpUntilAnUnreadyOneRecovers(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 3, rolling: "maxUnavailable: 1"})
	a.sicken(0)
	order := a.watchRollout(3, 1, "v2")
	a.setImage("v2")
	a.rests("0:v1 (unready) 1:v1 2:v1")
	a.heal(0)
	a.awaitReady()
	a.equal("order", order(), "db-2 db-1 db-0")
}

func TestABadUpdateDoesNotSpreadToPodsThatLoseReadiness(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 3})
	a.setImage("never-ready")
	a.awaitPods("0:v1 1:v1 2:never-ready (unready)")
	a.sicken(0)
	a.sicken(1)
	a.rests("0:v1 (unready) 1:v1 (unready) 2:never-ready (unready)")
	a.setImage("v3")
	a.awaitPods("0:v3 1:v3 2:v3")
}

func TestWeightsSetTheOrderAndUpdatedPodsCountTowardsThePartition(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 5, rolling: `partition: 4, unorderedUpdate: {priorityStrategy: {weightPriority: [` +
		`{weight: 50, matchSelector: {matchLabels: {w: heavy}}},
  {weight: 20, matchSelector: {matchLabels: {w: light}}}]}}`})
	a.label(0, "w: heavy")
	a.sync(0)
	order := a.watchRollout(5, 1, "v2")
	a.setImage("v2")
	a.awaitReady()
	a.label(1, "w: heavy")
	a.label(3, "w: light")
	a.sync(0)
	a.Patch(a.set, "{spec: {updateStrategy: {rollingUpdate: {partition: 2}}}}")
	a.rests("0:v2 1:v2 2:v1 3:v2 4:v1")
	a.equal("order", order(), "db-0 db-1 db-3")
}

func TestALabelsNumberSetsTheOrder(t *testing.T) {
	t.Parallel()
	a := deploy(t,
		spec{replicas: 4, rolling: "unorderedUpdate: {priorityStrategy: {orderPriority: [{orderedKey: zone}]}}"})
	for ordinal, zone := range map[int]string{0: "z2", 1: "z10", 3: "z2"} {
		a.label(ordinal, "zone: "+zone)
	}
	a.sync(0)
	order := a.watchRollout(4, 1, "v2")
	a.setImage("v2")
	a.awaitReady()
	a.equal("order", order(), "db-2 db-1 db-3 db-0")
}

func TestPausedStopsUpdatesAndSpecifiedDeletesButNotScaling(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 2, rolling: "paused: true"})
	a.label(0, v1alpha1.LabelSpecifiedDelete+": 'true'")
	a.sync(0)
	a.setImage("v2")
	a.scale(3)
	a.rests("0:v1 1:v1 2:v1")
	a.awaitCondition(v1alpha1.ConditionStalled, string(v1alpha1.RolloutPaused), "the spec has paused: true")

	order := a.watchRollout(3, 1, "v2")
	a.Patch(a.set, "{spec: {updateStrategy: {rollingUpdate: {paused: false}}}}")
	a.awaitReady()
	order()
	a.equal("deletes", a.deleted(), "db-0 db-2 db-1")
}

func TestADeleteThatAHookHeldMustStillFitTheBudget(t *testing.T) {
	t.Parallel()
	a := deploy(t,
		spec{replicas: 2, rolling: "maxUnavailable: 1", more: "lifecycle: {preDelete: {labelsHandler: {hook: x}}}"})
	a.label(1, "hook: x, "+v1alpha1.LabelSpecifiedDelete+": 'true'")
	a.awaitState(1, lifecycle.PreparingDelete, true)
	a.sicken(0)
	a.label(1, "hook: null")
	a.sync(0)
	a.rests("0:v1 (unready) 1:v1")
	a.equal("deletes", a.deleted(), "")
	a.heal(0)
	a.awaitReady()
	a.equal("deletes", a.deleted(), "db-1")
}

func TestOnDeleteAdvancesTheCurrentRevisionInTheEnd(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 2, more: "updateStrategy: {type: OnDelete}"})
	a.setImage("v2")
	a.awaitCondition(v1alpha1.ConditionReady, v1alpha1.ReasonPartitionReached, "OnDelete")
	a.evict(1)
	a.rests("0:v1 1:v2")
	a.evict(0)
	s := a.awaitCondition(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable, "").Status
	a.equal("status", []any{s.CurrentRevision, s.UpdatedReadyReplicas, s.UpdatedAvailableReplicas},
		[]any{s.UpdateRevision, 2, 2})
}

func TestAnAbortIgnoresThePartitionAndARetryStartsAgain(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 3, rolling: "partition: 1"})
	order := a.watchRollout(3, 1, "v2")
	a.setImage("v2")
	a.awaitReady()
	a.Patch(a.set, "{spec: {updateStrategy: {rollingUpdate: {partition: 2}}}}")
	a.Request(a.set, v1alpha1.VerbAbort)
	a.rests("0:v1 1:v1 2:v1")
	a.Request(a.set, v1alpha1.VerbRetry)
	a.rests("0:v1 1:v1 2:v2")
	order()
}

package drains

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/workload"
)

func TestTwoBudgetsOnAPodStallTheRolloutUntilOneGoes(t *testing.T) {
	forEach(t, []*kind{group, inPlace, extendedDaemon}, spec{perZone: 1}, func(a *app) {
		a.addBudget("first", "minAvailable: 2")
		a.addBudget("second", "minAvailable: 1")
		a.awaitBudgets(2*a.size(), 3)
		before := a.Identities()
		a.WantEviction(&a.Pods()[0], http.StatusInternalServerError)

		a.setImage("store:2")
		a.await("a stall that names both budgets", func(v *workload.View) bool {
			return v.State == v1alpha1.ConditionStalled && v.Reason == v1alpha1.ReasonBudgetsOverlap &&
				strings.Contains(v.Message, "first, second")
		})
		if now := a.Identities(); !slices.Equal(now, before) {
			a.Errorf("the pods were %q, and are %q", before, now)
		}

		a.Run("kubectl", "delete", "pdb/second")
		a.awaitImage("store:2")
	})
}

func TestASingleReplicaRollsPastABudgetThatAllowsNothing(t *testing.T) {
	forEach(t, []*kind{group, statefulSet, inPlace}, spec{zones: "a", perZone: 1}, func(a *app) {
		a.addBudget("keep-one", "minAvailable: 1")
		a.awaitBudgets(1, 0)
		a.setImage("store:2")
		a.awaitImage("store:2")
		a.AwaitEvent("BudgetPassedOver", "PodDisruptionBudget keep-one")
	})
}

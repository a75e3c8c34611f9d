package status

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	lua "github.com/yuin/gopher-lua"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// argoHealth runs a kind's script as Argo CD does: in gopher-lua, with only the
// base library, on an object of generation 2.
func argoHealth(t *testing.T, kind string, status any) (verdict, message string) {
	t.Helper()
	var patch struct{ Data map[string]string }
	var object any
	file, err := os.ReadFile("../../../../deploy/argocd-health.yaml")
	encoded, _ := json.Marshal(map[string]any{
		"kind": kind, "metadata": map[string]int{"generation": 2}, "status": status,
	})
	if err := errors.Join(err, yaml.Unmarshal(file, &patch), json.Unmarshal(encoded, &object)); err != nil {
		t.Fatal(err)
	}
	vm := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer vm.Close()
	lua.OpenBase(vm)
	vm.SetGlobal("obj", toLua(vm, object))
	if err := vm.DoString(patch.Data["resource.customizations.health.apps.tack.dev_"+kind]); err != nil {
		t.Fatal(err)
	}
	return vm.GetField(vm.Get(-1), "status").String(), vm.GetField(vm.Get(-1), "message").String()
}

func toLua(vm *lua.LState, value any) lua.LValue {
	table := vm.NewTable()
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case float64:
		return lua.LNumber(value)
	case []any:
		for _, item := range value {
			table.Append(toLua(vm, item))
		}
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(vm, item))
		}
	default:
		return lua.LNil
	}
	return table
}

func TestArgoHealthOfWorkloads(t *testing.T) {
	record := func(generation int64, phase v1alpha1.RolloutPhase, fault string,
		health Health) *v1alpha1.WorkloadStatus {
		status := &v1alpha1.WorkloadStatus{}
		Edit(status, generation, time.Time{}).Record(strategy.Outcome{
			Result: rollout.Result{Rollout: &v1alpha1.Rollout{Phase: phase, Reason: "the phase's reason"}},
			Condition: metav1.Condition{
				Type: v1alpha1.ConditionStrategyReady, Status: Bool(fault == ""),
				Reason: fault, Message: "the plugin's fault",
			},
		}, health)
		return status
	}
	holding := func(cause v1alpha1.RolloutCause) *v1alpha1.WorkloadStatus {
		status := record(2, v1alpha1.RolloutHolding, "", Health{})
		status.Rollout.Cause = cause
		Edit(status, 2, time.Time{}).Summarize(Health{})
		return status
	}
	stalled := func(reason string) *v1alpha1.WorkloadStatus {
		status := record(2, v1alpha1.RolloutComplete, "", Health{})
		Edit(status, 2, time.Time{}).Stall(reason, "the fix")
		return status
	}
	invalid := record(1, v1alpha1.RolloutComplete, "", Health{})
	Edit(invalid, 2, time.Time{}).Invalid(errors.New("no such field"))
	for name, tc := range map[string]struct {
		status           *v1alpha1.WorkloadStatus
		verdict, message string
	}{
		"no status yet":               {nil, "Progressing", "not seen"},
		"the last spec's status":      {record(1, v1alpha1.RolloutComplete, "", Health{}), "Progressing", "not seen"},
		"settled":                     {record(2, v1alpha1.RolloutComplete, "", Health{}), "Healthy", "Available"},
		"at a partition":              {holding(v1alpha1.CausePartition), "Healthy", "PartitionReached"},
		"without replicas":            {holding(v1alpha1.CauseNoReplicas), "Healthy", "Available"},
		"with lost nodes":             {holding(v1alpha1.CauseNodesLost), "Degraded", "NodesLost"},
		"held by a disruption budget": {holding(v1alpha1.CauseDisruptionBudget), "Progressing", "Holding"},
		"under two budgets":           {holding(v1alpha1.CauseBudgetsOverlap), "Degraded", "BudgetsOverlap"},
		"a group without sets":        {stalled(v1alpha1.ReasonNoSets), "Degraded", "NoSets"},
		"a group with an unfit set":   {stalled(v1alpha1.ReasonUnfitSet), "Degraded", "UnfitSet"},
		"scaling": {
			record(2, v1alpha1.RolloutComplete, "", Health{Waiting: "for pods"}), "Progressing", "for pods",
		},
		"soaking": {
			record(2, v1alpha1.RolloutHolding, "", Health{}), "Progressing", "the phase's reason",
		},
		"paused": {
			record(2, v1alpha1.RolloutPaused, "", Health{}), "Suspended", "the phase's reason",
		},
		"aborted": {record(2, v1alpha1.RolloutAborted, "", Health{}), "Degraded", "Aborted"},
		"invalid": {invalid, "Degraded", "no such field"},
		"refused writes": {
			record(2, v1alpha1.RolloutProgressing, "", Health{Failure: "quota"}), "Degraded", "quota",
		},
		"held by a failing plugin": {
			record(2, v1alpha1.RolloutHolding, v1alpha1.ReasonPluginFailed, Health{}), "Degraded", "the plugin's fault",
		},
		"waiting for a new plugin": {
			record(2, v1alpha1.RolloutHolding, v1alpha1.ReasonPluginNotFound, Health{}),
			"Progressing", "PluginNotFound",
		},
		"waiting for its turn": {
			record(2, v1alpha1.RolloutHolding, v1alpha1.ReasonPluginBusy, Health{}), "Progressing", "PluginBusy",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, kind := range []string{
				v1alpha1.KindUnitedDeployment, v1alpha1.KindStatefulSet, v1alpha1.KindRolloutGroup,
				v1alpha1.KindExtendedDaemonSet, v1alpha1.KindContainerRecreateRequest,
			} {
				if verdict, message := argoHealth(t, kind, tc.status); verdict != tc.verdict ||
					!strings.Contains(message, tc.message) {
					t.Errorf("a %s is %s: %s", kind, verdict, message)
				}
			}
		})
	}
}

func TestArgoHealthOfPlugins(t *testing.T) {
	for reason, want := range map[string]string{
		v1alpha1.ReasonLoaded: "Healthy", v1alpha1.ReasonPulling: "Progressing",
		v1alpha1.ReasonDigestMismatch: "Degraded",
	} {
		status := v1alpha1.PluginStatus{ObservedGeneration: 2, Conditions: []metav1.Condition{
			{Type: v1alpha1.ConditionReady, Status: Bool(reason == v1alpha1.ReasonLoaded), Reason: reason},
		}}
		if verdict, _ := argoHealth(t, v1alpha1.KindPlugin, status); verdict != want {
			t.Errorf("a Plugin that is %s is %s, want %s", reason, verdict, want)
		}
	}
}

func TestArgoHealthOfPolicies(t *testing.T) {
	for reason, want := range map[string]string{
		v1alpha1.ReasonEnforced: "Healthy", v1alpha1.ReasonPluginNotFound: "Progressing",
		v1alpha1.ReasonInvalidSettings: "Degraded", v1alpha1.ReasonInvalidSelector: "Degraded",
	} {
		status := v1alpha1.RolloutPolicyStatus{ObservedGeneration: 2, Conditions: []metav1.Condition{
			{Type: v1alpha1.ConditionReady, Status: Bool(reason == v1alpha1.ReasonEnforced), Reason: reason},
		}}
		if verdict, _ := argoHealth(t, v1alpha1.KindRolloutPolicy, status); verdict != want {
			t.Errorf("a RolloutPolicy that is %s is %s, want %s", reason, verdict, want)
		}
	}
}

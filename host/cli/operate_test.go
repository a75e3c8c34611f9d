package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/explain"
	"tack.dev/tack/host/internal/command/screen"
	"tack.dev/tack/host/internal/command/workload"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
	"tack.dev/tack/host/internal/testing/testcluster/shipped"
)

// The scripts in testdata/operate share a cluster with a manager, kubectl, the
// plugins "scripted", "maintenance-window", "leader-last" and "least-busy", and two nodes
// in each of zones a and b. Each has a namespace. $HELM is Helm.
func TestOperatorScripts(t *testing.T) {
	t.Parallel()
	var options e2e.Options
	for _, name := range []string{"a1", "a2", "b1", "b2"} {
		options.Nodes = append(options.Nodes,
			testcluster.Node{Name: name, Labels: map[string]string{corev1.LabelTopologyZone: name[:1]}})
	}
	get, stop := e2e.Shared(options)
	t.Cleanup(stop)
	rig := get(t)
	rig.Namespace(t).Install(e2e.Scripted, "maintenance-window", "leader-last", "least-busy")
	if err := shipped.AdmissionPolicies(t.Context(), rig.Cluster); err != nil {
		t.Fatal(err)
	}
	helm, err := filepath.Abs("../../tools/helm")
	if err != nil {
		t.Fatal(err)
	}
	setup := func(env *testscript.Env) error {
		env.Setenv("HELM", helm)
		shareCode(env) // Helm is installed in the same cache.
		env.Values[watchesKey{}], env.Values[listWatchKey{}] = watches{}, &listWatch{}
		env.Setenv("ANOTHER_DAY", time.Now().UTC().AddDate(0, 0, 3).Format("Mon"))
		env.Setenv("BUNDLED", filepath.Join(rig.Dir(), "plugins"))
		return useCluster(t.Context(), env, rig.Cluster, rig.Namespace(t).NS)
	}
	commands := map[string]func(*testscript.TestScript, bool, []string){
		"watch": startWatch, "ended": endWatch, "await": awaitAny, "listed": awaitListed,
		"restart-manager": func(*testscript.TestScript, bool, []string) { rig.RestartManager(t, nil) },
		"rules-example":   useExample, "no-toolchain": dropToolchain,
	}
	// Scripts that restart the manager end before the others begin.
	t.Run("restart", func(t *testing.T) {
		testscript.Run(t, testscript.Params{
			Dir: "testdata/restart", RequireExplicitExec: true, Setup: setup, Cmds: commands,
		})
	})
	testscript.Run(t, testscript.Params{
		Dir: "testdata/operate", RequireExplicitExec: true, Setup: setup, Cmds: commands,
	})
}

// awaitAny is "await RESOURCE". It waits until the namespace has an object of that resource, which
// "kubectl wait --for=create" can do only for a known name.
func awaitAny(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(wait.PollUntilContextTimeout(context.Background(), 100*time.Millisecond, 3*time.Minute, true,
		func(context.Context) (bool, error) {
			err := ts.Exec("kubectl", "get", args[0], "-o", "name")
			return ts.ReadFile("stdout") != "", err
		}))
}

func TestWhenAPipelineGoesOn(t *testing.T) {
	rolling := workload.View{State: v1alpha1.ConditionReconciling, Done: 95, Total: 100}
	canary := rolling
	canary.Canary = true
	because := func(cause v1alpha1.RolloutCause) workload.View {
		v := rolling
		v.Rollout = &v1alpha1.Rollout{Phase: v1alpha1.RolloutHolding, Cause: cause}
		return v
	}
	lost := because(v1alpha1.CauseNodesLost)
	lost.State, lost.Reason = v1alpha1.ConditionStalled, v1alpha1.ReasonNodesLost
	refused := workload.View{State: v1alpha1.ConditionReady, SettingsRefused: true}
	for name, tc := range map[string]struct {
		view         workload.View
		maxBehind    string
		throughPause bool
		judged       bool
		want         string
	}{
		"once ready": {view: workload.View{State: v1alpha1.ConditionReady}, want: "done"},
		"not before a new plugin has seen its settings": {
			view: workload.View{State: v1alpha1.ConditionReady, PluginLoading: true}, want: "wait",
		},
		"not before the spec is seen": {
			view: workload.View{State: workload.Unobserved, Done: 3, Total: 3}, maxBehind: "1", want: "wait",
		},
		"not while a judge soaks": {
			view: workload.View{State: v1alpha1.ConditionReconciling, Done: 3, Total: 3}, want: "wait",
		},
		"with few enough behind": {view: rolling, maxBehind: "5%", want: "done"},
		"not with more":          {view: rolling, maxBehind: "4", want: "wait"},
		"not during a canary":    {view: canary, maxBehind: "5%", want: "wait"},
		"not before any pod is done": {
			view: workload.View{State: v1alpha1.ConditionReconciling, Total: 3}, maxBehind: "9", want: "wait",
		},
		"never after a pause": {
			view: workload.View{State: v1alpha1.ConditionStalled, Reason: "Paused"}, want: "fail",
		},
		"unless told to sit one out": {
			view: workload.View{State: v1alpha1.ConditionStalled, Reason: "Paused"}, throughPause: true, want: "wait",
		},
		"which does not excuse an abort": {
			view: workload.View{State: v1alpha1.ConditionStalled, Reason: "Aborted"}, throughPause: true, want: "fail",
		},

		"nor lost nodes":              {view: lost, maxBehind: "9", throughPause: true, want: "fail"},
		"nor refused settings":        {view: refused, throughPause: true, want: "fail"},
		"not while nodes are watched": {view: because("WatchingNodes"), maxBehind: "9", want: "wait"},
		"not after a failed dry run":  {view: because("DryRunFailed"), maxBehind: "9", want: "wait"},
		"not at a judge's step":       {view: because("Judge"), maxBehind: "9", want: "wait"},
		"not on the way to one":       {view: because("Updating"), maxBehind: "9", judged: true, want: "wait"},
		"but with no judge":           {view: because("Updating"), maxBehind: "9", want: "done"},
		"or only dead nodes left":     {view: because("NodesNotReady"), maxBehind: "9", judged: true, want: "done"},
		"not for an unknown cause":    {view: because("Later"), maxBehind: "9", want: "wait"},
	} {
		t.Run(name, func(t *testing.T) {
			o := statusOptions{throughPause: tc.throughPause}
			if tc.maxBehind != "" {
				if err := o.maxBehind.Set(tc.maxBehind); err != nil {
					t.Fatal(err)
				}
			}
			done, err := o.outcome("web", &tc.view, func() bool { return tc.judged })
			got := map[string]string{"true false": "done", "false false": "wait",
				"false true": "fail"}[fmt.Sprint(done, err != nil)]
			if got != tc.want {
				t.Errorf("got %v and %v, want %s", done, err, tc.want)
			}
		})
	}
}

func TestAViewCannotSteerTheTerminal(t *testing.T) {
	const hostile = "\x1b\u009b\u202e"
	view := &workload.View{
		Plugins: []v1alpha1.PluginUse{{Reason: hostile, State: map[string]string{"judge": hostile}}},
		Pods:    []workload.Pod{{Waiting: hostile}},
		Rollout: &v1alpha1.Rollout{LostNodes: []v1alpha1.LostNode{{Name: hostile, State: v1alpha1.LossCounted}}},
	}
	for _, asJSON := range []bool{false, true} {
		for _, stream := range []bool{false, true} {
			var out strings.Builder
			err := newViewPrinter(&out, asJSON, stream)(view)
			if err != nil || strings.ContainsAny(out.String(), hostile) || !strings.Contains(out.String(), `\u009b`) {
				t.Errorf("got %q, %v", out.String(), err)
			}
		}
	}
}

func TestABarIsDrawnOnlyForTheSpecsTemplate(t *testing.T) {
	const stalled = v1alpha1.ConditionStalled
	complete := &v1alpha1.Rollout{Phase: v1alpha1.RolloutComplete}
	aborted := &v1alpha1.Rollout{Phase: v1alpha1.RolloutAborted}
	for name, view := range map[string]workload.View{
		"nothing to do": {State: stalled, Reason: v1alpha1.ReasonRefused},
		"aborted":       {State: stalled, Reason: "Aborted", Rollout: aborted, Done: 3, Total: 3},
		"invalid":       {State: stalled, Reason: v1alpha1.ReasonInvalidSpec, Rollout: complete, Done: 3, Total: 3},
		"unseen":        {State: workload.Unobserved, Rollout: complete, Done: 3, Total: 3},
	} {
		var out strings.Builder
		err := newViewPrinter(&out, false, false)(&view)
		if err != nil || strings.Contains(out.String(), "done") || strings.Contains(out.String(), "█") {
			t.Errorf("%s: got %q, %v", name, out.String(), err)
		}
	}
}

func TestStatusAndExplainShowAPromotionAndTheLostNodesThatCount(t *testing.T) {
	view := &workload.View{State: v1alpha1.ConditionReconciling, Rollout: &v1alpha1.Rollout{
		Phase: v1alpha1.RolloutProgressing, Promoted: true, LostNodes: []v1alpha1.LostNode{
			{Name: "a", State: v1alpha1.LossCounted}, {Name: "b", State: v1alpha1.LossWaived},
			{Name: "c", State: v1alpha1.LossOutweighed}, {Name: "d", State: v1alpha1.LossCounted},
		},
	}}
	var drawn, explained strings.Builder
	if err := newViewPrinter(&drawn, false, false)(view); err != nil {
		t.Fatal(err)
	}
	limits := &explain.Limits{MaxUnavailable: new(3), Spent: 2, Budget: 1}
	printReport(screen.New(&explained), view, &explain.Report{Limits: limits})
	for _, out := range []string{drawn.String(), explained.String()} {
		if !strings.Contains(out, "Promoted: ") || !strings.Contains(out, "against maxUnavailable: a, d\n") {
			t.Errorf("got %q", out)
		}
	}
	const budget = "maxUnavailable is 3 and 2 pods are unavailable or lost with a node, so 1 more can be updated."
	if !strings.Contains(explained.String(), budget) {
		t.Errorf("got %q, want %q", explained.String(), budget)
	}
}

func TestStatusAndExplainShowWhatADrainWaitsFor(t *testing.T) {
	for allowed, want := range map[int32]string{
		1: "A drain waits, as the pod is guarded: db-0\n",
		0: "A drain waits, as the pod is guarded: db-0\n  A drain waits, as no eviction is allowed now: db-1\n",
	} {
		view := &workload.View{
			State: v1alpha1.ConditionReady, DrainsMessage: "the condition's message",
			Drains: &v1alpha1.DrainStatus{Evictable: 2, Allowed: allowed, Blocked: 1},
			Pods: []workload.Pod{
				{Name: "db-0", Ready: true}, {Name: "db-1", Ready: true, Evictable: true},
				{Name: "db-2", Ready: true, Evictable: true}, {Name: "db-3"},
			},
		}
		var drawn, explained strings.Builder
		err := newViewPrinter(&drawn, false, false)(view)
		if err != nil || !strings.Contains(drawn.String(), "A drain waits for 1 pod. the condition's message") {
			t.Errorf("got %q, %v", drawn.String(), err)
		}
		limits := &explain.Limits{Draining: []string{"db-0", "db-1"}}
		printReport(screen.New(&explained), view, &explain.Report{Limits: limits})
		want = "Guarded: db-0\n  Marked evictable: db-1, db-2\n  " + want + "\n"
		if !strings.Contains(explained.String(), want) {
			t.Errorf("got %q, want %q", explained.String(), want)
		}
	}
}

func TestExplainShowsACloneSetsSurgeAndMoves(t *testing.T) {
	view := &workload.View{
		Kind: v1alpha1.KindCloneSet, State: v1alpha1.ConditionReconciling, DrainsMessage: "the condition's message",
		Drains: &v1alpha1.DrainStatus{Blocked: 1}, Pods: []workload.Pod{{Name: "web-a", Ready: true}},
	}
	limits := &explain.Limits{
		Members: 4, Begun: 1, MaxUnavailable: new(0), Outgoing: 1, SurgeRoom: 2, Draining: []string{"web-a"},
	}
	var explained strings.Builder
	printReport(screen.New(&explained), view, &explain.Report{Limits: limits})
	for _, want := range []string{
		"The surge is 1 pod.", "room to start 2 successors", "A drain waits, as Tack moves the pod itself: web-a\n",
	} {
		if !strings.Contains(explained.String(), want) {
			t.Errorf("got %q, want %q", explained.String(), want)
		}
	}
}

func TestExplainShowsASignalsErrorsBeforeItsManyValues(t *testing.T) {
	byItem := map[string]map[string]abi.Signal{"y": {"lag": {Error: "refused"}}, "z": {"lag": {Error: "refused"}}}
	for i := range maxListed + 1 {
		byItem[fmt.Sprint("db-", i)] = map[string]abi.Signal{"lag": {Value: new(float64(i))}}
	}
	lines := describeItemSignals(byItem)
	got := []string{lines[0], lines[1], lines[len(lines)-1]}
	want := []string{
		"signal lag has no value: refused: y, z", "signal lag = 0: db-0",
		"signal lag has 2 more results; -o json shows all",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

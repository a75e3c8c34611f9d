package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/e2e"
	"tack.dev/tack/host/internal/testcluster"
	"tack.dev/tack/host/internal/workload"
)

// The scripts in testdata/operate share a cluster with a manager, kubectl, the
// plugin "scripted" and two nodes in each of zones a and b. Each has a namespace.
func TestOperatorScripts(t *testing.T) {
	t.Parallel()
	var options e2e.Options
	for _, name := range []string{"a1", "a2", "b1", "b2"} {
		options.Nodes = append(options.Nodes, testcluster.Node{Name: name, Labels: map[string]string{corev1.LabelTopologyZone: name[:1]}})
	}
	get, stop := e2e.Shared(options)
	t.Cleanup(stop)
	rig := get(t)
	rig.Namespace(t).Install(e2e.Scripted)
	testscript.Run(t, testscript.Params{Dir: "testdata/operate", RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
		env.Setenv("BUNDLED", filepath.Join(rig.Dir(), "plugins"))
		return useCluster(t.Context(), env, rig.Cluster, rig.Namespace(t).NS)
	}})
}

func TestWhenAPipelineGoesOn(t *testing.T) {
	rolling := workload.View{State: v1alpha1.ConditionReconciling, Done: 95, Total: 100}
	canary := rolling
	canary.Canary = true
	for name, tc := range map[string]struct {
		view         workload.View
		maxBehind    string
		throughPause bool
		want         string
	}{
		"once ready":                     {view: workload.View{State: v1alpha1.ConditionReady}, want: "done"},
		"not before the spec is seen":    {view: workload.View{State: workload.Unobserved, Done: 3, Total: 3}, maxBehind: "1", want: "wait"},
		"not while a judge soaks":        {view: workload.View{State: v1alpha1.ConditionReconciling, Done: 3, Total: 3}, want: "wait"},
		"with few enough behind":         {view: rolling, maxBehind: "5%", want: "done"},
		"not with more":                  {view: rolling, maxBehind: "4", want: "wait"},
		"not during a canary":            {view: canary, maxBehind: "5%", want: "wait"},
		"not before any pod is done":     {view: workload.View{State: v1alpha1.ConditionReconciling, Total: 3}, maxBehind: "9", want: "wait"},
		"never after a pause":            {view: workload.View{State: v1alpha1.ConditionStalled, Reason: "Paused"}, want: "fail"},
		"unless told to sit one out":     {view: workload.View{State: v1alpha1.ConditionStalled, Reason: "Paused"}, throughPause: true, want: "wait"},
		"which does not excuse an abort": {view: workload.View{State: v1alpha1.ConditionStalled, Reason: "Aborted"}, throughPause: true, want: "fail"},
	} {
		t.Run(name, func(t *testing.T) {
			o := statusOptions{throughPause: tc.throughPause}
			if tc.maxBehind != "" {
				if err := o.maxBehind.Set(tc.maxBehind); err != nil {
					t.Fatal(err)
				}
			}
			done, err := o.outcome("web", &tc.view)
			got := map[string]string{"true false": "done", "false false": "wait", "false true": "fail"}[fmt.Sprint(done, err != nil)]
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

func TestNothingToDoDrawsNoFullBar(t *testing.T) {
	var out strings.Builder
	err := newViewPrinter(&out, false, false)(&workload.View{State: v1alpha1.ConditionStalled, Reason: v1alpha1.ReasonRefused})
	if err != nil || strings.Contains(out.String(), "done") {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

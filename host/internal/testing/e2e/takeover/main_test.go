package takeover

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/e2e/recording"
	"tack.dev/tack/host/internal/testing/testcluster"
)

var rig, stopRig = e2e.Shared(e2e.Options{
	Cluster: testcluster.Options{
		CRDs: [][]byte{recording.CRDs()}, Controllers: []string{"resourcequota-controller", "endpointslice-controller"},
	},
	Nodes: recording.Nodes,
})

func TestMain(m *testing.M) {
	// The tests mostly wait, so more can run at once than there are cores.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	code := m.Run()
	stopRig()
	os.Exit(code)
}

// eachWay runs a test for each recording: from git and from an export, with its revisions and without.
func eachWay(t *testing.T, names []string, test func(r *recording.Recording, manifest string, keepRevisions bool)) {
	for _, name := range names {
		for _, source := range []string{"git", "export"} {
			for _, keep := range []bool{true, false} {
				t.Run(fmt.Sprintf("%s/%s/revisions=%t", name, source, keep), func(t *testing.T) {
					t.Parallel()
					r := recording.Restore(rig(t).Namespace(t), name)
					test(r, map[string]string{"git": r.Manifest, "export": r.Export()}[source], keep)
				})
			}
		}
	}
}

// awaitState waits until the workload's latest generation is Ready, Reconciling or Stalled with
// a reason and a message that has the given part. An empty reason stands for any.
func awaitState(n *e2e.Namespace, workload client.Object, state, reason, part string) {
	n.Helper()
	n.Eventually(func() error {
		live := &unstructured.Unstructured{}
		live.SetGroupVersionKind(workload.GetObjectKind().GroupVersionKind())
		n.Must(n.API.Get(n.Context(), n.Key(workload.GetName()), live))
		fields, _, _ := unstructured.NestedMap(live.Object, "status")
		s := &v1alpha1.WorkloadStatus{}
		n.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(fields, s))
		c := status.State(s)
		if c == nil || c.Type != state || s.ObservedGeneration != live.GetGeneration() {
			return fmt.Errorf("want %s, got %+v", state, c)
		}
		if reason == "" {
			return e2e.Condition(s.Conditions, state, c.Reason, part)
		}
		return e2e.Condition(s.Conditions, state, reason, part)
	})
}

func awaitReady(n *e2e.Namespace, workload client.Object) {
	n.Helper()
	awaitState(n, workload, v1alpha1.ConditionReady, "", "")
}

func wantSamePods(n *e2e.Namespace, before []string) {
	n.Helper()
	if after := n.Identities(); !slices.Equal(after, before) {
		n.Errorf("the pods were\n%q\nand are\n%q", before, after)
	}
}

package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"tack.dev/tack/host/internal/agent/agenttest"
	"tack.dev/tack/host/internal/kube/crds"
	"tack.dev/tack/host/internal/testing/testcluster"
)

// The scripts in testdata/recreate have a cluster with Tack's CRDs, kubectl, and
// node n1, whose runtime listens on $SOCKET. Command calls prints what it has done.
func TestRecreateScripts(t *testing.T) {
	t.Parallel()
	cluster, err := testcluster.Start(t.Context(), testcluster.Options{CRDs: [][]byte{crds.YAML()}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cluster.Stop(); err != nil {
			t.Error(err)
		}
	})
	node := agenttest.Start(t, cluster.Client, "n1")
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/recreate",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("SOCKET", node.Socket)
			return useCluster(t.Context(), env, cluster, "default")
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"rights": grantRights,
			"calls": func(ts *testscript.TestScript, _ bool, _ []string) {
				fmt.Fprintln(ts.Stdout(), strings.Join(node.Calls(), "\n"))
			},
		},
	})
}

package cli

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

// The scripts in testdata/moving follow docs/moving.md. They share a cluster
// with a manager, and each has namespace $NS as its kubectl's default. $HELM is Helm.
func TestMovingInAndOut(t *testing.T) {
	t.Parallel()
	get, stop := e2e.Shared(e2e.Options{Nodes: []testcluster.Node{{Name: "a"}, {Name: "b"}}})
	t.Cleanup(stop)
	rig := get(t)
	helm, err := filepath.Abs("../../tools/helm")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/moving",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			namespace, err := rig.NewNamespace(t.Context(), "moving")
			if err != nil {
				return err
			}
			env.Setenv("HELM", helm)
			shareCode(env) // Helm is installed in the same cache.
			return useCluster(t.Context(), env, rig.Cluster, namespace)
		},
	})
}

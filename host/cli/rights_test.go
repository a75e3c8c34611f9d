package cli

import (
	"context"

	"github.com/rogpeppe/go-internal/testscript"

	"tack.dev/tack/host/internal/testing/testcluster"
	"tack.dev/tack/host/internal/testing/testcluster/shipped"
)

// clusterKey finds a script's cluster among its values.
type clusterKey struct{}

// grantRights is the script command "rights manager" or "rights agent NODE". It
// sets $RIGHTS to a kubeconfig with the rights that the chart gives that program, and
// $POD_NETWORK to the range of the cluster's pods.
func grantRights(ts *testscript.TestScript, _ bool, args []string) {
	cluster := ts.Value(clusterKey{}).(*testcluster.Cluster)
	var user *testcluster.User
	var err error
	switch {
	case len(args) == 1 && args[0] == "manager":
		user, err = shipped.Manager(context.Background(), cluster, shipped.Namespace)
	case len(args) == 2 && args[0] == "agent":
		user, err = shipped.Agent(context.Background(), cluster, args[1])
	default:
		ts.Fatalf("usage: rights manager | rights agent NODE")
	}
	ts.Check(err)
	ts.Setenv("RIGHTS", user.Kubeconfig)
	ts.Setenv("POD_NETWORK", cluster.PodNetwork.String())
}

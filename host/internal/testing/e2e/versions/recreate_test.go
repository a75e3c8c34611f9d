package versions

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/hashicorp/go-hclog"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/agent"
	"tack.dev/tack/host/internal/agent/agenttest"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster/shipped"
)

// The agent finds its requests by a field selector on a CRD, and its rights are
// narrowed by an admission policy. Both are young in Kubernetes.
func TestTheAgentRestartsAContainer(t *testing.T) {
	t.Parallel()
	n := rig(t).Namespace(t)
	node := agenttest.Start(t, n.Client, n.NS)
	user, err := shipped.Agent(t.Context(), n.Cluster, node.Name)
	n.Must(err)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		options := agent.Options{NodeName: node.Name, Sockets: []string{node.Socket}, Logger: hclog.NewNullLogger()}
		if err := agent.Run(ctx, user.Config, options); err != nil {
			t.Error(err)
		}
	})
	defer running.Wait()
	defer cancel()

	n.Create(`{apiVersion: v1, kind: Pod, metadata: {name: web},
		spec: {nodeName: ` + node.Name + `, containers: [{name: app, image: app}, {name: proxy, image: proxy}]}}`)
	n.Eventually(func() error {
		if all := n.Pods(); !pods.IsReady(&all[0]) {
			return fmt.Errorf("the pod is not ready: %v", all[0].Status.Conditions)
		}
		return nil
	})
	n.Create(`{apiVersion: apps.tack.dev/v1alpha1, kind: ContainerRecreateRequest, metadata: {name: restart},
		spec: {podName: web, containers: [{name: proxy}]}}`)
	n.Eventually(func() error {
		request := &v1alpha1.ContainerRecreateRequest{}
		n.Must(n.API.Get(t.Context(), n.Key("restart"), request))
		return e2e.Condition(request.Status.Conditions, v1alpha1.ConditionReady, v1alpha1.ReasonSucceeded, "")
	})
	if calls := node.Calls(); !slices.Equal(calls, []string{"stop web/proxy#0"}) {
		t.Errorf("the runtime was asked for %q", calls)
	}
}

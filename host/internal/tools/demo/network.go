package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/screen"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/testing/testcluster"
)

const (
	networkManifest = "examples/daemon-set.yaml"
	networkName     = "network"
)

func networkScenes() []scene {
	return []scene{
		{"Tack updates a native DaemonSet, here the nodes' network plugin", startNetwork},
		{"A release that takes nodes down is stopped at the first, and undone", loseNode},
	}
}

func startNetwork(ctx context.Context, s *stage) error {
	if err := s.deploy(ctx, networkManifest, networkName, "app"); err != nil {
		return err
	}
	if _, err := followNetwork(ctx, s, networkIsHealthy); err != nil {
		return err
	}
	s.checked("All %d nodes run v1.", agentNodes)
	return nil
}

func loseNode(ctx context.Context, s *stage) error {
	const image = "example.com/" + networkName + ":v2"
	s.screen.Say(screen.Plain, indent+"A node stops being ready a second after v2 starts on it.")
	outage := s.playground.BreakNodes(ctx, testcluster.BadImage{
		Namespace: metav1.NamespaceDefault, Image: image, After: time.Second,
	})
	sinceStart := s.pods.mark()
	err := stopAndUndo(ctx, s, image, outage)
	if err := errors.Join(err, outage.Stop()); err != nil {
		return err
	}
	lost, spared := outage.Lost(), neverTouched(sinceStart())
	if len(lost) != 1 || len(spared) != agentNodes-1 {
		return fmt.Errorf("nodes %v were lost and %d pods touched, want one of each", lost, agentNodes-len(spared))
	}
	s.checked("Only %s was lost. It is ready again on v1, and the other %d pods were never touched.",
		lost[0], len(spared))
	return nil
}

func stopAndUndo(ctx context.Context, s *stage, image string, outage *testcluster.Outage) error {
	if err := s.run(ctx, "kubectl", "set", "image", "ds/"+networkName, networkName+"="+image); err != nil {
		return err
	}
	// Waiting for the new pod to be ready shows that a ready pod does not free the budget.
	stopped, err := followNetwork(ctx, s, func(n network) bool {
		return len(outage.Lost()) > 1 ||
			n.state.Type == v1alpha1.ConditionStalled && n.state.Reason == v1alpha1.ReasonNodesLost && n.pods.allReady()
	})
	if err != nil {
		return err
	}
	if lost := outage.Lost(); len(lost) != 1 {
		return fmt.Errorf("nodes %v were lost, want one", lost)
	}
	s.screen.Say(screen.Yellow, indent+stopped.state.Message)
	if err := s.run(ctx, "tack", "rollout", "undo", "ds/"+networkName); err != nil {
		return err
	}
	_, err = followNetwork(ctx, s, networkIsHealthy)
	return err
}

// network is the state of the DaemonSet and the nodes at one moment.
type network struct {
	state      *metav1.Condition
	pods       snapshot
	readyNodes int
}

func networkIsHealthy(n network) bool {
	return n.state.Type == v1alpha1.ConditionReady && n.readyNodes == agentNodes && n.pods.settledOn("v1", agentNodes)
}

// followNetwork follows the daemon until done returns true.
func followNetwork(ctx context.Context, s *stage, done func(network) bool) (n network, err error) {
	err = s.follow(ctx, func(pods snapshot) (string, bool, error) {
		api := s.playground.Client
		ds, err := api.AppsV1().DaemonSets(metav1.NamespaceDefault).Get(ctx, networkName, metav1.GetOptions{})
		if err != nil {
			return "", false, err
		}
		recorded := kinds.NativeStatus(ds)
		n = network{state: status.State(recorded), pods: pods}
		if n.state == nil || recorded.ObservedGeneration != ds.Generation {
			return "Waiting for the manager", false, nil
		}
		all, err := api.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		if err != nil {
			return "", false, err
		}
		for i := range all.Items {
			if nodes.IsReady(&all.Items[i]) {
				n.readyNodes++
			}
		}
		line := fmt.Sprintf("%s (%s), %d of %d nodes ready", n.state.Type, n.state.Reason, n.readyNodes, len(all.Items))
		return line, done(n), nil
	})
	return n, err
}

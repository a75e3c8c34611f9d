package main

import (
	"context"
	"fmt"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/screen"
)

const (
	agentManifest = "examples/extended-daemon-set.yaml"
	agentName     = "agent"
	agentNodes    = 9
)

func daemonScenes() []scene {
	return []scene{
		{"An ExtendedDaemonSet puts an agent on every node", startAgent},
		{"A release that crashes gets one canary node, fails, and is rolled back", failCanary},
	}
}

func startAgent(ctx context.Context, s *stage) error {
	if err := s.deploy(ctx, agentManifest, agentName, v1alpha1.LabelExtendedDaemonSet); err != nil {
		return err
	}
	if _, err := followAgent(ctx, s, v1alpha1.StateRunning); err != nil {
		return err
	}
	s.checked("All %d nodes run v1.", agentNodes)
	return nil
}

func failCanary(ctx context.Context, s *stage) error {
	sinceStart := s.pods.mark()
	err := s.patch(ctx, "extendeddaemonset", agentName, imageOperation("/spec/template", agentName, "v2-crash"))
	if err != nil {
		return err
	}
	status, err := followAgent(ctx, s, v1alpha1.StateCanaryFailed)
	if err != nil {
		return err
	}
	s.screen.Say(screen.Yellow, indent+status.Rollout.Reason)

	spared := neverTouched(sinceStart())
	if len(spared) != agentNodes-1 {
		return fmt.Errorf("%d pods were touched, want only the canary node's", agentNodes-len(spared))
	}
	s.checked("The canary's node is back on v1, and the other %d pods were never touched.", len(spared))
	return nil
}

// followAgent follows the daemon until it is in a state, with v1 on every node.
func followAgent(
	ctx context.Context, s *stage, state v1alpha1.ExtendedDaemonSetState,
) (*v1alpha1.ExtendedDaemonSetStatus, error) {
	var agent *v1alpha1.ExtendedDaemonSet
	err := s.follow(ctx, func(pods snapshot) (string, bool, error) {
		agent = &v1alpha1.ExtendedDaemonSet{}
		if err := s.get(ctx, agentName, agent); err != nil {
			return "", false, err
		}
		if agent.Status.ObservedGeneration != agent.Generation {
			return "Waiting for the manager", false, nil
		}
		return string(agent.Status.State), agent.Status.State == state && pods.settledOn("v1", agentNodes), nil
	})
	return &agent.Status, err
}

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/testing/testcluster"
)

// These values must match the manifest.
const (
	groupManifest = "examples/rollout-group.yaml"
	groupName     = "ingester"
	groupSets     = 3
	groupReplicas = 6
)

func groupScenes() []scene {
	return []scene{{"zone-by-zone, a WebAssembly file, rolls out three of Kubernetes' own StatefulSets", rollGroup}}
}

func rollGroup(ctx context.Context, s *stage) error {
	// The pods start while the plugin compiles.
	if err := s.deploy(ctx, groupManifest, groupName, "zone"); err != nil {
		return err
	}
	if err := s.install(ctx, "zone-by-zone"); err != nil {
		return err
	}
	if err := settleGroup(ctx, s, "v1"); err != nil {
		return err
	}

	sinceStart := s.pods.mark()
	image := groupName + "=example.com/" + groupName + ":v2"
	if err := s.run(ctx, "kubectl", "set", "image", "statefulsets.apps", "-l", "app="+groupName, image); err != nil {
		return err
	}
	if err := settleGroup(ctx, s, "v2"); err != nil {
		return err
	}
	order, errOrder := rolledInTurn(sinceStart())
	writes, errWrites := s.playground.Writes(ctx, s.playground.ManagerUser.Name)
	switch err := errors.Join(errOrder, errWrites); {
	case err != nil:
		return err
	case len(order) != groupSets:
		return fmt.Errorf("zones %v rolled, want %d", order, groupSets)
	case slices.ContainsFunc(writes, func(w testcluster.Write) bool { return w.Resource == "statefulsets" }):
		return errors.New("the manager wrote to a StatefulSet")
	}
	s.checked("Never two zones at once: %s. Tack wrote nothing to the sets.", strings.Join(order, ", then "))
	return nil
}

// settleGroup follows the group until it is ready, with all its pods on a version.
func settleGroup(ctx context.Context, s *stage, version string) error {
	return s.follow(ctx, func(pods snapshot) (string, bool, error) {
		group := &v1alpha1.RolloutGroup{}
		if err := s.get(ctx, groupName, group); err != nil {
			return "", false, err
		}
		ready := meta.FindStatusCondition(group.Status.Conditions, v1alpha1.ConditionReady)
		if ready == nil {
			return "Waiting for the manager", false, nil
		}
		return ready.Reason, ready.Status == metav1.ConditionTrue && pods.settledOn(version, groupReplicas), nil
	})
}

package main

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/screen"
)

// These values must match the manifest.
const (
	webManifest = "examples/united-deployment.yaml"
	webName     = "web"
	webReplicas = 30
)

var webSizes = map[string]int{"spot": 12, "zone-a": 6, "zone-b": 6, "zone-c": 6}

// holdTime is how long the workload is watched while it holds.
const holdTime = 5 * time.Second

func unitedDeploymentScenes() []scene {
	return []scene{
		{"spot-ratio spreads a UnitedDeployment: 40% on spot nodes, the rest over the zones", spread},
		{"zone-by-zone rolls out a new image, one subset at a time", rollOut},
		{"A bad release of zone-by-zone loops for ever, and the next rollout holds", hold},
		{"With the good release back, that rollout carries on", carryOn},
	}
}

func spread(ctx context.Context, s *stage) error {
	if err := s.install(ctx, "spot-ratio"); err != nil {
		return err
	}
	if !s.installed["zone-by-zone"] {
		if err := s.install(ctx, "zone-by-zone"); err != nil {
			return err
		}
	}
	if err := s.deploy(ctx, webManifest, webName, v1alpha1.LabelSubsetName); err != nil {
		return err
	}
	if err := settle(ctx, s, "v1"); err != nil {
		return err
	}
	s.checked("12 pods are on spot and 6 in each zone.")
	return nil
}

func rollOut(ctx context.Context, s *stage) error {
	return rollInTurn(ctx, s, "v2", func() error { return setImage(ctx, s, "v2") })
}

func hold(ctx context.Context, s *stage) error {
	sinceStart := s.pods.mark()
	if err := s.run(ctx, "tack", "plugin", "install", "zone-by-zone", "bin/examples/spin.wasm"); err != nil {
		return err
	}
	if err := setImage(ctx, s, "v3"); err != nil {
		return err
	}

	var heldSince time.Time
	var strategy *metav1.Condition
	if err := followWeb(ctx, s, func(web *v1alpha1.UnitedDeployment, _ snapshot) (bool, error) {
		strategy = meta.FindStatusCondition(web.Status.Conditions, v1alpha1.ConditionStrategyReady)
		holding := phase(web) == v1alpha1.RolloutHolding &&
			strategy != nil && strategy.Status == metav1.ConditionFalse &&
			strategy.Reason == v1alpha1.ReasonPluginTimedOut
		switch {
		case holding && heldSince.IsZero():
			heldSince = time.Now()
		case !holding && !heldSince.IsZero():
			return false, fmt.Errorf("the workload stopped holding: %s", describe(web))
		}
		return holding && time.Since(heldSince) > holdTime, untouched(sinceStart())
	}); err != nil {
		return err
	}
	s.screen.Say(screen.Yellow, indent+strategy.Message)

	history := sinceStart()
	live, err := s.pods.live(ctx)
	if err != nil {
		return err
	}
	if err := untouched(append(history, live)); err != nil {
		return err
	}
	s.checked("The sandbox stopped the plugin, and none of the %d pods was touched.", len(live))
	return nil
}

func carryOn(ctx context.Context, s *stage) error {
	return rollInTurn(ctx, s, "v3", func() error {
		return s.install(ctx, "zone-by-zone")
	})
}

func setImage(ctx context.Context, s *stage, version string) error {
	return s.patch(ctx, "uniteddeployment", webName,
		imageOperation("/spec/template/deploymentTemplate/spec/template", webName, version))
}

// rollInTurn calls start, and checks the rollout that follows.
func rollInTurn(ctx context.Context, s *stage, version string, start func() error) error {
	sinceStart := s.pods.mark()
	if err := start(); err != nil {
		return err
	}
	if err := settle(ctx, s, version); err != nil {
		return err
	}
	order, err := rolledInTurn(sinceStart())
	if err != nil {
		return err
	}
	s.checked("Never two subsets at once: %s.", strings.Join(order, ", then "))
	return nil
}

// settle follows the workload until all of it runs a version, and checks its sizes.
func settle(ctx context.Context, s *stage, version string) error {
	return followWeb(ctx, s, func(web *v1alpha1.UnitedDeployment, pods snapshot) (bool, error) {
		if !pods.settledOn(version, webReplicas) || phase(web) != v1alpha1.RolloutComplete ||
			!meta.IsStatusConditionTrue(web.Status.Conditions, v1alpha1.ConditionReady) {
			return false, nil
		}
		if sizes := pods.sizes(); !maps.Equal(sizes, webSizes) {
			return false, fmt.Errorf("the subsets have sizes %v, want %v", sizes, webSizes)
		}
		return true, nil
	})
}

func followWeb(ctx context.Context, s *stage, done func(*v1alpha1.UnitedDeployment, snapshot) (bool, error)) error {
	return s.follow(ctx, func(pods snapshot) (string, bool, error) {
		web := &v1alpha1.UnitedDeployment{}
		if err := s.get(ctx, webName, web); err != nil {
			return "", false, err
		}
		finished, err := done(web, pods)
		return describe(web), finished, err
	})
}

// phase is empty until the status reflects the latest spec.
func phase(web *v1alpha1.UnitedDeployment) v1alpha1.RolloutPhase {
	if web.Status.ObservedGeneration != web.Generation || web.Status.Rollout == nil {
		return ""
	}
	return web.Status.Rollout.Phase
}

func describe(web *v1alpha1.UnitedDeployment) string {
	var status string
	switch phase := phase(web); {
	case phase == "":
		return "Waiting for the manager"
	case phase != v1alpha1.RolloutComplete:
		status = "Rollout " + string(phase)
	case meta.IsStatusConditionTrue(web.Status.Conditions, v1alpha1.ConditionReady):
		status = "Ready"
	default:
		status = "Waiting for pods"
	}
	c := meta.FindStatusCondition(web.Status.Conditions, v1alpha1.ConditionStrategyReady)
	if c != nil && c.Status != metav1.ConditionTrue {
		status += fmt.Sprintf(": %s=%s, %s", c.Type, c.Status, c.Reason)
	}
	return status
}

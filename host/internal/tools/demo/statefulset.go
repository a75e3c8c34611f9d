package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/screen"
)

const (
	dbManifest = "examples/statefulset.yaml"
	dbName     = "db"
	dbReplicas = 3
	// dbPrimary is the pod that would be updated first without a plugin.
	dbPrimary = "db-2"
	// dbCrash is a version that the simulated nodes crash.
	dbCrash = "v3-crash"
)

func statefulSetScenes() []scene {
	return []scene{
		{"leader-last updates a database in place: replicas first, the primary last", updateLeaderLast},
		{"waves tries one canary, which crashes, and takes it back", abortCanary},
	}
}

func updateLeaderLast(ctx context.Context, s *stage) error {
	// The pods start while the plugin compiles.
	if err := s.deploy(ctx, dbManifest, dbName, appsv1.StatefulSetPodNameLabel); err != nil {
		return err
	}
	if err := s.install(ctx, "leader-last"); err != nil {
		return err
	}
	if _, err := settleDB(ctx, s, "v1", v1alpha1.ReasonAvailable); err != nil {
		return err
	}
	if err := s.run(ctx, "kubectl", "label", "pod", dbPrimary, "role=primary"); err != nil {
		return err
	}

	sinceStart := s.pods.mark()
	if err := s.patch(ctx, "asts", dbName, imageOperation("/spec/template", dbName, "v2")); err != nil {
		return err
	}
	if _, err := settleDB(ctx, s, "v2", v1alpha1.ReasonAvailable); err != nil {
		return err
	}
	order, err := updatedInPlace(sinceStart(), "v2")
	if err != nil {
		return err
	}
	if order[len(order)-1] != dbPrimary {
		return fmt.Errorf("the order was %v, and the primary is %s", order, dbPrimary)
	}
	s.checked("No pod was replaced, and never two were down: %s, the primary.", strings.Join(order, ", then "))
	return nil
}

func abortCanary(ctx context.Context, s *stage) error {
	if err := s.install(ctx, "waves"); err != nil {
		return err
	}
	sinceStart := s.pods.mark()
	const waves = `{"op":"add","path":"/spec/plugins/-","value":{"name":"waves",` +
		`"settings":{"steps":[1],"soak":"10m","maxRestarts":0}}}`
	if err := s.patch(ctx, "asts", dbName, waves, imageOperation("/spec/template", dbName, dbCrash)); err != nil {
		return err
	}
	db, err := settleDB(ctx, s, "v2", string(v1alpha1.RolloutAborted))
	if err != nil {
		return err
	}
	s.screen.Say(screen.Yellow, indent+db.Status.Rollout.Reason)

	canaries, err := updatedInPlace(sinceStart(), dbCrash)
	switch {
	case err != nil:
		return err
	case len(canaries) != 1 || canaries[0] == dbPrimary:
		return fmt.Errorf("the canaries were %v, want one replica", canaries)
	case !strings.HasSuffix(db.Spec.Template.Spec.Containers[0].Image, dbCrash):
		return errors.New("the spec was rewritten")
	}
	s.checked("Only %s ran %s. It is back on v2, and the spec is as it was written.", canaries[0], dbCrash)
	return nil
}

// settleDB follows the set until all its pods are ready on a version, and its
// Ready condition has that reason.
func settleDB(ctx context.Context, s *stage, version, reason string) (db *v1alpha1.StatefulSet, err error) {
	// The watch can be behind the status, and show the pods as they were before.
	err = s.follow(ctx, func(pods snapshot) (string, bool, error) {
		db = &v1alpha1.StatefulSet{}
		if err := s.get(ctx, dbName, db); err != nil {
			return "", false, err
		}
		ready := meta.FindStatusCondition(db.Status.Conditions, v1alpha1.ConditionReady)
		if ready == nil || db.Status.ObservedGeneration != db.Generation {
			return "Waiting for the manager", false, nil
		}
		if ready.Reason != reason || !pods.settledOn(version, dbReplicas) {
			return ready.Reason, false, nil
		}
		live, err := s.pods.live(ctx)
		return ready.Reason, slices.Equal(pods, live), err
	})
	return db, err
}

// updatedInPlace returns the pods in the order in which they got a version, or an
// error if one was replaced or two were down at once.
func updatedInPlace(history []snapshot, version string) ([]string, error) {
	var order []string
	for _, pods := range history {
		if len(pods) != dbReplicas || slices.ContainsFunc(pods, func(p pod) bool { return p.terminating }) {
			return nil, errors.New("a pod was replaced")
		}
		down := 0
		for _, p := range pods {
			if !p.ready {
				down++
			}
			if p.version == version && !slices.Contains(order, p.name) {
				order = append(order, p.name)
			}
		}
		if down > 1 {
			return nil, fmt.Errorf("%d pods were down at once", down)
		}
	}
	return order, nil
}

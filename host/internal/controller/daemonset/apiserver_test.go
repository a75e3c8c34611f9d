package daemonset

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/devkit/runner"
	"tack.dev/tack/host/internal/kube/crds"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/testing/testcluster"
	"tack.dev/tack/host/plugintest"
)

func TestOneReconcileAtATime(t *testing.T) {
	t.Parallel()
	cluster, err := testcluster.Start(t.Context(), testcluster.Options{APIOnly: true, CRDs: [][]byte{crds.YAML()}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cluster.Stop(); err != nil {
			t.Error(err)
		}
	})
	for name, tc := range map[string]struct {
		budget string
		run    func(*bench)
	}{
		"600 broken pods go in batches":                      {"", brokenPodsGoInBatches},
		"only a pod's own deletion settles its expectation":  {"2", expectationsTrackPods},
		"the hash is the cluster's, once it has one":         {"2", theHashIsTheClusters},
		"a pod whose Node is gone stops nothing":             {"1", aMissingNodeStopsNothing},
		"nothing is deleted on a stale view of the settings": {"1", aStaleViewDeletesNothing},
		"progress is reported late, and a request at once":   {"1", progressIsPaced},
		"a window opens on time and lets a rollback through": {"2", aMaintenanceWindow},
	} {
		t.Run(name, func(t *testing.T) { tc.run(newBench(t, cluster, tc.budget)) })
	}
}

func brokenPodsGoInBatches(b *bench) {
	names := make([]string, 600)
	for i := range names {
		names[i] = fmt.Sprintf("p%03d", i)
	}
	b.add("old", false, names...)
	// With no kubelet they stay terminating, which must not hold up the next batch.
	for _, batch := range [][2]int{{0, 250}, {250, 500}, {500, 600}, {600, 600}} {
		b.expectDeletes(names[batch[0]:batch[1]]...)
		b.awaitTerminating(batch[1])
	}
}

func expectationsTrackPods(b *bench) {
	// The API server dates deletions, and a grace period that is still running sets a timer.
	b.clock.SetTime(time.Now())
	b.add("old", true, "lagging")
	b.add("new", true, "sibling")
	b.edit(func(ds *appsv1.DaemonSet) { ds.Annotations[keyPlugins] = "[{name: absent}]" })
	b.expectDeletes()

	b.must(b.Pods(b.ds.Namespace).Delete(b.Context(), "sibling", metav1.DeleteOptions{}))
	b.awaitTerminating(1)
	b.lag.Lock()
	b.edit(func(ds *appsv1.DaemonSet) { delete(ds.Annotations, keyPlugins) })
	b.expectDeletes("lagging")
	// The watch shows one deletion, but not that one. Time does not settle it either.
	for range 2 {
		if b.expectDeletes() == 0 {
			b.Error("no timer is set to look again")
		}
		b.clock.Step(time.Hour)
	}
	b.lag.Unlock()
	b.awaitTerminating(2)
	if requeue := b.expectDeletes(); requeue != 0 {
		b.Errorf("it still waits, for %s", requeue)
	}
}

func theHashIsTheClusters(b *bench) {
	b.add("new", true, "a")
	b.add("next", true, "b")
	b.edit(func(ds *appsv1.DaemonSet) { ds.Spec.Template.Spec.Containers[0].Image = "app:next" })
	b.expectDeletes()
	b.publish("next")
	b.expectDeletes("a")
}

func aMissingNodeStopsNothing(b *bench) {
	b.add("old", true, "a", "b", "c")
	b.must(b.Client.CoreV1().Nodes().Delete(b.Context(), b.node("a"), metav1.DeleteOptions{}))
	b.expectDeletes("b")
}

func aStaleViewDeletesNothing(b *bench) {
	b.add("new", false, "a")
	b.add("old", true, "b")
	b.expectDeletes()
	b.rollout()
	b.stale = b.ds.DeepCopy()
	b.edit(func(ds *appsv1.DaemonSet) { ds.Spec.UpdateStrategy.Type = appsv1.RollingUpdateDaemonSetStrategyType })

	// The budget is free again, and only the API server knows of the edit.
	b.must(b.SetNodeReady(b.Context(), b.node("a"), false))
	if b.expectDeletes() == 0 {
		b.Error("the reconcile did not notice that it was behind")
	}
	b.stale = nil
	b.expectDeletes()
}

func progressIsPaced(b *bench) {
	b.add("new", false, "a")
	b.add("old", true, "b")
	b.expectDeletes()
	before := b.rollout().Reason

	b.must(b.AddNodes(b.Context(), testcluster.Node{Name: b.node("c"), Labels: b.ds.Spec.Template.Spec.NodeSelector}))
	requeue := b.expectDeletes()
	if reason := b.rollout().Reason; reason != before || requeue == 0 {
		b.Fatalf("the reason went from %q to %q, with a wait of %s", before, reason, requeue)
	}
	b.clock.Step(requeue)
	b.expectDeletes()
	if b.rollout().Reason != "0 of 3 updated and available" {
		b.Fatalf("the rollout is %+v", b.rollout())
	}
	b.edit(func(ds *appsv1.DaemonSet) {
		ds.Annotations[v1alpha1.AnnotationRolloutRequest] = `{"id":"1","verb":"pause"}`
	})
	b.expectDeletes()
	if b.rollout().Phase != v1alpha1.RolloutPaused {
		b.Errorf("the rollout is %+v", b.rollout())
	}
}

func aMaintenanceWindow(b *bench) {
	plugin, err := runner.Load(b.Context(), plugintest.Build(b, "../../../../plugins/maintenance-window"),
		sandbox.Limits{Timeout: 30 * time.Second})
	b.must(err)
	defer func() { b.must(plugin.Close()) }()
	b.plugins.Set("window", plugin.Guest())
	b.add("new", true, "a")
	b.add("old", true, "b", "c")
	b.edit(func(ds *appsv1.DaemonSet) {
		ds.Annotations[keyBudget] = "1"
		ds.Annotations[keyPlugins] = `[{name: window, settings: {timeZone: Europe/Berlin, ` +
			`windows: [{days: [Sun], from: "13:00", to: "14:00"}]}}]`
	})

	// It is 13:00 on Saturday in Berlin, where this night is an hour short.
	requeue := b.expectDeletes()
	if r := b.rollout(); requeue != 23*time.Hour || r.Phase != v1alpha1.RolloutHolding ||
		!strings.Contains(r.Reason, "closed until Sun 2026-03-29 13:00 CEST") {
		b.Fatalf("it waits %s, with rollout %+v", requeue, r)
	}
	b.clock.Step(requeue - time.Second)
	b.clock.Step(b.expectDeletes())
	b.expectDeletes("b")
	b.awaitTerminating(1)

	b.clock.Step(time.Hour)
	b.edit(func(ds *appsv1.DaemonSet) { ds.Annotations[keyBudget] = "2" })
	b.expectDeletes()
	b.edit(func(ds *appsv1.DaemonSet) { ds.Spec.Template.Spec.Containers[0].Image = "app:old" })
	b.publish("old")
	b.expectDeletes("a")
}

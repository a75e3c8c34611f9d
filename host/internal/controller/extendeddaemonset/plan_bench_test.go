package extendeddaemonset_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon/daemontest"
)

// BenchmarkPlan times the most expensive plans: one in mid-rollout that both deletes and
// creates pods, and one that has to choose a canary's nodes.
func BenchmarkPlan(b *testing.B) {
	scenes := []struct {
		name  string
		stage func(*fixture)
	}{
		{"rolling", func(f *fixture) {
			f.setImage("v2")
			for range 8 {
				f.reconcileUntilIdle()
				f.runKubelets()
			}
			f.pods = f.pods[len(f.nodes)/100:]
		}},
		{"canary", func(f *fixture) {
			f.edit(withCanary("replicas: 1%, nodeAntiAffinityKeys: [" + corev1.LabelTopologyZone + "]"))
			f.setImage("v2")
			f.reconcile()
		}},
	}
	for _, scene := range scenes {
		b.Run(scene.name, func(b *testing.B) {
			daemontest.Bench(b, func(b *testing.B, size int) func() {
				f := newFixture(b, 0, quickly, rolling("maxUnavailable: 10%, maxParallelPodCreation: 5000"),
					"template: {spec: {nodeSelector: {"+corev1.LabelOSStable+": linux}}}")
				for i := range size {
					f.addNode(fmt.Sprintf("node-%04d", i), map[string]string{
						corev1.LabelOSStable: "linux", corev1.LabelTopologyZone: fmt.Sprint(i % 3),
					})
				}
				f.settle()
				scene.stage(f)
				plan := f.planner(nil)
				return func() {
					result, err := plan()
					if err != nil || result.Deletes == 0 || result.Phase != v1alpha1.RolloutProgressing {
						b.Fatalf("the plan takes no step: %v", err)
					}
				}
			})
		})
	}
}

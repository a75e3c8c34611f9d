package testcluster

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (f fixture) awaitNode(ready corev1.ConditionStatus, taints int) {
	f.t.Helper()
	must(f.t, f.Await(f.t.Context(), "the node", func(ctx context.Context) error {
		node, err := f.Client.CoreV1().Nodes().Get(ctx, f.name, metav1.GetOptions{})
		if err == nil && (node.Status.Conditions[0].Status != ready || len(node.Spec.Taints) != taints) {
			return fmt.Errorf("it has conditions %v and taints %v", node.Status.Conditions, node.Spec.Taints)
		}
		return err
	}))
}

func TestABadImageTakesItsNodeDownUntilItIsGone(t *testing.T) {
	f := newFixture(t)
	const lasts = 500 * time.Millisecond
	outage := f.BreakNodes(t.Context(), BadImage{Namespace: f.name, Image: "net:bad", After: lasts})
	f.createPod("good", f.podSpec("net:good"), nil)
	f.awaitPod("good", isReady)

	created := time.Now()
	f.createPod("bad", f.podSpec("sidecar", "net:bad"), nil)
	f.awaitNode(corev1.ConditionFalse, 2)
	if lasted := time.Since(created); lasted < lasts {
		t.Errorf("the node failed after %s, want %s at least", lasted, lasts)
	}

	// The kubelet is alive, so pods still start and stop.
	bound := f.podSpec("app:v1")
	bound.NodeName = f.name
	f.createPod("new", bound, nil)
	f.awaitPod("new", isReady)
	f.deletePod("good")
	f.awaitPodGone("good")
	f.awaitNode(corev1.ConditionFalse, 2)

	f.deletePod("bad")
	f.awaitNode(corev1.ConditionTrue, 0)
	must(t, outage.Stop())
	if lost := outage.Lost(); !slices.Equal(lost, []string{f.name}) {
		t.Errorf("lost %v, want only %s", lost, f.name)
	}
}

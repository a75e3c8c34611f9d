package daemonset_test

import (
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/testing/e2e"
)

// This test has a cluster of its own, as its nodes would slow the others, and is
// not parallel, as it counts the passes of the whole process.
func TestFiveHundredNodesRollZoneByZoneWhileTheyComeAndGo(t *testing.T) {
	const size, allowed = 500, 100
	own, stop := e2e.Shared(e2e.Options{Manager: onlyDaemonSets})
	t.Cleanup(stop)
	f := &fleet{Namespace: own(t).Namespace(t), pool: "node"}
	f.Install("zone-by-zone")
	f.addNodes(0, size)
	f.start(size, budget(fmt.Sprint(allowed))+", "+v1alpha1.AnnotationPlugins+": '[{name: zone-by-zone}]'")

	leaving, failing := []int{3, 250, 497}, []int{6, 253, 494}
	steady := map[string]int{}
	for i := range size {
		if !slices.Contains(leaving, i) && !slices.Contains(failing, i) {
			steady[f.node(i)] = i % 3
		}
	}
	finish := f.WatchPods(e2e.OneZoneAtATime(steady, "app:1", "app:2", allowed))

	f.setImage("app:2")
	f.awaitReady("Progressing", "zone-by-zone")
	f.setNodesReady(false, failing...)
	for _, i := range leaving {
		f.Must(f.Client.CoreV1().Nodes().Delete(f.Context(), f.node(i), metav1.DeleteOptions{}))
	}
	f.addNodes(size, size+len(leaving))
	f.follow(func(s appsv1.DaemonSetStatus) bool { return int(s.UpdatedNumberScheduled) >= size-len(failing) })
	// A node that had its new pod by the time that it failed is lost, and is waited for.
	f.Eventually(func() error {
		if r := f.status().Rollout; r == nil ||
			(r.Phase != v1alpha1.RolloutComplete && r.Cause != v1alpha1.CauseWatchingNodes) {
			return fmt.Errorf("the rollout is %+v", r)
		}
		return nil
	})
	// Kubernetes would collect these a minute later, and cause passes then.
	for _, i := range leaving {
		f.Must(f.Client.CoreV1().Pods(f.NS).DeleteCollection(f.Context(), *metav1.NewDeleteOptions(0),
			metav1.ListOptions{FieldSelector: "spec.nodeName=" + f.node(i)}))
	}
	f.setNodesReady(true, failing...)
	f.awaitPods("app:2", size)
	f.awaitReady(v1alpha1.ReasonAvailable, "")
	finish()

	f.flush()
	f.ExpectRest("daemonset", f.node(0))
}

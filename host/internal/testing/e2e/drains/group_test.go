package drains

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

func (a *app) watchRollout() error {
	return a.Try("tack", "rollout", "status", a.ref, "--watch", "--timeout=4m")
}

// wantSetsUnwritten fails the test if the manager has asked to write a StatefulSet, even as a dry run.
func (a *app) wantSetsUnwritten() {
	a.Helper()
	writes := a.Writes()
	if !slices.ContainsFunc(writes, func(w testcluster.Write) bool { return w.Resource == "pods" && !w.DryRun }) {
		a.Errorf("the audit log does not even show the manager taking a pod: %+v", writes)
	}
	for _, write := range writes {
		if write.Resource == "statefulsets" {
			a.Errorf("the manager made the write %+v", write)
		}
	}
}

func TestAChartsSetsRollOneAtATimeWithASoak(t *testing.T) {
	t.Parallel()
	const soak, image = 4 * time.Second, "store:2"
	a := start(t, group, spec{
		perZone: 2, ordered: true, plugin: "zone-by-zone", settings: "{soak: " + soak.String() + "}",
	})
	_, finish := a.limitOutage(1)
	a.setImage(image)
	a.Must(a.watchRollout())
	// The command may not return before the rollout is over.
	a.Must(a.settledOn(image))
	finish()

	all := a.Pods()
	slices.SortFunc(all, func(x, y corev1.Pod) int { return x.CreationTimestamp.Compare(y.CreationTimestamp.Time) })
	var order []string
	var lastReady time.Time
	for _, pod := range all {
		if zone := pod.Labels["zone"]; len(order) == 0 || zone != order[len(order)-1] {
			order = append(order, zone)
			if waited := pod.CreationTimestamp.Sub(lastReady); waited < soak {
				t.Errorf("pod %s was replaced %s after the set before it was ready, want %s", pod.Name, waited, soak)
			}
		}
		if ready, _ := pods.ReadySince(&pod); ready.After(lastReady) {
			lastReady = ready
		}
	}
	if !slices.Equal(order, []string{"a", "b", "c"}) {
		t.Errorf("the sets rolled in the order %v", order)
	}
	a.wantSetsUnwritten()
}

func TestACrashingImageCostsOnePodAndUndoRepairsIt(t *testing.T) {
	t.Parallel()
	const crashing = "store:" + testcluster.CrashImage
	a := start(t, group, spec{
		perZone: 2, ordered: true, plugin: "waves", settings: "{steps: [1], soak: 1s, maxRestarts: 1}",
	})
	before := sets.New(a.Identities()...)
	_, finish := a.limitOutage(1)

	a.setImage(crashing)
	if err := a.watchRollout(); err == nil || !strings.Contains(err.Error(), "will not continue by itself: Aborted") {
		t.Fatalf("the watch ended with %v, want an abort", err)
	}
	a.Run("tack", "rollout", "undo", a.ref)
	a.Must(a.watchRollout())
	a.Must(a.settledOn(firstImage))
	if lost := before.Delete(a.Identities()...); len(lost) != 1 {
		t.Errorf("the release cost pods %v, want one", sets.List(lost))
	}

	a.setImage("store:3")
	a.Must(a.watchRollout())
	a.Must(a.settledOn("store:3"))
	finish()
	a.wantSetsUnwritten()
}

func TestDeletingAGroupInMidRolloutTouchesNoPod(t *testing.T) {
	t.Parallel()
	a := start(t, group, spec{perZone: 1, plugin: "waves", settings: "{steps: [1], soak: 1h}"})
	a.setImage("store:2")
	a.Eventually(func() error {
		return e2e.Condition(a.status().Conditions, v1alpha1.ConditionReady, string(v1alpha1.RolloutHolding), "soaking")
	})
	finish := a.WatchPods(func([]*corev1.Pod) error { return errors.New("a pod has changed") })

	// In the foreground, the command returns only once all that the group owns is gone.
	a.Run("kubectl", "delete", a.ref, "--cascade=foreground")
	revisions := &appsv1.ControllerRevisionList{}
	a.Must(a.API.List(t.Context(), revisions, client.InNamespace(a.NS)))
	for _, r := range revisions.Items {
		if r.Labels[v1alpha1.LabelRolloutGroup] != "" {
			t.Errorf("the group's revision %s is left", r.Name)
		}
	}
	if len(revisions.Items) != 6 {
		t.Errorf("%d revisions are left, want the two of each set", len(revisions.Items))
	}
	finish()
	if serving := count(pointers(a.Pods()), isServing); serving != a.size() {
		t.Errorf("%d pods serve, want %d", serving, a.size())
	}
	a.wantSetsUnwritten()
}

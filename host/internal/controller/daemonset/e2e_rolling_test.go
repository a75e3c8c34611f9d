package daemonset_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/testing/testcluster"
)

// stuck stops a rollout at its first step, so that the step can be counted.
const stuck = "app:" + testcluster.NeverReadyImage

func TestTheDefaultBudgetIsATenthRoundedUp(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 25, "")
	f.setImage(stuck)
	f.awaitPods(stuck, 3)
	f.expectDeletes(3)
	f.AwaitEvent("SuccessfulDelete", "agent-")
}

func TestDeadNodesAreSkippedAndUpdatedOnTheirReturn(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 10, budget("30%"))
	f.setNodesReady(false, 0, 1, 2, 3)
	f.awaitReady(v1alpha1.ReasonAvailable, "")
	f.setImage(stuck)
	f.awaitPods(stuck, 3)
	f.expectDeletes(3)

	f.annotate(budget("1"))
	f.setImage("app:2")
	f.awaitPods("app:2", 6)
	f.awaitReady("Progressing", "waiting for the 4 of 10 nodes that are not ready")
	f.setNodesReady(true, 0, 1, 2, 3)
	f.awaitPods("app:2", 10)
	f.awaitReady(v1alpha1.ReasonAvailable, "")
}

func TestATerminatingPodAndAStartingOneSpendTheBudget(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 7, budget("2"))
	f.Patch(f.pod(0), "{metadata: {annotations: {"+testcluster.AnnotationSlowStop+": yes please}}}")
	f.setImage(stuck)
	f.Eventually(func() error {
		if imageOf(f.pod(1)) != stuck {
			return errors.New("node 1 has its old pod")
		}
		return nil
	})
	f.expectDeletes(2)
}

func TestANodeThatDiesWithItsPodTerminatingStallsNoOther(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 10, budget("2"))
	for node := range 2 {
		f.Patch(f.pod(node), "{metadata: {annotations: {"+testcluster.AnnotationSlowStop+": yes please}}}")
	}
	second := f.pod(1)
	f.setImage("app:2")
	f.expectDeletes(2)

	// Nothing but the node's change prompts the next step.
	f.setNodesReady(false, 0)
	f.awaitPods("app:2", 8)
	f.Patch(second, "{metadata: {annotations: {"+testcluster.AnnotationSlowStop+": null}}}")
	f.awaitPods("app:2", 9)
}

func TestBrokenPodsGoFirstAndSpendTheBudget(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 8, budget("2"))
	for node := 5; node < 8; node++ {
		f.Patch(f.pod(node), "{metadata: {annotations: {"+testcluster.AnnotationUnready+": yes please}}}")
	}
	f.awaitReady("Progressing", "waiting for 3 of 8")
	f.setImage(stuck)
	f.awaitPods(stuck, 3)
	f.expectDeletes(3)
	f.awaitPods("app:1", 5)
}

func TestAPodThatIsNotRecreatedSpendsTheBudget(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 3, budget("1"))
	f.admitPodsOnlyFromTheManager()
	f.setImage("app:2")
	f.AwaitEvent("FailedCreate", "only from Tack")
	f.expectDeletes(1)
}

func TestYoungPodsAreNotTakenForBroken(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 10, budget("1"))
	finish := f.keepServing(9)
	f.Patch(f.ds, "{spec: {minReadySeconds: 3000}}")
	f.setImage("app:2")
	f.awaitPods("app:2", 1)
	f.expectDeletes(1)
	finish()
}

func TestARolloutFinishesUnpromptedThoughANodesClockIsFast(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 4, budget("1"))
	finish := f.keepServing(3)
	f.Patch(f.ds, "{spec: {minReadySeconds: 3000}}")
	f.setImage("app:2")
	f.awaitPods("app:2", 1)

	// Once the wait is cut to a second, only a timer can tell Tack to go on.
	ready := time.Now().Add(5 * time.Second).Truncate(time.Second)
	f.patchStatus(f.pod(0), fmt.Sprintf(`{"conditions":[{"type":"Ready","lastTransitionTime":%q}]}`,
		ready.Format(time.RFC3339)))
	f.flush()
	f.Patch(f.ds, "{spec: {minReadySeconds: 1}}")
	f.awaitPods("app:2", 4)
	f.awaitReady(v1alpha1.ReasonAvailable, "")
	if next := f.pod(1).CreationTimestamp; !next.After(ready) {
		t.Errorf("the second pod was replaced at %s, though the first was ready only at %s", next, ready)
	}
	finish()
}

func TestNamesakesNeverTouchEachOthersPods(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2, "")
	other := &fleet{Namespace: rig(t).Namespace(t), pool: f.pool}
	other.start(2, "")
	before := other.Identities()
	// Nor is a pod touched that only has the labels.
	stray := f.Create(`{apiVersion: v1, kind: Pod, metadata: {name: stray, labels: {app: agent},
		ownerReferences: [{apiVersion: example.com/v1, kind: Other, name: other, uid: other, controller: true}]},
		spec: {nodeName: ` + f.node(0) + `, containers: [{name: app, image: "stray:1"}]}}`)

	f.setImage("app:2")
	f.awaitPods("app:2", 2)
	f.expectDeletes(2)
	f.Must(f.API.Get(f.Context(), f.Key("stray"), stray))
	if other.expectDeletes(0); !slices.Equal(before, other.Identities()) {
		t.Errorf("the namesake's pods were %v and are %v", before, other.Identities())
	}
}

func TestMistakesAreReportedAndChangeNothing(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1, "")
	f.annotate(budget("-1"))
	f.setImage("app:2")
	f.awaitReady(v1alpha1.ReasonInvalidSpec, `is "-1"`)
	f.AwaitEvent(v1alpha1.ReasonInvalidSpec, v1alpha1.AnnotationMaxUnavailable)
	f.Patch(f.ds, "{metadata: {annotations: {"+budget("1")+"}}, spec: {updateStrategy: {type: RollingUpdate}}}")
	f.awaitReady(v1alpha1.ReasonInvalidSpec, "set it to OnDelete")
	if n := f.count("delete", "pods"); n > 0 {
		t.Errorf("%d pods were deleted", n)
	}
}

func TestARefusedDeleteIsReportedAndRetried(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2, budget("2"))
	allow := f.refuse("DELETE", "pods", f.pod(0))
	f.setImage("app:2")
	f.awaitPods("app:2", 1)
	f.AwaitEvent("FailedDelete", f.pod(0).Name)
	f.awaitReady(v1alpha1.ReasonWriteFailed, "not this one")
	allow()
	f.awaitPods("app:2", 2)
	f.awaitReady(v1alpha1.ReasonAvailable, "")
}

// This test is not parallel, as it restarts the manager.
func TestWavesStopsABadRevisionAndCarriesAGoodOneAcrossARestart(t *testing.T) {
	f := newFleet(t, 4, budget("2"))
	f.Install("waves")
	waves := func(soak string) {
		f.annotate(v1alpha1.AnnotationPlugins +
			`: '[{name: waves, settings: {steps: [1, "50%"], maxRestarts: 0, soak: ` + soak + `}}]'`)
	}
	waves("1h")
	finish := f.keepServing(2)

	f.setImage("app:" + testcluster.CrashImage)
	f.awaitReady("Aborted", "; maxRestarts is")
	f.AwaitEvent("RolloutAborted", "restore its template")
	f.expectDeletes(1)
	f.setImage("app:1")
	f.awaitReady(v1alpha1.ReasonAvailable, "")
	f.expectDeletes(2)

	f.setImage("app:2")
	f.awaitReady("Holding", "step 1 of 2 (1 of 4): soaking until")
	soaking := f.status().Plugins[0].State["judge"]
	f.RestartManager(t, nil)
	f.expectDeletes(3)
	if state := f.status().Plugins[0].State["judge"]; state != soaking {
		t.Errorf("the soak was %s and is %s", soaking, state)
	}

	// What happens while no manager runs must be picked up unprompted.
	f.RestartManager(t, func() { waves("1s") })
	f.awaitPods("app:2", 4)
	f.awaitReady(v1alpha1.ReasonAvailable, "")
	finish()
}

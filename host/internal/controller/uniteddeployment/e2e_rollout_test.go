package uniteddeployment_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/testing/e2e"
)

func TestZoneByZoneRollsOneSubsetAtATime(t *testing.T) {
	forEachKind(t, func(t *testing.T, kind string) {
		a := deploy(t, spec{
			kind: kind, replicas: 6, topology: `{subsets: [{name: a}, {name: b}, {name: c}]}`,
			more: `plugins: [{name: zone-by-zone}]`,
		}, "zone-by-zone")
		a.settle(census{"a app:v1": 2, "b app:v1": 2, "c app:v1": 2})

		var order []string
		finish := a.WatchPods(func(all []*corev1.Pod) error {
			ready := map[string]int{}
			for _, pod := range all {
				subset := pod.Labels[v1alpha1.LabelSubsetName]
				if pod.Spec.Containers[0].Image != "app:v2" {
					continue
				}
				if !slices.Contains(order, subset) {
					order = append(order, subset)
				}
				if pods.IsReady(pod) {
					ready[subset]++
				}
			}
			if len(order) > 1 && ready[order[len(order)-2]] < 2 {
				return fmt.Errorf("subsets %v have started, with %v ready", order, ready)
			}
			return nil
		})
		a.setImage("app:v2")
		status := a.settle(census{"a app:v2": 2, "b app:v2": 2, "c app:v2": 2})
		finish()
		if !slices.Equal(order, []string{"a", "b", "c"}) {
			t.Errorf("the order was %v", order)
		}
		if status.CurrentRevision != status.UpdatedRevision || status.Plugins[0].SHA256 == "" ||
			!meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionUnitedDeploymentUpdated) {
			t.Errorf("the status is %+v", status)
		}
		a.AwaitEvent("RolloutComplete", status.UpdatedRevision)
		a.expectQuiet()
	})
}

func TestAbortGoesBackWithoutEditingTheSpec(t *testing.T) {
	forEachKind(t, func(t *testing.T, kind string) {
		a := deploy(t, spec{kind: kind, replicas: 2, more: `plugins: [{name: zone-by-zone}]`}, "zone-by-zone")
		a.settle(census{"a app:v1": 1, "b app:v1": 1})
		spared := a.podsOf("b")[0].UID
		broken := census{"a app:never-ready unready": 1, "b app:v1": 1}
		if kind == deployments {
			broken["a app:v1"] = 1
		}

		a.setImage("app:never-ready")
		a.awaitPods(broken)
		generation := a.GetGeneration()
		a.Request(a.Object, v1alpha1.VerbAbort)
		a.awaitPods(census{"a app:v1": 1, "b app:v1": 1})
		status := a.awaitCondition(v1alpha1.ConditionStalled, string(v1alpha1.RolloutAborted), "on request")
		if status.ObservedGeneration != generation || a.podsOf("b")[0].UID != spared {
			t.Errorf("the spec or subset b was touched: %+v", status)
		}

		a.Request(a.Object, v1alpha1.VerbRetry)
		a.awaitPods(broken)
		a.setImage("app:v3")
		a.settle(census{"a app:v3": 1, "b app:v3": 1})
	})
}

func TestAJudgeCapsPausesAndIsOverruled(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 2, more: `plugins: [{name: scripted, settings: {target: 1}}]`}, e2e.Scripted)
	a.settle(census{"a app:v1": 1, "b app:v1": 1})
	a.setImage("app:v2")
	a.awaitCondition(v1alpha1.ConditionReconciling, string(v1alpha1.RolloutHolding), "scripted: allows 1")

	// The subset that waits still scales, and comes back as it was if it is lost.
	a.edit(`{spec: {replicas: 4, plugins: [{name: scripted, settings: {verdict: pause}}]}}`)
	a.awaitCondition(v1alpha1.ConditionStalled, string(v1alpha1.RolloutPaused), "scripted")
	a.awaitPods(census{"a app:v2": 2, "b app:v1": 2})
	lost := a.podsOf("b")[0].UID
	a.Must(a.API.Delete(t.Context(), a.workloads("b")[0]))
	a.Eventually(func() error {
		if slices.ContainsFunc(a.podsOf("b"), func(pod corev1.Pod) bool { return pod.UID == lost }) {
			return fmt.Errorf("pod %s is still there", lost)
		}
		return nil
	})
	a.awaitPods(census{"a app:v2": 2, "b app:v1": 2})

	a.Request(a.Object, v1alpha1.VerbPromote)
	a.settle(census{"a app:v2": 2, "b app:v2": 2})
}

func TestAHeldPartitionIsReadyAndQuiet(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{
		kind: statefulSets, replicas: 5, more: `updateStrategy: {manualUpdate: {partitions: {a: 5, b: 1}}}`,
	})
	first := a.settle(census{"a app:v1": 2, "b app:v1": 3})
	a.setImage("app:v2")
	a.awaitPods(census{"a app:v1": 2, "b app:v1": 1, "b app:v2": 2})
	status := a.awaitCondition(v1alpha1.ConditionReady, v1alpha1.ReasonPartitionReached, "")
	if status.CurrentRevision != first.CurrentRevision || status.UpdatedReadyReplicas != 2 ||
		status.SubsetStatuses[0].Partition != 2 {
		t.Errorf("the status is %+v", status)
	}
	a.expectQuiet()

	a.edit(`{spec: {updateStrategy: null}}`)
	a.settle(census{"a app:v2": 2, "b app:v2": 3})
}

func TestRevisionsAreReusedAndTrimmed(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 1, topology: `{subsets: [{name: a}]}`, more: `revisionHistoryLimit: 2`})
	roll := func(image string) string {
		a.setImage(image)
		return a.settle(census{"a " + image: 1}).CurrentRevision
	}
	expect := func(want map[string]int64) {
		t.Helper()
		a.Eventually(func() error {
			if got := a.revisions(); !maps.Equal(got, want) {
				return fmt.Errorf("the revisions are %v, want %v", got, want)
			}
			return nil
		})
	}
	r1, r2 := roll("app:v1"), roll("app:v2")
	roll("app:v1")
	expect(map[string]int64{r1: 3, r2: 2})
	expect(map[string]int64{r1: 3, roll("app:v3"): 4})
}

func TestSpellingOutADefaultChangesNothing(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 2})
	a.settle(census{"a app:v1": 1, "b app:v1": 1})
	a.expectUntouched(func() { a.setContainer("imagePullPolicy", "IfNotPresent") })
	if revisions := a.revisions(); len(revisions) != 1 {
		t.Errorf("the revisions are %v", revisions)
	}
	a.expectUntouched(func() {
		a.edit(`[{op: add, path: /spec/topology/subsets/0/patch, value: {spec: {dnsPolicy: ClusterFirst}}},
    {op: add, path: /spec/template/deploymentTemplate/spec/progressDeadlineSeconds, value: 900}]`)
	})
	a.expectQuiet()
}

func TestAFailingPluginHoldsOnlyItsOwnRollout(t *testing.T) {
	t.Parallel()
	faults := map[string]struct{ plugin, reason, cause string }{
		"spin":     {e2e.Impatient, v1alpha1.ReasonPluginTimedOut, "1s"},
		"trap":     {e2e.Scripted, v1alpha1.ReasonPluginFailed, "scripted to fail"},
		"nonsense": {e2e.Scripted, v1alpha1.ReasonInvalidDecision, "stranger"},
	}
	for fault, tc := range faults {
		t.Run(fault, func(t *testing.T) {
			a := deploy(t, spec{replicas: 2}, e2e.Scripted, tc.plugin)
			a.settle(census{"a app:v1": 1, "b app:v1": 1})
			use := func(policy v1alpha1.FailurePolicy) {
				a.edit(fmt.Sprintf(`{spec: {plugins: [{name: %s, onFailure: %s, settings: {fault: %s}}]}}`,
					tc.plugin, policy, fault))
			}
			a.expectUntouched(func() {
				use(v1alpha1.FailureHold)
				a.setImage("app:v2")
				a.awaitCondition(v1alpha1.ConditionStrategyReady, tc.reason, tc.cause)
				a.awaitCondition(v1alpha1.ConditionReconciling, string(v1alpha1.RolloutHolding), tc.cause)
			})
			a.AwaitEvent(tc.reason, tc.cause)
			a.edit(`{spec: {replicas: 4}}`)
			a.awaitPods(census{"a app:v1": 2, "b app:v1": 2})

			manifest := spec{name: "other", replicas: 2, more: `plugins: [{name: scripted}]`}.manifest()
			other := &app{a.Namespace, a.Create(manifest), deployments}
			other.settle(census{"a app:v1": 1, "b app:v1": 1})
			other.setImage("app:v2")
			other.settle(census{"a app:v2": 1, "b app:v2": 1})
			a.awaitPods(census{"a app:v1": 2, "b app:v1": 2})

			use(v1alpha1.FailureUseBuiltin)
			a.settle(census{"a app:v2": 2, "b app:v2": 2})
		})
	}
}

func TestNothingIsMadeUntilAMissingPluginArrives(t *testing.T) {
	t.Parallel()
	n := rig(t).Namespace(t)
	a := &app{n, n.Create(spec{replicas: 2, more: `plugins: [{name: ` + n.NS + `}]`}.manifest()), deployments}
	a.awaitCondition(v1alpha1.ConditionStrategyReady, v1alpha1.ReasonPluginNotFound, "tack plugin install")
	if made := a.workloads("b"); len(made) > 0 {
		t.Fatalf("workload %s was made before the plugin could size it", made[0].GetName())
	}
	a.setImage("app:v2")
	a.Install(e2e.Scripted)
	a.Create(`{apiVersion: apps.tack.dev/v1alpha1, kind: Plugin, metadata: {name: ` + n.NS + `},
    spec: {source: {bundled: scripted}}}`)
	if status := a.settle(census{"a app:v2": 1, "b app:v2": 1}); status.Rollout.Started != nil {
		t.Errorf("a first creation was rolled out: %+v", status.Rollout)
	}
}

// It restarts the manager, so it runs alone.
func TestRestartingTheManagerMovesNoPod(t *testing.T) {
	a := deploy(t, spec{
		replicas: 4, topology: `{subsets: [{name: spot}, {name: b}]}`,
		more: `plugins: [{name: spot-ratio, settings: {spotPercent: 25}}]`,
	}, "spot-ratio", "zone-by-zone")
	a.settle(census{"spot app:v1": 1, "b app:v1": 3})

	// Were the built-in to step in while the plugins load, it would even the
	// sizes out and roll the second subset.
	a.edit(`{spec: {plugins: [{name: spot-ratio, settings: {spotPercent: 25}, onFailure: UseBuiltin},
    {name: zone-by-zone, settings: {soak: 1h}, onFailure: UseBuiltin}]}}`)
	a.setImage("app:v2")
	soaking := a.awaitCondition(v1alpha1.ConditionReconciling,
		string(v1alpha1.RolloutHolding), "soaking").Rollout.Reason
	a.awaitPods(census{"spot app:v2": 1, "b app:v1": 3})

	var before int
	a.expectUntouched(func() {
		a.flush()
		a.RestartManager(t, func() { before = len(a.Writes()) })
		a.flush()
		// The reason changes only once both plugins have loaded and been asked.
		a.edit(`[{op: replace, path: /spec/plugins/1/settings/soak, value: 2h}]`)
		a.await(func(s *v1alpha1.UnitedDeploymentStatus) error {
			if s.Rollout.Reason == soaking {
				return fmt.Errorf("the reason is still %q", soaking)
			}
			return e2e.Condition(s.Conditions,
				v1alpha1.ConditionReconciling, string(v1alpha1.RolloutHolding), "soaking")
		})
	})
	for _, w := range a.Writes()[before:] {
		// The requests that flush sends go on the rollout's record, and the edit has the
		// subset that is still to be updated checked again.
		if !w.DryRun && w.Subresource != "status" && (w.Resource != "controllerrevisions" || w.Verb != "patch") {
			t.Errorf("the new manager wrote %+v", w)
		}
	}
}

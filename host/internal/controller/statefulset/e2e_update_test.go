package statefulset_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

func TestAnUpdateCostsThreeWritesAPodAndKeepsItsBudget(t *testing.T) {
	t.Parallel()
	const replicas, budget = 10, 2
	for policy, replaced := range map[string]bool{"ReCreate": true, "InPlaceIfPossible": false} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			a := deploy(t, spec{replicas: replicas, rolling: "maxUnavailable: 25%, podUpdatePolicy: " + policy})
			uids, before, order := a.uids(), len(a.Writes()), a.watchRollout(replicas, budget, "v2")
			a.setImage("v2")
			s := a.awaitReady().Status
			order()
			a.equal("replaced", a.uids() != uids, replaced)
			a.equal("status", []any{s.UpdatedAvailableReplicas, s.CurrentReplicas, s.CurrentRevision},
				[]any{replicas, replicas, s.UpdateRevision})

			writes := slices.DeleteFunc(a.Writes()[before:], func(w testcluster.Write) bool {
				return w.Resource != "pods" || w.DryRun
			})
			failed := func(w testcluster.Write) bool { return w.Code >= http.StatusBadRequest }
			if len(writes) != 3*replicas || slices.ContainsFunc(writes, failed) {
				t.Errorf("want 3 writes a pod and no failure, got %d: %+v", len(writes), writes)
			}
		})
	}
}

func TestResizeAndRelabelInPlace(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 2, rolling: "podUpdatePolicy: InPlaceOnly"})
	uids := a.uids()
	a.setContainer("resources", "{requests: {cpu: 20m}}")
	a.awaitReady()
	a.Patch(a.set, "{spec: {template: {metadata: {labels: {tier: gold}}}}}")
	a.awaitReady()
	for _, pod := range a.Pods() {
		c := pod.Status.ContainerStatuses[0]
		a.equal(pod.Name, []any{c.Resources.Requests.Cpu(), c.RestartCount, pod.Labels["tier"]}, "[20m 0 gold]")
	}

	a.setContainer("imagePullPolicy", "Always")
	a.awaitCondition(v1alpha1.ConditionStalled, v1alpha1.ReasonCannotUpdate, "cannot be updated in place")
	a.equal("pods", a.uids(), uids)
}

func TestAHookAndAGracePeriodComeBeforeAnInPlaceUpdate(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{
		replicas: 1, rolling: "podUpdatePolicy: InPlaceIfPossible, inPlaceUpdateStrategy: {gracePeriodSeconds: 1}",
		more: "lifecycle: {inPlaceUpdate: {finalizersHandler: [example.com/drain], markPodNotReady: true}}",
	})
	awaitState := func(state lifecycle.State, ready bool, tag string) {
		t.Helper()
		a.Eventually(func() error {
			if pod := a.pod(0); lifecycle.StateOf(pod) != state || pods.IsReady(pod) != ready || tagOf(pod) != tag {
				return fmt.Errorf("want %s, ready %t, on %s; got %v, %+v", state, ready, tag, pod.Labels,
					pod.Status.Conditions)
			}
			return nil
		})
	}
	const hold, letGo = "{metadata: {finalizers: [example.com/drain]}}", "{metadata: {finalizers: null}}"
	a.Patch(a.pod(0), hold)
	a.sync(0)
	a.setImage("v2")
	awaitState(lifecycle.PreparingUpdate, false, "v1")

	var drained bool
	finish := a.WatchPods(func(all []*corev1.Pod) error {
		_, draining := all[0].Annotations[inplace.AnnotationGrace]
		drained = drained || (draining && tagOf(all[0]) == "v1" && !pods.IsReady(all[0]))
		return nil
	})
	a.Patch(a.pod(0), letGo)
	awaitState(lifecycle.Updated, true, "v2")
	finish()
	a.equal("drained first", drained, true)
	a.Patch(a.pod(0), hold)
	a.awaitReady()
}

func TestLeaderLastSetsTheOrderUnderOrderedReady(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 3, more: "plugins: [{name: leader-last}]\n  updateStrategy: " +
		"{rollingUpdate: {podUpdatePolicy: InPlaceOnly}}"}, "leader-last")
	a.label(2, "role: primary")
	a.sync(2)
	order := a.watchRollout(3, 1, "v2")
	a.setImage("v2")
	a.awaitReady()
	a.equal("order", order(), "db-1 db-0 db-2")
}

func TestACrashingCanaryCostsOnePod(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"ReCreate", "InPlaceIfPossible"} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			a := deploy(t, spec{
				replicas: 4, rolling: "maxUnavailable: 3, podUpdatePolicy: " + policy,
				more: "plugins: [{name: waves, settings: {steps: [1], soak: 1h, maxRestarts: 0}}]",
			}, "waves")
			order := a.watchRollout(4, 1, "crash")
			a.setImage("crash")
			set := a.awaitCondition(v1alpha1.ConditionStalled, string(v1alpha1.RolloutAborted), "db-3")
			a.awaitPods("0:v1 1:v1 2:v1 3:v1")
			a.equal("canaries", order(), "db-3")
			a.equal("the spec's image", set.Spec.Template.Spec.Containers[0].Image, "db:crash")
		})
	}
}

// The restart that the update itself causes must not abort the rollout either.
func TestASoakOutlivesTheManager(t *testing.T) {
	const soak = 4 * time.Second
	a := deploy(t, spec{
		replicas: 3, rolling: "maxUnavailable: 2, podUpdatePolicy: InPlaceIfPossible",
		more: fmt.Sprintf("plugins: [{name: waves, settings: {steps: [1], soak: %s, maxRestarts: 0}}]", soak),
	}, "waves")
	a.setImage("v2")
	started := a.await(func(s *v1alpha1.StatefulSetStatus) error {
		if s.UpdatedAvailableReplicas == 0 {
			return fmt.Errorf("no canary: %+v", s)
		}
		return nil
	}).Status.Rollout.Started
	a.RestartManager(t, nil)
	a.equal("start", a.awaitReady().Status.Rollout.Started, started)

	canary := a.pod(2)
	next, err := inplace.Read(a.pod(1))
	a.Must(err)
	if ready, _ := pods.ReadySince(canary); next.Since.Sub(ready) < soak {
		t.Errorf("the canary was ready at %s, and the next pod went at %s", ready, next.Since)
	}
	a.equal("the canary's restarts", canary.Status.ContainerStatuses[0].RestartCount, 1)
}

func TestAPluginThatHoldsOrFailsStopsOnlyTheRollout(t *testing.T) {
	t.Parallel()
	cases := map[string]struct{ settings, kind, reason, part string }{
		"holds": {
			"verdict: hold", v1alpha1.ConditionReconciling, string(v1alpha1.RolloutHolding), "the verdict is hold",
		},
		"fails": {"fault: trap", v1alpha1.ConditionStrategyReady, v1alpha1.ReasonPluginFailed, "scripted to fail"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := deploy(t, spec{replicas: 3, rolling: "maxUnavailable: 1",
				more: "plugins: [{name: scripted, settings: {only: [db-1]}}]"}, e2e.Scripted)
			a.setImage("v2")
			a.awaitPods("0:v1 1:v2 2:v1")
			a.Patch(a.set, "{spec: {plugins: [{name: scripted, settings: {"+tc.settings+"}}]}}")
			a.awaitCondition(tc.kind, tc.reason, tc.part)

			a.evict(1)
			a.evict(2)
			a.scale(4)
			a.rests("0:v1 1:v2 2:v1 3:v1")
			a.scale(2)
			a.rests("0:v1 1:v2")
		})
	}
}

func TestARefusedTemplateDeletesNoPod(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 2})
	first := a.pod(0).UID
	a.setContainer("volumeMounts", "[{name: missing, mountPath: /data}]")
	a.awaitCondition(v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec, `Not found: "missing"`)

	a.Must(a.API.Delete(t.Context(), a.pod(1)))
	a.Patch(a.set, "{spec: {replicas: 3}}")
	a.awaitPods("0:v1 1:v1 2:v1")
	a.equal("pod 0", a.pod(0).UID, first)
	a.equal("deletes", a.deleted(), "")

	a.Patch(a.set, "{spec: {template: {spec: {volumes: [{name: missing, emptyDir: {}}]}}}}")
	a.equal("updated", a.awaitReady().Status.UpdatedReplicas, 3)
}

func TestAPodThatNeverGotReadyDoesNotBlockItsFix(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{})
	a.setImage("never-ready")
	a.Patch(a.set, "{spec: {replicas: 2}}")
	a.awaitPods("0:never-ready (unready)")
	a.setImage("v2")
	a.awaitPods("0:v2 1:v2")
}

func TestAStepAndItsSoakAreNotStartedAgainAfterARestart(t *testing.T) {
	a := deploy(t, spec{
		replicas: 4, rolling: "maxUnavailable: 4",
		more: "plugins: [{name: waves, settings: {steps: [{target: 1, soak: 0s}, {target: 2, soak: 1h}]}}]",
	}, "waves")
	a.setImage("v2")
	const soaking = "step 2 of 2 (2 of 4): soaking until"
	before := a.awaitCondition(v1alpha1.ConditionReconciling, string(v1alpha1.RolloutHolding), soaking).Status

	// A pod is lost while nobody is there to see which revision it had.
	a.RestartManager(t, func() {
		a.Must(a.API.Delete(t.Context(), a.pod(0), client.GracePeriodSeconds(0)))
	})
	a.awaitPods("0:v1 1:v1 2:v2 3:v2")
	// Only an answer from the new manager's plugin can quote this.
	a.scale(5)
	a.awaitCondition(v1alpha1.ConditionReconciling, string(v1alpha1.RolloutHolding),
		"step 2 of 2 (2 of 5): soaking until")
	after := a.rests("0:v1 1:v1 2:v2 3:v2 4:v1")
	a.equal("the step and the soak", after.Plugins[0].State, before.Plugins[0].State)
	a.equal("start", after.Rollout.Started, before.Rollout.Started)
}
